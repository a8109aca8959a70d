#include "search/hits.h"

#include "search/document.h"

enum {
    FIRST_PAGE = 1024,
    LARGEST_PAGE = 4096,
    KEY_BOUND_BYTES = 128, /* servers refuse a range with long ends */
};

#define SEARCH                                                                                     \
    "/_search?allow_partial_search_results=false"                                                  \
    "&filter_path=error,timed_out,_shards,hits.hits.sort,hits.hits.fields"

/* ---- Words ----------------------------------------------------------------------------------- */

/* The size of the white space that the text starts with: ASCII's, or an ideographic space. */
static size_t space_size(sk_slice text)
{
    if (text.data[0] <= ' ') return 1;
    return sk_slice_starts_with(text, sk_slice_str("\xe3\x80\x80")) ? 3 : 0;
}

static bool take_word(sk_slice *word, sk_slice *text)
{
    while (text->size && space_size(*text))
        *text = sk_slice_skip(*text, space_size(*text));
    size_t size = 0;
    while (size < text->size && !space_size(sk_slice_skip(*text, size)))
        size++;
    return size && sk_take_bytes(word, text, size);
}

sk_status sk_match_check(sk_slice text, sk_error *err)
{
    size_t words = 0;
    for (sk_slice rest = text, word; text.size <= SK_MAX_MATCH_BYTES && take_word(&word, &rest);)
        words++;
    if (text.size > SK_MAX_MATCH_BYTES || words > SK_MAX_MATCH_WORDS)
        return sk_fail(err, SIDEKEY_LIMIT, "MATCH takes at most %d words and %d bytes",
                       SK_MAX_MATCH_WORDS, SK_MAX_MATCH_BYTES);
    return sk_is_utf8(text) ? SIDEKEY_OK
                            : sk_fail(err, SIDEKEY_INVALID, "MATCH takes text in UTF-8");
}

/* ---- The request. Each function returns NULL if memory ran out. ------------------------------ */

/* Neither kind of query has a syntax, so the text stays text. A word that the analyzer drops, such
 * as a dash, is passed over; the plain match sees to it that not all were. */
static json_t *add_match(json_t *filters, const sk_table *table, const sk_match *match)
{
    char field[SK_FIELD_NAME_SIZE];
    sk_field_name(field, &table->columns[match->column]);
    for (sk_slice rest = match->text, word; take_word(&word, &rest);)
        filters =
            sk_json_append(filters, json_pack("{s:{s:{s:s%, s:s}}}", "match_phrase", field, "query",
                                              word.data, word.size, "zero_terms_query", "all"));
    sk_value text = {SIDEKEY_TEXT, .as.bytes = match->text};
    return sk_json_append(filters, json_pack("{s:{s:o}}", "match", field, sk_field_value(&text)));
}

static json_t *add_bound(json_t *range, const char *name, const sk_edge *edge, sk_type type)
{
    sk_value value;
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_error ignored;
    if (edge->side == SK_EDGE_TOP || sk_is_null(&edge->value) ||
        sk_value_convert(&value, buffer, &edge->value, type, &ignored))
        return range;
    return sk_json_set(range, name, sk_field_value(&value));
}

/* From the lowest value allowed to the highest, both included, as the server's may be rounded. */
static json_t *add_restriction(json_t *filters, const sk_remote *remote,
                               const sk_restriction *where)
{
    const sk_column *column = &remote->table->columns[where->column];
    sk_type type = column->codec.type;
    sk_ranges ranges = where->ranges;
    if (!sk_index_has_key(remote->index, where->column) || type.id == SK_TEXT ||
        type.id == SK_BLOB || !ranges.count || sk_ranges_allow_null(ranges))
        return filters;
    char field[SK_FIELD_NAME_SIZE];
    json_t *range = add_bound(json_object(), "gte", &ranges.intervals[0].low, type);
    range = add_bound(range, "lte", &ranges.intervals[ranges.count - 1].high, type);
    return sk_json_append(filters,
                          json_pack("{s:{s:o}}", "range", sk_field_name(field, column), range));
}

static json_t *add_keys(json_t *filters, sk_key_range keys)
{
    if (!keys.start.size && !keys.end.size) return filters;
    uint8_t bytes[KEY_BOUND_BYTES];
    sk_buf end = {.data = bytes, .capacity = sizeof bytes};
    sk_buf_add(&end, sk_slice_head(keys.end, KEY_BOUND_BYTES));
    if (end.size < keys.end.size) sk_prefix_end(&end);
    json_t *range =
        json_pack("{s:o}", "gte", sk_json_hex(sk_slice_head(keys.start, KEY_BOUND_BYTES)));
    if (end.size) range = sk_json_set(range, "lt", sk_json_hex(sk_buf_slice(&end)));
    return sk_json_append(filters, json_pack("{s:{s:o}}", "range", SK_KEY_FIELD, range));
}

