/* sidekey_describe() and sidekey_examine(): the catalog as plain structs that borrow nothing. What
 * is measured starts as unknown here, and health/exam.h fills it in. */
#include <stdlib.h>

#include "catalog/basis.h"
#include "catalog/record.h"
#include "health/exam.h"
#include "index/checkpoint.h"

typedef struct description {
    sidekey_catalog result; /* first, so that the two pointers convert */
    sk_arena arena;
} description;

static const sidekey_load NO_LOAD = {.store_files = -1, .read_rate = -1, .write_rate = -1};

static const char *copy(sk_arena *arena, const char *text)
{
    return sk_arena_str(arena, sk_slice_str(text));
}

static sk_status explain_state(sidekey_index_info *info, size_t *ranges_left, sk_exam *exam,
                               const sk_index *index, sk_error *err)
{
    sk_buf text = {0};
    sk_status status = SIDEKEY_OK;
    if (index->state == SK_INDEX_OUTDATED) sk_buf_add_str(&text, sk_basis_story(index->broken));
    if (exam->session->ops->cluster &&
        (index->state == SK_INDEX_ANNOUNCING || index->state == SK_INDEX_BUILDING)) {
        sk_build_standing build;
        status = sk_checkpoint_show(&text, &build, exam->session, index, err);
        info->build.rows = (int64_t)build.rows;
        info->build.stalled = build.stalled;
        *ranges_left = build.ranges_left;
    }
    info->detail = sk_exam_keep(exam, &text);
    return status;
}

static sidekey_index_info describe_index(const sk_exam *exam, const sk_index *index)
{
    return (sidekey_index_info){
        .name = copy(exam->arena, index->name),
        .sql = copy(exam->arena, index->sql),
        .state = sk_index_state_name(index->state),
        .buckets = index->buckets,
        .entries = -1,
        .bytes = -1,
        .maintenance = exam->session->ops->cluster ? sk_maintenance_name(index->maintenance) : "",
        .journal.entries = -1,
        .lag_ms = -1,
        .build = {.rows = -1, .progress = -1},
        .pending = {.share = -1, .sampled = -1},
        .amplification = -1,
        .verified = {.task = "", .faults = -1, .repaired = -1},
        .covered_bytes = -1,
        .cover_budget = -1,
        .load = NO_LOAD,
    };
}

static sk_status describe_table(sk_patient *patient, sk_exam *exam, sk_error *err)
{
    const sk_table *table = patient->table;
    sk_arena *arena = exam->arena;
    sidekey_column_info *columns = sk_arena_new(arena, sidekey_column_info, table->column_count);
    sidekey_index_info *indexes = sk_arena_new(arena, sidekey_index_info, table->index_count);
    size_t *ranges_left = sk_arena_new(arena, size_t, table->index_count);
    if (!columns || !indexes || !ranges_left) return sk_no_memory(err);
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
    for (size_t i = 0; i < table->index_count; i++) {
        indexes[i] = describe_index(exam, &table->indexes[i]);
        SK_TRY(explain_state(&indexes[i], &ranges_left[i], exam, &table->indexes[i], err));
    }
    patient->indexes = indexes;
    patient->ranges_left = ranges_left;
    *patient->info = (sidekey_table_info){
        .name = copy(arena, table->name),
        .sql = copy(arena, table->sql),
        .columns = columns,
        .column_count = table->column_count,
        .indexes = indexes,
        .index_count = table->index_count,
        .rows = -1,
        .bytes = -1,
        .load = NO_LOAD,
    };
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status describe_tables(sidekey_catalog *result, sk_exam *exam,
                                 const sk_table *const *tables, size_t count, sk_error *err)
{
    sidekey_table_info *infos = sk_arena_new(exam->arena, sidekey_table_info, count);
    sk_patient *patients = sk_arena_new(exam->arena, sk_patient, count);
    if (!infos || !patients) return sk_no_memory(err);
    *result = (sidekey_catalog){infos, count};
    exam->patients = patients;
    exam->patient_count = count;
    for (size_t i = 0; i < count; i++) {
        patients[i] = (sk_patient){tables[i], &infos[i]};
        SK_TRY(describe_table(&patients[i], exam, err));
    }
    return SIDEKEY_OK;
}

static sk_status describe(sidekey_catalog **catalog, sidekey_db *db, const char *table,
                          bool measured, const sidekey_catalog *earlier, sk_error *err)
{
    *catalog = NULL;
    description *self = calloc(1, sizeof *self);
    if (!self) return sk_no_memory(err);
    sk_view view = {db};
    sk_table_list all = {0};
    sk_status status = table ? sk_view_open(&view, db, SK_READ, table, err)
                             : sk_session_begin(&view.session, db->store, SK_READ, err);
    if (!status && !table) status = sk_catalog_list(&all, db->catalog, view.session, err);
    sk_exam exam = {db, view.session, &self->arena, .earlier = earlier};
    if (!status)
        status = describe_tables(&self->result, &exam, table ? &view.table : all.tables,
                                 table ? 1 : all.count, err);
    if (!status && measured) status = sk_examine(&self->result, &exam, err);
    sk_table_list_free(&all);
    sk_view_close(&view);
    if (status)
        sidekey_catalog_free(&self->result);
    else
        *catalog = &self->result;
    return status;
}

sidekey_status sidekey_describe(sidekey_catalog **catalog, sidekey_db *db, const char *table,
                                bool measured, sidekey_error *err)
{
    return describe(catalog, db, table, measured, NULL, err);
}

sidekey_status sidekey_examine(sidekey_catalog **catalog, sidekey_db *db, const char *table,
                               const sidekey_catalog *earlier, sidekey_error *err)
{
    return describe(catalog, db, table, true, earlier, err);
}

void sidekey_catalog_free(sidekey_catalog *catalog)
{
    description *self = (description *)catalog;
    if (!self) return;
    sk_arena_free(&self->arena);
    free(self);
}
