/* Gives an index its entries. */
#ifndef SK_INDEX_BUILD_H
#define SK_INDEX_BUILD_H

#include "catalog/db.h"

/* Fills the empty table of an index that is not ready yet, on a store that has transactions. The
 * view has SK_WRITE access, so no row changes meanwhile. A large index takes several transactions;
 * the caller commits the last. */
sk_status sk_build_locked(const sk_view *view, const sk_index *index, sk_error *err);

#endif
