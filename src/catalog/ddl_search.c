/* What CREATE INDEX ... USING opensearch has that other indexes lack. */
#include "catalog/ddl_parser.h"

enum { MAX_URL = 1024, MAX_SHARDS = 1024 };

static const char URL_BYTES[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:/[]%";

/* Both servers take the same requests. */
sk_status sk_parse_search_method(sk_parser *p)
{
    static const char *const NAMES[] = {"opensearch", "elasticsearch"};
    size_t choice;
    return sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES));
}

/* No message shows the URL, since one that is refused may hold a password. */
static sk_status read_url(void *target, sk_parser *p)
{
    const char *url;
    if (p->token.kind != SK_TOKEN_STRING)
        return sk_parser_refuse(p, "expected a URL in single quotes");
    SK_TRY(sk_parse_string(&url, p, "a URL"));
    if (strpbrk(url, "@?#"))
        return sk_parser_refuse(p, "it is stored in the catalog, so it may hold no credentials and "
                                   "no query: put them in the file that $SIDEKEY_SEARCH_CONFIG "
                                   "names");
    size_t size = strlen(url), host = !strncmp(url, "http://", 7)    ? 7
                                      : !strncmp(url, "https://", 8) ? 8
                                                                     : size;
    if (host == size || url[host] == '/' || url[host] == ':')
        return sk_parser_refuse(p, "it must start with http:// or https://, and a host");
    if (url[strspn(url, URL_BYTES)] || size > MAX_URL)
        return sk_parser_refuse(p, "it may hold only ASCII letters, digits and %s, up to %d in all",
                                strchr(URL_BYTES, '-'), MAX_URL);
    while (url[size - 1] == '/')
        size--;
    *(const char **)target = sk_arena_str(p->arena, sk_slice_of(url, size));
    return p->arena->failed ? sk_no_memory(p->err) : SIDEKEY_OK;
}

static sk_status read_analyzer(void *target, sk_parser *p)
{
    return sk_parse_setting(target, p);
}

static sk_status read_shards(void *target, sk_parser *p)
{
    size_t shards;
    SK_TRY(sk_parse_count(&shards, p, "a number", 1, MAX_SHARDS));
    *(unsigned *)target = (unsigned)shards;
    return SIDEKEY_OK;
}

static sk_status read_maintenance(void *target, sk_parser *p)
{
    static const char *const NAMES[] = {"async"};
    size_t choice;
    (void)target;
    return sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES));
}

sk_status sk_parse_search_options(sk_index *index, sk_parser *p)
{
    static const sk_option OPTIONS[] = {
        {"url", read_url, offsetof(sk_search_options, url)},
        {"analyzer", read_analyzer, offsetof(sk_search_options, analyzer)},
        {"shards", read_shards, offsetof(sk_search_options, shards)},
        {"maintenance", read_maintenance},
    };
    return sk_parse_options(&index->search, p, OPTIONS, SK_COUNT(OPTIONS));
}

sk_status sk_finish_search_index(sk_index *index, const sk_parser *p, const sk_table *table)
{
    bool has_text = false;
    for (const sk_key_column *key = index->keys; key < index->keys + index->key_count; key++) {
        if (key->descending) return sk_parser_refuse(p, "a search index has no order: drop DESC");
        has_text |= table->columns[key->column].codec.type.id == SK_TEXT;
    }
    if (!has_text) return sk_parser_refuse(p, "a search index needs a TEXT column to MATCH");
    if (index->covered)
        return sk_parser_refuse(p, "a search index covers nothing, as MATCH always fetches its "
                                   "rows: drop INCLUDE");
    if (!index->search.url)
        return sk_parser_refuse(p, "a search index needs WITH (url = 'http://HOST:9200')");
    index->maintenance = SK_MAINTENANCE_ASYNC;
    index->nulls = SK_NULLS_KEEP;
    index->buckets = 1;
    index->salt = SK_SALT_ROW_KEY;
    return SIDEKEY_OK;
}
