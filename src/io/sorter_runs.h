/* The part of a sorter that is on disk: sorted runs in one unlinked file, and their merge. */
#ifndef SK_IO_SORTER_RUNS_H
#define SK_IO_SORTER_RUNS_H

#include "io/sorter_pile.h"

typedef struct sk_runs sk_runs;

/* `folder` is borrowed. */
sk_status sk_runs_open(sk_runs **runs, const char *folder, sk_error *err);

/* Sorts a pile that is not empty, and writes it out. */
sk_status sk_runs_add(sk_runs *runs, sk_pile *pile, sk_error *err);

/* Ends the adding, and starts the merge from the lowest key. */
sk_status sk_runs_rewind(sk_runs *runs, sk_error *err);

/* Returns how many records it gave. Of equal keys, those from earlier piles come first. */
size_t sk_runs_read(sk_record *records, size_t capacity, sk_runs *runs);

void sk_runs_close(sk_runs *runs);

#endif
