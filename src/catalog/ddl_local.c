/* What CREATE LOCAL INDEX asks beyond any other index. */
#include "catalog/ddl_parser.h"
#include "core/local.h"

static const sk_column *find_leading_field(const sk_table *table)
{
    sk_key_prefix prefix;
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_local_prefix_of(&prefix, &table->columns[i])) return &table->columns[i];
    return NULL;
}

static sk_status find_prefix(sk_index *index, const sk_parser *p, const sk_table *table)
{
    const sk_column *first = &table->columns[index->keys[0].column];
    if (sk_local_prefix_of(&index->local, first)) return SIDEKEY_OK;
    const sk_column *leading = find_leading_field(table);
    if (leading)
        return sk_parser_refuse(p,
                                "a local index starts with the field that leads the row key, and "
                                "%s is not that: put %s first, or leave out LOCAL",
                                first->name, leading->name);
    return sk_parser_refuse(p,
                            "a local index needs row keys that start with a user, a tenant or the "
                            "like, and table %s declares no such field: give it a column FROM KEY "
                            "slice(0, N) or split('_', 0), or leave out LOCAL",
                            table->name);
}

/* The first option given that a local index has no use for, or NULL. */
static const char *find_idle_option(const sk_index *index)
{
    return index->buckets                 ? "buckets"
           : index->salt                  ? "salt"
           : index->journals              ? "on_failure = 'journal'"
           : sk_index_covers_hot(index)   ? "cover = 'hot'"
           : index->tuning.regions        ? "regions"
           : index->tuning.memstore_bytes ? "memstore"
                                          : NULL;
}

sk_status sk_finish_local_index(sk_index *index, const sk_parser *p, const sk_table *table)
{
    SK_TRY(find_prefix(index, p, table));
    const char *first = table->columns[index->keys[0].column].name;
    if (index->local.width > SK_LOCAL_PREFIX_MAX)
        return sk_fail(p->err, SIDEKEY_LIMIT,
                       "the field that leads a local index may have at most %d bytes, and %s has "
                       "%zu",
                       SK_LOCAL_PREFIX_MAX, first, index->local.width);
    if (!sk_is_utf8(index->local.separator))
        return sk_parser_refuse(p,
                                "HBase keeps rows together only by a separator that is UTF-8 text, "
                                "and that of %s is not",
                                first);
    if (index->maintenance && !sk_index_is_coprocessed(index))
        return sk_parser_refuse(p, "only the coprocessor can commit an entry with its row: leave "
                                   "out the option maintenance, or LOCAL");
    if (find_idle_option(index))
        return sk_parser_refuse(p, "a local index lies in its table's regions, and takes no %s",
                                find_idle_option(index));
    index->maintenance = SK_MAINTENANCE_COPROCESSOR;
    index->buckets = 1;
    index->salt = SK_SALT_COLUMN;
    return sk_index_require(index, index->keys[0].column, p->arena, table, p->err);
}
