#include "audit.h"

#include "catalog/record.h"
#include "core/cells.h"
#include "core/entry.h"

/* ---- Histories ------------------------------------------------------------------------------- */

static const sim_moment *history_of(const sim_audit *audit, size_t row)
{
    return (const sim_moment *)audit->histories[row].data;
}

static const sim_moment *latest(const sim_audit *audit, size_t row)
{
    return history_of(audit, row) + audit->histories[row].size / sizeof(sim_moment) - 1;
}

static model_row stored_row(const sim_audit *audit, size_t row)
{
    return model_read(cluster_table(audit->cluster, MODEL_TABLE.name), row);
}

static void record(sim_audit *audit, size_t row, bool by_expiry)
{
    sim_world *world = audit->cluster->world;
    sim_moment *added = must(sk_buf_extend(&audit->histories[row], sizeof *added));
    *added = (sim_moment){stored_row(audit, row), audit->doubts[row] > 0, by_expiry};
    world_note(world, "    %s is %s%s", ROW_KEYS[row], model_show(world, &added->row),
               added->in_doubt ? ", in doubt" : "");
}

void audit_init(sim_audit *audit, sim_cluster *cluster)
{
    *audit = (sim_audit){.cluster = cluster};
    for (size_t row = 0; row < ROW_COUNT; row++)
        record(audit, row, false);
}

void audit_free(sim_audit *audit)
{
    for (size_t row = 0; row < ROW_COUNT; row++)
        sk_buf_free(&audit->histories[row]);
}

sim_window audit_window(const sim_audit *audit, const sim_job *job, size_t row)
{
    return (sim_window){history_of(audit, row) + job->starts[row], latest(audit, row) + 1};
}

bool window_is_steady(sim_window window, unsigned columns)
{
    const model_row *seen = NULL;
    for (const sim_moment *moment = window.first; moment < window.end; moment++) {
        if (!moment->row.exists) continue;
        if (seen && !model_agree(seen, &moment->row, columns)) return false;
        seen = &moment->row;
    }
    return true;
}

bool window_has_doubt(sim_window window)
{
    for (const sim_moment *moment = window.first; moment < window.end; moment++)
        if (moment->in_doubt) return true;
    return false;
}

/* ---- The invariant --------------------------------------------------------------------------- */

/* A truncation outdates an index that the catalog still has as ready. */
static bool is_trusted(const sim_audit *audit, const struct sim_trust *trust)
{
    const sim_table *data = cluster_table(audit->cluster, MODEL_TABLE.name);
    return trust->index && audit->cluster->world->now < trust->until &&
           trust->index->basis[SK_BASIS_TABLE] == data->incarnation;
}

/* Leaves both empty if the row should have no entry. */
static void expect_entry(sk_buf *key, sk_buf *cells, const sim_audit *audit, const sk_index *index,
                         size_t row)
{
    const model_row *state = &latest(audit, row)->row;
    sk_value values[1 + COLUMN_COUNT] = {sidekey_text(ROW_KEYS[row])};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        values[1 + i] = model_value(state->values[i]);
    if (!state->exists || !sk_entry_exists(index, values)) return;
    sk_entry_add_key(key, &audit->definition, index, values, sk_slice_str(ROW_KEYS[row]));
    sk_entry_add_cells(cells, &audit->definition, index, values);
}

/* An entry's key ends with its row's, and all of those are as long. */
static size_t row_of(sk_slice key)
{
    return model_row_number(sk_slice_skip(key, key.size - SK_MIN(key.size, strlen(ROW_KEYS[0]))));
}

