/* Entry keys that need a closer look, filed by their rows in a sorter of the caller's. */
#ifndef SK_INDEX_SUSPECTS_H
#define SK_INDEX_SUSPECTS_H

#include "catalog/db.h"
#include "io/sorter.h"

/* Notes an entry key of one of the table's indexes. Noting one twice does no harm. */
sk_status sk_suspect(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                     sk_slice key, sk_error *err);

/* Notes one again that was looked at, with a number to remember. */
sk_status sk_suspect_again(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                           sk_slice key, uint64_t mark, sk_error *err);

typedef struct sk_suspect_entry {
    sk_slice row_key, key;
    uint64_t index_id;
    uint64_t mark; /* as it was noted again, or 0 */
    /* What sk_suspects_fetch() found under the key. */
    bool stored;
    sk_slice cells;
    int64_t version;
} sk_suspect_entry;

typedef sk_status sk_suspect_visitor(void *context, sk_suspect_entry *batch, size_t count,
                                     sk_error *err);

/* Passes each suspect once, in batches, by rising row key. */
sk_status sk_suspects_visit(sk_sorter *suspects, sk_suspect_visitor *visit, void *context,
                            sk_error *err);

/* Reads what the indexes hold for each suspect now, as seen through their journals. The cells live
 * in the arena. */
sk_status sk_suspects_fetch(sk_suspect_entry *batch, size_t count, sk_arena *arena,
                            const sk_view *view, sk_error *err);

/* Starts a get of each suspect's row, with its history. */
sk_status sk_suspects_get_rows(sk_reader **reader, const sk_suspect_entry *batch, size_t count,
                               sk_arena *arena, const sk_view *view, sk_error *err);

#endif
