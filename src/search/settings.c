#include "search/settings.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *find_server(json_t *servers, const char *url)
{
    const char *name;
    json_t *server;
    size_t size = strlen(url);
    json_object_foreach(servers, name, server)
    {
        if (strncmp(name, url, size) == 0 && !name[size + strspn(name + size, "/")]) return server;
    }
    return NULL;
}

static sk_status read_server(sk_http_access *settings, sk_arena *arena, const json_t *server,
                             sk_error *err)
{
    const struct {
        const char *name, **value;
    } known[] = {
        {"user", &settings->user},
        {"password", &settings->password},
        {"authorization", &settings->authorization},
        {"ca_file", &settings->ca_file},
        {"certificate_file", &settings->certificate_file},
        {"key_file", &settings->key_file},
        {"proxy", &settings->proxy},
    };
    size_t found = 0;
    for (size_t i = 0; i < SK_COUNT(known); i++) {
        const char *value = json_string_value(json_object_get(server, known[i].name));
        if (!value) continue;
        if (strpbrk(value, "\r\n"))
            return sk_fail(err, SIDEKEY_INVALID, "%s holds a line break", known[i].name);
        *known[i].value = sk_arena_str(arena, sk_slice_str(value));
        found++;
    }
    if (!json_is_object(server) || found != json_object_size(server))
        return sk_fail(err, SIDEKEY_INVALID,
                       "a server takes an object with the strings user, password, authorization, "
                       "ca_file, certificate_file, key_file and proxy, and nothing else");
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status read_file(sk_http_access *settings, sk_arena *arena, FILE *file, const char *url,
                           sk_error *err)
{
    json_error_t error; /* its text would quote the file */
    json_t *servers = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
    if (!servers)
        return sk_fail(err, SIDEKEY_INVALID, "line %d is not valid JSON, or repeats a name",
                       SK_MAX(1, error.line));
    json_t *server = find_server(servers, url);
    sk_status status = server ? read_server(settings, arena, server, err) : SIDEKEY_OK;
    if (!json_is_object(servers))
        status = sk_fail(err, SIDEKEY_INVALID, "it must be an object, with a member for each URL");
    json_decref(servers);
    return status;
}

sk_status sk_server_settings_read(sk_http_access *settings, sk_arena *arena, const char *url,
                                  sk_error *err)
{
    *settings = (sk_http_access){0};
    const char *path = secure_getenv(SK_SEARCH_CONFIG);
    if (!path || !*path) return SIDEKEY_OK;
    FILE *file = fopen(path, "re");
    sk_status status = file ? read_file(settings, arena, file, url, err)
                            : sk_fail_errno(err, errno, "it must name a file");
    if (file) fclose(file);
    if (status) sk_error_prefix(err, "$" SK_SEARCH_CONFIG);
    return status;
}
