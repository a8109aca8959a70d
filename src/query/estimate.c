#include "query/estimate.h"

enum { LOOKUP_COST = 5 };

/* Some value of the column, the lower of two or the higher. */
static sk_value stand_in(sk_arena *arena, const sk_column *column, int which)
{
    sidekey_kind kind = sk_type_kind(column->codec.type);
    if (kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP) return sidekey_date(which);
    if (kind != SIDEKEY_TEXT && kind != SIDEKEY_BLOB) return sidekey_integer(which);
    size_t size = 1; /* a key field matches only values of its own length */
    for (size_t i = 0; i < column->step_count; i++)
        if (column->steps[i].kind == SK_STEP_SLICE && column->steps[i].length)
            size = column->steps[i].length;
    char *text = sk_arena_alloc(arena, size);
    return text ? sidekey_text_n(memset(text, '0' + which, size), size) : sidekey_null();
}

sk_status sk_request_assume(sk_request *request, size_t column, sidekey_operator op, bool list,
                            sk_error *err)
{
    const sk_column *on = &request->table->columns[column];
    int which = op == SIDEKEY_LT || op == SIDEKEY_LE;
    sk_value values[] = {stand_in(request->arena, on, which), stand_in(request->arena, on, !which)};
    size_t count = op == SIDEKEY_IS_NULL || op == SIDEKEY_NOT_NULL ? 0 : 1 + list;
    return sk_request_where(request, column, op, values, count, err);
}

sk_estimate sk_path_estimate(const sk_path *path, const sk_request *request)
{
    double read = SK_MAX(1, path->share * SK_ASSUMED_ROWS), rows = read;
    for (size_t i = path->points + path->ranged; i < request->where_count; i++)
        rows /= 4;
    return (sk_estimate){SK_MAX(1, rows), read * (path->covered ? 1 : LOOKUP_COST)};
}
