#include "catalog/catalog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "catalog/record.h"
#include "core/cells.h"

static const sk_cell_name RECORD_CELL = {{(const uint8_t *)"d", 1}, {(const uint8_t *)"record", 6}};
static const sk_stored_table CATALOG = {"sidekey_catalog", SK_CATALOG_ID, &RECORD_CELL, 1};

typedef struct definition {
    sk_table table; /* first, so that the two pointers convert */
    atomic_size_t holders;
    sk_slice record;
    sk_arena arena;
} definition;

typedef struct cached {
    struct cached *next;
    definition *definition;
    uint64_t epoch; /* under which it was last seen in the store */
} cached;

struct sk_catalog {
    pthread_mutex_t lock;
    cached *cache; /* one per name */
};

const sk_table *sk_table_retain(const sk_table *table)
{
    atomic_fetch_add(&((definition *)table)->holders, 1);
    return table;
}

void sk_table_release(const sk_table *table)
{
    definition *self = (definition *)table;
    if (!self || atomic_fetch_sub(&self->holders, 1) > 1) return;
    sk_arena_free(&self->arena);
    free(self);
}

sk_status sk_catalog_open(sk_catalog **catalog, sk_error *err)
{
    *catalog = calloc(1, sizeof **catalog);
    if (!*catalog) return sk_no_memory(err);
    pthread_mutex_init(&(*catalog)->lock, NULL);
    return SIDEKEY_OK;
}

