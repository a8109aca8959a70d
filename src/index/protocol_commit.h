/* The commit step of the write protocol: the mutation of one row, and what became of one that went
 * unanswered. What a commit hinges on depends on its table:
 *
 *     table                                    hinges on    stamp   timestamps
 *     without the coprocessor                  the stamp    yes     the writer's
 *     with it, and sk_writes_stamps()          a guard      yes     the writer's
 *     with it otherwise                        a guard      no      the server's
 *
 * Writers of neighbouring kinds exclude each other, which lets a table pass from one to the next:
 * each stamped commit raises the row's newest timestamp, and a guard covers that. */
#ifndef SK_INDEX_PROTOCOL_COMMIT_H
#define SK_INDEX_PROTOCOL_COMMIT_H

#include "index/protocol.h"

bool sk_has_client_index(const sk_table *table); /* one that writers maintain */
bool sk_writes_stamps(const sk_table *table);

/* Whether the coprocessor may be on its way off the table, before the catalog says that it is. */
bool sk_may_be_detached(const sk_table *table);

typedef struct sk_drafter {
    const sk_protocol *protocol;
    sk_arena *arena; /* where the mutations' parts live */
    bool detached;   /* a region has refused a guard, and the stamp can do without */
    sk_buf scratch;
} sk_drafter;

/* Makes the mutation for an intent, and notes in the job what it was made from. */
sk_status sk_draft_commit(sk_mutation *commit, sk_drafter *drafter, sk_job *job, const sk_row *row,
                          const sk_intent *intent, sk_error *err);

/* Whether the mutation sets or erases anything. */
bool sk_commit_writes(const sk_mutation *commit);

/* Tells from the row as it is now what became of a job in doubt. One that stays so may try again.
 */
void sk_resolve_doubt(sk_job *job, const sk_row *row);

#endif
