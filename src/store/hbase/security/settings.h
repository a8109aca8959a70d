/* How connections are secured, as an hbase-site.xml says. docs/security.md lists the properties. */
#ifndef SK_STORE_HBASE_SECURITY_SETTINGS_H
#define SK_STORE_HBASE_SECURITY_SETTINGS_H

#include "store/properties.h"

/* In a principal, it stands for the name of the host that has it. */
#define SK_ANY_HOST "_HOST"

/* A server's: SERVICE/HOST@REALM. */
typedef struct sk_principal {
    const char *property; /* that named it */
    const char *full, *service, *host, *realm;
} sk_principal;

typedef enum sk_protection { SK_AUTHENTICATION, SK_INTEGRITY, SK_PRIVACY } sk_protection;

typedef struct sk_kerberos_settings {
    bool enabled;
    unsigned protections; /* a bit for each sk_protection that will do */
    sk_principal master, region_server, daemon;
    bool seeds_are_masters;         /* if the address names HBase's own servers */
    const char *principal, *keytab; /* our own; NULL to use the ticket cache */
} sk_kerberos_settings;

typedef struct sk_key_store {
    const char *path; /* NULL if there is none */
    const char *password;
} sk_key_store;

typedef struct sk_tls_settings {
    bool enabled;
    sk_key_store keys, trust;
    bool reloads;
    bool needs_1_3;
    const char *ciphers; /* IANA's names, with commas; empty for OpenSSL's choice */
    bool checks_server_names;
    /* For the daemon's sink. */
    enum { SK_CLIENTS_NEED, SK_CLIENTS_WANT, SK_CLIENTS_NONE } client_certificates;
    bool checks_client_names, looks_up_clients;
} sk_tls_settings;

/* Zeroed, they secure nothing. */
typedef struct sk_security_settings {
    sk_kerberos_settings kerberos;
    sk_tls_settings tls;
} sk_security_settings;

/* A value that is not understood, or asks for what Sidekey lacks, is refused: ignoring it might
 * leave a connection weaker than the operator meant. */
sk_status sk_security_settings_read(sk_security_settings *settings, const sk_properties *site,
                                    sk_error *err);

/* As hbase.rpc.protection spells it. */
const char *sk_protection_name(sk_protection protection);

/* Consumes an item of a list with commas. False at the end. */
bool sk_take_item(sk_slice *item, sk_slice *list);

#endif
