#include "catalog/record.h"

#include <inttypes.h>
#include <jansson.h>

#include "catalog/ddl.h"

enum { FORMAT = 1 };

const sk_cell_name sk_entry_cell = {{(const uint8_t *)"e", 1}, {(const uint8_t *)"", 0}};

/* Being outdated is observed, never stored. */
static const char *const STATES[] = {
    [SK_INDEX_IDLE] = "idle",         [SK_INDEX_ANNOUNCING] = "announcing",
    [SK_INDEX_BUILDING] = "building", [SK_INDEX_READY] = "ready",
    [SK_INDEX_CLOSING] = "closing",   [SK_INDEX_OUTDATED] = "ready"};
static const char *const SALTS[] = {
    [SK_SALT_DEFAULT] = "", [SK_SALT_COLUMN] = "column", [SK_SALT_ROW_KEY] = "rowkey"};
static const char *const MODES[] = {[SK_MAINTENANCE_DEFAULT] = "client",
                                    [SK_MAINTENANCE_CLIENT] = "client",
                                    [SK_MAINTENANCE_COPROCESSOR] = "coprocessor",
                                    [SK_MAINTENANCE_ASYNC] = "async"};

void sk_index_name_annexes(sk_index *index, sk_arena *arena)
{
    if (sk_index_is_async(index) && !sk_index_is_search(index))
        index->trail = (sk_stored_table){sk_arena_printf(arena, "%s_trail", index->stored.name),
                                         ~index->stored.id, &sk_entry_cell, 1};
    if (sk_index_covers_hot(index) && index->maintenance == SK_MAINTENANCE_CLIENT)
        index->heat = (sk_stored_table){sk_arena_printf(arena, "%s_heat", index->stored.name),
                                        ~index->stored.id, &sk_entry_cell, 1};
}

/* Each cell repeats the name, so it is short. */
void sk_index_name_family(sk_index *index, const sk_table *table, sk_arena *arena)
{
    if (!sk_index_is_local(index) || !sk_index_is_coprocessed(index)) return;
    uint64_t id = index->stored.id;
    sk_cell_name *cell = sk_arena_new(arena, sk_cell_name, 1);
    const char *family = sk_arena_printf(arena, "sk%08" PRIx32, (uint32_t)id);
    const char *name = sk_arena_str(arena, sk_slice_str(table->stored.name));
    if (!cell || !family) return;
    *cell = (sk_cell_name){sk_slice_str(family), sk_entry_cell.qualifier};
    index->stored = (sk_stored_table){name, id, cell, 1, .guest = true};
}

const char *sk_maintenance_name(sk_maintenance mode)
{
    return MODES[mode];
}

const char *sk_index_state_name(sk_index_state state)
{
    switch (state) {
    case SK_INDEX_READY: return "ready";
    case SK_INDEX_ANNOUNCING:
    case SK_INDEX_BUILDING: return "building";
    case SK_INDEX_OUTDATED: return "outdated";
    default: return "offline";
    }
}

/* ---- Writing. Each function returns NULL if memory ran out. -----------------------------------
 */

