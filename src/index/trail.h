/* An edit does not tell what a row held before, so an asynchronous index keeps a *trail*: a table
 * that has, under each row's key, the entries last put for that row.
 *
 *     cell    format (1) | for each entry: size (varint), its key without the row key
 *
 * A trail only finds entries to erase. Where it is wrong, a stale hint stays until a repair. */
#ifndef SK_INDEX_TRAIL_H
#define SK_INDEX_TRAIL_H

#include "core/plan.h"

/* Adds the packed cells for what was last planned in the index at this place, and nothing if the
 * row has no entry there. */
void sk_trail_add_cells(sk_buf *out, const sk_planner *plan, size_t index, sk_slice row_key);

/* What packed cells list; nothing if their format is not known. */
sk_slice sk_trail_open(sk_slice cells);

/* Takes the next entry's key off such a list, and puts it in `key`. False at the end. */
bool sk_trail_take(sk_buf *key, sk_slice *list, sk_slice row_key);

#endif
