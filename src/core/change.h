/* Changes to rows: from the values that a user gives to the row that results. */
#ifndef SK_CORE_CHANGE_H
#define SK_CORE_CHANGE_H

#include "core/plan.h"

/* One change to the row of some key. While it waits in a batch it is packed, as
 * action (1 byte) | tag (varint) | guard (varint) | cells. */
typedef struct sk_change {
    sidekey_action action;
    uint64_t tag;
    uint64_t guard; /* if not 0, it applies only to a row that has this sk_row_digest() */
    sk_slice cells; /* but for UPSERT and UPDATE, a cell that is unset here ends up absent */
} sk_change;

void sk_change_pack(sk_buf *out, sk_change change);
sk_change sk_change_unpack(sk_slice packed);

/* ---- From values ----------------------------------------------------------------------------- */

typedef struct sk_encoder {
    sk_buf key, change; /* the last result: a row key, and a packed change */

    const sk_table *table;
    sk_value *row, *derived;
    char (*buffers)[SIDEKEY_FORMAT_SIZE];
    sk_decoder decoder;
    sk_arena lasting, scratch;
} sk_encoder;

sk_status sk_encoder_init(sk_encoder *encoder, const sk_table *table, sk_error *err);
void sk_encoder_free(sk_encoder *encoder);

/* Gives a change its cells, from one pointer per column, NULL where the user gives no value. The
 * row's key is `key` or, if that is empty, comes from the values. */
sk_status sk_encode(sk_encoder *encoder, sk_change change, sk_slice key,
                    const sk_value *const *given, sk_error *err);

/* ---- To rows --------------------------------------------------------------------------------- */

/* Folds the changes to one row, in order. */
typedef struct sk_folder {
    sk_slice key;
    sk_row_state before, after;
    sidekey_outcome outcome; /* of this row's changes so far */
    bool conflicted;         /* a guard did not hold */
    bool vanished;           /* a guarded change found no row */

    sk_decoder required; /* the NOT NULL columns */
    sk_decoder whole;
    sk_value *values;
    sk_buf cells[2]; /* `after` is in one, while the next state is made in the other */
    size_t turn;
    sk_arena lasting, scratch;
} sk_folder;

sk_status sk_folder_init(sk_folder *folder, const sk_table *table, sk_error *err);
void sk_folder_free(sk_folder *folder);

/* Starts on a row. Its key and cells are borrowed. */
void sk_fold_start(sk_folder *folder, sk_slice key, sk_row_state row);

/* Applies a change to `after`. If the row refuses it, fails with outcome.refused set. */
sk_status sk_fold(sk_folder *folder, const sk_change *change, sk_error *err);

#endif
