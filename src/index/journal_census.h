/* Tells what waits in an index's journal, and why. It needs nothing of the index's own table. */
#ifndef SK_INDEX_JOURNAL_CENSUS_H
#define SK_INDEX_JOURNAL_CENSUS_H

#include "store/store.h"

/* The result lives in the arena. */
sk_status sk_journal_census(sidekey_journal_info *info, sk_arena *arena, sk_session *session,
                            const sk_index *index, sk_error *err);

#endif
