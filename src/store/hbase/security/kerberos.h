/* A Kerberos login, from a keytab or from the user's ticket cache, kept alive as it is used.
 *
 * Once half of the ticket's life is over, the next use gets a new one from the keytab, or renews
 * the cache's as `kinit -R` does. That waits for the KDC. A keytab's tickets stay in memory.
 *
 * Threads: any number may share a login. */
#ifndef SK_STORE_HBASE_SECURITY_KERBEROS_H
#define SK_STORE_HBASE_SECURITY_KERBEROS_H

#include "store/hbase/security/settings.h"

typedef struct sk_kerberos sk_kerberos;

/* Borrows the settings. Fails unless there is a valid ticket by the end. */
sk_status sk_kerberos_open(sk_kerberos **out, const sk_kerberos_settings *settings, sk_error *err);
void sk_kerberos_close(sk_kerberos *login); /* takes NULL */

/* Renews the ticket if that is due, and otherwise costs a look at the clock. */
void sk_kerberos_keep_alive(sk_kerberos *login);

const sk_kerberos_settings *sk_kerberos_settings_of(const sk_kerberos *login);
const char *sk_kerberos_default_realm(const sk_kerberos *login);

typedef struct sk_kerberos_ticket {
    char client[256];
    int64_t starts, expires, renews_until; /* in seconds since 1970 */
} sk_kerberos_ticket;

sk_kerberos_ticket sk_kerberos_ticket_of(sk_kerberos *login);

/* A gss_cred_id_t for one connection: our ticket or, for `accepting` it, the keytab's keys. */
sk_status sk_kerberos_acquire(void **credential, sk_kerberos *login, bool accepting, sk_error *err);
void sk_kerberos_release(void *credential); /* takes NULL */

/* From the one call to the other, the login is this thread's default, for libraries that take no
 * credential. */
sk_status sk_kerberos_lend(sk_kerberos *login, sk_error *err);
void sk_kerberos_reclaim(sk_kerberos *login);

#endif
