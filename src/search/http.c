#include "search/http.h"

#include "search/settings.h"

sk_status sk_search_send(sk_buf *answer, sk_http *request, sidekey_db *db, sk_error *err)
{
    sk_arena arena = {0};
    sk_http_access access;
    request->code = 0;
    request->unreachable = request->untrusted = false;
    sk_status status = sk_server_settings_read(&access, &arena, request->server, err);
    if (!status) status = sk_http_send(answer, request, &access, &db->http, err);
    sk_arena_free(&arena);
    if (!request->untrusted) return status;
    return sk_fail(err, status, "%s (its ca_file goes in $" SK_SEARCH_CONFIG ")", err->message);
}
