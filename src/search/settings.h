/* How to reach a search server. The file that $SIDEKEY_SEARCH_CONFIG names is one JSON object:
 *
 *     {"https://search.example.com:9200": {"user": "sidekey", "password": "..."}}
 *
 * No message quotes a value from it. */
#ifndef SK_SEARCH_SETTINGS_H
#define SK_SEARCH_SETTINGS_H

#include "base/arena.h"
#include "io/http.h"

#define SK_SEARCH_CONFIG "SIDEKEY_SEARCH_CONFIG"

/* Finds those of exactly this URL, which has no slash at its end. There need be none. */
sk_status sk_server_settings_read(sk_http_access *settings, sk_arena *arena, const char *url,
                                  sk_error *err);

#endif
