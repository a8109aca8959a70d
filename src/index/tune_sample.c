#include "index/tune_sample.h"

#include <stdlib.h>

#include "core/calendar.h"
#include "core/entry.h"
#include "core/row.h"
#include "index/survey.h"
#include "store/cluster.h"

enum {
    SAMPLE_ROWS = 4096,
    SAMPLE_BYTES = 64 << 20, /* of rows, after which it reads no more */
    EVIDENCE = 32,           /* the fewest values that anything is concluded from */
    FEW_VALUES = 64,
    REPEATS = 8, /* how often each must occur, on average, to show that there are no more */
};

/* ---- Reading --------------------------------------------------------------------------------- */

typedef struct sampler {
    const sk_view *view;
    sk_index index; /* unsalted */
    sk_arena *arena;
    sk_survey survey;
    sk_decoder decoder;
    sk_value *row;
    sk_arena scratch;
    sk_buf key;
    sk_buf entries; /* of sk_sampled_entry */
    size_t bytes;
} sampler;

static sk_status add_entry(sampler *self, const sk_row *row, sk_error *err)
{
    const sk_table *table = self->view->table;
    sk_arena_reset(&self->scratch);
    sk_row_decode(self->row, NULL, &self->decoder, row->key, row->cells, &self->scratch);
    if (self->scratch.failed) return sk_no_memory(err);
    if (!sk_entry_exists(&self->index, self->row)) return SIDEKEY_OK;

    sk_buf_clear(&self->key);
    sk_entry_add_key(&self->key, table, &self->index, self->row, row->key);
    sk_sampled_entry sampled = {.key = sk_arena_copy(self->arena, sk_buf_slice(&self->key)),
                                .written = row->history ? row->history->newest : 0};
    if (self->key.failed || !sampled.key.data) return sk_no_memory(err);
    sk_entry entry;
    if (!sk_entry_parse_key(&entry, table, &self->index, sampled.key)) return SIDEKEY_OK;
    sampled.row_key = entry.row_key;
    const sk_value *first = &self->row[self->index.keys[0].column];
    if (!sk_is_null(first)) sampled.first = sk_entry_span(&entry, table, &self->index, 0, 1);
    if (first->kind == SIDEKEY_INTEGER) sampled.integer = first->as.integer;
    sk_buf_add(&self->entries, sk_slice_of(&sampled, sizeof sampled));
    return sk_buf_check(&self->entries, err);
}

static sk_status read_probe(sampler *self, sk_probe *probe, sk_reader *reader, sk_error *err)
{
    while (probe->seen < probe->rows && self->bytes < SAMPLE_BYTES) {
        sk_row row;
        size_t count;
        SK_TRY(sk_read(&row, &count, 1, reader, err));
        probe->ended = !count;
        if (probe->ended) break;
        self->bytes += row.key.size + row.cells.size;
        sk_survey_saw(&self->survey, probe, row.key);
        SK_TRY(add_entry(self, &row, err));
    }
    return SIDEKEY_OK;
}

/* Reads whole rows: asked only for a sparse column, a server would scan on until it found one. */
static sk_status read_round(sampler *self, sk_error *err)
{
    sk_session *session = self->view->session;
    sk_probe *probes = self->survey.probes;
    size_t count = self->survey.probe_count;
    sk_reader *readers[SK_SURVEY_PROBES] = {0};
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; !status && i < count; i++) {
        sk_scan scan = {.table = &self->view->table->stored,
                        .ranges = &probes[i].range,
                        .range_count = 1,
                        .reverse = probes[i].reverse,
                        .expected = probes[i].rows,
                        .history = true,
                        .bulk = true};
        status = session->ops->scan(&readers[i], session, &scan, err);
    }
    for (size_t i = 0; i < count; i++) {
        if (!status) status = read_probe(self, &probes[i], readers[i], err);
        sk_reader_close(readers[i]);
    }
    return status;
}

static int compare_entries(const void *a, const void *b)
{
    return sk_slice_compare(((const sk_sampled_entry *)a)->key, ((const sk_sampled_entry *)b)->key);
}

static sk_status take_sample(sk_entry_sample *sample, sampler *self, sk_error *err)
{
    sk_session *session = self->view->session;
    const sk_key_range *regions;
    SK_TRY(session->ops->cluster->regions(&regions, &sample->regions, self->arena, session,
                                          self->view->table->stored.name, err));
    sk_survey_start(&self->survey, self->arena, regions, sample->regions, SAMPLE_ROWS);
    do {
        SK_TRY(sk_survey_next(&self->survey, err));
        SK_TRY(read_round(self, err));
    } while (self->survey.probe_count && self->bytes < SAMPLE_BYTES);
    sample->has_rows = self->survey.seen > 0;
    sample->complete = self->survey.complete;

    sk_sampled_entry *read = (sk_sampled_entry *)self->entries.data;
    size_t count = self->entries.size / sizeof *read;
    if (!count) return SIDEKEY_OK;
    sample->entries = sk_arena_new(self->arena, sk_sampled_entry, count);
    if (!sample->entries) return sk_no_memory(err);
    qsort(read, count, sizeof *read, compare_entries);
    for (size_t i = 0; i < count; i++)
        if (!i || compare_entries(&read[i - 1], &read[i]) != 0)
            sample->entries[sample->count++] = read[i];
    return SIDEKEY_OK;
}

