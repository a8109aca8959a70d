/* Clocks, chance and the management of tables. */
#include "audit.h"
#include "cluster.h"

static int64_t wall_ms(sk_store *store)
{
    const sim_process *process = (const sim_process *)store;
    return world_wall_ms(process->world) + process->skew_ms;
}

static uint64_t steady_ms(sk_store *store)
{
    const sim_process *process = (const sim_process *)store;
    return process->steady_base_ms + process->world->now / MS;
}

static void sleep_ms(sk_store *store, uint64_t ms)
{
    world_sleep(((sim_process *)store)->world, ms * MS);
}

static uint64_t draw(sk_store *store)
{
    return world_random(((sim_process *)store)->world);
}

/* A call takes effect between its two legs, and either may fail. */
static sk_status leg(sim_process *process, sim_delay kind, sk_status failure, sk_error *err)
{
    world_sleep(process->world, process_delay(process, kind));
    bool fails = process_suffers(process, process->cluster->weather.failed_calls);
    return fails ? cluster_no_answer(failure, err) : SIDEKEY_OK;
}

static sk_status ask(sk_session *session, sim_delay kind, sk_error *err)
{
    SK_TRY(process_call(process_of(session), err));
    return leg(process_of(session), kind, SIDEKEY_UNAVAILABLE, err);
}

static sk_status ask_about(sim_table **table, sk_session *session, const char *name, sk_error *err)
{
    SK_TRY(ask(session, DELAY_ADMIN, err));
    *table = cluster_table(process_of(session)->cluster, name);
    return *table ? SIDEKEY_OK : cluster_no_table(name, err);
}

static sk_status identify(uint64_t *incarnations, sk_session *session, const char *const *tables,
                          size_t count, sk_error *err)
{
    SK_TRY(ask(session, DELAY_READ, err));
    for (size_t i = 0; i < count; i++) {
        const sim_table *table = cluster_table(process_of(session)->cluster, tables[i]);
        incarnations[i] = table ? table->incarnation : 0;
    }
    return leg(process_of(session), DELAY_READ, SIDEKEY_UNAVAILABLE, err);
}

static sk_status describe(sk_layout *layout, sk_arena *arena, sk_session *session, const char *name,
                          bool in_passing, sk_error *err)
{
    (void)arena;
    sim_process *process = process_of(session);
    if (in_passing && process_suffers(process, process->cluster->weather.busy))
        return cluster_no_answer(SIDEKEY_UNAVAILABLE, err);
    sim_table *table = cluster_table(process->cluster, name);
    if (!in_passing || !table) SK_TRY(ask_about(&table, session, name, err));
    *layout = (sk_layout){table->families, table->family_count};
    return SIDEKEY_OK;
}

static sk_status regions(const sk_key_range **ranges, size_t *count, sk_arena *arena,
                         sk_session *session, const char *name, sk_error *err)
{
    (void)arena;
    sim_table *table;
    SK_TRY(ask_about(&table, session, name, err));
    *ranges = table->regions;
    *count = table->region_count;
    return SIDEKEY_OK;
}

static sk_status count_servers(size_t *count, sk_session *session, sk_error *err)
{
    *count = 2;
    return ask(session, DELAY_ADMIN, err);
}

static sk_status create(sk_session *session, const sk_blueprint *blueprint, sk_error *err)
{
    sim_process *process = process_of(session);
    const char *name = blueprint->table->name;
    SK_TRY(ask(session, DELAY_ADMIN, err));
    if (cluster_table(process->cluster, name))
        return sk_fail(err, SIDEKEY_EXISTS, "the cluster already has a table %s", name);
    world_note(process->world, "%s creates table %s", process->name, name);
    cluster_create(process->cluster, blueprint)->creator = process->job;
    return leg(process, DELAY_ADMIN, SIDEKEY_OUTCOME_UNKNOWN, err);
}

sk_status sim_drop_table(sk_session *session, const sk_stored_table *table, sk_error *err)
{
    sim_process *process = process_of(session);
    SK_TRY(ask(session, DELAY_ADMIN, err));
    world_note(process->world, "%s drops table %s", process->name, table->name);
    sim_table **link = &process->cluster->tables;
    while (*link && strcmp((*link)->name, table->name) != 0)
        link = &(*link)->next;
    if (*link) *link = (*link)->next;
    audit_all(process->cluster->audit);
    return leg(process, DELAY_ADMIN, SIDEKEY_OUTCOME_UNKNOWN, err);
}

/* Tuning changes nothing that can be seen here. */
static sk_status alter(sk_session *session, const char *name, const sk_tuning *tuning,
                       sk_error *err)
{
    (void)tuning;
    sim_table *table;
    return ask_about(&table, session, name, err);
}

/* No process remembers where a region is. */
static void doubt(sk_store *store, const char *table, sk_slice key)
{
    (void)store, (void)table, (void)key;
}

static const char *full_name(sk_store *store, sk_arena *arena, const char *table)
{
    (void)store;
    return sk_arena_str(arena, sk_slice_str(table));
}

static sk_status peek(const sk_raw_cell **cells, size_t *count, sk_arena *arena,
                      sk_session *session, const char *name, sk_key_range range, bool reverse,
                      size_t rows, size_t bytes, sk_error *err)
{
    sim_table *table;
    SK_TRY(ask_about(&table, session, name, err));
    sk_buf found = {0};
    size_t size = 0;
    for (const sim_row *row = table_next_row(table, range, NULL, reverse);
         row && rows && size <= bytes; row = table_next_row(table, range, &row->key, reverse)) {
        size_t before = found.size;
        for (const sim_cell *cell = row->cells; cell; cell = cell->next) {
            if (!cell->time) continue;
            sk_raw_cell *raw = must(sk_buf_extend(&found, sizeof *raw));
            *raw = (sk_raw_cell){row->key, cell->name, cell->value, cell->time};
            size += row->key.size + cell->value.size;
        }
        rows -= found.size > before;
    }
    *cells = must(sk_arena_copy(arena, sk_buf_slice(&found)).data);
    *count = found.size / sizeof **cells;
    sk_buf_free(&found);
    return SIDEKEY_OK;
}

const sk_cluster_ops sim_cluster_ops = {.wall_ms = wall_ms,
                                        .steady_ms = steady_ms,
                                        .sleep = sleep_ms,
                                        .random = draw,
                                        .identify = identify,
                                        .describe = describe,
                                        .regions = regions,
                                        .count_servers = count_servers,
                                        .create = create,
                                        .alter = alter,
                                        .doubt = doubt,
                                        .full_name = full_name,
                                        .peek = peek};
