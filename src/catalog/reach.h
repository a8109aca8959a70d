/* The cells on which an asynchronous index depends. An edit that touches none leaves it as it is,
 * and their families are the ones that must be replicated. */
#ifndef SK_CATALOG_REACH_H
#define SK_CATALOG_REACH_H

#include "core/schema.h"

typedef struct sk_reach {
    sk_columns cells; /* by their numbers */
    bool all; /* a row without any of them may have an entry, so every cell counts, declared or not
               */
} sk_reach;

/* The index need not be among the table's yet. */
sk_status sk_reach_find(sk_reach *reach, const sk_table *table, const sk_index *index,
                        sk_error *err);

/* An empty qualifier stands for any in the family. */
bool sk_reach_has(const sk_reach *reach, const sk_table *table, sk_cell_name name);

static inline bool sk_reach_has_family(const sk_reach *reach, const sk_table *table,
                                       const char *family)
{
    return sk_reach_has(reach, table, (sk_cell_name){sk_slice_str(family)});
}

#endif
