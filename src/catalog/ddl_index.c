/* CREATE INDEX, but for its predicate. */
#include "catalog/ddl_parser.h"

enum { DEFAULT_COVER_BYTES = 64 << 20 };

static const sk_refusal REFUSALS[] = {
    {"USING", "USING goes between the table's name and the columns"},
    {"COLLATE", sk_no_collate},
    {"NULLS", "NULLS FIRST and NULLS LAST are not supported: NULL is the lowest value"},
    {0},
};

static sk_status read_buckets(void *target, sk_parser *p)
{
    size_t buckets;
    SK_TRY(sk_parse_count(&buckets, p, "a number", 1, SK_MAX_BUCKETS));
    ((sk_index *)target)->buckets = (unsigned)buckets;
    return SIDEKEY_OK;
}

static sk_status read_salt(void *target, sk_parser *p)
{
    static const char *const NAMES[] = {"column", "rowkey"};
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES)));
    ((sk_index *)target)->salt = choice == 0 ? SK_SALT_COLUMN : SK_SALT_ROW_KEY;
    return SIDEKEY_OK;
}

static sk_status read_maintenance(void *target, sk_parser *p)
{
    return sk_parse_maintenance(&((sk_index *)target)->maintenance, p);
}

static sk_status read_on_failure(void *target, sk_parser *p)
{
    static const char *const NAMES[] = {"fail", "journal"};
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES)));
    ((sk_index *)target)->journals = choice == 1;
    return SIDEKEY_OK;
}

static sk_status read_nulls(void *target, sk_parser *p)
{
    static const char *const NAMES[] = {"keep", "skip"};
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES)));
    ((sk_index *)target)->nulls = choice == 0 ? SK_NULLS_KEEP : SK_NULLS_SKIP;
    return SIDEKEY_OK;
}

static sk_status read_cover(void *target, sk_parser *p)
{
    static const char *const NAMES[] = {"all", "hot"};
    size_t choice;
    SK_TRY(sk_parse_choice(&choice, p, NAMES, SK_COUNT(NAMES)));
    ((sk_index *)target)->hot = choice == 1;
    return SIDEKEY_OK;
}

static sk_status finish_cover(sk_index *index, sk_parser *p)
{
    if (index->hot_bytes && !index->hot)
        return sk_parser_refuse(p, "cover_size needs cover = 'hot'");
    if (index->hot && !index->covered_count)
        return sk_parser_refuse(p, "cover = 'hot' needs INCLUDE, with a column that is not a key");
    if (index->hot && !index->hot_bytes) index->hot_bytes = DEFAULT_COVER_BYTES;
    return SIDEKEY_OK;
}

static const sk_option OPTIONS[] = {
    {"buckets", read_buckets},
    {"salt", read_salt},
    {"maintenance", read_maintenance},
    {"on_failure", read_on_failure},
    {"nulls", read_nulls},
    {"cover", read_cover},
    {"cover_size", sk_parse_cover_size, offsetof(sk_index, hot_bytes)},
    {"block_encoding", sk_parse_block_encoding, offsetof(sk_index, tuning)},
    {"compression", sk_parse_compression, offsetof(sk_index, tuning)},
    {"memstore", sk_parse_memstore, offsetof(sk_index, tuning)},
    {"regions", sk_parse_regions, offsetof(sk_index, tuning)},
};

/* Whether the item of a list is more than a name: a call, a constant, or a name and an operator. */
static bool at_expression(const sk_parser *p)
{
    if (!sk_parser_at_name(p)) return sk_parser_at_literal(p) || sk_parser_at(p, "(");
    sk_token next = sk_parser_peek(p);
    return next.kind == SK_TOKEN_SYMBOL && !sk_token_is(next, ",") && !sk_token_is(next, ")");
}

static sk_status parse_plain_column(size_t *column, sk_parser *p, const sk_table *table)
{
    if (!at_expression(p)) return sk_parse_column(column, p, table);
    return sk_parser_refuse(p, "an index holds columns, not expressions: give the table a "
                               "generated column, such as name_lc TEXT AS (lower(name)), and index "
                               "that");
}

