#include "search/admin.h"

#include "search/document.h"

/* The standard tokenizer makes a word of each Chinese character, and MATCH asks for a phrase. It
 * also drops punctuation, so a word is put in its place: 搜索。引用 must not hold the phrase 索引.
 */
#define OWN_ANALYZER "sidekey"
#define BETWEEN_CHINESE "(?<=\\p{IsHan})\\s*+\\p{P}[\\p{P}\\s]*+(?=\\p{IsHan})"

static json_t *own_analysis(void)
{
    return json_pack("{s:{s:{s:s, s:s, s:s}}, s:{s:{s:s, s:[s], s:s, s:[s, s]}}}", "char_filter",
                     "pauses", "type", "pattern_replace", "pattern", BETWEEN_CHINESE, "replacement",
                     " sidekeypause ", "analyzer", OWN_ANALYZER, "type", "custom", "char_filter",
                     "pauses", "tokenizer", "standard", "filter", "cjk_width", "lowercase");
}

/* An interval that is set keeps an idle shard refreshing, so no search has to wait for that. */
static json_t *settings_of(const sk_search_options *options)
{
    json_t *settings =
        json_pack("{s:s, s:s}", "refresh_interval", "1s", "auto_expand_replicas", "0-1");
    if (options->shards)
        settings = sk_json_set(settings, "number_of_shards", json_integer(options->shards));
    return options->analyzer ? settings : sk_json_set(settings, "analysis", own_analysis());
}

static sk_status expect_nonsense(sk_call *call, const sk_remote *remote, json_t *answer,
                                 sk_error *err)
{
    (void)call, (void)remote, (void)answer;
    return sk_remote_nonsense(err);
}

/* Asking after an index that cannot exist takes no privilege that Sidekey lacks otherwise. */
sk_status sk_remote_ping(const sk_remote *remote, sk_error *err)
{
    sk_call call = {"GET", "sidekey_None", "/_count", .read = expect_nonsense};
    sk_status status = sk_remote_call(remote, &call, err);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

sk_status sk_remote_create(const sk_remote *remote, sk_error *err)
{
    const sk_search_options *options = &remote->index->search;
    json_t *properties = sk_document_properties(
        remote->table, remote->index, options->analyzer ? options->analyzer : OWN_ANALYZER);
    sk_call call = {"PUT", remote->name, "",
                    json_pack("{s:o, s:{s:s, s:o}, s:{s:{}}}", "settings", settings_of(options),
                              "mappings", "dynamic", "strict", "properties", properties, "aliases",
                              remote->alias)};
    sk_status status = call.body ? sk_remote_call(remote, &call, err) : sk_no_memory(err);
    json_decref(call.body);
    return status == SIDEKEY_EXISTS ? SIDEKEY_OK : status;
}

sk_status sk_remote_drop(const sk_remote *remote, sk_error *err)
{
    sk_status status = sk_remote_call(remote, &(sk_call){"DELETE", remote->name, ""}, err);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

/* Here the total counts copies that no node holds. Each refreshes as it comes to serve again. */
static sk_status read_refreshed(sk_call *call, const sk_remote *remote, json_t *answer,
                                sk_error *err)
{
    const json_t *shards = json_object_get(answer, "_shards");
    if (sk_json_number(shards, "successful") && !sk_json_number(shards, "failed"))
        return SIDEKEY_OK;
    return sk_remote_check_shards(call, remote, answer, err);
}

sk_status sk_remote_refresh(const sk_remote *remote, sk_error *err)
{
    return sk_remote_call(
        remote, &(sk_call){"POST", remote->alias, "/_refresh", .read = read_refreshed}, err);
}

static sk_status read_size(sk_call *call, const sk_remote *remote, json_t *answer, sk_error *err)
{
    (void)remote;
    json_int_t documents, bytes;
    if (json_unpack(answer, "{s:{s:{s:{s:I}, s:{s:I}}}}", "_all", "primaries", "docs", "count",
                    &documents, "store", "size_in_bytes", &bytes))
        return sk_fail(err, SIDEKEY_IO, "none of the index's shards answered");
    *(sk_size *)call->context = (sk_size){documents, bytes};
    return SIDEKEY_OK;
}

sk_status sk_remote_measure(sk_size *size, const sk_remote *remote, sk_error *err)
{
    sk_call call = {"GET", remote->alias, "/_stats/docs,store", .read = read_size, .context = size};
    return sk_remote_call(remote, &call, err);
}
