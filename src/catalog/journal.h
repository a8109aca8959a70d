/* Reads an index through its journal.
 *
 * When the coprocessor cannot announce an entry in an index with `on_failure = 'journal'`, it puts
 * the key in a second table instead, with the cell
 *
 *     SK_ENTRY_PENDING (1) | the cause, as text
 *
 * Such a key is a pending entry, whatever the index holds under it. Replay repairs a key in the
 * index and only then erases it from the journal. So the journal must have been read at a key
 * before the read of the index that covers that key starts: the other way round, both could miss
 * it. */
#ifndef SK_CATALOG_JOURNAL_H
#define SK_CATALOG_JOURNAL_H

#include "store/store.h"

enum { SK_JOURNAL_WINDOW = 1024 }; /* suits a scan that runs alone */

/* Whether the index has a journal to read. A store with transactions never gives it one. */
static inline bool sk_has_journal(const sk_index *index)
{
    return index->journal.name != NULL;
}

/* The packed cells of the entry that a key in the journal stands for. */
sk_slice sk_journal_entry(void);

/* As a store's scan(), of the index's table, but with the journal's keys laid over it. It holds at
 * most `window` of those at a time. The scan has no `since` and no `sample`. */
sk_status sk_journal_scan(sk_reader **reader, sk_session *session, const sk_index *index,
                          const sk_scan *scan, size_t window, sk_error *err);

/* Waits for the journal's answer to such a scan, and starts on the index. A read does this by
 * itself; a caller with several scans does it for all first, so that they overlap. */
sk_status sk_journal_proceed(sk_reader *reader, sk_error *err);

#endif