static void check_index(sim_audit *audit, const sk_index *index, const sim_table *entries,
                        size_t row)
{
    sim_world *world = audit->cluster->world;
    sk_buf key = {0}, cells = {0};
    expect_entry(&key, &cells, audit, index, row);
    sk_slice packed = sk_buf_slice(&cells), settled;
    sk_cells_take(&settled, &packed);

    bool complete = !key.size;
    for (const sim_row *entry = entries->rows; entry; entry = entry->next) {
        if (!entry->cells || !entry->cells->time || row_of(entry->key) != row) continue;
        sk_slice value = entry->cells->value;
        bool own = sk_slice_equal(entry->key, sk_buf_slice(&key));
        complete |= own;
        bool bare = sk_index_covers_hot(index) && value.size == 1;
        if (value.data[0] == 0 && !(own && (bare || sk_slice_equal(value, settled))))
            world_fail(world, "%s is unsound: it has settled %s: %s, and %s is %s", index->name,
                       world_escape(world, entry->key), world_escape(world, value), ROW_KEYS[row],
                       model_show(world, &latest(audit, row)->row));
    }
    if (!complete)
        world_fail(world, "%s is incomplete: it has no entry for %s, which is %s", index->name,
                   ROW_KEYS[row], model_show(world, &latest(audit, row)->row));
    sk_buf_free(&key);
    sk_buf_free(&cells);
}

/* NULL, and a failure, if the table of an index that is in use is gone. */
static const sim_table *entries_of(const sim_audit *audit, const sk_index *index)
{
    const sim_table *entries = cluster_table(audit->cluster, index->stored.name);
    if (!entries) world_fail(audit->cluster->world, "%s is in use, but has no table", index->name);
    return entries;
}

static void check_row(sim_audit *audit, size_t row)
{
    for (size_t i = 0; !audit->doubts[row] && i < INDEX_COUNT; i++) {
        const struct sim_trust *trust = &audit->trusted[i];
        const sim_table *entries =
            is_trusted(audit, trust) ? entries_of(audit, trust->index) : NULL;
        if (entries) check_index(audit, trust->index, entries, row);
    }
}

void audit_all(sim_audit *audit)
{
    for (size_t i = 0; i < audit->definition.index_count; i++)
        if (audit->definition.indexes[i].state != SK_INDEX_IDLE)
            entries_of(audit, &audit->definition.indexes[i]);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        model_row now = stored_row(audit, row);
        if (!model_equal(&now, &latest(audit, row)->row)) record(audit, row, true);
        check_row(audit, row);
    }
}

/* ---- Commits --------------------------------------------------------------------------------- */

/* Cells may expire between a writer's read and its commit, so the change may have been worked out
 * from any state since the last write. What it does not set stays expired, and a row that is left
 * with no value may have gone with its last cell. */
static bool explains(const sim_audit *audit, const sim_job *job, size_t row, const model_row *after)
{
    const model_row *before = &latest(audit, row)->row;
    bool may_be_gone = !after->exists && job->expiries != audit->cluster->expiries;
    for (const sim_moment *read = latest(audit, row);; read--) {
        model_row expected = model_apply(&job->changes[row], &read->row);
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (before->values[i] == NONE && after->values[i] == NONE &&
                expected.values[i] == read->row.values[i])
                expected.values[i] = NONE;
        expected.exists &= !may_be_gone;
        if (model_equal(&expected, after)) return true;
        if (!read->by_expiry) return false;
    }
}

static void check_commit(sim_audit *audit, sim_job *job, size_t row, const model_row *after)
{
    sim_world *world = audit->cluster->world;
    const char *fault = job->landed[row]                   ? "for the second time"
                        : job->over                        ? "after it had said that it would not"
                        : explains(audit, job, row, after) ? NULL
                                                           : "which it did not mean";
    job->landed[row] = true;
    if (fault && !audit_met_truncation(audit, job))
        world_fail(world, "%s changed %s from %s to %s, %s", job->name, ROW_KEYS[row],
                   model_show(world, &latest(audit, row)->row), model_show(world, after), fault);
}

static void audit_row(sim_audit *audit, size_t row, sim_job *job)
{
    model_row after = stored_row(audit, row);
    bool changed = !model_equal(&after, &latest(audit, row)->row);
    if (job && changed) check_commit(audit, job, row, &after);
    if (job && job->late && !(job->mends >> row & 1)) {
        job->mends |= 1U << row;
        audit->doubts[row]++;
        audit->late_commits++;
    }
    record(audit, row, false);
    check_row(audit, row);
}

/* ---- The catalog ----------------------------------------------------------------------------- */

static bool was_maintained(const sk_table *before, const sk_index *index)
{
    const sk_index *old = sk_table_find_index(before, index->name);
    return old && old->state != SK_INDEX_IDLE &&
           memcmp(old->basis, index->basis, sizeof old->basis) == 0;
}

