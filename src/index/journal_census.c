/* A journal may be huge and its causes may hold any bytes, so all that is kept of it is bounded. */
#include "index/journal_census.h"

#include <stdlib.h>

#include "core/cells.h"
#include "core/value.h"
#include "store/stream.h"

enum { MOST_ENTRIES = 100000, MOST_CAUSES = 16, MOST_CAUSE_BYTES = 400 };

typedef struct census {
    sidekey_journal_info *info;
    sk_arena *arena;
    sidekey_journal_cause *causes; /* with one more, for all the others */
    sk_slice texts[MOST_CAUSES];   /* as they are stored */
} census;

static sk_slice cause_of(const sk_row *row)
{
    sk_slice cell, cells = row->cells;
    sk_cells_take(&cell, &cells);
    return cell.size ? sk_slice_head(sk_slice_skip(cell, 1), MOST_CAUSE_BYTES) : cell;
}

static const char *printable(sk_arena *arena, sk_slice bytes)
{
    sk_buf text = {0};
    sk_escape(&text, bytes);
    const char *kept = sk_arena_str(arena, sk_buf_slice(&text));
    arena->failed |= text.failed;
    sk_buf_free(&text);
    return kept;
}

static sk_status tally(census *self, const sk_row *row, sk_error *err)
{
    sk_slice text = cause_of(row);
    size_t at = 0, known = SK_MIN(self->info->cause_count, MOST_CAUSES);
    while (at < known && !sk_slice_equal(self->texts[at], text))
        at++;
    sidekey_journal_cause *cause = &self->causes[at];
    if (at == self->info->cause_count) {
        self->info->cause_count++;
        if (at < MOST_CAUSES) self->texts[at] = sk_arena_copy(self->arena, text);
        cause->text = at < MOST_CAUSES ? printable(self->arena, text) : "other causes";
    }
    self->info->entries++;
    cause->entries++;
    cause->latest = SK_MAX(cause->latest, row->history->newest);
    return self->arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status tally_all(census *self, sk_reader *reader, sk_error *err)
{
    sk_stream rows;
    sk_stream_init(&rows, reader);
    for (;;) {
        const sk_row *row;
        SK_TRY(sk_stream_next(&row, &rows, err));
        self->info->has_more = row != NULL;
        if (!row || self->info->entries == MOST_ENTRIES) return SIDEKEY_OK;
        SK_TRY(tally(self, row, err));
    }
}

static int latest_first(const void *a, const void *b)
{
    const sidekey_journal_cause *left = a, *right = b;
    return (left->latest < right->latest) - (left->latest > right->latest);
}

sk_status sk_journal_census(sidekey_journal_info *info, sk_arena *arena, sk_session *session,
                            const sk_index *index, sk_error *err)
{
    census self = {info, arena, sk_arena_new(arena, sidekey_journal_cause, MOST_CAUSES + 1)};
    if (!self.causes) return sk_no_memory(err);
    *info = (sidekey_journal_info){.causes = self.causes};
    sk_key_range all = {0};
    sk_scan scan = {
        .table = &index->journal, .ranges = &all, .range_count = 1, .history = true, .bulk = true};
    sk_reader *reader;
    SK_TRY(session->ops->scan(&reader, session, &scan, err));
    sk_status status = tally_all(&self, reader, err);
    sk_reader_close(reader);
    qsort(self.causes, SK_MIN(info->cause_count, MOST_CAUSES), sizeof *self.causes, latest_first);
    return status;
}