/* `held` is the columns that the index has so far. */
static sk_status parse_keys(sk_index *index, sk_columns *held, sk_parser *p, const sk_table *table)
{
    sk_key_column *keys = sk_arena_new(p->arena, sk_key_column, SK_MAX_KEY_COLUMNS);
    if (!keys) return sk_no_memory(p->err);
    index->keys = keys;
    SK_TRY(sk_parser_screen(p, REFUSALS));
    SK_TRY(sk_parser_expect(p, "("));
    do {
        if (index->key_count == SK_MAX_KEY_COLUMNS)
            return sk_fail(p->err, SIDEKEY_LIMIT, "an index may have at most %d key columns",
                           SK_MAX_KEY_COLUMNS);
        sk_key_column *key = &keys[index->key_count++];
        SK_TRY(parse_plain_column(&key->column, p, table));
        if (sk_columns_has(held, key->column))
            return sk_parser_refuse(p, "column %s is in the index key twice",
                                    table->columns[key->column].name);
        sk_columns_add(held, key->column);
        key->descending = !sk_parser_accept(p, "ASC") && sk_parser_accept(p, "DESC");
        SK_TRY(sk_parser_screen(p, REFUSALS));
    } while (sk_parser_accept(p, ","));
    return sk_parser_end_list(p);
}

static sk_status parse_covered(sk_index *index, sk_columns *held, sk_parser *p,
                               const sk_table *table)
{
    size_t *covered = sk_arena_new(p->arena, size_t, table->column_count);
    if (!covered) return sk_no_memory(p->err);
    index->covered = covered;
    SK_TRY(sk_parser_expect(p, "("));
    do {
        size_t column;
        SK_TRY(parse_plain_column(&column, p, table));
        if (!sk_columns_has(held, column)) covered[index->covered_count++] = column;
        sk_columns_add(held, column);
    } while (sk_parser_accept(p, ","));
    return sk_parser_end_list(p);
}

sk_status sk_ddl_define_index(sk_index *index, sk_arena *arena, const char *sql,
                              const sk_table *table, sk_error *err)
{
    sk_ddl head;
    sk_parser p;
    SK_TRY(sk_parse_definition(&head, &p, SK_DDL_CREATE_INDEX, arena, sql, err));
    *index = (sk_index){.name = head.index, .sql = head.sql};

    sk_columns held = {0};
    bool searches = sk_parser_accept(&p, "USING");
    if (searches && head.local)
        return sk_parser_refuse(&p, "a search index lies on its search server: leave out LOCAL");
    if (searches) SK_TRY(sk_parse_search_method(&p));
    SK_TRY(parse_keys(index, &held, &p, table));
    for (bool has_options = false; p.token.kind != SK_TOKEN_END;) {
        if (!index->covered && sk_parser_accept(&p, "INCLUDE")) {
            SK_TRY(parse_covered(index, &held, &p, table));
        } else if (!index->where && sk_parser_accept(&p, "WHERE")) {
            index->partial = true;
            SK_TRY(sk_parse_predicate(index, &p, table));
        } else if (!has_options && sk_parser_accept(&p, "WITH")) {
            has_options = true;
            SK_TRY(searches ? sk_parse_search_options(index, &p)
                            : sk_parse_options(index, &p, OPTIONS, SK_COUNT(OPTIONS)));
        } else {
            SK_TRY(sk_parser_screen(&p, REFUSALS));
            return sk_parser_expected(&p,
                                      "one INCLUDE, WHERE or WITH, or the end of the statement");
        }
    }
    if (searches) return sk_finish_search_index(index, &p, table);
    SK_TRY(finish_cover(index, &p));
    if (head.local) SK_TRY(sk_finish_local_index(index, &p, table));
    return index->nulls == SK_NULLS_SKIP ? sk_index_skip_nulls(index, arena, table, err)
                                         : SIDEKEY_OK;
}
