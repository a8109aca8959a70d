/* Compares a search index with its table, while writers go on.
 *
 * Each row is set beside its document, and each document's key beside its row. A difference may be
 * mere lag, so its row is only a suspect. Suspects are looked at, the feed is waited for, and they
 * are looked at again: a fault is a difference where neither side has changed in between. */
#ifndef SK_INDEX_SEARCH_VERIFY_H
#define SK_INDEX_SEARCH_VERIFY_H

#include "index/pace.h"

/* Adds to the report, but not to its `rows`. An index that its server has lost becomes outdated,
 * and counts as that. */
sk_status sk_search_verify(sidekey_report *report, const sk_view *view, const sk_index *index,
                           const sidekey_verify_options *options, sk_pace *pace, sk_error *err);

/* Ends a build: writes every row that differs again, and makes all searchable. A long scan may have
 * brought back a document whose deletion the server had forgotten. */
sk_status sk_search_verify_new_index(const sk_view *view, const sk_index *index, sk_pace *pace,
                                     sk_error *err);

/* The verdict on one row, which was read with its history. Its strings live in the arena. */
sk_status sk_search_judge(sidekey_finding *finding, sk_arena *arena, const sk_view *view,
                          const sk_index *index, const sk_row *row, sk_error *err);

#endif
