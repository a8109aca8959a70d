/* Compares indexes with their table, while writers go on.
 *
 * A first pass finds suspects. A full one tallies the entries that the rows yield against those
 * that the indexes hold. A partial one simply suspects the entries of some rows, and some stored
 * entries. On a cluster the two sides are read at different times, so a difference proves nothing
 * yet: confirm.h looks at each suspect again before it counts, and only that look goes through an
 * index's journal.
 *
 * An asynchronous index may lack an entry because its edit is still on the way. That is a fault
 * only if the row stays the same, and the entry away, across waits for the feed. */
#ifndef SK_INDEX_VERIFY_H
#define SK_INDEX_VERIFY_H

#include "index/pace.h"
#include "index/tally.h"

/* Checks the ready indexes of the view's table, which has SK_READ access, and tells of the others.
 * It counts outdated ones, but leaves their repair to the caller. */
sk_status sk_verify(sidekey_report *report, const sk_view *view,
                    const sidekey_verify_options *options, sk_error *err);

/* Checks the stretch of the pace in one ready index on a cluster. Of the report, `entries` counts
 * only in the stage that reads them. */
sk_status sk_verify_stretch(sidekey_report *report, const sk_view *view, const sk_index *index,
                            const sidekey_verify_options *options, sk_pace *pace, sk_error *err);

/* Notes entries of ready indexes with sk_suspect(). */
typedef sk_status sk_suspect_finder(void *context, sk_sorter *suspects, sk_error *err);

/* As sk_verify(), but only for the entries that `find` notes. It counts no rows, and leaves
 * journals and search indexes alone. */
sk_status sk_verify_chosen(sidekey_report *report, const sk_view *view,
                           const sidekey_verify_options *options, sk_suspect_finder *find,
                           void *context, sk_error *err);

/* Checks and repairs an index at the end of its build on a cluster. `built` is NULL, or has as
 * expected all that the rows yielded at a time when every write reached the index: then they are
 * not read again. */
sk_status sk_verify_new_index(const sk_view *view, const sk_index *index, sk_tally *built,
                              sk_pace *pace, sk_error *err);

/* ---- The shares of a verify that is spread: see spread.h. ------------------------------------ */

typedef struct sk_verify_scope {
    const sk_view *view;
    const sk_index *only; /* a new one; NULL for every ready index */
    sidekey_verify_options options;
    sk_pace *pace;
} sk_verify_scope;

/* Tallies what a range of rows yields or, with a `source`, a range of that index's entries. */
sk_status sk_verify_range(sidekey_report *report, sk_tally *tally, const sk_verify_scope *scope,
                          const sk_index *source, sk_key_range range, sk_error *err);

/* Judges and repairs what differs in a tally that has both sides of its keys. */
sk_status sk_verify_tally(sidekey_report *report, sk_tally *tally, const sk_verify_scope *scope,
                          sk_error *err);

#endif
