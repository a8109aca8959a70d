/* A scan goes in laps. Each reads a window of the journal's keys, and then the index as far as the
 * last of them, or to the end if the journal had no more. An empty journal takes one lap. */
#include "catalog/journal.h"

#include <stdlib.h>

#include "core/entry.h"

enum { LEAST_WINDOW = 16, GROWTH = 4 };

typedef struct overlay {
    sk_reader base;
    sk_session *session;
    const sk_index *index;
    sk_scan whole;
    size_t window, widest;
    sk_buf reached; /* the bound between the laps so far and the rest; empty in the first */

    /* The lap under way. It has one of the two readers at a time, and neither at its end. */
    sk_arena arena;
    sk_reader *journal, *entries;
    sk_slice bound; /* where it ends; empty in the last */
    sk_row *keys, *keys_end;
    sk_row *buffer, *held, *held_end; /* of the index's entries */
} overlay;

sk_slice sk_journal_entry(void)
{
    static const uint8_t CELLS[] = {SK_CELL_SET + 1, SK_ENTRY_PENDING};
    return sk_slice_of(CELLS, sizeof CELLS);
}

/* ---- Laps ------------------------------------------------------------------------------------ */

/* Starts a scan of what lies between the laps so far and the bound. Leaves *reader NULL if that is
 * nothing. */
static sk_status scan_ahead(sk_reader **reader, overlay *self, const sk_stored_table *table,
                            size_t expected, sk_error *err)
{
    sk_scan scan = self->whole;
    sk_slice reached = sk_buf_slice(&self->reached);
    sk_slice low = scan.reverse ? self->bound : reached,
             high = scan.reverse ? reached : self->bound;
    sk_key_range *ranges = sk_arena_new(&self->arena, sk_key_range, scan.range_count);
    if (!ranges) return sk_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < scan.range_count; i++) {
        sk_key_range range = scan.ranges[i];
        if (sk_slice_compare(range.start, low) < 0) range.start = low;
        if (high.size && (!range.end.size || sk_slice_compare(range.end, high) > 0))
            range.end = high;
        if (!range.end.size || sk_slice_compare(range.start, range.end) < 0)
            ranges[count++] = range;
    }
    scan.table = table;
    scan.ranges = ranges;
    scan.range_count = count;
    scan.expected = expected;
    return count ? self->session->ops->scan(reader, self->session, &scan, err) : SIDEKEY_OK;
}

static sk_status begin_lap(overlay *self, sk_error *err)
{
    sk_buf_clear(&self->reached);
    sk_buf_add(&self->reached, self->bound);
    SK_TRY(sk_buf_check(&self->reached, err));
    sk_arena_reset(&self->arena);
    self->bound = (sk_slice){0};
    self->keys = self->keys_end = self->buffer = self->held = self->held_end = NULL;
    return scan_ahead(&self->journal, self, &self->index->journal, self->window, err);
}

/* Makes a row of the journal the entry that it stands for, which outlives the read. */
static void keep_as_entry(sk_row *row, sk_arena *arena)
{
    sk_row_history *history = row->history ? sk_arena_new(arena, sk_row_history, 1) : NULL;
    if (history) history->newest = row->history->newest;
    *row = (sk_row){sk_arena_copy(arena, row->key), sk_journal_entry(), true, history};
}

/* Most journals are empty, so room for a window is taken only once there is a key. */
static sk_status read_window(overlay *self, sk_error *err)
{
    sk_row first;
    size_t count;
    SK_TRY(sk_read(&first, &count, 1, self->journal, err));
    if (!count) return SIDEKEY_OK;
    self->keys = self->keys_end = sk_arena_new(&self->arena, sk_row, self->window);
    self->buffer = sk_arena_new(&self->arena, sk_row, self->window);
    if (!self->keys || !self->buffer) return sk_no_memory(err);
    for (*self->keys = first; count;) {
        for (; count; count--)
            keep_as_entry(self->keys_end++, &self->arena);
        if (self->arena.failed) return sk_no_memory(err);
        size_t room = self->window - (size_t)(self->keys_end - self->keys);
        if (room) {
            SK_TRY(sk_read(self->keys_end, &count, room, self->journal, err));
        } else {
            /* A range leaves out its end. The zero behind a copy makes the next key of all. */
            self->bound = self->keys_end[-1].key;
            self->bound.size += !self->whole.reverse;
        }
    }
    return SIDEKEY_OK;
}

