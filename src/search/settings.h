/* How to reach a search server. The file that $SIDEKEY_SEARCH_CONFIG names is one JSON object:
 *
 *     {"https://search.example.com:9200": {"user": "sidekey", "password": "..."}}
 *
 * No message quotes a value from it. */
#ifndef SK_SEARCH_SETTINGS_H
#define SK_SEARCH_SETTINGS_H

#include "base/arena.h"

#define SK_SEARCH_CONFIG "SIDEKEY_SEARCH_CONFIG"

/* Each is NULL unless the file sets it. */
typedef struct sk_server_settings {
    const char *user, *password;
    const char *authorization; /* the value of that header */
    const char *ca_file, *certificate_file, *key_file;
    const char *proxy;
} sk_server_settings;

/* Finds those of exactly this URL, which has no slash at its end. There need be none. */
sk_status sk_server_settings_read(sk_server_settings *settings, sk_arena *arena, const char *url,
                                  sk_error *err);

#endif
