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

sk_status sk_request_where(sk_request *request, size_t column, sidekey_operator op,
                           const sk_value *values, size_t count, sk_error *err)
{
    const sk_column *restricted = &request->table->columns[column];
    sk_ranges ranges;
    sk_status status =
        sk_ranges_make(&ranges, request->arena, restricted->codec.type, op, values, count, err);
    if (status) {
        sk_error_prefix(err, "condition on column %s", restricted->name);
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
