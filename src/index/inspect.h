/* The part of sidekey_inspect() that needs no cluster: sampled cells in, a CREATE TABLE out. */
#ifndef SK_INDEX_INSPECT_H
#define SK_INDEX_INSPECT_H

#include "store/cluster.h"

typedef struct sk_specimen {
    const char *table; /* as the user named it */
    sk_layout layout;
    size_t regions;
    bool complete;      /* every row was read */
    sk_raw_cell *cells; /* in any order, and some perhaps twice; they get sorted */
    size_t cell_count;
} sk_specimen;

/* Adds a statement that parses, and under which every sampled key and declared cell decodes. Fails
 * if no statement could name the table. */
sk_status sk_propose_table(sk_buf *out, const sk_specimen *specimen, sk_error *err);

#endif
