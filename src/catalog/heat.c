#include "catalog/heat.h"

#include <pthread.h>
#include <stdlib.h>

#include "catalog/questions.h"
#include "core/entry.h"
#include "store/stream.h"

enum {
    FORMAT = 1,
    REPORT_BYTES = 64 << 10,
    FULL_REPORT_MS = 200, /* between reports that are full, ... */
    REPORT_MS = 1000,     /* ... and between others */
    PAUSE_RATIO = 50,     /* a post that is slow, as to a region on the move, delays the next */
    RELOCATE_MS = 60000,  /* nobody hears that a post has gone to the wrong server */
    SLOTS = 64,
    ID_SIZE = 8,
};

/* What is being gathered for one index. */
typedef struct draft {
    struct draft *next;
    const sk_table *table; /* retained */
    const sk_index *index;
    sk_buf report, last_key;
    uint64_t quiet_since, located_at; /* steady times */
} draft;

struct sk_heat {
    pthread_mutex_t lock; /* guards the drafts, and is never held across a call to the store */
    draft *drafts;        /* they last until it is closed */
};

sk_status sk_heat_open(sk_heat **heat, sk_error *err)
{
    if (!(*heat = malloc(sizeof **heat))) return sk_no_memory(err);
    **heat = (sk_heat){.lock = PTHREAD_MUTEX_INITIALIZER};
    return SIDEKEY_OK;
}

/* ---- Posting --------------------------------------------------------------------------------- */

static void add_question(sk_buf *out, const char *verb, const sk_index *index)
{
    sk_buf_add_str(out, verb);
    sk_buf_add_be(out, ID_SIZE, index->stored.id);
}

static void post(sk_session *session, const draft *from, sk_slice report, bool relocates)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    bool asks = sk_index_is_coprocessed(from->index);
    const sk_stored_table *table = asks ? &from->table->stored : &from->index->heat;
    uint8_t slot = (uint8_t)(cluster->random(session->store) % SLOTS);
    sk_slice key = asks ? sk_lowest_key : sk_slice_of(&slot, 1);
    if (relocates) cluster->doubt(session->store, table->name, key);

    sk_buf bytes = {0};
    sk_reader *reader = NULL;
    sk_error ignored;
    if (asks) {
        add_question(&bytes, "post ", from->index);
        sk_buf_add(&bytes, report);
        sk_get get = {table, &key, 1, .question = sk_buf_slice(&bytes), .expendable = true};
        if (!bytes.failed) session->ops->get(&reader, session, &get, &ignored);
    } else {
        sk_cells_add(&bytes, report);
        sk_mutation put = {.key = key, .cells = sk_buf_slice(&bytes)};
        sk_write write = {table, &put, 1, .expendable = true};
        if (!bytes.failed) sk_mutate(session, &write, 1, &ignored);
    }
    sk_reader_close(reader);
    sk_buf_free(&bytes);
}

void sk_heat_close(sk_heat *heat, sk_store *store)
{
    if (!heat) return;
    for (draft *each; (each = heat->drafts);) {
        sk_session *session = NULL;
        sk_error ignored;
        if (each->report.size && !each->report.failed &&
            !sk_session_begin(&session, store, SK_READ, &ignored))
            post(session, each, sk_buf_slice(&each->report), false);
        sk_session_end(session);
        heat->drafts = each->next;
        sk_table_release(each->table);
        sk_buf_free(&each->report);
        sk_buf_free(&each->last_key);
        free(each);
    }
    pthread_mutex_destroy(&heat->lock);
    free(heat);
}

/* ---- Gathering ------------------------------------------------------------------------------- */

/* NULL if memory ran out. */
static draft *find_draft(sk_heat *heat, const sk_table *table, const sk_index *index, uint64_t now)
{
    for (draft *each = heat->drafts; each; each = each->next)
        if (each->index->stored.id == index->stored.id) return each;
    draft *added = malloc(sizeof *added);
    if (!added) return NULL;
    *added = (draft){heat->drafts, sk_table_retain(table), index, .located_at = now};
    return heat->drafts = added;
}

static void add_sighting(draft *self, const sk_row *entry)
{
    sk_slice key = entry->key, last = sk_buf_slice(&self->last_key);
    if (key.size > SK_HEAT_LONGEST_KEY) return;
    SK_ASSUME_DATA(last);
    size_t shared = 0;
    while (shared < SK_MIN(key.size, last.size) && key.data[shared] == last.data[shared])
        shared++;
    if (!self->report.size) sk_buf_add_byte(&self->report, FORMAT);
    sk_buf_add_varint(&self->report, sk_entry_covered_size(entry->cells));
    sk_buf_add_varint(&self->report, shared);
    sk_buf_add_sized(&self->report, sk_slice_skip(key, shared));
    sk_buf_clear(&self->last_key);
    sk_buf_add(&self->last_key, key);
}

