/* The coprocessor as `sidekey install` left it on a cluster, and the tables that run it.
 *
 * Its record is kept beside the catalog, under 00 'I':
 *
 *     {"format": 1, "folder": "hdfs:///sidekey", "jar": "hdfs:///sidekey/....jar", "previous": ""}
 */
#ifndef SK_INDEX_INSTALLATION_H
#define SK_INDEX_INSTALLATION_H

#include "catalog/db.h"
#include "store/cluster.h"

sk_status sk_is_installed(bool *installed, sk_session *session, sk_error *err);

/* Makes all regions of the table run the installed coprocessor, and sets *token to what its
 * layout's attachment then has. It changes nothing if they already do. Fails with SIDEKEY_INVALID,
 * and says what to run, if none is installed. */
sk_status sk_attach(uint64_t *token, sk_session *session, const sk_table *table, sk_error *err);

/* ---- For installing -------------------------------------------------------------------------- */

/* Each is a URI, or NULL if there is none. A jar of "" stands for the class that the servers load
 * statically. */
typedef struct sk_installation {
    const char *folder;
    const char *jar; /* NULL if nothing is installed */
    const char *previous;
} sk_installation;

/* A jar as sk_attachment has it. */
static inline const char *sk_jar_to_attach(const char *jar)
{
    return *jar ? jar : NULL;
}

static inline bool sk_runs_jar(const sk_attachment *attachment, const char *jar)
{
    return attachment->token && strcmp(attachment->jar ? attachment->jar : "", jar) == 0;
}

sk_status sk_installation_read(sk_installation *installation, sk_arena *arena, sk_session *session,
                               sk_error *err);

/* Fails if the record is no longer `before`. */
sk_status sk_installation_save(sk_session *session, const sk_installation *before,
                               const sk_installation *after, sk_error *err);

/* Sets the attachment that a table has now, and the one that it should have to run `jar`. That
 * keeps the token only if the coprocessor has been maintaining this very definition. Fails if it
 * maintains another catalog's. */
sk_status sk_plan_attachment(sk_attachment *now, sk_attachment *wanted, sk_arena *arena,
                             sk_session *session, const sk_table *table, const char *jar,
                             sk_error *err);

#endif
