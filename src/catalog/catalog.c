#include "catalog/catalog.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "catalog/basis.h"
#include "catalog/record.h"
#include "catalog/shelf.h"
#include "core/cells.h"

typedef struct definition {
    sk_table table; /* first, so that the two pointers convert */
    atomic_size_t holders;
    sk_slice record;
    sk_arena arena;
} definition;

typedef struct cached {
    struct cached *next;
    const sk_table *table;
    uint64_t
        seen; /* the epoch, or on a cluster the steady time, of its last reading; 0 for never */
} cached;

struct sk_catalog {
    pthread_mutex_t lock; /* never held across a call to the store */
    cached *cache;        /* one per name */
};

/* ---- Definitions ----------------------------------------------------------------------------- */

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

static sk_slice record_of(const sk_table *table)
{
    return table ? ((const definition *)table)->record : (sk_slice){0};
}

/* Replaces *table, which may be NULL, with a definition that nobody else holds yet. */
static sk_status parse(const sk_table **table, sk_slice record, sk_error *err)
{
    sk_table_release(*table);
    definition *self = calloc(1, sizeof *self);
    *table = (const sk_table *)self;
    if (!self) return sk_no_memory(err);
    self->holders = 1;
    self->record = sk_arena_copy(&self->arena, record);
    if (!self->record.data) return sk_no_memory(err);
    return sk_record_read(&self->table, &self->arena, record, err);
}

static bool is_judged_alike(const sk_index *known, const sk_index *checked)
{
    sk_basis broken = known->state == SK_INDEX_OUTDATED ? known->broken : SK_BASIS_COUNT;
    return !sk_index_was_ready(known) || broken == checked->broken;
}

static sk_status mark_outdated(const sk_table **table, const sk_index *checked, sk_slice record,
                               sk_error *err)
{
    size_t count = (*table)->index_count;
    bool alike = true;
    for (size_t i = 0; i < count; i++)
        alike &= is_judged_alike(&(*table)->indexes[i], &checked[i]);
    if (alike) return SIDEKEY_OK;
    SK_TRY(parse(table, record, err));
    for (size_t i = 0; i < count; i++) {
        sk_index *index = (sk_index *)&(*table)->indexes[i];
        index->broken = checked[i].broken;
        if (sk_index_was_ready(index) && index->broken != SK_BASIS_COUNT)
            index->state = SK_INDEX_OUTDATED;
    }
    return SIDEKEY_OK;
}

/* Makes *table say which of its indexes are outdated now. */
static sk_status observe(const sk_table **table, sk_catalog *catalog, sk_session *session,
                         sk_slice record, sk_error *err)
{
    bool any = false, renewed, saved;
    for (size_t i = 0; i < (*table)->index_count; i++)
        any |= sk_index_was_ready(&(*table)->indexes[i]);
    if (!any) return SIDEKEY_OK;

    sk_index *checked = malloc((*table)->index_count * sizeof *checked);
    if (!checked) return sk_no_memory(err);
    sk_status status = sk_basis_check(checked, &renewed, session, *table, err);
    if (!status && renewed) { /* else the next change to a descriptor would pass for a restore */
        sk_table next = **table;
        sk_error ignored;
        next.indexes = checked;
        sk_catalog_save(&saved, catalog, session, *table, &next, &ignored);
    }
    if (!status) status = mark_outdated(table, checked, record, err);
    free(checked);
    return status;
}

/* ---- The cache ------------------------------------------------------------------------------- */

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
        sk_table_release(entry->table);
        free(entry);
    }
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

static cached *find_cached(const sk_catalog *catalog, const char *name)
{
    cached *entry = catalog->cache;
    while (entry && !sk_same_name(entry->table->name, name))
        entry = entry->next;
    return entry;
}

static sk_lookup recall(sk_catalog *catalog, const char *name)
{
    pthread_mutex_lock(&catalog->lock);
    const cached *entry = find_cached(catalog, name);
    sk_lookup found =
        entry ? (sk_lookup){sk_table_retain(entry->table), entry->seen} : (sk_lookup){0};
    pthread_mutex_unlock(&catalog->lock);
    return found;
}

/* Without memory for an entry, the table is simply not cached. */
static void remember(sk_catalog *catalog, const sk_table *table, uint64_t seen)
{
    pthread_mutex_lock(&catalog->lock);
    cached *entry = find_cached(catalog, table->name);
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->next = catalog->cache;
        catalog->cache = entry;
    }
    if (entry) {
        sk_table_release(entry->table);
        entry->table = sk_table_retain(table);
        entry->seen = seen;
    }
    pthread_mutex_unlock(&catalog->lock);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static uint64_t moment_of(const sk_session *session)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    return cluster ? cluster->steady_ms(session->store) : session->epoch;
}

