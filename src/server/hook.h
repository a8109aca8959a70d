/* The coprocessor's calls into C. All are pure: they keep nothing, and take any bytes.
 *
 * Numbers are big-endian, and "sized" is a size in 4 bytes and then the bytes. Only the indexes in
 * `coprocessor` mode that writers maintain count here. */
#ifndef SK_SERVER_HOOK_H
#define SK_SERVER_HOOK_H

#include "base/buf.h"

enum { SK_HOOK_LEAST_ROOM = 512 }; /* a smaller room is always too small, and no plan may get one */

/* Parses a catalog record into `room`, which must not move while plans use it. Adds the summary, or
 * nothing if the room is too small.
 *
 *     summary = count (4) | index*
 *     index   = id of its table (8) | sized name | sized table | sized journal, or empty
 *               | sized family of its entries | dense (1) | count (4) | (sized family | sized
 * qualifier)*
 *
 * The columns are those that the index's entries depend on. `dense` is 1 if a row with none of them
 * may have an entry too, so that every write bears on it. */
sk_status sk_hook_compile(sk_buf *summary, void *room, size_t room_size, sk_slice record,
                          sk_error *err);

/* Plans a mini-batch, with one item in `plan` for each in `rows`. Threads may share a room.
 *
 *     row  = sized key | sized stored | sized written | sized note | sized other
 *     item = verdict (1) | timestamp (8) | floor (8) | count (4) | step*
 *     step = place in the summary (1) | sized key | sized value to announce
 *            | settling (1) | sized value to settle
 *
 * `stored` and `written` are as in core/versions.h, and `note` as in core/note.h or empty. `other`
 * is versions too: for an own write, what an ordinary read gives; for a catch-up, what was stored
 * before the load. For an own write, `timestamp` is the one that its cells must be given; otherwise
 * it is 0. The steps' version must be above `floor`. No step settles in an index that is
 * announcing.
 */
sk_status sk_hook_plan(sk_buf *plan, const void *room, sk_slice rows, sk_error *err);

/* Names the rows of some entries: one sized row key for each, which is empty if it is malformed.
 *
 *     entries = id of their index's table (8) | sized key*
 */
sk_status sk_hook_name_rows(sk_buf *row_keys, const void *room, sk_slice entries, sk_error *err);

enum sk_hook_verdict { SK_HOOK_PROCEED, SK_HOOK_ROW_CHANGED, SK_HOOK_TOO_MANY_PROSPECTS };
enum sk_hook_settling { SK_HOOK_LEAVE, SK_HOOK_PUT, SK_HOOK_ERASE };

#endif
