#include "search/compare.h"

#include "search/document.h"

enum { REQUEST_BYTES = 4 << 20 }; /* of rows, as a guess at the size of their documents */

typedef struct comparer {
    sk_comparison *comparisons;
    const sk_row *rows;
    size_t count;
    sk_documenter *documenter;
} comparer;

static const sk_column *first_difference(const sk_remote *remote, const json_t *a, const json_t *b)
{
    char name[SK_FIELD_NAME_SIZE];
    for (size_t i = 0; i < remote->index->key_count; i++) {
        const sk_column *column = &remote->table->columns[remote->index->keys[i].column];
        const json_t *in_a = json_object_get(a, sk_field_name(name, column)),
                     *in_b = json_object_get(b, name);
        if (in_a != in_b && !json_equal(in_a, in_b)) return column;
    }
    return NULL;
}

static sk_comparison judge(const sk_remote *remote, const json_t *expected, const json_t *result)
{
    if (!json_is_true(json_object_get(result, "found")))
        return (sk_comparison){expected ? SIDEKEY_MISSING : SIDEKEY_EXCLUDED};
    const json_t *stored = json_object_get(result, "_source");
    int64_t version = sk_json_number(result, "_version");
    if (!expected) return (sk_comparison){SIDEKEY_ORPHAN, version};
    if (json_equal(expected, stored)) return (sk_comparison){SIDEKEY_SOUND, version};
    return (sk_comparison){SIDEKEY_STALE, version, first_difference(remote, expected, stored)};
}

static sk_status read_documents(sk_call *call, const sk_remote *remote, json_t *answer,
                                sk_error *err)
{
    const comparer *self = call->context;
    const json_t *results = json_object_get(answer, "docs");
    if (json_array_size(results) != self->count) return sk_remote_nonsense(err);
    for (size_t i = 0; i < self->count; i++) {
        const json_t *result = json_array_get(results, i),
                     *error = json_object_get(result, "error");
        if (error) return sk_remote_failure(503, error, err); /* it comes with no status */
        json_t *expected;
        SK_TRY(sk_document_make(&expected, self->documenter, &self->rows[i], err));
        self->comparisons[i] = judge(remote, expected, result);
        json_decref(expected);
    }
    return SIDEKEY_OK;
}

static sk_status fetch(const sk_remote *remote, comparer *self, sk_error *err)
{
    char id[SK_DOCUMENT_ID_SIZE];
    json_t *ids = json_array();
    for (size_t i = 0; i < self->count; i++)
        ids =
            sk_json_append(ids, json_string(sk_document_id(id, remote->index, self->rows[i].key)));
    sk_call call = {"POST",
                    remote->alias,
                    "/_mget",
                    json_pack("{s:o}", "ids", ids),
                    .read = read_documents,
                    .context = self};
    sk_status status = call.body ? sk_remote_call(remote, &call, err) : sk_no_memory(err);
    json_decref(call.body);
    return status;
}

sk_status sk_compare_documents(sk_comparison *comparisons, const sk_remote *remote,
                               const sk_row *rows, size_t count, sk_error *err)
{
    sk_documenter documenter;
    sk_status status = sk_documenter_init(&documenter, remote->table, remote->index, err);
    for (size_t start = 0, most = count; !status && start < count;) {
        comparer part = {comparisons + start, rows + start, 0, &documenter};
        for (size_t size = 0; part.count < SK_MIN(most, count - start) && size < REQUEST_BYTES;
             part.count++)
            size += part.rows[part.count].key.size + part.rows[part.count].cells.size;
        status = fetch(remote, &part, err);
        if (status == SIDEKEY_LIMIT && part.count > 1) {
            most = part.count / 2;
            status = SIDEKEY_OK;
        } else {
            start += part.count;
        }
    }
    sk_documenter_free(&documenter);
    return status;
}
