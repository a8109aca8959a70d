/* What a cluster's access control offers: HBase's grants, visibility labels and encryption at rest.
 * Results live in the caller's arena. */
#ifndef SK_STORE_ACCESS_H
#define SK_STORE_ACCESS_H

#include "store/store.h"

/* A cluster's policy is a set of these, for what it enforces. */
enum { SK_ENFORCES_GRANTS = 1, SK_ENFORCES_LABELS = 2 };

/* Rights are a set of these. The shell has a letter for each, in this order. */
enum { SK_MAY_READ = 1, SK_MAY_WRITE = 2, SK_MAY_CREATE = 8, SK_MAY_ADMINISTER = 16 };
#define SK_RIGHT_LETTERS "RWXCA"

typedef struct sk_rights_text {
    char letters[sizeof SK_RIGHT_LETTERS];
} sk_rights_text;

static inline sk_rights_text sk_spell_rights(unsigned rights)
{
    sk_rights_text text = {""};
    for (size_t bit = 0, size = 0; SK_RIGHT_LETTERS[bit]; bit++)
        if (rights >> bit & 1) text.letters[size++] = SK_RIGHT_LETTERS[bit];
    return text;
}

typedef struct sk_grant {
    const char *user;   /* or "@GROUP" */
    sk_cell_name scope; /* without a family, the whole table; without a qualifier, the family */
    unsigned rights;
} sk_grant;

typedef struct sk_encryption {
    const char *algorithm; /* NULL for none */
    sk_slice key;          /* wrapped in the cluster's master key; may be empty */
} sk_encryption;

/* The attribute with which a table's owner declares that none of its cells has a label. */
#define SK_UNLABELLED "sidekey.unlabelled"

#define SK_DENIAL "AccessDeniedException"

/* Whether a call failed for lack of a right. */
static inline bool sk_was_denied(sk_status status, const sk_error *err)
{
    return status && strstr(err->message, SK_DENIAL);
}

typedef struct sk_access_ops {
    /* The answer may be a minute old, and `in_passing` even older rather than wait for a master. */
    sk_status (*policy)(unsigned *policy, sk_session *session, bool in_passing, sk_error *err);

    /* These three are only for a cluster that enforces grants. */

    /* What we ourselves may do with the whole table, by whichever grant. */
    sk_status (*own_rights)(unsigned *rights, sk_session *session, const char *table,
                            sk_error *err);
    /* Those on the table itself, not on its namespace or on all. */
    sk_status (*grants)(const sk_grant **grants, size_t *count, sk_arena *arena,
                        sk_session *session, const char *table, sk_error *err);
    /* Replaces the user's rights in that scope. A superuser's, which mean nothing, may be beyond
     * us: that leaves *done false, and is no failure. */
    sk_status (*grant)(bool *done, sk_session *session, const char *table, const sk_grant *grant,
                       sk_error *err);

    /* For the files written from now on. */
    sk_status (*encrypt)(sk_session *session, const char *table, const sk_encryption *encryption,
                         sk_error *err);

    /* Looks at the first rows of each region. Sets *found to "a cell ACL" or "a visibility label"
     * if a cell that we may see has one, and otherwise to NULL. */
    sk_status (*find_protected_cell)(const char **found, sk_session *session, const char *table,
                                     sk_error *err);
} sk_access_ops;

#endif