static json_t *appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *merged(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *write_numbers(const int64_t *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = appended(list, json_integer(numbers[i]));
    return list;
}

static json_t *write_index(const sk_index *index, bool on_cluster)
{
    json_t *record =
        json_pack("{s:s, s:s, s:I, s:s, s:i, s:s}", "sql", index->sql, "table", index->stored.name,
                  "id", (json_int_t)index->stored.id, "state", STATES[index->state], "buckets",
                  (int)index->buckets, "salt", SALTS[index->salt]);
    if (!on_cluster) return record;
    return merged(record,
                  json_pack("{s:s, s:b, s:s*, s:o, s:o}", "maintenance", MODES[index->maintenance],
                            "skips_nulls", index->nulls == SK_NULLS_SKIP, "journal",
                            index->journal.name, "basis",
                            write_numbers((const int64_t *)index->basis, SK_BASIS_COUNT), "files",
                            write_numbers((const int64_t *)index->files, SK_BASIS_COUNT)));
}

static json_t *write_table(const sk_table *table)
{
    json_t *indexes = json_array();
    for (size_t i = 0; i < table->index_count; i++)
        indexes = appended(indexes, write_index(&table->indexes[i], table->lease_ms));
    json_t *record =
        json_pack("{s:i, s:I, s:s, s:s, s:I, s:o}", "format", FORMAT, "revision",
                  (json_int_t)table->revision, "sql", table->sql, "family", table->default_family,
                  "id", (json_int_t)table->stored.id, "indexes", indexes);
    if (table->lease_ms)
        record = merged(record,
                        json_pack("{s:s%, s:I, s:I}", "stamp_family",
                                  table->stored.stamp_family.data, table->stored.stamp_family.size,
                                  "lease_ms", (json_int_t)table->lease_ms, "created_as",
                                  (json_int_t)table->created_as));
    if (table->attachment)
        record = merged(record, json_pack("{s:I, s:b}", "attachment", (json_int_t)table->attachment,
                                          "stampless", table->stampless));
    if (table->ttl_ms)
        record = merged(record, json_pack("{s:o}", "ttl_ms",
                                          write_numbers(table->ttl_ms, table->stored.cell_count)));
    return record;
}

static int add_text(const char *text, size_t size, void *out)
{
    sk_buf_add(out, sk_slice_of(text, size));
    return 0;
}

sk_status sk_record_write(sk_buf *out, const sk_table *table, sk_error *err)
{
    json_t *record = write_table(table);
    bool failed = !record || json_dump_callback(record, add_text, out, JSON_COMPACT) != 0;
    json_decref(record);
    return failed ? sk_no_memory(err) : sk_buf_check(out, err);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static sk_status damaged(const char *cause, sk_error *err)
{
    return sk_fail(err, SIDEKEY_CORRUPT, "its catalog record is damaged: %s", cause);
}

/* The place of `word` in a list of names; -1 if it is not there. */
static int find_word(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0) return (int)i;
    return -1;
}

/* What the list lacks reads as 0. */
static void read_numbers(int64_t *numbers, size_t count, const json_t *list)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = json_integer_value(json_array_get(list, i));
}