/* Hands over the draft's report if it is due, and otherwise an empty one. */
static sk_buf take_report(bool *relocates, draft *self, uint64_t now)
{
    sk_buf report = self->report;
    uint64_t pause = report.size >= REPORT_BYTES ? FULL_REPORT_MS : REPORT_MS;
    if (self->quiet_since && now < self->quiet_since + pause) return (sk_buf){0};
    self->report = (sk_buf){0};
    self->quiet_since = now;
    sk_buf_clear(&self->last_key);
    *relocates = now >= self->located_at + RELOCATE_MS;
    if (*relocates) self->located_at = now;
    return report;
}

void sk_heat_note(sk_heat *heat, sk_session *session, const sk_table *table, const sk_index *index,
                  const sk_row *entries, size_t count)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    uint64_t now = cluster->steady_ms(session->store);
    bool relocates = false;
    pthread_mutex_lock(&heat->lock);
    draft *self = find_draft(heat, table, index, now);
    for (size_t i = 0; self && i < count && self->report.size < REPORT_BYTES; i++)
        add_sighting(self, &entries[i]);
    sk_buf report = self ? take_report(&relocates, self, now) : (sk_buf){0};
    pthread_mutex_unlock(&heat->lock);

    if (report.size && !report.failed) {
        post(session, self, sk_buf_slice(&report), relocates);
        uint64_t took = cluster->steady_ms(session->store) - now;
        pthread_mutex_lock(&heat->lock);
        self->quiet_since = now + PAUSE_RATIO * took;
        pthread_mutex_unlock(&heat->lock);
    }
    sk_buf_free(&report);
}

/* ---- Collecting ------------------------------------------------------------------------------ */

/* It stops at anything malformed. */
static sk_status read_report(sk_slice report, sk_sighting_visitor *visit, void *context,
                             sk_error *err)
{
    uint8_t key[SK_HEAT_LONGEST_KEY];
    uint64_t format, bytes, shared;
    size_t size = 0;
    if (!sk_take_be(&format, &report, 1) || format != FORMAT) return SIDEKEY_OK;
    for (sk_slice rest; sk_take_varint(&bytes, &report) && sk_take_varint(&shared, &report) &&
                        sk_take_sized(&rest, &report);) {
        if (bytes > SK_ENTRY_COVERED_MAX || shared > size || shared + rest.size > sizeof key) break;
        memcpy(key + shared, rest.data, rest.size);
        size = shared + rest.size;
        SK_TRY(visit(context, sk_slice_of(key, size), (uint32_t)bytes, err));
    }
    return SIDEKEY_OK;
}

static sk_status read_reports(int64_t *latest, sk_reader *reader, bool asked,
                              sk_sighting_visitor *visit, void *context, sk_error *err)
{
    sk_stream rows;
    sk_stream_init(&rows, reader);
    for (const sk_row *row;;) {
        SK_TRY(sk_stream_next(&row, &rows, err));
        if (!row) return SIDEKEY_OK;
        sk_slice left = row->cells, report;
        if (!asked) *latest = SK_MAX(*latest, row->history->newest);
        while (asked ? sk_take_sized32(&report, &left) : sk_cells_take(&report, &left))
            SK_TRY(read_report(report, visit, context, err));
    }
}

sk_status sk_heat_collect(int64_t *latest, const sk_view *view, const sk_index *index,
                          sk_sighting_visitor *visit, void *context, sk_error *err)
{
    sk_session *session = view->session;
    bool asks = sk_index_is_coprocessed(index);
    sk_buf question = {0};
    add_question(&question, "collect ", index);
    sk_get get = {&view->table->stored, &sk_lowest_key, 1, .question = sk_buf_slice(&question)};
    sk_key_range slots = {0};
    sk_scan scan = {&index->heat, &slots, 1, .history = true, .since = *latest + 1};

    sk_reader *reader = NULL;
    sk_status status = sk_buf_check(&question, err);
    if (!status)
        status = asks ? session->ops->get(&reader, session, &get, err)
                      : session->ops->scan(&reader, session, &scan, err);
    if (!status) status = read_reports(latest, reader, asks, visit, context, err);
    sk_reader_close(reader);
    sk_buf_free(&question);
    return status;
}
