/* The embedded store: a folder that holds one LMDB environment.
 *
 * Beyond what store.h says:
 * - From its first write until the commit or rollback, a session must stay on one thread.
 * - A thread may hold read sessions beside a write session. A second write session would wait for
 *   the first for ever.
 * - Rows whose keys agree in their first 500 bytes are stored together, and a write to one rewrites
 *   them all.
 * - Where a process opens a folder more than once, the first max_store_bytes holds for all. */
#ifndef SK_STORE_EMBEDDED_EMBEDDED_H
#define SK_STORE_EMBEDDED_EMBEDDED_H

#include "store/store.h"

/* `options` may be NULL; if not, it has every field. */
sk_status sk_embedded_open(sk_store **store, const char *folder, const sidekey_options *options,
                           sk_error *err);

#endif
