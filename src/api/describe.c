/* sidekey_describe(): the catalog as plain structs that borrow nothing. */
#include <stdlib.h>

#include "catalog/basis.h"
#include "catalog/journal.h"
#include "catalog/record.h"
#include "index/checkpoint.h"
#include "index/journal_census.h"
#include "index/lag.h"
#include "index/peering.h"
#include "index/search_index.h"

typedef struct description {
    sidekey_catalog result; /* first, so that the two pointers convert */
    sk_arena arena;
} description;

static const char *copy(sk_arena *arena, const char *text)
{
    return sk_arena_str(arena, sk_slice_str(text));
}

/* `session` is NULL to leave the size unmeasured. An index may lack its table, by damage or for
 * now. */
static sk_status measure(sk_size *size, sk_session *session, const sk_stored_table *table,
                         sk_error *err)
{
    *size = (sk_size){-1, -1};
    sk_status status = session ? session->ops->measure(size, session, table, err) : SIDEKEY_OK;
    if (status != SIDEKEY_NOT_FOUND) return status;
    *size = (sk_size){-1, -1};
    return SIDEKEY_OK;
}

static sk_status explain_state(const char **detail, sk_arena *arena, sk_session *session,
                               const sk_index *index, sk_error *err)
{
    sk_buf text = {0};
    sk_status status = SIDEKEY_OK;
    if (index->state == SK_INDEX_OUTDATED) sk_buf_add_str(&text, sk_basis_story(index->broken));
    if (session->ops->cluster &&
        (index->state == SK_INDEX_ANNOUNCING || index->state == SK_INDEX_BUILDING))
        status = sk_checkpoint_show(&text, session, index, err);
    *detail = sk_arena_str(arena, sk_buf_slice(&text));
    arena->failed |= text.failed;
    sk_buf_free(&text);
    return status;
}

/* The journal of an index that is not ready may be missing or disabled, which its state tells. */
static sk_status describe_journal(sidekey_journal_info *info, sk_arena *arena, sk_session *session,
                                  const sk_index *index, sk_error *err)
{
    sk_status status = sk_journal_census(info, arena, session, index, err);
    if (!status || status == SIDEKEY_NO_MEMORY || index->state == SK_INDEX_READY) return status;
    *info = (sidekey_journal_info){.entries = -1};
    return SIDEKEY_OK;
}

static sk_status describe_index(sidekey_index_info *info, sk_arena *arena, const sk_index *index,
                                const sk_view *view, bool measured, sk_error *err)
{
    sk_session *session = view->session;
    sk_size size;
    measured &= index->state != SK_INDEX_IDLE;
    if (measured && sk_index_is_search(index))
        size = sk_search_index_measure(view, index);
    else
        SK_TRY(measure(&size, measured ? session : NULL, &index->stored, err));
    *info = (sidekey_index_info){
        .name = copy(arena, index->name),
        .sql = copy(arena, index->sql),
        .state = sk_index_state_name(index->state),
        .buckets = index->buckets,
        .entries = size.rows,
        .bytes = size.bytes,
        .maintenance = session->ops->cluster ? sk_maintenance_name(index->maintenance) : "",
        .journal.entries = -1,
        .lag_ms = -1,
        .advice = "",
    };
    if (measured && sk_has_journal(index))
        SK_TRY(describe_journal(&info->journal, arena, session, index, err));
    return explain_state(&info->detail, arena, session, index, err);
}

static sk_status describe_lag(sidekey_index_info *indexes, sk_arena *arena, const sk_view *view,
                              sk_error *err)
{
    sk_lag lag;
    sk_status status = sk_lag_measure(&lag, arena, view, err);
    if (status)
        return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status; /* dropped during a build */
    for (size_t i = 0; i < view->table->index_count; i++) {
        if (!sk_index_is_fed(&view->table->indexes[i])) continue;
        indexes[i].lag_ms = lag.ms;
        indexes[i].advice = sk_lag_advice(&lag);
    }
    return SIDEKEY_OK;
}

static sk_status describe_table(sidekey_table_info *info, sk_arena *arena, const sk_view *view,
                                bool measured, sk_error *err)
{
    const sk_table *table = view->table;
    sk_session *session = view->session;
    sidekey_column_info *columns = sk_arena_new(arena, sidekey_column_info, table->column_count);
    sidekey_index_info *indexes = sk_arena_new(arena, sidekey_index_info, table->index_count);
    if (!columns || !indexes) return sk_no_memory(err);
    for (size_t i = 0; i < table->column_count; i++) {
        const sk_column *column = &table->columns[i];
        char type[SK_TYPE_NAME_SIZE];
        columns[i] = (sidekey_column_info){
            .name = copy(arena, column->name),
            .type = copy(arena, sk_type_name(type, column->codec.type)),
            .kind = sk_type_kind(column->codec.type),
            .source = column->source,
        };
    }
    for (size_t i = 0; i < table->index_count; i++)
        SK_TRY(describe_index(&indexes[i], arena, &table->indexes[i], view, measured, err));
    if (measured && sk_table_is_fed(table)) SK_TRY(describe_lag(indexes, arena, view, err));
    sk_size size;
    SK_TRY(measure(&size, measured ? session : NULL, &table->stored, err));
    *info = (sidekey_table_info){
        .name = copy(arena, table->name),
        .sql = copy(arena, table->sql),
        .columns = columns,
        .column_count = table->column_count,
        .indexes = indexes,
        .index_count = table->index_count,
        .rows = size.rows,
        .bytes = size.bytes,
    };
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status describe_tables(description *self, const sk_table *const *tables, size_t count,
                                 sk_view view, bool measured, sk_error *err)
{
    sidekey_table_info *infos = sk_arena_new(&self->arena, sidekey_table_info, count);
    if (!infos) return sk_no_memory(err);
    self->result = (sidekey_catalog){infos, count};
    for (size_t i = 0; i < count; i++) {
        view.table = tables[i];
        SK_TRY(describe_table(&infos[i], &self->arena, &view, measured, err));
    }
    return SIDEKEY_OK;
}

sidekey_status sidekey_describe(sidekey_catalog **catalog, sidekey_db *db, const char *table,
                                bool measured, sidekey_error *err)
{
    *catalog = NULL;
    description *self = calloc(1, sizeof *self);
    if (!self) return sk_no_memory(err);
    sk_view view = {db};
    sk_table_list all = {0};
    sk_status status = table ? sk_view_open(&view, db, SK_READ, table, err)
                             : sk_session_begin(&view.session, db->store, SK_READ, err);
    if (!status && !table) status = sk_catalog_list(&all, db->catalog, view.session, err);
    if (!status)
        status = describe_tables(self, table ? &view.table : all.tables, table ? 1 : all.count,
                                 view, measured, err);
    sk_table_list_free(&all);
    sk_view_close(&view);
    if (status)
        sidekey_catalog_free(&self->result);
    else
        *catalog = &self->result;
    return status;
}

void sidekey_catalog_free(sidekey_catalog *catalog)
{
    description *self = (description *)catalog;
    if (!self) return;
    sk_arena_free(&self->arena);
    free(self);
}
