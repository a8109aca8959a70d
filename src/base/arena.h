/* Memory that is released all at once. A zeroed sk_arena is empty. Every allocation returns NULL
 * when memory runs out, and also sets `failed`, which lasts until the next reset.
 *
 * Under AddressSanitizer each allocation is its own malloc, so that overruns stay visible. */
#ifndef SK_BASE_ARENA_H
#define SK_BASE_ARENA_H

#include "base/error.h"
#include "base/slice.h"

typedef struct sk_arena {
    struct sk_chunk *chunks; /* newest first */
    uint8_t *next;
    size_t left;
    bool failed;
} sk_arena;

void *sk_arena_grow(sk_arena *arena, size_t size);

/* Uninitialised, and aligned for any type. */
static inline void *sk_arena_alloc(sk_arena *arena, size_t size)
{
    if (size >= arena->left) return sk_arena_grow(arena, size);
    size_t rounded = (size + 15) & ~(size_t)15;
    arena->next += rounded;
    arena->left -= rounded;
    return arena->next - rounded;
}

/* A zeroed array. */
#define sk_arena_new(arena, type, count) ((type *)sk_arena_calloc(arena, count, sizeof(type)))
void *sk_arena_calloc(sk_arena *arena, size_t count, size_t size);

/* A copy, followed by a zero that is not counted. Its data is NULL if memory ran out. */
sk_slice sk_arena_copy(sk_arena *arena, sk_slice bytes);

static inline const char *sk_arena_str(sk_arena *arena, sk_slice bytes)
{
    return (const char *)sk_arena_copy(arena, bytes).data;
}

char *sk_arena_printf(sk_arena *arena, const char *format, ...) SK_PRINTF(2, 3);

void sk_arena_rewind(sk_arena *arena);

/* Frees every allocation, and keeps one chunk for those to come. */
static inline void sk_arena_reset(sk_arena *arena)
{
    if (arena->chunks || arena->failed) sk_arena_rewind(arena);
}

void sk_arena_free(sk_arena *arena);

#endif
