/* Has the db's fleet do the part of a build or a verify that grows with the table: fleet.h.
 *
 * Each region of a table is an input. For a build, each region of the index is a part, so that its
 * entries meet in one file. For a verify, entries are dealt out by the hash of their keys, so that
 * what a row yields meets what the index holds.
 *
 * A share that runs twice does no harm. Its entries lose to every live write, whenever they were
 * read, and what it finds to differ is only a suspect. */
#ifndef SK_INDEX_SPREAD_H
#define SK_INDEX_SPREAD_H

#include "index/sweep.h"

/* Stores the entries of the rows in the sweep's ranges, advancing its pace meanwhile. Then it marks
 * the ranges as done, and adds the number of those rows to *rows. */
sk_status sk_spread_build(uint64_t *rows, sk_sweep *sweep, const sk_view *view,
                          const sk_index *index, int64_t ticket, sk_error *err);

/* Compares the rows with `only`, or with every ready index that has entries, and judges and repairs
 * what differs. Of each verdict, it tells of the first few findings in each share. Further
 * faults come without a key or a detail. */
sk_status sk_spread_verify(sidekey_report *report, const sk_view *view, const sk_index *only,
                           const sidekey_verify_options *options, sk_pace *pace, sk_error *err);

#endif
