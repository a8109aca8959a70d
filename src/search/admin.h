/* Calls on a search index as a whole. They fail as sk_remote_call() does. */
#ifndef SK_SEARCH_ADMIN_H
#define SK_SEARCH_ADMIN_H

#include "search/remote.h"

/* Whether a search server answers at the URL, and takes our credentials. */
sk_status sk_remote_ping(const sk_remote *remote, sk_error *err);

/* Both may be repeated. */
sk_status sk_remote_create(const sk_remote *remote, sk_error *err);
sk_status sk_remote_drop(const sk_remote *remote, sk_error *err);

/* Returns once searches see every write that has been acknowledged. */
sk_status sk_remote_refresh(const sk_remote *remote, sk_error *err);

/* Documents, and the bytes of one copy of them. */
sk_status sk_remote_measure(sk_size *size, const sk_remote *remote, sk_error *err);

#endif
