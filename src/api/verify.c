/* sidekey_verify(): checks a table's indexes and records that in their logbooks. With `repair` it
 * also rebuilds the outdated ones. */
#include "index/verify.h"

#include "index/logbook.h"
#include "store/cluster.h"
#include "store/hbase/timing.h"

/* Counts each index's faults on their way to the caller. */
typedef struct scribe {
    const sk_table *table;
    sidekey_verify_options given;
    sk_task_run runs[SK_MAX_INDEXES];
} scribe;

static uint64_t now_ms(const sidekey_db *db)
{
    const sk_cluster_ops *cluster = db->store->ops->cluster;
    return (uint64_t)(cluster ? cluster->wall_ms(db->store) : sk_wall_ms());
}

static void count_finding(void *context, const sidekey_finding *finding)
{
    scribe *self = context;
    const sk_index *index = sk_table_find_index(self->table, finding->subject);
    if (index) {
        sk_task_run *run = &self->runs[index - self->table->indexes];
        run->missing += finding->verdict == SIDEKEY_MISSING;
        run->orphans += finding->verdict == SIDEKEY_ORPHAN;
        run->stale += finding->verdict == SIDEKEY_STALE;
    }
    if (self->given.found) self->given.found(self->given.context, finding);
}

static sk_status record_run(sk_session *session, sk_arena *arena, const sk_index *index,
                            sk_task_run run, sk_error *err)
{
    sk_logbook book;
    SK_TRY(sk_logbook_read(&book, arena, session, index, err));
    sk_page page = {.last = run, .stored = book.pages[SK_TASK_VERIFY].stored};
    return sk_logbook_write(session, index, SK_TASK_VERIFY, &page, err);
}

/* A verify takes only the right to read, so it is no failure if this cannot be done. */
static void record(const scribe *self, sidekey_db *db, uint64_t started, uint64_t rows)
{
    sk_view view;
    sk_arena arena = {0};
    sk_error err;
    sk_status status = sk_view_open(&view, db, SK_WRITE, self->table->name, &err);
    for (size_t i = 0; !status && i < self->table->index_count; i++) {
        const sk_index *index = &self->table->indexes[i];
        if (index->state != SK_INDEX_READY ||
            !sk_table_find_maintained(view.table, index->stored.id))
            continue;
        sk_task_run run = self->runs[i];
        run.started = started;
        run.ended = now_ms(db);
        run.rows = rows;
        run.repaired = self->given.repair ? run.missing + run.orphans + run.stale : 0;
        status = record_run(view.session, &arena, index, run, &err);
    }
    if (!status) sk_session_commit(view.session, &err);
    sk_view_close(&view);
    sk_arena_free(&arena);
}

static sk_status verify_and_record(sidekey_report *report, const sk_view *view,
                                   sidekey_verify_options options, sk_error *err)
{
    scribe self = {view->table, options};
    uint64_t started = now_ms(view->db);
    options.found = count_finding;
    options.context = &self;
    SK_TRY(sk_verify(report, view, &options, err));
    if (report->indexes) record(&self, view->db, started, report->rows);
    return SIDEKEY_OK;
}

sidekey_status sidekey_verify(sidekey_report *report, sidekey_db *db, const char *table,
                              const sidekey_verify_options *given, sidekey_error *err)
{
    *report = (sidekey_report){0};
    sidekey_verify_options options;
    sk_view view;
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    SK_TRY(sk_view_open(&view, db, SK_READ, table, err));
    sk_status status = sk_view_renew(&view, SK_FRESH, err);
    if (!status) status = verify_and_record(report, &view, options, err);
    if (!status && report->outdated)
        status = sk_view_renew(&view, SK_FRESH, err); /* it may find some */
    for (size_t i = 0; !status && options.repair && i < view.table->index_count; i++) {
        if (view.table->indexes[i].state != SK_INDEX_OUTDATED) continue;
        status = sidekey_build(db, view.table->indexes[i].name, err);
        report->repaired += !status;
    }
    sk_view_close(&view);
    return status;
}
