/* What an index in `coprocessor` mode adds to the life of its table. */
#ifndef SK_INDEX_COPROCESSED_H
#define SK_INDEX_COPROCESSED_H

#include "index/definer.h"

/* Settles a new index's `maintenance` and `nulls`, or fails if it has no mode that can work. */
sk_status sk_choose_mode(sk_index *index, sk_definer *self, sk_error *err);

/* Whether a table that is being defined should run the coprocessor from the start. Fails if it asks
 * for a mode that cannot work. */
sk_status sk_starts_attached(bool *attached, sk_definer *self, const sk_table *table, bool created,
                             sk_error *err);

/* Attaches the coprocessor to the view's table, and proves that each region can run it. */
sk_status sk_take_on_coprocessor(sk_definer *self, sk_error *err);

/* Detaches it, unless an index in that mode is still maintained. */
sk_status sk_let_go_coprocessor(sk_definer *self, sk_error *err);

/* Waits for the regions to index their bulk loads, and renews the view. */
sk_status sk_await_loads(sk_definer *self, sk_error *err);

#endif
