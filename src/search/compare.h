/* Sets rows beside the documents that the server holds for them now, searchable yet or not. */
#ifndef SK_SEARCH_COMPARE_H
#define SK_SEARCH_COMPARE_H

#include "search/remote.h"

typedef struct sk_comparison {
    sidekey_verdict verdict; /* sound, excluded, missing, orphan or stale */
    int64_t version;         /* of the document; 0 if there is none */
    const sk_column
        *column; /* if it is stale, the first that differs; NULL if only its own fields */
} sk_comparison;

/* Sets one comparison for each row. It fails as sk_remote_call() does. */
sk_status sk_compare_documents(sk_comparison *comparisons, const sk_remote *remote,
                               const sk_row *rows, size_t count, sk_error *err);

#endif