static sk_status read_index(sk_index *index, sk_arena *arena, const sk_table *table, json_t *record,
                            sk_error *err)
{
    const char *sql, *name, *state_name, *salt_name, *maintenance = "client", *journal = NULL;
    json_int_t id;
    int buckets, skips_nulls = 0;
    json_error_t error;
    if (json_unpack_ex(record, &error, 0, "{s:s, s:s, s:I, s:s, s:i, s:s, s?s, s?b, s?s}", "sql",
                       &sql, "table", &name, "id", &id, "state", &state_name, "buckets", &buckets,
                       "salt", &salt_name, "maintenance", &maintenance, "skips_nulls", &skips_nulls,
                       "journal", &journal))
        return damaged(error.text, err);
    int state = find_word(state_name, STATES, SK_COUNT(STATES));
    int salt = find_word(salt_name, SALTS, SK_COUNT(SALTS));
    int mode = find_word(maintenance, MODES, SK_COUNT(MODES));
    if (state < 0 || salt <= SK_SALT_DEFAULT || buckets < 1 || buckets > SK_MAX_BUCKETS || mode < 0)
        return damaged("an index has an unknown state, salt or maintenance", err);

    sql = sk_arena_str(arena, sk_slice_str(sql));
    name = sk_arena_str(arena, sk_slice_str(name));
    if (journal) journal = sk_arena_str(arena, sk_slice_str(journal));
    if (arena->failed) return sk_no_memory(err);
    SK_TRY(sk_ddl_define_index(index, arena, sql, table, err));
    index->maintenance = mode ? (sk_maintenance)mode : SK_MAINTENANCE_CLIENT;
    if (skips_nulls && index->nulls != SK_NULLS_SKIP)
        SK_TRY(sk_index_skip_nulls(index, arena, table, err));
    index->nulls = skips_nulls || index->nulls == SK_NULLS_SKIP ? SK_NULLS_SKIP : SK_NULLS_KEEP;
    index->journals = journal;
    if (journal) index->journal = (sk_stored_table){journal, ~(uint64_t)id, &sk_entry_cell, 1};
    index->state = (sk_index_state)state;
    index->salt = (sk_salt)salt;
    index->buckets = (unsigned)buckets;
    index->stored = (sk_stored_table){name, (uint64_t)id, &sk_entry_cell, 1};
    read_numbers((int64_t *)index->basis, SK_BASIS_COUNT, json_object_get(record, "basis"));
    read_numbers((int64_t *)index->files, SK_BASIS_COUNT, json_object_get(record, "files"));
    sk_index_derive_columns(index, table);
    sk_index_name_annexes(index, arena);
    sk_index_name_family(index, table, arena);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status read_cluster_fields(sk_table *table, sk_arena *arena, json_t *record,
                                     sk_error *err)
{
    const char *family = "";
    json_int_t lease_ms = 0, created_as = 0, attachment = 0;
    int stampless = 0;
    json_t *ttls = NULL;
    json_error_t error;
    if (json_unpack_ex(record, &error, 0, "{s?s, s?I, s?I, s?o, s?I, s?b}", "stamp_family", &family,
                       "lease_ms", &lease_ms, "created_as", &created_as, "ttl_ms", &ttls,
                       "attachment", &attachment, "stampless", &stampless))
        return damaged(error.text, err);
    table->stored.stamp_family = sk_arena_copy(arena, sk_slice_str(family));
    table->lease_ms = (uint64_t)lease_ms;
    table->created_as = (uint64_t)created_as;
    table->attachment = (uint64_t)attachment;
    table->stampless = stampless;
    int64_t *ttl_ms = ttls ? sk_arena_new(arena, int64_t, table->stored.cell_count) : NULL;
    if (ttl_ms) read_numbers(ttl_ms, table->stored.cell_count, ttls);
    table->ttl_ms = ttl_ms;
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status read_table(sk_table *table, sk_arena *arena, json_t *record, sk_error *err)
{
    json_int_t format = json_integer_value(json_object_get(record, "format")), id, revision;
    if (format > FORMAT)
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "its catalog record has format %lld, and this Sidekey reads up to %d: "
                       "upgrade Sidekey",
                       (long long)format, FORMAT);
    const char *sql, *family;
    json_t *list;
    json_error_t error;
    if (json_unpack_ex(record, &error, 0, "{s:I, s:s, s:s, s:I, s:o}", "revision", &revision, "sql",
                       &sql, "family", &family, "id", &id, "indexes", &list))
        return damaged(error.text, err);
    size_t count = json_array_size(list);
    if (count > SK_MAX_INDEXES) return damaged("it has too many indexes", err);

    sql = sk_arena_str(arena, sk_slice_str(sql));
    family = sk_arena_str(arena, sk_slice_str(family));
    sk_index *indexes = sk_arena_new(arena, sk_index, count);
    if (!sql || !family || !indexes) return sk_no_memory(err);
    SK_TRY(sk_ddl_define_table(table, arena, sql, family, err));
    table->default_family = family;
    table->stored.id = (uint64_t)id;
    table->revision = (uint64_t)revision;
    for (size_t i = 0; i < count; i++)
        SK_TRY(read_index(&indexes[i], arena, table, json_array_get(list, i), err));
    table->indexes = indexes;
    table->index_count = count;
    return read_cluster_fields(table, arena, record, err);
}

sk_status sk_record_read(sk_table *table, sk_arena *arena, sk_slice record, sk_error *err)
{
    json_error_t error;
    json_t *json = json_loadb((const char *)record.data, record.size, 0, &error);
    sk_status status = json ? read_table(table, arena, json, err) : damaged(error.text, err);
    json_decref(json);
    return status;
}
