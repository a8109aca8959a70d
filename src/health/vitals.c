/* What is measured of each index by itself, and the warnings that follow from it. */
#include <inttypes.h>

#include "catalog/journal.h"
#include "catalog/usage.h"
#include "health/exam.h"
#include "health/pending.h"
#include "index/journal_census.h"
#include "index/lag.h"
#include "index/logbook.h"
#include "index/peering.h"
#include "index/search_index.h"

enum { HIGH_LAG_MS = 60000 };
enum { MANY_PENDING = 10, HIGH_PENDING_PERCENT = 10, SAMPLE_LIFE_MS = 60000, MOST_SILENCES = 3 };

typedef struct subject {
    sk_exam *exam;
    const sk_view *view;
    const sk_index *index;
    sidekey_index_info *info;
    const sidekey_table_info *table;
    sk_about about;
} subject;

static sk_fix by_building(const subject *s)
{
    return sk_fix_by_command(s->exam, "build", s->info->name, "");
}

static sk_fix by_repairing(const subject *s)
{
    return sk_fix_by_command(s->exam, "verify", s->table->name, "--repair");
}

/* ---- State and size -------------------------------------------------------------------------- */

static void judge_state(const subject *s)
{
    const sidekey_index_info *info = s->info;
    sidekey_level level = SIDEKEY_WARNING;
    const char *story = "";
    switch (s->index->state) {
    case SK_INDEX_READY: return;
    case SK_INDEX_OUTDATED:
        level = SIDEKEY_CRITICAL;
        if (sk_index_is_coprocessed(s->index)) story = " If a table is only disabled, enable it.";
        break;
    case SK_INDEX_ANNOUNCING:
    case SK_INDEX_BUILDING:
        if (info->build.rows >= 0) level = info->build.stalled ? SIDEKEY_CRITICAL : SIDEKEY_NOTE;
        if (!info->build.stalled) story = " It needs the fix only if no build is running.";
        break;
    default: story = " Writes pass it by.";
    }
    sk_warn(s->exam, s->about, level, SIDEKEY_TROUBLE_NOT_READY, by_building(s),
            "Index %s is %s, and answers no queries%s%s.%s", info->name, info->state,
            *info->detail ? ": " : "", info->detail, story);
}

/* An index may lack its table, by damage or for now. On a cluster, sizes come with the load. */
static sk_status measure(int64_t *rows, int64_t *bytes, sk_session *session,
                         const sk_stored_table *table, sk_error *err)
{
    if (session->ops->cluster) return SIDEKEY_OK;
    sk_size size;
    sk_status status = session->ops->measure(&size, session, table, err);
    if (status) return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
    *rows = size.rows;
    *bytes = size.bytes;
    return SIDEKEY_OK;
}

static sk_status take_size(const subject *s, sk_error *err)
{
    sidekey_index_info *info = s->info;
    if (sk_index_is_search(s->index)) {
        sk_size size = sk_search_index_measure(s->view, s->index);
        info->entries = size.rows;
        info->bytes = size.bytes;
        return SIDEKEY_OK;
    }
    SK_TRY(measure(&info->entries, &info->bytes, s->view->session, &s->index->stored, err));
    if (s->table->load.write_rate > 0 && info->load.write_rate >= 0)
        info->amplification = info->load.write_rate / s->table->load.write_rate;
    else if (s->table->rows > 0 && info->entries >= 0)
        info->amplification = (double)info->entries / (double)s->table->rows;
    return SIDEKEY_OK;
}

/* ---- Entries that wait ----------------------------------------------------------------------- */

/* The journal of an index that is not ready may be missing or disabled, which its state tells. */
static sk_status take_journal(const subject *s, sk_error *err)
{
    sidekey_journal_info *journal = &s->info->journal;
    sk_status status = sk_journal_census(journal, s->exam->arena, s->view->session, s->index, err);
    if (status == SIDEKEY_NO_MEMORY || (status && s->index->state == SK_INDEX_READY)) return status;
    if (status) *journal = (sidekey_journal_info){.entries = -1};
    if (journal->entries > 0)
        sk_warn(s->exam, s->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_JOURNAL, by_repairing(s),
                "The journal of %s has %s%" PRId64 " entries, which slow its queries. Replay them "
                "once the cause is gone.",
                s->info->name, journal->has_more ? "over " : "", journal->entries);
    return SIDEKEY_OK;
}