static void update_trust(sim_audit *audit)
{
    uint64_t lease_end = audit->cluster->world->now + audit->cluster->lease_ms * MS;
    for (size_t i = 0; i < INDEX_COUNT; i++) {
        const sk_index *index = sk_table_find_index(&audit->definition, INDEXES[i].name);
        if (index && index->state == SK_INDEX_READY)
            audit->trusted[i] = (struct sim_trust){index, UINT64_MAX};
        else
            audit->trusted[i].until = SK_MIN(audit->trusted[i].until, lease_end);
    }
}

static void audit_definition(sim_audit *audit, sk_slice record)
{
    static const char *const STATES[] = {[SK_INDEX_IDLE] = "idle",
                                         [SK_INDEX_ANNOUNCING] = "announcing",
                                         [SK_INDEX_BUILDING] = "building",
                                         [SK_INDEX_READY] = "ready",
                                         [SK_INDEX_CLOSING] = "closing"};
    sim_world *world = audit->cluster->world;
    sk_table before = audit->definition;
    sk_error err;
    audit->definition = (sk_table){0};
    if (sk_record_read(&audit->definition, &world->arena, record, &err))
        world_fail(world, "the catalog cannot be read: %s", err.message);
    for (size_t i = 0; i < audit->definition.index_count; i++) {
        const sk_index *index = &audit->definition.indexes[i];
        world_note(world, "    %s is %s", index->name, STATES[index->state]);
        if (index->state != SK_INDEX_IDLE && !was_maintained(&before, index))
            audit->index_began = world->now;
    }
    update_trust(audit);
    audit_all(audit);
}

/* Only its creator knows of a table that came after its index was dropped, and it may not live. */
void audit_tables(const sim_audit *audit)
{
    for (const sim_table *table = audit->cluster->tables; table; table = table->next) {
        bool explained = !table->index || table->creator->troubled;
        for (size_t i = 0; i < audit->definition.index_count; i++)
            explained |= strcmp(audit->definition.indexes[i].stored.name, table->name) == 0;
        if (!explained) world_fail(audit->cluster->world, "%s was left behind", table->name);
    }
}

static bool is_data(const sim_table *table)
{
    return strcmp(table->name, MODEL_TABLE.name) == 0;
}

bool audit_index_began_since(const sim_audit *audit, const sim_table *table, uint64_t time)
{
    return is_data(table) && audit->index_began >= time;
}

void audit_mutation(sim_audit *audit, const sim_table *table, sk_slice key, sim_job *job)
{
    size_t row = row_of(key);
    if (strstr(table->name, "_heat")) return;
    if (strcmp(table->name, SK_CATALOG_NAME) == 0) {
        if (sk_slice_equal(key, sk_slice_str(MODEL_TABLE.name)))
            audit_definition(audit, table_row(table, key)->cells->value);
    } else if (row == ROW_COUNT) {
        world_fail(audit->cluster->world, "a write to %s belongs to no row", table->name);
    } else if (is_data(table)) {
        audit_row(audit, row, job);
    } else {
        check_row(audit, row);
    }
}

void audit_truncation(sim_audit *audit)
{
    audit->truncation_noticed = audit->cluster->world->now + audit->cluster->lease_ms * MS;
    for (size_t row = 0; row < ROW_COUNT; row++)
        record(audit, row, false);
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

bool audit_met_truncation(const sim_audit *audit, const sim_job *job)
{
    return job->began < audit->truncation_noticed;
}

void audit_begin(sim_audit *audit, sim_job *job)
{
    job->began = audit->cluster->world->now;
    job->expiries = audit->cluster->expiries;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        const sim_moment *start = latest(audit, row);
        while (start->in_doubt)
            start--;
        job->starts[row] = (size_t)(start - history_of(audit, row));
    }
}

void audit_end(sim_audit *audit, sim_job *job)
{
    for (size_t row = 0; row < ROW_COUNT; row++) {
        if (!(job->mends >> row & 1)) continue;
        audit->doubts[row]--;
        record(audit, row, true);
        check_row(audit, row);
    }
    job->mends = 0;
}
