/* Gives a verdict on suspect entries that live writes cannot falsify.
 *
 * It reads the row, then the entry, then the row again. The write protocol keeps every entry right
 * or pending at each instant, so if the row did not change in between, a difference is a real
 * fault.
 *
 * A stamp tells of every change. But under the coprocessor, rows have none, and one may change and
 * change back with nothing to show for it: it was absent both times, or its writer chooses the
 * timestamps. So there a fault counts only once several looks in a row have seen the very same. */
#ifndef SK_INDEX_CONFIRM_H
#define SK_INDEX_CONFIRM_H

#include "index/suspects.h"

/* A hash of all that shows a row to have changed. */
uint64_t sk_row_fingerprint(const sk_table *table, const sk_row *row);

/* The looks in a row that saw the same fault. It starts zeroed. */
typedef struct sk_streak {
    uint64_t seen;
    unsigned looks;
} sk_streak;

/* Adds a look that saw a fault, of which `seen` is a hash. Returns whether that fault now counts.
 */
bool sk_streak_convicts(sk_streak *streak, const sk_table *table, uint64_t seen);

typedef struct sk_confirmed {
    const sk_index *index;
    sk_slice key;
    const sk_slice *expected, *stored; /* as for sk_judge() */
    int64_t since;                     /* as in sidekey_finding */
    uint64_t fingerprint, mark;        /* of its row now, and of the suspect */
} sk_confirmed;

typedef sk_status sk_confirmed_visitor(void *context, const sk_confirmed *entry, sk_error *err);

/* Passes each suspect with what was seen of it. One whose row never holds still for a few tries is
 * left out. Fails if a suspect's index is no longer what it was in the view. */
sk_status sk_confirm(const sk_view *view, sk_sorter *suspects, sk_confirmed_visitor *visit,
                     void *context, sk_error *err);

#endif
