/* Ends a table's dependence on the coprocessor. */
#ifndef SK_INDEX_LEAVE_H
#define SK_INDEX_LEAVE_H

#include "catalog/db.h"

/* Takes the table's indexes in `coprocessor` mode offline, drops their tables, and detaches the
 * coprocessor. Their definitions stay, for a later REBUILD. */
sk_status sk_leave_coprocessor(sidekey_db *db, const char *table, sk_error *err);

#endif
