/* Keeps an index from showing what its table would not.
 *
 * An index's tables lie in their data table's namespace, so grants on that or on everything reach
 * them by themselves. Grants on the data table are copied. One on a family or a column counts only
 * if its user holds the right for all that the index depends on. */
#ifndef SK_INDEX_ACCESS_H
#define SK_INDEX_ACCESS_H

#include "catalog/db.h"

/* Fails if the table protects single cells, or if we could not pass its grants on. */
sk_status sk_access_check_indexable(const sk_view *view, const sk_index *index, sk_error *err);

/* Gives the tables of an index, just created, the grants of their data table. */
sk_status sk_access_bestow(const sk_view *view, const sk_index *index, sk_error *err);

/* Whether the index's table is encrypted, so that files written outside HBase must not go into it.
 */
sk_status sk_access_is_encrypted(bool *encrypted, const sk_view *view, const sk_index *index,
                                 sk_error *err);

/* As sidekey_sync_access(), for the view's table. */
sk_status sk_access_sync(const sk_view *view, const sidekey_access_options *options, sk_error *err);

#endif