void sk_catalog_close(sk_catalog *catalog)
{
    if (!catalog) return;
    while (catalog->cache) {
        cached *entry = catalog->cache;
        catalog->cache = entry->next;
        sk_table_release(&entry->definition->table);
        free(entry);
    }
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

/* ---- The cache. Callers hold the lock. ------------------------------------------------------- */

static cached *find_cached(const sk_catalog *catalog, const char *name)
{
    cached *entry = catalog->cache;
    while (entry && !sk_same_name(entry->definition->table.name, name))
        entry = entry->next;
    return entry;
}

static sk_status parse(definition **out, sk_slice record, sk_error *err)
{
    definition *self = calloc(1, sizeof *self);
    if (!self) return sk_no_memory(err);
    self->holders = 1;
    self->record = sk_arena_copy(&self->arena, record);
    sk_status status = self->record.data ? sk_record_read(&self->table, &self->arena, record, err)
                                         : sk_no_memory(err);
    if (status) sk_table_release(&self->table);
    *out = status ? NULL : self;
    return status;
}

static sk_status refresh(const sk_table **table, sk_catalog *catalog, const char *name,
                         sk_slice record, uint64_t epoch, sk_error *err)
{
    cached *entry = find_cached(catalog, name);
    if (!entry || !sk_slice_equal(entry->definition->record, record)) {
        definition *fresh;
        SK_TRY(parse(&fresh, record, err));
        if (entry) {
            sk_table_release(&entry->definition->table);
        } else if ((entry = malloc(sizeof *entry))) {
            entry->next = catalog->cache;
            catalog->cache = entry;
        } else {
            sk_table_release(&fresh->table);
            return sk_no_memory(err);
        }
        entry->definition = fresh;
    }
    entry->epoch = epoch;
    *table = sk_table_retain(&entry->definition->table);
    return SIDEKEY_OK;
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* The row key for a name, which is empty if the name is too long to have one. */
static sk_slice key_of(uint8_t key[SK_MAX_NAME], const char *name)
{
    size_t size = strlen(name);
    if (size > SK_MAX_NAME) size = 0;
    for (size_t i = 0; i < size; i++)
        key[i] = sk_ascii_lower((uint8_t)name[i]);
    return sk_slice_of(key, size);
}

static sk_status define(const sk_table **table, sk_catalog *catalog, const sk_session *session,
                        sk_row row, sk_error *err)
{
    char name[SK_MAX_NAME + 1] = "";
    memcpy(name, row.key.data, SK_MIN(row.key.size, SK_MAX_NAME));
    sk_slice record;
    sk_cells_take(&record, &row.cells);
    pthread_mutex_lock(&catalog->lock);
    sk_status status = refresh(table, catalog, name, record, session->epoch, err);
    pthread_mutex_unlock(&catalog->lock);
    if (status) sk_error_prefix(err, "table %s", name);
    return status;
}

sk_status sk_catalog_find(const sk_table **table, sk_catalog *catalog, sk_session *session,
                          const char *name, sk_error *err)
{
    pthread_mutex_lock(&catalog->lock);
    const cached *entry = find_cached(catalog, name);
    bool current = entry && session->epoch && entry->epoch == session->epoch;
    *table = current ? sk_table_retain(&entry->definition->table) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    if (current) return SIDEKEY_OK;

    uint8_t bytes[SK_MAX_NAME];
    sk_slice key = key_of(bytes, name);
    sk_reader *reader = NULL;
    sk_row row = {0};
    sk_status status = key.size ? sk_get_one(&row, &reader, session, &CATALOG, &key, err) : 0;
    if (!status)
        status = row.exists ? define(table, catalog, session, row, err)
                            : sk_fail(err, SIDEKEY_NOT_FOUND, "no such table: %.200s", name);
    sk_reader_close(reader);
    return status;
}

sk_status sk_catalog_list(sk_table_list *list, sk_catalog *catalog, sk_session *session,
                          sk_error *err)
{
    *list = (sk_table_list){0};
    sk_reader *reader;
    SK_TRY(sk_scan_all(&reader, session, &CATALOG, err));
    sk_status status;
    sk_row row;
    size_t count;
    while (!(status = sk_read(&row, &count, 1, reader, err)) && count) {
        const sk_table **tables = realloc(list->tables, (list->count + 1) * sizeof *tables);
        if (tables) list->tables = tables;
        status =
            tables ? define(&tables[list->count], catalog, session, row, err) : sk_no_memory(err);
        if (status) break;
        list->count++;
    }
    sk_reader_close(reader);
    return status;
}

void sk_table_list_free(sk_table_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        sk_table_release(list->tables[i]);
    free(list->tables);
}

sk_status sk_catalog_find_index(const sk_table **table, const sk_index **index, sk_catalog *catalog,
                                sk_session *session, const char *name, sk_error *err)
{
    sk_table_list list;
    sk_status status = sk_catalog_list(&list, catalog, session, err);
    *table = NULL;
    for (size_t i = 0; !status && !*table && i < list.count; i++)
        if ((*index = sk_table_find_index(list.tables[i], name)))
            *table = sk_table_retain(list.tables[i]);
    sk_table_list_free(&list);
    if (status || *table) return status;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "no such index: %.200s", name);
}

/* ---- Writing --------------------------------------------------------------------------------- */

sk_status sk_catalog_save(sk_session *session, const sk_table *before, const sk_table *after,
                          sk_error *err)
{
    const char *name = before ? before->name : after->name;
    uint8_t key[SK_MAX_NAME];
    sk_check check = {.absent = !before};
    if (before) check.bytes = ((const definition *)before)->record;

    sk_buf cells = {0};
    size_t start = sk_cells_open(&cells);
    sk_status status = after ? sk_record_write(&cells, after, err) : SIDEKEY_OK;
    sk_cells_close(&cells, start);
    if (!status) status = sk_buf_check(&cells, err);
    sk_mutation mutation = {
        .key = key_of(key, name), .cells = sk_buf_slice(&cells), .remove = !after, .check = &check};
    if (!status) status = sk_mutate(session, &(sk_write){&CATALOG, &mutation, 1}, 1, err);
    sk_buf_free(&cells);
    if (status || mutation.outcome == SK_APPLIED) return status;
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "someone else changed table %s meanwhile: try again",
                   name);
}
