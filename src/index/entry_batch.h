/* Index entries on their way to a cluster, gathered in any order and sent in one call. */
#ifndef SK_INDEX_ENTRY_BATCH_H
#define SK_INDEX_ENTRY_BATCH_H

#include "catalog/db.h"

/* A zeroed batch is empty. */
typedef struct sk_entry_batch {
    sk_buf entries, mutations;
    bool to_trails; /* they go to the indexes' trails instead */
} sk_entry_batch;

/* Adds each entry at most once; one with empty `cells` is erased. The bytes are borrowed. */
void sk_entry_batch_add(sk_entry_batch *batch, size_t index, sk_slice key, sk_slice cells,
                        int64_t version);

typedef enum sk_sending { SK_DURABLY, SK_IF_POSSIBLE } sk_sending;

/* Sends the entries to the indexes of the view's table, and empties the batch. */
sk_status sk_entry_batch_send(sk_entry_batch *batch, const sk_view *view, sk_sending sending,
                              sk_error *err);
void sk_entry_batch_free(sk_entry_batch *batch);

#endif
