/* A row as a search server holds it. Each row that the index's WHERE admits has a document, unless
 * all its indexed text is NULL:
 *
 *     _id               the row key in hex or, past 256 bytes, "h" and a 128-bit hash of it
 *     COLUMN            each indexed value that is not NULL
 *     sidekey-key       the row key in hex, as far as one term can hold it, ...
 *     sidekey-key-rest  ... and the rest. Hits come sorted by these two.
 *     sidekey-hashes    16 hex digits for each indexed column: a hash of its value
 *
 * A column's field has its name, with %XX for a leading underscore and for ASCII punctuation. The
 * catalog record holds this format's version. */
#ifndef SK_SEARCH_DOCUMENT_H
#define SK_SEARCH_DOCUMENT_H

#include "core/row.h"
#include "search/remote.h"

#define SK_KEY_FIELD "sidekey-key"
#define SK_KEY_REST_FIELD "sidekey-key-rest"
#define SK_HASHES_FIELD "sidekey-hashes"

enum {
    SK_FIELD_NAME_SIZE = 3 * SK_MAX_NAME + 1,
    SK_DOCUMENT_ID_SIZE = 512 + 1,
    SK_KEY_FIELD_BYTES = 16383, /* a term has at most 32,766 digits */
};

/* These two return their first argument. */
const char *sk_field_name(char name[SK_FIELD_NAME_SIZE], const sk_column *column);
const char *sk_document_id(char id[SK_DOCUMENT_ID_SIZE], const sk_index *index, sk_slice row_key);

/* The "properties" of the index's mapping, whose text goes through `analyzer`. Like the next two,
 * it is NULL if memory ran out. */
json_t *sk_document_properties(const sk_table *table, const sk_index *index, const char *analyzer);

/* A canonical value that is not NULL. Numbers and times keep their order, but may come to tie. */
json_t *sk_field_value(const sk_value *value);
json_t *sk_json_hex(sk_slice bytes);

/* Adds the bytes that sk_json_hex() spelt. Returns false if it is not that. */
bool sk_json_unhex(sk_buf *out, const json_t *hex);

/* Whether a document with these hashes, as bytes, was made from this value of an indexed column. */
bool sk_document_holds(const sk_index *index, sk_slice hashes, size_t column,
                       const sk_value *value);

/* Turns stored rows into documents. */
typedef struct sk_documenter {
    const sk_index *index;
    sk_decoder decoder;
    sk_value *values;
    sk_arena lasting, scratch;
} sk_documenter;

/* The caller frees it, also after a failure. */
sk_status sk_documenter_init(sk_documenter *self, const sk_table *table, const sk_index *index,
                             sk_error *err);
void sk_documenter_free(sk_documenter *self);

/* *document is the caller's, or NULL if the row has none. */
sk_status sk_document_make(json_t **document, sk_documenter *self, const sk_row *row,
                           sk_error *err);

#endif
