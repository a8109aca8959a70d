/* The entries that a sample of a table's rows would have in an index, and what they show of its
 * first column. */
#ifndef SK_INDEX_TUNE_SAMPLE_H
#define SK_INDEX_TUNE_SAMPLE_H

#include "catalog/db.h"

typedef struct sk_sampled_entry {
    sk_slice key; /* without a bucket */
    sk_slice row_key;
    sk_slice first;  /* the first value, encoded; empty if it is NULL */
    int64_t integer; /* the same, if it is an integer */
    int64_t written; /* its row's timestamp */
} sk_sampled_entry;

typedef struct sk_entry_sample {
    sk_sampled_entry *entries; /* by key */
    size_t count;
    bool has_rows;  /* some row was read, with an entry or without */
    bool complete;  /* every row was */
    size_t regions; /* of the table */
} sk_entry_sample;

/* Reads a few thousand rows at most. The sample lives in the arena. */
sk_status sk_sample_entries(sk_entry_sample *sample, sk_arena *arena, const sk_view *view,
                            const sk_index *index, sk_error *err);

/* Why writes would crowd into a few places of the index unless it is salted by row key, as words
 * that follow the name of its first column; NULL if they would not. */
const char *sk_why_crowded(const sk_entry_sample *sample, sk_type first, int64_t now_ms);

/* Whether most entries share one first value, which may be NULL. */
bool sk_is_lopsided(const sk_entry_sample *sample);

#endif