sk_status sk_sample_entries(sk_entry_sample *sample, sk_arena *arena, const sk_view *view,
                            const sk_index *index, sk_error *err)
{
    *sample = (sk_entry_sample){0};
    sampler self = {.view = view, .index = *index, .arena = arena};
    self.index.buckets = 1;
    sk_index_derive_columns(&self.index, view->table);
    self.decoder = sk_decoder_make(arena, view->table, &self.index.inputs, NULL);
    self.row = sk_arena_new(arena, sk_value, view->table->column_count);
    sk_status status = arena->failed ? sk_no_memory(err) : take_sample(sample, &self, err);
    sk_arena_free(&self.scratch);
    sk_buf_free(&self.key);
    sk_buf_free(&self.entries);
    return status;
}

/* ---- What the first values show -------------------------------------------------------------- */

/* The entries whose first value is not NULL. The others are all at one end. */
typedef struct values {
    const sk_sampled_entry *entries;
    size_t count, distinct;
} values;

static values values_of(const sk_entry_sample *sample)
{
    values found = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const sk_sampled_entry *entry = &sample->entries[i];
        if (!entry->first.size) continue;
        if (!found.count++) found.entries = entry;
        found.distinct += entry == found.entries || !sk_slice_equal(entry[-1].first, entry->first);
    }
    return found;
}

static int by_time(const sk_sampled_entry *a, const sk_sampled_entry *b)
{
    return (a->written > b->written) - (a->written < b->written);
}

static int by_row_key(const sk_sampled_entry *a, const sk_sampled_entry *b)
{
    return sk_slice_compare(a->row_key, b->row_key);
}

/* Whether the values run with another order, or against it. Each is compared with one a third of
 * the sample away, since close ones may well have been written together or out of turn. */
static bool follows(values all, int (*order)(const sk_sampled_entry *, const sk_sampled_entry *))
{
    size_t gap = all.count / 3, pairs = all.count - gap, with = 0, against = 0;
    for (size_t i = 0; i < pairs; i++) {
        int sign = order(&all.entries[i], &all.entries[i + gap]);
        with += sign < 0;
        against += sign > 0;
    }
    return SK_MAX(with, against) >= pairs / 2 && SK_MIN(with, against) <= pairs / 20;
}

/* Whether all are times from 2001 to a year from now, in units of `unit_ms`. */
static bool are_epoch_times(values all, int64_t unit_ms, int64_t now_ms)
{
    int64_t earliest = INT64_C(1000000000000) / unit_ms;
    int64_t latest = (now_ms + 366 * SK_MS_PER_DAY) / unit_ms;
    int64_t a = all.entries[0].integer, b = all.entries[all.count - 1].integer;
    return SK_MIN(a, b) >= earliest && SK_MAX(a, b) <= latest;
}

/* Whether most values are one away from the next. */
static bool are_consecutive(values all)
{
    size_t steps = 0;
    for (size_t i = 1; i < all.count; i++) {
        uint64_t step = (uint64_t)all.entries[i].integer - (uint64_t)all.entries[i - 1].integer;
        steps += step == 1 || step == UINT64_MAX;
    }
    return steps >= all.count * 3 / 4;
}

const char *sk_why_crowded(const sk_entry_sample *sample, sk_type first, int64_t now_ms)
{
    if (first.id == SK_BOOLEAN) return "has few values";
    if (first.id == SK_DATE || first.id == SK_TIMESTAMP) return "is a time";
    values all = values_of(sample);
    if (all.count < EVIDENCE) return NULL;
    if (all.distinct <= FEW_VALUES && all.count >= all.distinct * REPEATS) return "has few values";
    if (follows(all, by_time)) return "follows the time of writing";
    if (sk_type_kind(first) != SIDEKEY_INTEGER) return NULL;
    if (are_epoch_times(all, 1, now_ms) || are_epoch_times(all, 1000, now_ms))
        return "looks like a time";
    if (all.distinct == all.count && (are_consecutive(all) || follows(all, by_row_key)))
        return "looks like a sequence";
    return NULL;
}

bool sk_is_lopsided(const sk_entry_sample *sample)
{
    if (sample->count < EVIDENCE) return false;
    size_t half = sample->count / 2;
    for (size_t i = 0; i + half < sample->count; i++)
        if (sk_slice_equal(sample->entries[i].first, sample->entries[i + half].first)) return true;
    return false;
}
