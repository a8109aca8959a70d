#include "health/pending.h"

#include "core/entry.h"
#include "store/hbase/timing.h"
#include "store/stream.h"

enum { AT_EACH_END = 64, MOST_REGIONS = 4, UNDER_WAY_MS = 2000, PATIENCE_MS = 3000 };

/* Reads up to scan->expected entries, and leaves the key of the last in `last`. */
static sk_status read_end(sk_pending_sample *sample, sk_buf *last, sk_session *session,
                          const sk_scan *scan, sk_error *err)
{
    int64_t settled_by = sk_wall_ms() - UNDER_WAY_MS;
    sk_reader *reader;
    SK_TRY(session->ops->scan(&reader, session, scan, err));
    sk_stream entries;
    sk_stream_init(&entries, reader);
    const sk_row *entry;
    sk_status status = SIDEKEY_OK;
    for (size_t left = scan->expected;
         left && !(status = sk_stream_next(&entry, &entries, err)) && entry; left--) {
        sample->entries++;
        sample->pending += (sk_entry_flags(entry->cells) & SK_ENTRY_PENDING) &&
                           (!entry->history || entry->history->newest <= settled_by);
        if (left == 1) sk_buf_add(last, entry->key);
    }
    sk_reader_close(reader);
    return status;
}

static sk_status read_ends(sk_pending_sample *sample, sk_session *session, sk_scan scan,
                           sk_key_range range, sk_error *err)
{
    sk_buf middle = {0}, ignored = {0};
    scan.ranges = &range;
    scan.range_count = 1;
    sk_status status = read_end(sample, &middle, session, &scan, err);
    if (middle.size) sk_buf_add_byte(&middle, 0);
    if (!status) status = sk_buf_check(&middle, err);
    range.start = sk_buf_slice(&middle);
    scan.reverse = true;
    if (!status && middle.size && (!range.end.size || sk_slice_compare(range.start, range.end) < 0))
        status = read_end(sample, &ignored, session, &scan, err);
    sk_buf_free(&middle);
    sk_buf_free(&ignored);
    return status;
}

static sk_status read_region(sk_pending_sample *sample, sk_session *session, const sk_scan *scan,
                             const sidekey_load *load, size_t region, sk_error *err)
{
    sk_buf start = {0}, end = {0};
    if (region) sk_unescape(&start, sk_slice_str(load->regions[region].start));
    if (region + 1 < load->region_count)
        sk_unescape(&end, sk_slice_str(load->regions[region + 1].start));
    sk_key_range range = {sk_buf_slice(&start), sk_buf_slice(&end)};
    sk_status status = start.failed || end.failed ? sk_no_memory(err)
                                                  : read_ends(sample, session, *scan, range, err);
    sk_buf_free(&start);
    sk_buf_free(&end);
    return status;
}

sk_status sk_sample_pending(sk_pending_sample *sample, sk_session *session, const sk_index *index,
                            const sidekey_load *load, sk_error *err)
{
    size_t regions = SK_MAX(load->region_count, 1), chosen = SK_MIN(regions, MOST_REGIONS);
    sk_scan scan = {.table = &index->stored,
                    .expected = AT_EACH_END,
                    .history = true,
                    .bulk = true,
                    .deadline = sk_steady_ms() + PATIENCE_MS};
    *sample = (sk_pending_sample){0};
    for (size_t i = 0; i < chosen; i++) /* the first, the last, and some evenly between */
        SK_TRY(read_region(sample, session, &scan, load, i ? i * (regions - 1) / (chosen - 1) : 0,
                           err));
    return SIDEKEY_OK;
}
