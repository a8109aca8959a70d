/* Heat: which entries of an index with cover = 'hot' queries would like to have covered.
 *
 * A process gathers *sightings* of entries, and now and then posts them as a *report*, for the
 * daemon to collect. It sends each once and hears no answer, so no query depends on one. What comes
 * faster than a few reports a second is left out, which makes them a sample.
 *
 *     report     format (1) | sighting*
 *     sighting   bytes of covered values that the entry had (varint)
 *                | bytes shared with the key before (varint) | sized rest of the entry's key
 *
 * In `coprocessor` mode a report is a question, which takes only the right to read, and waits in
 * the memory of the table's first region. In `client` mode it overwrites one of a few rows in the
 * index's `heat` table, whose keys are one byte.
 *
 * Threads: any number may note sightings. */
#ifndef SK_CATALOG_HEAT_H
#define SK_CATALOG_HEAT_H

#include "catalog/db.h"

enum { SK_HEAT_LONGEST_KEY = 1024 }; /* entries with longer keys are never reported */

/* The sightings that a process has not posted yet. */
typedef struct sk_heat sk_heat;

sk_status sk_heat_open(sk_heat **heat, sk_error *err);

/* Posts what is left. */
void sk_heat_close(sk_heat *heat, sk_store *store);

/* Notes entries that a query has read, and posts a report if one is due. */
void sk_heat_note(sk_heat *heat, sk_session *session, const sk_table *table, const sk_index *index,
                  const sk_row *entries, size_t count);

/* `bytes` is 0 if the entry lacked its values. */
typedef sk_status sk_sighting_visitor(void *context, sk_slice key, uint32_t bytes, sk_error *err);

/* Passes what was posted since the last call. Reports are anyone's bytes, so a key need not be an
 * entry's. *latest starts at 0, and is kept from one call to the next. */
sk_status sk_heat_collect(int64_t *latest, const sk_view *view, const sk_index *index,
                          sk_sighting_visitor *visit, void *context, sk_error *err);

#endif
