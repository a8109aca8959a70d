/* Turns HBase's cells into the rows of store.h, for one table. */
#ifndef SK_STORE_HBASE_UNPACK_H
#define SK_STORE_HBASE_UNPACK_H

#include "store/hbase/scanner.h"

/* Notes to the coprocessor and its answers are cells of this family, which no table can have. */
#define SK_COPROCESSOR_FAMILY ".sidekey"

typedef struct sk_unpacker {
    const sk_stored_table *table;
    bool history;
    sk_selection selection;   /* what to ask the servers for */
    struct known_cell *known; /* the table's cells and its stamp, in HBase's order */
    size_t known_count;
    sk_slice *values;          /* by cell number, while a row is unpacked */
    sk_girth *girth;           /* NULL, or what takes note of each row's size */
    bool answers;              /* it unpacks the answers to a question */
    struct sk_unpacker *joins; /* NULL, or that of the rows that come with a guest's */
} sk_unpacker;

/* It lives in the arena. `only` and `history` are as in sk_scan. */
sk_status sk_unpacker_init(sk_unpacker *unpacker, sk_arena *arena, const sk_stored_table *table,
                           const sk_columns *only, bool history, sk_error *err);

/* Makes it unpack the answers to a question instead, unless that is empty. */
sk_status sk_unpacker_ask(sk_unpacker *unpacker, sk_arena *arena, sk_slice question, sk_error *err);

/* Has a guest's entries come with their rows, as `join` in sk_scan, unless that is NULL. */
sk_status sk_unpacker_join(sk_unpacker *unpacker, sk_arena *arena, const sk_get *join,
                           sk_error *err);

/* girth.c: may widen the selection of a get. */
void sk_girth_apply(sk_unpacker *unpacker, sk_girth *girth);

/* Takes the first row off a well-formed cell block. Its key borrows the block, and the rest lives
 * in the arena. An empty block gives a row that does not exist. */
sk_status sk_unpack_row(sk_row *row, sk_unpacker *unpacker, sk_slice *block, sk_arena *arena,
                        sk_error *err);

#endif