/* The row key for a name, which is empty if the name is too long to have one. */
static sk_slice key_of(uint8_t key[SK_MAX_NAME], const char *name)
{
    size_t size = strlen(name);
    if (size > SK_MAX_NAME) size = 0;
    for (size_t i = 0; i < size; i++)
        key[i] = sk_ascii_lower((uint8_t)name[i]);
    return sk_slice_of(key, size);
}

/* The definition for a record that was read no earlier than `moment`. */
static sk_status define(const sk_table **table, sk_catalog *catalog, sk_session *session,
                        const char *name, sk_slice record, uint64_t moment, sk_error *err)
{
    *table = recall(catalog, name).table;
    sk_status status = SIDEKEY_OK;
    if (!*table || !sk_slice_equal(record_of(*table), record)) status = parse(table, record, err);
    if (!status && session->ops->cluster) status = observe(table, catalog, session, record, err);
    if (!status) {
        remember(catalog, *table, moment);
        return SIDEKEY_OK;
    }
    sk_table_release(*table);
    *table = NULL;
    sk_error_prefix(err, "table %s", name);
    return status;
}

sk_status sk_catalog_look_up(sk_lookup *found, sk_catalog *catalog, sk_session *session,
                             const char *name, sk_freshness freshness, sk_error *err)
{
    *found = recall(catalog, name);
    uint64_t now = moment_of(session);
    if (found->read_at && freshness == SK_CACHED &&
        (session->ops->cluster ? now - found->read_at < found->table->lease_ms / 4
                               : now == found->read_at))
        return SIDEKEY_OK;
    sk_table_release(found->table);
    *found = (sk_lookup){.read_at = now};

    uint8_t bytes[SK_MAX_NAME];
    sk_slice key = key_of(bytes, name);
    sk_buf record = {0};
    sk_status status = key.size ? sk_shelf_get(&record, session, key, err) : SIDEKEY_OK;
    if (!status && !record.size)
        status =
            sk_fail(err, SIDEKEY_NOT_FOUND, "no such table: %.200s%s", name,
                    session->ops->cluster ? " (to use one that HBase has, adopt it with CREATE "
                                            "TABLE; sidekey inspect proposes the statement)"
                                          : "");
    if (!status)
        status = define(&found->table, catalog, session, name, sk_buf_slice(&record), now, err);
    sk_buf_free(&record);
    return status;
}

static sk_status list_row(sk_table_list *list, sk_catalog *catalog, sk_session *session, sk_row row,
                          uint64_t moment, sk_error *err)
{
    sk_slice record;
    sk_cells_take(&record, &row.cells);
    if (!record.size) return SIDEKEY_OK;
    char name[SK_MAX_NAME + 1] = "";
    memcpy(name, row.key.data, SK_MIN(row.key.size, SK_MAX_NAME));
    const sk_table **tables = realloc(list->tables, (list->count + 1) * sizeof *tables);
    if (!tables) return sk_no_memory(err);
    list->tables = tables;
    SK_TRY(define(&tables[list->count], catalog, session, name, record, moment, err));
    list->count++;
    return SIDEKEY_OK;
}

sk_status sk_catalog_list(sk_table_list *list, sk_catalog *catalog, sk_session *session,
                          sk_error *err)
{
    *list = (sk_table_list){0};
    uint64_t moment = moment_of(session);
    sk_key_range names = {.start = sk_slice_str("\x01")};
    sk_scan scan = {.table = &sk_shelf, .ranges = &names, .range_count = 1};
    sk_reader *reader = NULL;
    sk_status status = session->ops->scan(&reader, session, &scan, err);
    for (size_t count = 1; !status && count;) {
        sk_row row;
        status = sk_read(&row, &count, 1, reader, err);
        if (!status && count) status = list_row(list, catalog, session, row, moment, err);
    }
    sk_reader_close(reader);
    return status == SIDEKEY_NOT_FOUND && !list->count ? SIDEKEY_OK : status; /* no catalog yet */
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

sk_status sk_catalog_save(bool *saved, sk_catalog *catalog, sk_session *session,
                          const sk_table *before, const sk_table *after, sk_error *err)
{
    assert(before || after);
    sk_buf record = {0};
    sk_status status = SIDEKEY_OK;
    if (after) {
        sk_table next = *after;
        next.revision++;
        status = sk_record_write(&record, &next, err);
    }
    uint8_t key[SK_MAX_NAME];
    if (!status)
        status = sk_shelf_swap(saved, session, key_of(key, before ? before->name : after->name),
                               record_of(before), sk_buf_slice(&record), err);
    if (before) remember(catalog, before, 0);
    sk_buf_free(&record);
    return status;
}
