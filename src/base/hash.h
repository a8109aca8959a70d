/* The one hash function: XXH64. Buckets and cursor tokens depend on it, so it never changes. */
#ifndef SK_BASE_HASH_H
#define SK_BASE_HASH_H

#include "base/slice.h"

uint64_t sk_hash(sk_slice bytes, uint64_t seed);

#endif
