#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
enum { POOLED = 0 };
#else
enum { POOLED = 1 };
#endif

enum { FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20 };

struct sk_chunk {
    struct sk_chunk *older;
    size_t size;
    alignas(16) uint8_t bytes[];
};

void *sk_arena_grow(sk_arena *arena, size_t size)
{
    size_t usual = arena->chunks ? SK_MIN(2 * arena->chunks->size, LARGEST_CHUNK) : FIRST_CHUNK;
    size_t used = POOLED ? (size + 15) & ~(size_t)15 : size;
    size_t capacity = POOLED ? SK_MAX(used, usual) : size;
    struct sk_chunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + capacity) : NULL;
    if (!chunk) {
        arena->failed = true;
        return NULL;
    }
    chunk->older = arena->chunks;
    chunk->size = capacity;
    arena->chunks = chunk;
    arena->next = chunk->bytes + used;
    arena->left = capacity - used;
    return chunk->bytes;
}

void *sk_arena_calloc(sk_arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    void *memory = sk_arena_alloc(arena, total);
    return memory ? memset(memory, 0, total) : NULL;
}

sk_slice sk_arena_copy(sk_arena *arena, sk_slice bytes)
{
    uint8_t *copy = sk_arena_alloc(arena, bytes.size + 1);
    if (!copy) return (sk_slice){0};
    if (bytes.size) memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = 0;
    return sk_slice_of(copy, bytes.size);
}

void sk_arena_rewind(sk_arena *arena)
{
    struct sk_chunk *kept = POOLED ? arena->chunks : NULL;
    if (kept) arena->chunks = kept->older;
    if (arena->chunks) sk_arena_free(arena);
    *arena = (sk_arena){0};
    if (!kept) return;
    kept->older = NULL;
    *arena = (sk_arena){.chunks = kept, .next = kept->bytes, .left = kept->size};
}

void sk_arena_free(sk_arena *arena)
{
    struct sk_chunk *chunk = arena->chunks;
    *arena = (sk_arena){0}; /* first, since an arena may live in its own memory */
    while (chunk) {
        struct sk_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

char *sk_arena_printf(sk_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sk_arena_alloc(arena, size);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