static sk_status sample_pending(const subject *s, sk_error *err)
{
    sk_pending_sample sample;
    const sidekey_load *load = s->index->stored.guest ? &s->table->load : &s->info->load;
    sk_status status = sk_sample_pending(&sample, s->view->session, s->index, load, err);
    if (status == SIDEKEY_NO_MEMORY) return status;
    if (sk_was_denied(status, err)) return SIDEKEY_OK;
    if (status) {
        s->exam->silences++;
        sk_warn(s->exam, s->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_NO_ANSWER,
                s->view->session->ops->cluster
                    ? sk_fix_by_hbase(s->exam, "list_regions",
                                      sk_exam_full_name(s->exam, &s->index->stored))
                    : by_building(s),
                "Index %s could not be read in time: %s", s->info->name, err->message);
        return SIDEKEY_OK;
    }
    double share = (double)sample.pending / (double)SK_MAX(sample.entries, 1);
    if (sk_index_is_async(s->index)) share = -1; /* its entries are never settled */
    s->info->pending = (sidekey_pending_info){share, (int64_t)sample.entries, s->exam->now};
    return SIDEKEY_OK;
}

/* Frequent samples would show as load. */
static sk_status take_pending(const subject *s, sk_error *err)
{
    const sidekey_index_info *earlier = sk_earlier_index(s->exam, s->about);
    sidekey_pending_info *pending = &s->info->pending;
    if (earlier && s->exam->now - earlier->pending.time < SAMPLE_LIFE_MS)
        *pending = earlier->pending;
    else if (s->exam->silences < MOST_SILENCES)
        SK_TRY(sample_pending(s, err));
    if (100 * pending->share >= HIGH_PENDING_PERCENT &&
        pending->share * (double)pending->sampled >= MANY_PENDING)
        sk_warn(s->exam, s->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_PENDING, by_repairing(s),
                "Index %s has %.0f%% pending entries in a sample of %" PRId64 ". Answers stay "
                "exact, but each such entry costs a lookup.",
                s->info->name, 100 * pending->share, pending->sampled);
    return SIDEKEY_OK;
}

/* ---- Verifies and upkeep --------------------------------------------------------------------- */

static uint64_t faults_in(const sk_task_run *run)
{
    return run->missing + run->orphans + run->stale;
}

/* Faults that a user's verify left are not forgotten for the sake of a later, partial one. */
static sk_task telling_verify(const sk_logbook *book)
{
    const sk_task_run *own = &book->pages[SK_TASK_VERIFY].last;
    if (faults_in(own) > own->repaired && own->ended > book->pages[SK_TASK_FULL].last.started)
        return SK_TASK_VERIFY;
    return sk_logbook_last_verify(book);
}

static void take_verify(const subject *s, const sk_logbook *book)
{
    sk_task task = telling_verify(book);
    const sk_task_run *run = &book->pages[task].last;
    if (!run->started) return;
    uint64_t faults = faults_in(run);
    s->info->verified = (sidekey_verify_info){(int64_t)run->ended, sk_task_name(task),
                                              (int64_t)faults, (int64_t)run->repaired};
    if (!faults) return;
    bool remain = faults > run->repaired;
    sk_warn(s->exam, s->about, remain ? SIDEKEY_CRITICAL : SIDEKEY_NOTE, SIDEKEY_TROUBLE_FAULTS,
            by_repairing(s),
            "The last %s of index %s found %" PRIu64 " missing, %" PRIu64 " orphan and %" PRIu64
            " stale entries. %s",
            sk_task_name(task), s->info->name, run->missing, run->orphans, run->stale,
            remain ? "Its answers may be wrong."
                   : "It repaired them, but whatever wrote past the index may do so again.");
}

static void judge_upkeep(const subject *s, const sk_logbook *book)
{
    const sk_page *latest = book->pages;
    for (const sk_page *page = book->pages; page < book->pages + SK_TASK_COUNT; page++)
        if (page->failed_at > latest->failed_at) latest = page;
    if (!latest->failed_at) return;
    sk_warn(s->exam, s->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_UPKEEP_FAILED, by_repairing(s),
            "The daemon's %s of index %s failed: %.*s", sk_task_name(latest - book->pages),
            s->info->name, SK_PRINT(latest->failure));
}

