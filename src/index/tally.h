/* Finds the entries in which two sets differ, without sorting the sets: those that rows yield, and
 * those that indexes hold. Both may come in any order.
 *
 * An entry's hash picks one of many sums, into which it goes by exclusive or.
 * Entries that agree cancel out. Keys and hashes are also spooled, so those under a sum
 * that is not zero can be sorted and paired off with no second scan. The seed is new each time, and
 * a difference goes unseen with a chance of about one in 2^48. */
#ifndef SK_INDEX_TALLY_H
#define SK_INDEX_TALLY_H

#include "base/buf.h"
#include "io/sorter.h"

typedef struct sk_tally {
    const char *folder;
    uint64_t seed;
    uint64_t *sums;
    sk_sorter *spool;
    sk_buf scratch;
} sk_tally;

/* It spills to `folder`, which is borrowed. The caller frees it, also after a failure. */
sk_status sk_tally_init(sk_tally *tally, const char *folder, sk_error *err);
void sk_tally_free(sk_tally *tally); /* takes a zeroed one */

typedef enum sk_side { SK_EXPECTED, SK_STORED } sk_side;

/* `index` is its place in the table's. Each side has a key of an index at most once. */
sk_status sk_tally_add(sk_tally *tally, sk_side side, size_t index, sk_slice key, sk_slice cells,
                       sk_error *err);

/* Adds the value of a record from the spool of another tally, which has the same seed. */
sk_status sk_tally_merge(sk_tally *tally, sk_slice spooled, sk_error *err);

/* A hash of such a value that is the same for both sides of a key. */
uint64_t sk_tally_key_hash(sk_slice spooled);

/* `pending`: the index holds an entry there, whose word no reader takes. */
typedef sk_status sk_difference_visitor(void *context, size_t index, sk_slice key, bool pending,
                                        sk_error *err);

/* Passes each key that only one side has, or that they have with different cells. */
sk_status sk_tally_compare(sk_tally *tally, sk_difference_visitor *visit, void *context,
                           sk_error *err);

#endif
