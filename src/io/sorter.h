/* Sorts any number of records by key in bounded memory, spilling runs to an unlinked temporary
 * file. Records with equal keys keep the order in which they were added. Input that is already
 * sorted costs no comparisons beyond one per record, so a sorter also serves as a spool.
 *
 * Threads: one at a time; it may use a thread of its own to sort and spill. */
#ifndef SK_IO_SORTER_H
#define SK_IO_SORTER_H

#include "base/error.h"
#include "base/slice.h"

typedef struct sk_sorter sk_sorter;

typedef struct sk_record {
    sk_slice key, value;
} sk_record;

/* `memory` bounds what it holds, give or take the largest record; it is taken only as needed, so a
 * sorter of a few records is cheap. `folder`, where it spills, is borrowed. */
sk_status sk_sorter_open(sk_sorter **sorter, size_t memory, const char *folder, sk_error *err);
sk_status sk_sorter_add(sk_sorter *sorter, sk_slice key, sk_slice value, sk_error *err);

/* Ends the adding, and starts reading from the lowest key. May be repeated, to read again. */
sk_status sk_sorter_rewind(sk_sorter *sorter, sk_error *err);

/* Sets *records to the next few records, which live until the next call, and *count to how many
 * they are: at most 1024, and 0 at the end. */
sk_status sk_sorter_read(const sk_record **records, size_t *count, sk_sorter *sorter,
                         sk_error *err);

/* One reading of a sorter from its start, in the batches of sk_sorter_read():
 *
 *     sk_sorter_pass pass = {sorter};
 *     while (sk_sorter_next(&pass, err)) ...
 *     return pass.status; */
typedef struct sk_sorter_pass {
    sk_sorter *sorter;
    const sk_record *records;
    size_t count;
    sk_status status;
} sk_sorter_pass;

bool sk_sorter_next(sk_sorter_pass *pass, sk_error *err);

/* How many records were added, and the bytes of their keys and values. */
uint64_t sk_sorter_count(const sk_sorter *sorter);
uint64_t sk_sorter_bytes(const sk_sorter *sorter);

/* Forgets every record, and is ready for adding again. */
void sk_sorter_clear(sk_sorter *sorter);
void sk_sorter_close(sk_sorter *sorter);

#endif