static sk_status take_logbook(const subject *s, sk_error *err)
{
    sk_logbook book;
    SK_TRY(sk_logbook_read(&book, s->exam->arena, s->view->session, s->index, err));
    take_verify(s, &book);
    judge_upkeep(s, &book);
    const sk_page *cover = &book.pages[SK_TASK_COVER];
    if (cover->last.started) {
        s->info->covered_bytes = (int64_t)cover->covered_bytes;
        s->info->cover_budget = (int64_t)cover->budget;
    }
    return SIDEKEY_OK;
}

/* ---- Lag ------------------------------------------------------------------------------------- */

static sk_fix cure(const subject *s, const sk_lag *lag)
{
    switch (lag->cause) {
    case SK_LAG_PEER_DISABLED: return sk_fix_by_hbase(s->exam, "enable_peer", lag->peer);
    case SK_LAG_PEER_REMOVED: return by_building(s);
    case SK_LAG_FAILING: return sk_fix_by_command(s->exam, "wait", s->table->name, "");
    default: return (sk_fix){"sidekey serve", "shell"};
    }
}

static void judge_lag(const subject *s, const sk_lag *lag)
{
    const char *name = s->info->name;
    s->info->lag_ms = lag->ms;
    if (lag->obstacle)
        sk_warn(s->exam, s->about, SIDEKEY_CRITICAL, SIDEKEY_TROUBLE_FEED_STOPPED, cure(s, lag),
                "Index %s lags: %s", name, lag->obstacle);
    else if (lag->ms >= HIGH_LAG_MS)
        sk_warn(s->exam, s->about, SIDEKEY_WARNING, SIDEKEY_TROUBLE_LAG,
                (sk_fix){"sidekey serve", "shell"},
                "Index %s lags by %" PRId64 " s. Another daemon would share the backlog; with "
                "Kafka, one must consume.",
                name, lag->ms / 1000);
    else if (lag->ms >= SK_LOW_LAG_MS)
        sk_warn(s->exam, s->about, SIDEKEY_NOTE, SIDEKEY_TROUBLE_LAG,
                (sk_fix){"replication.source.sleepforretries=20", "hbase-site.xml"},
                "Index %s lags by %" PRId64 " ms. Stock region servers look at their logs only "
                "once a second.",
                name, lag->ms);
}

/* ---- All of them ----------------------------------------------------------------------------- */

static sk_status take_vitals(const subject *s, sk_error *err)
{
    judge_state(s);
    if (s->index->state == SK_INDEX_IDLE) return SIDEKEY_OK;
    SK_TRY(take_size(s, err));
    if (sk_has_journal(s->index)) SK_TRY(take_journal(s, err));
    if (s->index->state == SK_INDEX_READY && !sk_index_is_search(s->index))
        SK_TRY(take_pending(s, err));
    SK_TRY(take_logbook(s, err));
    return sk_usage_read(&s->info->last_used, s->view->session, s->index, err);
}

sk_status sk_examine_vitals(sk_exam *exam, const sk_patient *patient, sk_error *err)
{
    const sk_table *table = patient->table;
    sidekey_table_info *info = patient->info;
    const sk_view view = {exam->db, exam->session, table};
    SK_TRY(measure(&info->rows, &info->bytes, exam->session, &table->stored, err));
    sk_lag lag = {.ms = -1};
    if (sk_table_is_fed(table)) {
        sk_status status = sk_lag_measure(&lag, exam->arena, &view, err);
        if (status && status != SIDEKEY_NOT_FOUND) return status; /* it may have been dropped */
    }
    for (size_t i = 0; i < table->index_count; i++) {
        subject s = {exam,
                     &view,
                     &table->indexes[i],
                     &patient->indexes[i],
                     info,
                     sk_about_index(patient, i)};
        sidekey_build_info *build = &s.info->build;
        size_t regions = SK_MAX(info->load.region_count, patient->ranges_left[i]);
        if (build->rows >= 0 && regions)
            build->progress =
                build->rows ? 1 - (double)patient->ranges_left[i] / (double)regions : 0;
        SK_TRY(take_vitals(&s, err));
        if (sk_index_is_fed(s.index)) judge_lag(&s, &lag);
    }
    return SIDEKEY_OK;
}
