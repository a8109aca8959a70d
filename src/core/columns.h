/* A set of a table's columns, by number. A zeroed one is empty. */
#ifndef SK_CORE_COLUMNS_H
#define SK_CORE_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/limits.h"

enum { SK_COLUMN_WORDS = (SK_MAX_COLUMNS + 63) / 64 };

typedef struct sk_columns {
    uint64_t words[SK_COLUMN_WORDS];
} sk_columns;

static inline void sk_columns_add(sk_columns *set, size_t column)
{
    set->words[column / 64] |= UINT64_C(1) << column % 64;
}

static inline bool sk_columns_has(const sk_columns *set, size_t column)
{
    return set->words[column / 64] >> column % 64 & 1;
}

static inline void sk_columns_add_all(sk_columns *set, const sk_columns *more)
{
    for (size_t i = 0; i < SK_COLUMN_WORDS; i++)
        set->words[i] |= more->words[i];
}

static inline bool sk_columns_has_all(const sk_columns *set, const sk_columns *wanted)
{
    uint64_t lacking = 0;
    for (size_t i = 0; i < SK_COLUMN_WORDS; i++)
        lacking |= wanted->words[i] & ~set->words[i];
    return !lacking;
}

#endif
