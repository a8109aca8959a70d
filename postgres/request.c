/* Fills in a request from conditions and the values of their operands. */
#include "fdw.h"

#include <utils/array.h>
#include <utils/lsyscache.h>

#include "query/path.h"

static void add(sk_request *request, size_t column, sidekey_operator op, const sk_value *values,
                size_t count)
{
    sk_error err;
    fdw_check(sk_request_where(request, column, op, values, count, &err), &err);
}

void fdw_request_test(sk_request *request, size_t column, sidekey_operator op)
{
    add(request, column, op, NULL, 0);
}

static bool take_operand(sk_value *value, const fdw_table *table, const fdw_condition *condition,
                         NullableDatum operand)
{
    *value = sidekey_null();
    return operand.isnull || fdw_operand(value, operand.value, condition->type,
                                         table->attributes[condition->attribute - 1].type);
}

/* An operand that lies between two values equals neither. */
void fdw_request_any_of(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                        const NullableDatum *operands, int count)
{
    sk_value *values = palloc(count * sizeof(sk_value));
    size_t kept = 0;
    for (int i = 0; i < count; i++)
        kept += take_operand(&values[kept], table, condition, operands[i]);
    add(request, fdw_column(table, condition->attribute), condition->op, values, kept);
}

static void add_array(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                      ArrayType *array)
{
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (!count && condition->op == SIDEKEY_NE) return; /* that holds even for NULL */
    NullableDatum *operands = palloc(count * sizeof(NullableDatum));
    ArrayIterator elements = array_create_iterator(array, 0, NULL);
    for (int i = 0; i < count; i++)
        array_iterate(elements, &operands[i].value, &operands[i].isnull);
    fdw_request_any_of(request, table, condition, operands, count);
}

/* Cuts a pattern of LIKE down to what precedes its first wildcard. */
static void keep_prefix(sk_slice *pattern)
{
    uint8_t *prefix = palloc(pattern->size);
    size_t size = 0;
    for (size_t i = 0; i < pattern->size && pattern->data[i] != '%' && pattern->data[i] != '_';
         i++) {
        if (pattern->data[i] == '\\' && ++i == pattern->size) break;
        prefix[size++] = pattern->data[i];
    }
    *pattern = sk_slice_of(prefix, size);
}

static void add_value(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                      NullableDatum operand)
{
    int column = fdw_column(table, condition->attribute);
    sidekey_operator op = condition->op;
    sk_value value;
    if (!take_operand(&value, table, condition, operand))
        op = op == SIDEKEY_LT || op == SIDEKEY_LE ? SIDEKEY_LE : SIDEKEY_GT;
    if (column == FDW_AFTER) {
        if (request->after)
            ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("_after is set twice"));
        request->after = sk_arena_str(request->arena, value.as.bytes);
        sk_error err;
        if (!request->after) fdw_check(sk_no_memory(&err), &err);
        return;
    }
    if (condition->form == FDW_PATTERN) keep_prefix(&value.as.bytes);
    if (condition->form == FDW_PATTERN && !value.as.bytes.size)
        fdw_request_test(request, column, SIDEKEY_NOT_NULL);
    else
        add(request, column, op, &value, 1);
}

void fdw_request_where(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                       NullableDatum operand)
{
    int column = fdw_column(table, condition->attribute);
    if (condition->form == FDW_NO_OPERAND)
        fdw_request_test(request, column, condition->op);
    else if (operand.isnull) /* a list of no values lets no row through */
        fdw_request_test(request, column < 0 ? 0 : column, SIDEKEY_EQ);
    else if (condition->form == FDW_ARRAY)
        add_array(request, table, condition, DatumGetArrayTypeP(operand.value));
    else if (column >= 0 && (condition->op == SIDEKEY_EQ || condition->op == SIDEKEY_NE))
        fdw_request_any_of(request, table, condition, &operand, 1);
    else
        add_value(request, table, condition, operand);
}

void fdw_request_columns(sk_request *request, const fdw_table *table, const List *wanted,
                         const List *order)
{
    const ListCell *cell;
    foreach (cell, wanted) {
        int column = fdw_column(table, lfirst_int(cell));
        if (column >= 0) sk_columns_add(&request->wanted, column);
    }
    foreach (cell, order)
        sk_request_order(request, fdw_column(table, abs(lfirst_int(cell))), lfirst_int(cell) < 0);
}

char *fdw_show_plan(const sk_path *best, const sk_path *second, const sk_request *request)
{
    sk_buf text = {0};
    sk_path_show(&text, best, second, request);
    const char *copy = sk_arena_str(request->arena, sk_buf_slice(&text));
    sk_buf_free(&text);
    return pstrdup(copy ? copy : "");
}
