/* Index entries. Each row that an index's WHERE admits has one, in the index's own table:
 *
 *     key     [bucket or prefix] | indexed values | row key
 *     cell    flags | covered values
 *
 * The bucket is one byte, present if the index has several. A local index has a prefix instead, as
 * in local.h, and on a cluster a family of the data table instead of a table. Values are as in
 * keycode.h. The indexed ones end after SK_ENTRY_VALUES_MAX bytes even if that *cuts* one; cut
 * entries still sort correctly among the others, but not among themselves. With cover = 'hot', a
 * settled entry may be *bare*: its cell ends after the flags. The catalog record holds this
 * format's version. */
#ifndef SK_CORE_ENTRY_H
#define SK_CORE_ENTRY_H

#include "core/cells.h"
#include "core/schema.h"

enum { SK_ENTRY_VALUES_MAX = 256, SK_ENTRY_COVERED_MAX = 64 << 10 };

enum {
    SK_ENTRY_PENDING = 1, /* a write announced it, and may or may not have reached the row */
    SK_ENTRY_HINT = 2,    /* never settled: it is async, or its covered values are long or expire */
};

/* The packed cells of every hint. */
sk_slice sk_entry_hint(void);

/* The flags in an entry's packed cells. */
uint8_t sk_entry_flags(sk_slice cells);

/* The packed cells of every bare entry. */
sk_slice sk_entry_bare(void);

/* Whether the entry vouches for its key, but lacks the index's covered values. */
static inline bool sk_entry_is_bare(const sk_index *index, sk_slice cells)
{
    return sk_index_covers_hot(index) && sk_slice_equal(cells, sk_entry_bare());
}

/* The bytes of covered values that a reader may take from an entry with these packed cells. */
uint32_t sk_entry_covered_size(sk_slice cells);

/* Whether the entry was bare, and has gained its values. */
static inline bool sk_entry_is_promoted(const sk_index *index, sk_slice cells)
{
    return sk_index_covers_hot(index) && sk_entry_covered_size(cells);
}

/* ---- From a decoded row, which holds at least the index's `inputs` --------------------------- */

static inline bool sk_entry_exists(const sk_index *index, const sk_value *row)
{
    return sk_restrictions_hold(index->where, index->where_count, row);
}

void sk_entry_add_key(sk_buf *out, const sk_table *table, const sk_index *index,
                      const sk_value *row, sk_slice row_key);

/* Adds the settled entry's packed cells. */
void sk_entry_add_cells(sk_buf *out, const sk_table *table, const sk_index *index,
                        const sk_value *row);

/* Adds the cells of a pending entry. With the cells of the settled one, which may be empty, it
 * takes the same space, so that settling it moves nothing. */
void sk_entry_add_pending(sk_buf *out, sk_slice settled_cells);

/* The bucket for an encoded first value, or for a row key, as the index's `salt` says. */
uint8_t sk_entry_bucket(const sk_index *index, sk_slice salted);

static inline size_t sk_entry_salt_size(const sk_index *index)
{
    return index->buckets > 1;
}

/* ---- Reading --------------------------------------------------------------------------------- */

typedef struct sk_entry {
    sk_slice values; /* the indexed ones */
    sk_slice row_key;
    sk_slice covered;
    uint8_t flags;
    bool cut;
} sk_entry;

/* Splits a stored entry into its parts. Returns false if it is malformed. */
bool sk_entry_parse(sk_entry *entry, const sk_table *table, const sk_index *index, sk_slice key,
                    sk_slice cells);

/* Likewise from its key alone, which leaves `covered` and `flags` unset. */
bool sk_entry_parse_key(sk_entry *entry, const sk_table *table, const sk_index *index,
                        sk_slice key);

/* Whether the entry may speak for its row. Any other is only a hint: its row must be fetched, and
 * counts only if it yields this very entry key. */
static inline bool sk_entry_is_trusted(const sk_entry *entry)
{
    return entry->flags == 0 && !entry->cut;
}

/* The encoded values of key columns `first` up to `end`, as far as the entry holds them. */
sk_slice sk_entry_span(const sk_entry *entry, const sk_table *table, const sk_index *index,
                       size_t first, size_t end);

/* Whether a stored entry is surely trusted, as far as can be told without parsing it. */
static inline bool sk_entry_is_plain(sk_slice key, sk_slice cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &cells);
    return key.size <= SK_ENTRY_VALUES_MAX && cell.size && cell.data[0] == 0;
}

/* Sets those of the `wanted` columns that a trusted entry holds or that the index's WHERE fixes,
 * and *row_key. Returns false if the entry is malformed. A bare one sets no covered column. The
 * caller checks arena->failed. */
bool sk_entry_decode(sk_value *row, sk_slice *row_key, const sk_table *table, const sk_index *index,
                     const sk_columns *wanted, sk_slice key, sk_slice cells, sk_arena *arena);

/* Adds the entry as messages show it, such as "user_id = 'u1', covering amount = 12.50". */
void sk_entry_show(sk_buf *out, const sk_entry *entry, const sk_table *table,
                   const sk_index *index);

#endif