static json_t *write_request(const sk_remote *remote, const sk_search *search)
{
    json_t *filters = json_pack("[{s:{s:s}}]", "exists", "field", SK_KEY_FIELD);
    for (size_t i = 0; i < search->match_count; i++)
        filters = add_match(filters, remote->table, &search->matches[i]);
    for (size_t i = 0; i < search->where_count; i++)
        filters = add_restriction(filters, remote, &search->where[i]);
    filters = add_keys(filters, search->keys);

    const char *order = search->backward ? "desc" : "asc";
    json_t *request =
        json_pack("{s:{s:{s:o}}, s:[{s:s}, {s:s}], s:[s], s:s, s:b}", "query", "bool", "filter",
                  filters, "sort", SK_KEY_FIELD, order, SK_KEY_REST_FIELD, order, "docvalue_fields",
                  SK_HASHES_FIELD, "stored_fields", "_none_", "track_total_hits", false);
    if (!search->after.size) return request;
    sk_slice head = sk_slice_head(search->after, SK_KEY_FIELD_BYTES);
    return sk_json_set(request, "search_after",
                       json_pack("[o, o]", sk_json_hex(head),
                                 sk_json_hex(sk_slice_skip(search->after, head.size))));
}

sk_status sk_hits_open(sk_hits *hits, const sk_remote *remote, const sk_search *search,
                       sk_error *err)
{
    *hits = (sk_hits){
        .remote = *remote,
        .request = write_request(remote, search),
        .page_size = search->expected ? SK_MIN(search->expected, LARGEST_PAGE) : FIRST_PAGE,
    };
    return hits->request ? SIDEKEY_OK : sk_no_memory(err);
}

void sk_hits_close(sk_hits *hits)
{
    json_decref(hits->request);
    hits->request = NULL;
    sk_arena_free(&hits->arena);
}

/* ---- Pages ----------------------------------------------------------------------------------- */

/* A document that Sidekey cannot have written names no row, and is passed over. */
static void add_hit(sk_hits *hits, sk_buf *bytes, const json_t *hit)
{
    const json_t *sort = json_object_get(hit, "sort"), *fields = json_object_get(hit, "fields");
    sk_buf_clear(bytes);
    if (!sk_json_unhex(bytes, json_array_get(sort, 0)) ||
        !sk_json_unhex(bytes, json_array_get(sort, 1)) || !bytes->size || bytes->size > INT16_MAX)
        return;
    size_t key_size = bytes->size;
    sk_json_unhex(bytes, json_array_get(json_object_get(fields, SK_HASHES_FIELD), 0));
    sk_slice both = sk_arena_copy(&hits->arena, sk_buf_slice(bytes));
    hits->arena.failed |= bytes->failed;
    if (hits->arena.failed) return;
    sk_row row = {sk_slice_head(both, key_size), sk_slice_skip(both, key_size), true};
    if (!hits->count || !sk_slice_equal(hits->page[hits->count - 1].key, row.key))
        hits->page[hits->count++] = row;
}

static sk_status read_page(sk_call *call, const sk_remote *remote, json_t *answer, sk_error *err)
{
    sk_hits *hits = call->context;
    SK_TRY(sk_remote_check_shards(call, remote, answer, err));
    if (json_is_true(json_object_get(answer, "timed_out")))
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "the search timed out there");
    const json_t *found = json_object_get(json_object_get(answer, "hits"), "hits");
    size_t count = json_array_size(found);
    hits->ended = count < hits->page_size;
    if (!count) return SIDEKEY_OK;

    json_t *last = json_object_get(json_array_get(found, count - 1), "sort");
    if (!last || json_equal(last, json_object_get(hits->request, "search_after")))
        return sk_remote_nonsense(err);
    hits->page = sk_arena_new(&hits->arena, sk_row, count);
    sk_buf bytes = {0};
    for (size_t i = 0; hits->page && i < count; i++)
        add_hit(hits, &bytes, json_array_get(found, i));
    sk_buf_free(&bytes);
    bool failed = hits->arena.failed || json_object_set(hits->request, "search_after", last);
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Pages grow, and shrink again if long keys make an answer too large. */
static sk_status turn_page(sk_hits *hits, sk_error *err)
{
    sk_arena_reset(&hits->arena);
    hits->next = hits->count = 0;
    if (json_object_set_new(hits->request, "size", json_integer((json_int_t)hits->page_size)))
        return sk_no_memory(err);
    sk_call call = {"POST",        hits->remote.alias, SEARCH,
                    hits->request, .read = read_page,  .context = hits};
    sk_status status = sk_remote_call(&hits->remote, &call, err);
    bool shrinks = status == SIDEKEY_LIMIT && hits->page_size > 1;
    hits->page_size =
        shrinks ? (hits->page_size + 7) / 8 : SK_MIN(2 * hits->page_size, LARGEST_PAGE);
    return shrinks ? SIDEKEY_OK : status;
}

sk_status sk_hits_read(sk_row *rows, size_t *count, size_t capacity, sk_hits *hits, sk_error *err)
{
    *count = 0;
    while (hits->next == hits->count && !hits->ended)
        SK_TRY(turn_page(hits, err));
    while (*count < capacity && hits->next < hits->count)
        rows[(*count)++] = hits->page[hits->next++];
    return SIDEKEY_OK;
}
