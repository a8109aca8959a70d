/* The embedded store: a folder that holds one LMDB environment. */
#ifndef SK_STORE_EMBEDDED_EMBEDDED_H
#define SK_STORE_EMBEDDED_EMBEDDED_H

#include "store/store.h"

sk_status sk_embedded_open(sk_store **store, const char *folder, const sidekey_options *options,
                           sk_error *err);

#endif