sk_status sk_journal_proceed(sk_reader *reader, sk_error *err)
{
    overlay *self = (overlay *)reader;
    if (!self->journal) return SIDEKEY_OK;
    SK_TRY(read_window(self, err));
    sk_reader_close(self->journal);
    self->journal = NULL;
    return scan_ahead(&self->entries, self, &self->index->stored, self->whole.expected, err);
}

/* ---- Merging --------------------------------------------------------------------------------- */

static sk_status read_entries(sk_row *rows, size_t *count, size_t capacity, overlay *self,
                              sk_error *err)
{
    *count = 0;
    if (!self->entries) return SIDEKEY_OK;
    SK_TRY(sk_read(rows, count, capacity, self->entries, err));
    if (*count) return SIDEKEY_OK;
    sk_reader_close(self->entries);
    self->entries = NULL;
    return SIDEKEY_OK;
}

/* The next of the window's keys and the entries held, of which there is at least one. */
static sk_row take_next(overlay *self)
{
    if (self->keys == self->keys_end) return *self->held++;
    if (self->held == self->held_end) return *self->keys++;
    int order = sk_slice_compare(self->held->key, self->keys->key);
    if (order) return (order < 0) != self->whole.reverse ? *self->held++ : *self->keys++;
    sk_row row = *self->keys++, hidden = *self->held++;
    if (row.history && hidden.history && hidden.history->newest > row.history->newest)
        row.history = hidden.history;
    return row;
}

/* *count is 0 only at the end of the lap. */
static sk_status read_lap(sk_row *rows, size_t *count, size_t capacity, overlay *self,
                          sk_error *err)
{
    if (self->held == self->held_end) {
        if (self->keys == self->keys_end) return read_entries(rows, count, capacity, self, err);
        size_t held;
        SK_TRY(read_entries(self->buffer, &held, SK_MIN(capacity, self->window), self, err));
        self->held = self->buffer;
        self->held_end = self->buffer + held;
    }
    /* While the index has more, no key may go ahead of entries that are still unread. */
    for (*count = 0; *count < capacity && (self->held != self->held_end ||
                                           (!self->entries && self->keys != self->keys_end));)
        rows[(*count)++] = take_next(self);
    return SIDEKEY_OK;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                           sk_error *err)
{
    overlay *self = (overlay *)reader;
    for (;;) {
        SK_TRY(sk_journal_proceed(reader, err));
        SK_TRY(read_lap(rows, count, capacity, self, err));
        if (*count || !self->bound.size) return SIDEKEY_OK;
        self->window = SK_MIN(self->window * GROWTH, self->widest);
        SK_TRY(begin_lap(self, err));
    }
}

static void close_reader(sk_reader *reader)
{
    overlay *self = (overlay *)reader;
    sk_reader_close(self->journal);
    sk_reader_close(self->entries);
    sk_arena_free(&self->arena);
    sk_buf_free(&self->reached);
    free(self);
}

sk_status sk_journal_scan(sk_reader **reader, sk_session *session, const sk_index *index,
                          const sk_scan *scan, size_t window, sk_error *err)
{
    static const sk_store_ops OPS = {.read = read_rows, .close_reader = close_reader};
    overlay *self = malloc(sizeof *self);
    *reader = NULL;
    if (!self) return sk_no_memory(err);
    *self = (overlay){
        .base = {&OPS},
        .session = session,
        .index = index,
        .whole = *scan,
        .window = scan->expected ? SK_MIN(SK_MAX(scan->expected, LEAST_WINDOW), window) : window,
        .widest = window,
    };
    sk_status status = begin_lap(self, err);
    if (status)
        close_reader(&self->base);
    else
        *reader = &self->base;
    return status;
}
