/* Commits changes on a cluster: each row on its own, by the write protocol, a batch at a time. */
#ifndef SK_INDEX_CONDITIONAL_H
#define SK_INDEX_CONDITIONAL_H

#include "catalog/db.h"
#include "io/sorter.h"

typedef struct sk_conditional {
    sk_view *view;
    sk_sorter *changes; /* packed, by row key */
    sidekey_on_refusal on_refusal;
    bool refusable;    /* whether any change could be refused; if so, all are checked first */
    sk_buf *conflicts; /* gains, as by sk_buf_add_sized(), each key left alone because of a guard */
} sk_conditional;

/* Adds to *outcome. */
sk_status sk_commit_conditional(sidekey_outcome *outcome, const sk_conditional *commit,
                                sk_error *err);

#endif
