#include "search/bulk.h"

#include <inttypes.h>

#include "search/document.h"

enum {
    REQUEST_ITEMS = 2000,
    REQUEST_BYTES = 4 << 20, /* a request ends with the document that passes this */
    MAX_DOCUMENT = 32 << 20,
};

#define BULK "/_bulk?require_alias=true&filter_path=error,items.*.status,items.*.error"

typedef struct item {
    sk_slice row_key;
    size_t size; /* of its lines */
} item;

/* A run of items, and their lines. */
typedef struct request {
    item *items;
    size_t count;
    uint8_t *lines;
    sk_refusals *refusals;
} request;

static void refuse(sk_refusals *refusals, sk_slice row_key, const sk_error *cause)
{
    if (refusals->count++) return;
    refusals->first = row_key;
    refusals->cause = *cause;
}

/* Whether the fault lies with the document. A closed index, say, gives the same HTTP status. */
static bool blames_document(const json_t *error)
{
    const char *type = sk_json_text(error, "type");
    return strstr(type, "parsing_exception") || strstr(type, "mapping_exception") ||
           (!strcmp(type, "illegal_argument_exception") &&
            !strstr(sk_json_text(error, "reason"), "write index"));
}

/* Succeeds if the item need not be sent again. */
static sk_status read_item(request *self, const item *sent, json_t *answer, sk_error *err)
{
    const json_t *result = json_object_iter_value(json_object_iter(answer));
    const json_t *error = json_object_get(result, "error");
    long code = (long)sk_json_number(result, "status");
    if (!code) return sk_remote_nonsense(err);
    bool is_outdone = !strcmp(sk_json_text(error, "type"), "version_conflict_engine_exception");
    if (code / 100 == 2 || (code == 404 && !error) || is_outdone) return SIDEKEY_OK;
    sk_status status = sk_remote_failure(code, error, err);
    if (status != SIDEKEY_LIMIT && (status != SIDEKEY_INVALID || !blames_document(error)))
        return status;
    refuse(self->refusals, sent->row_key, err);
    return SIDEKEY_OK;
}

/* Leaves only the items to send again in the request. */
static sk_status read_items(sk_call *call, const sk_remote *remote, json_t *answer, sk_error *err)
{
    (void)remote;
    request *self = call->context;
    const json_t *results = json_object_get(answer, "items");
    size_t count = self->count, from = 0;
    if (json_array_size(results) != count) return sk_remote_nonsense(err);
    self->count = call->lines.size = 0;
    sk_status worst = SIDEKEY_OK;
    for (size_t i = 0; i < count; i++) {
        item sent = self->items[i];
        sk_error failure;
        sk_status status = read_item(self, &sent, json_array_get(results, i), &failure);
        if (status && (!worst || worst == SIDEKEY_UNAVAILABLE)) {
            worst = status;
            *err = failure;
        }
        if (status) {
            memmove(self->lines + call->lines.size, self->lines + from, sent.size);
            call->lines.size += sent.size;
            self->items[self->count++] = sent;
        }
        from += sent.size;
    }
    return worst;
}

static size_t size_of(const item *items, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += items[i].size;
    return size;
}

/* What is too large for the server, or for a proxy before it, goes in halves. */
static sk_status send_items(const sk_remote *remote, request self, sk_error *err)
{
    sk_call call = {"POST",
                    remote->alias,
                    BULK,
                    .lines = sk_slice_of(self.lines, size_of(self.items, self.count)),
                    .read = read_items,
                    .context = &self};
    sk_status status = sk_remote_call(remote, &call, err);
    if (status != SIDEKEY_LIMIT) return status;
    if (self.count == 1) {
        refuse(self.refusals, self.items->row_key, err);
        return SIDEKEY_OK;
    }
    size_t half = self.count / 2;
    request second = {self.items + half, self.count - half, self.lines + size_of(self.items, half),
                      self.refusals};
    self.count = half;
    SK_TRY(send_items(remote, self, err));
    return send_items(remote, second, err);
}

/* ---- Filling requests ------------------------------------------------------------------------ */

typedef struct writer {
    const sk_remote *remote;
    int64_t version;
    sk_refusals *refusals;
    sk_documenter documenter;
    sk_buf items, lines;
} writer;

static sk_status add_row(writer *self, const sk_row *row, sk_error *err)
{
    json_t *document;
    char id[SK_DOCUMENT_ID_SIZE];
    size_t start = self->lines.size;
    SK_TRY(sk_document_make(&document, &self->documenter, row, err));
    sk_buf_printf(&self->lines,
                  "{\"%s\":{\"_id\":\"%s\",\"version\":%" PRId64
                  ",\"version_type\":\"external_gte\"}}\n",
                  document ? "index" : "delete", sk_document_id(id, self->remote->index, row->key),
                  self->version);
    if (document) sk_json_add_line(&self->lines, document);
    json_decref(document);
    item added = {row->key, self->lines.size - start};
    if (added.size <= MAX_DOCUMENT) {
        sk_buf_add(&self->items, sk_slice_of(&added, sizeof added));
    } else {
        self->lines.size = start;
        sk_error_set(err, SIDEKEY_LIMIT, "it is larger than %d MiB", MAX_DOCUMENT >> 20);
        refuse(self->refusals, row->key, err);
    }
    return self->items.failed || self->lines.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status write_rows(writer *self, const sk_row *rows, size_t count, sk_error *err)
{
    SK_TRY(sk_documenter_init(&self->documenter, self->remote->table, self->remote->index, err));
    for (size_t i = 0; i < count; i++) {
        SK_TRY(add_row(self, &rows[i], err));
        request all = {(item *)self->items.data, self->items.size / sizeof(item), self->lines.data,
                       self->refusals};
        bool full = all.count == REQUEST_ITEMS || self->lines.size >= REQUEST_BYTES;
        if (!all.count || (!full && i + 1 < count)) continue;
        SK_TRY(send_items(self->remote, all, err));
        sk_buf_clear(&self->items);
        sk_buf_clear(&self->lines);
    }
    return SIDEKEY_OK;
}

sk_status sk_bulk_write(sk_refusals *refusals, const sk_remote *remote, const sk_row *rows,
                        size_t count, int64_t version, sk_error *err)
{
    refusals->count = 0;
    writer self = {remote, version, refusals};
    sk_status status = write_rows(&self, rows, count, err);
    sk_documenter_free(&self.documenter);
    sk_buf_free(&self.items);
    sk_buf_free(&self.lines);
    return status;
}
