#include "query/request.h"

sk_status sk_request_init(sk_request *request, sk_arena *arena, const sk_table *table,
                          sk_error *err)
{
    size_t count = table->column_count;
    *request = (sk_request){
        .table = table,
        .arena = arena,
        .where = sk_arena_alloc(arena, count * sizeof *request->where),
        .allowed = sk_arena_new(arena, const sk_ranges *, count),
        .order.columns = sk_arena_alloc(arena, (count + 1) * sizeof *request->order.columns),
    };
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status add_match(sk_request *request, size_t column, const sk_value *values, size_t count,
                           sk_error *err)
{
    enum { MAX_MATCHES = 16 };
    if (request->table->columns[column].codec.type.id != SK_TEXT)
        return sk_fail(err, SIDEKEY_INVALID, "MATCH needs a TEXT column");
    if (count != 1) return sk_fail(err, SIDEKEY_INVALID, "MATCH takes one value");
    if (request->match_count == MAX_MATCHES)
        return sk_fail(err, SIDEKEY_LIMIT, "a query may have MATCH at most %d times", MAX_MATCHES);
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_slice text = sidekey_format(buffer, values);
    SK_TRY(sk_match_check(text, err));
    if (!request->matches) request->matches = sk_arena_new(request->arena, sk_match, MAX_MATCHES);
    text = sk_arena_copy(request->arena, text);
    if (!request->matches || !text.data) return sk_no_memory(err);
    request->matches[request->match_count++] = (sk_match){column, text};
    return SIDEKEY_OK;
}

static sk_status make_ranges(sk_ranges *ranges, sk_request *request, size_t column,
                             sidekey_operator op, const sk_value *values, size_t count,
                             sk_error *err)
{
    sk_type type = request->table->columns[column].codec.type;
    if (op != SIDEKEY_MATCH)
        return sk_ranges_make(ranges, request->arena, type, op, values, count, err);
    SK_TRY(add_match(request, column, values, count, err));
    /* All that ranges can say of it: the column is not NULL, and nothing matches NULL. */
    return sk_ranges_make(ranges, request->arena, type,
                          sk_is_null(values) ? SIDEKEY_EQ : SIDEKEY_NOT_NULL, NULL, 0, err);
}

sk_status sk_request_where(sk_request *request, size_t column, sidekey_operator op,
                           const sk_value *values, size_t count, sk_error *err)
{
    sk_ranges ranges;
    sk_status status = make_ranges(&ranges, request, column, op, values, count, err);
    if (status) {
        sk_error_prefix(err, "condition on column %s", request->table->columns[column].name);
        return status;
    }
    sk_restriction *restriction = request->where;
    while (restriction < request->where + request->where_count && restriction->column != column)
        restriction++;
    if (request->allowed[column])
        SK_TRY(sk_ranges_intersect(&ranges, request->arena, restriction->ranges, ranges, err));
    else
        request->where_count++;
    *restriction = (sk_restriction){column, ranges};
    request->allowed[column] = &restriction->ranges;
    return SIDEKEY_OK;
}

bool sk_sorts_as_row_key(const sk_table *table, size_t column)
{
    return column == SK_ROW_KEY || (column == table->key_column &&
                                    sk_codec_order(&table->columns[column].codec) == SK_ORDERED);
}

void sk_request_order(sk_request *request, size_t column, bool descending)
{
    sk_order *order = &request->order;
    if (sk_sorts_as_row_key(request->table, column)) column = SK_ROW_KEY;
    for (size_t i = 0; i < order->count; i++)
        if (order->columns[i].column == column || order->columns[i].column == SK_ROW_KEY) return;
    order->columns[order->count++] = (sk_key_column){column, descending};
}

size_t sk_request_next_order(const sk_request *request, size_t start)
{
    while (start < request->order.count &&
           sk_request_constant(request, request->order.columns[start].column))
        start++;
    return start;
}
