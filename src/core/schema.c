#include "core/schema.h"

bool sk_same_name(const char *a, const char *b)
{
    for (; *a && sk_ascii_lower((uint8_t)*a) == sk_ascii_lower((uint8_t)*b); a++)
        b++;
    return *a == *b;
}

sk_status sk_table_find_column(size_t *column, const sk_table *table, const char *name,
                               sk_error *err)
{
    for (*column = 0; *column < table->column_count; ++*column)
        if (sk_same_name(table->columns[*column].name, name)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "table %s has no column %s", table->name, name);
}

const sk_index *sk_table_find_index(const sk_table *table, const char *name)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_same_name(table->indexes[i].name, name)) return &table->indexes[i];
    return NULL;
}

const sk_index *sk_table_find_maintained(const sk_table *table, uint64_t id)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].stored.id == id && table->indexes[i].state != SK_INDEX_IDLE)
            return &table->indexes[i];
    return NULL;
}

sk_status sk_index_require(sk_index *index, size_t column, sk_arena *arena, const sk_table *table,
                           sk_error *err)
{
    sk_restriction *where = sk_arena_new(arena, sk_restriction, index->where_count + 1);
    if (!where) return sk_no_memory(err);
    sk_restriction added = {.column = column};
    SK_TRY(sk_ranges_make(&added.ranges, arena, table->columns[added.column].codec.type,
                          SIDEKEY_NOT_NULL, NULL, 0, err));
    size_t count = 0;
    for (size_t i = 0; i < index->where_count; i++) {
        sk_restriction own = index->where[i];
        if (own.column == added.column)
            SK_TRY(sk_ranges_intersect(&added.ranges, arena, added.ranges, own.ranges, err));
        else
            where[count++] = own;
    }
    where[count++] = added;
    index->where = where;
    index->where_count = count;
    return SIDEKEY_OK;
}

sk_status sk_index_skip_nulls(sk_index *index, sk_arena *arena, const sk_table *table,
                              sk_error *err)
{
    size_t place = sk_index_is_local(index) && index->key_count > 1;
    return sk_index_require(index, index->keys[place].column, arena, table, err);
}

void sk_index_derive_columns(sk_index *index, const sk_table *table)
{
    sk_columns held = {0};
    for (size_t i = 0; i < index->key_count; i++)
        sk_columns_add(&held, index->keys[i].column);
    for (size_t i = 0; i < index->covered_count; i++)
        sk_columns_add(&held, index->covered[i]);
    index->inputs = index->known = held;
    for (size_t i = 0; i < index->where_count; i++) {
        sk_columns_add(&index->inputs, index->where[i].column);
        if (sk_ranges_only_value(index->where[i].ranges))
            sk_columns_add(&index->known, index->where[i].column);
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_column_is_in_key(&table->columns[i])) sk_columns_add(&index->known, i);
}
