#include "index/pace.h"

#include "store/cluster.h"

enum { REPORT_MS = 200, STRIDES_PER_SECOND = 10 };

static uint64_t rate_of(const sk_pace *pace)
{
    return pace->db->store->ops->cluster ? pace->db->options.rows_per_second : 0;
}

static uint64_t now_ms(const sk_pace *pace)
{
    sk_store *store = pace->db->store;
    return store->ops->cluster ? store->ops->cluster->steady_ms(store) : 0;
}

void sk_pace_begin(sk_pace *pace, const char *step, uint64_t done, uint64_t total)
{
    pace->step = step;
    pace->done = pace->reported = done;
    pace->total = total;
    pace->reported_at = now_ms(pace);
    pace->due = pace->reported_at * 1000;
}

size_t sk_pace_stride(const sk_pace *pace, size_t most)
{
    return rate_of(pace) ? SK_MIN(most, rate_of(pace) / STRIDES_PER_SECOND + 1) : most;
}

sk_status sk_pace_advance(sk_pace *pace, uint64_t rows, sk_error *err)
{
    uint64_t now = now_ms(pace);
    pace->done += rows;
    if (rate_of(pace)) {
        /* Time lost to a stall is not made up by a burst. */
        pace->due = SK_MAX(pace->due + rows * 1000000 / rate_of(pace), now * 1000);
        pace->db->store->ops->cluster->sleep(pace->db->store, pace->due / 1000 - now);
    }
    if (pace->tick) SK_TRY(pace->tick(pace->context, err));
    if (pace->done - pace->reported < SK_PROGRESS_STEP && now - pace->reported_at < REPORT_MS)
        return SIDEKEY_OK;
    pace->reported = pace->done;
    pace->reported_at = now;
    return sk_db_progress(pace->db, pace->subject, pace->step, pace->done, pace->total, err);
}
