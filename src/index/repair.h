/* Makes suspect entries right: each becomes what its row yields at that moment, or goes. */
#ifndef SK_INDEX_REPAIR_H
#define SK_INDEX_REPAIR_H

#include "catalog/db.h"
#include "io/sorter.h"

/* Notes an entry key of one of the table's indexes. The sorter is the caller's. */
sk_status sk_suspect(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                     sk_slice key, sk_error *err);

/* `table` is the one that the suspects were noted under. Those of an index that has since been
 * dropped or rebuilt are passed over. */
sk_status sk_repair(sidekey_db *db, const sk_table *table, sk_sorter *suspects, sk_error *err);

#endif
