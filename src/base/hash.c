#include "base/hash.h"

/* Compiled in, so that the core links to nothing but libc. Its insides are not ours to lint. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t sk_hash(sk_slice bytes, uint64_t seed)
{
    return XXH64(bytes.data, bytes.size, seed);
}
