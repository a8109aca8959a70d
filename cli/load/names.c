#include "load/names.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "console/text.h"

enum { LONGEST_NAME = 1024, REMEMBERED_SPELLINGS = 10000 };

static const size_t AMBIGUOUS = NO_COLUMN - 1; /* several columns fold alike */

static sk_status set(json_t *map, const char *key, size_t column, sk_error *err)
{
    json_t *number = json_integer((json_int_t)column);
    return json_object_set_new_nocheck(map, key, number) ? sk_no_memory(err) : SIDEKEY_OK;
}

static bool get(size_t *column, const json_t *map, const char *key)
{
    const json_t *number = json_object_get(map, key);
    if (number) *column = (size_t)json_integer_value(number);
    return number != NULL;
}

/* Leaves the folded name in `out`. */
static sk_status fold(sk_buf *out, const char *name, sk_error *err)
{
    uint8_t *normal = utf8proc_NFKC_Casefold((const uint8_t *)name);
    if (!normal) return sk_no_memory(err);
    sk_slice text = text_trim(sk_slice_str((const char *)normal));
    sk_buf_clear(out);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = is_blank(text.data[i]) || text.data[i] == '-' ? '_' : text.data[i];
        if (!is_blank(text.data[i]) || !is_blank(text.data[i - 1])) sk_buf_add_byte(out, c);
    }
    free(normal);
    sk_buf_str(out);
    return sk_buf_check(out, err);
}

sk_status names_open(names *n, const sidekey_table_info *table, sk_error *err)
{
    *n = (names){.spellings = json_object(), .folded = json_object()};
    if (!n->spellings || !n->folded) return sk_no_memory(err);
    for (size_t i = 0, other; i < table->column_count; i++) {
        SK_TRY(set(n->spellings, table->columns[i].name, i, err));
        SK_TRY(fold(&n->scratch, table->columns[i].name, err));
        const char *key = sk_buf_str(&n->scratch);
        SK_TRY(set(n->folded, key, get(&other, n->folded, key) ? AMBIGUOUS : i, err));
    }
    return SIDEKEY_OK;
}

void names_close(names *n)
{
    json_decref(n->spellings);
    json_decref(n->folded);
    sk_buf_free(&n->scratch);
}

sk_status names_find(size_t *column, names *n, sk_slice name, sk_error *err)
{
    *column = NO_COLUMN;
    if (!name.size || name.size >= LONGEST_NAME || memchr(name.data, 0, name.size))
        return SIDEKEY_OK;
    char spelling[LONGEST_NAME];
    memcpy(spelling, name.data, name.size);
    spelling[name.size] = 0;
    if (get(column, n->spellings, spelling)) return SIDEKEY_OK;

    SK_TRY(fold(&n->scratch, spelling, err));
    if (get(column, n->folded, sk_buf_str(&n->scratch)) && *column == AMBIGUOUS)
        *column = NO_COLUMN;
    if (json_object_size(n->spellings) >= REMEMBERED_SPELLINGS) return SIDEKEY_OK;
    return set(n->spellings, spelling, *column, err);
}
