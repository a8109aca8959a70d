/* Empties an index's journal into the index. catalog/journal.h says what a journal is. */
#ifndef SK_INDEX_JOURNAL_REPLAY_H
#define SK_INDEX_JOURNAL_REPLAY_H

#include "index/pace.h"

/* Adds to *count the keys that the index's journal has. With `replay`, it repairs each and then
 * erases it. The view has SK_READ access. */
sk_status sk_journal_sweep(uint64_t *count, const sk_view *view, const sk_index *index, bool replay,
                           sk_pace *pace, sk_error *err);

#endif
