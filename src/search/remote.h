/* A search index as its server knows it, and calls to that server.
 *
 * Only what OpenSearch and Elasticsearch share is used. Both create an index that is written to and
 * does not exist, which would make an empty one of an index that somebody deleted. So all but
 * creating and dropping goes through an alias with a capital letter, as no index may have. */
#ifndef SK_SEARCH_REMOTE_H
#define SK_SEARCH_REMOTE_H

#include <jansson.h>

#include "search/http.h"

enum { SK_REMOTE_NAME_SIZE = 2 * SK_MAX_NAME };

typedef struct sk_remote {
    sidekey_db *db;
    const sk_table *table;
    const sk_index *index;
    char name[SK_REMOTE_NAME_SIZE], alias[SK_REMOTE_NAME_SIZE];

    /* The caller may change the rest. A hasty one soon gives up on a server that it cannot reach,
     * where others wait for it until the timeout, and report progress meanwhile. */
    uint64_t timeout_ms; /* of each call; at first the db's */
    bool hasty;
    const atomic_bool *cancelled;
} sk_remote;

sk_remote sk_remote_of(sidekey_db *db, const sk_table *table, const sk_index *index);

typedef struct sk_call {
    const char *method;
    const char *target; /* the name or the alias */
    const char *action; /* what follows that in the URL */
    json_t *body;       /* may be NULL */
    sk_slice lines;     /* ... or this instead */
    /* If set, it takes each answer that HTTP calls a success. It may fail with SIDEKEY_UNAVAILABLE
     * to have the call made again, and change `lines` first. */
    sk_status (*read)(struct sk_call *call, const sk_remote *remote, json_t *answer, sk_error *err);
    void *context;
} sk_call;

/* Repeats the call, with growing pauses, while the server is away or too busy. It fails with
 * SIDEKEY_NOT_FOUND if the server has no such index, SIDEKEY_EXISTS if it already has,
 * SIDEKEY_LIMIT if the request or its answer is too large, and SIDEKEY_INVALID if the server finds
 * other fault with the request. */
sk_status sk_remote_call(const sk_remote *remote, sk_call *call, sk_error *err);

/* Likewise reports an HTTP status, and the "error" that came with it, which may be NULL. */
sk_status sk_remote_failure(long code, const json_t *error, sk_error *err);

/* A reader for answers with "_shards": it fails unless every shard took part. */
sk_status sk_remote_check_shards(sk_call *call, const sk_remote *remote, json_t *answer,
                                 sk_error *err);

/* Fails for an answer that is not of the form expected. */
sk_status sk_remote_nonsense(sk_error *err);

/* Adds JSON as one line. NULL counts as a failed allocation. */
void sk_json_add_line(sk_buf *out, const json_t *json);

/* Add to an array or an object, which they return. They take over their JSON arguments, and if one
 * is NULL or memory runs out, return NULL. */
json_t *sk_json_append(json_t *array, json_t *item);
json_t *sk_json_set(json_t *object, const char *name, json_t *value);

static inline const char *sk_json_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static inline json_int_t sk_json_number(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

#endif
