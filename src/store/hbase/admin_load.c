/* The load of servers and regions. Each server reports it to the master every few seconds, with
 * sizes in whole megabytes, and at least 1 for anything at all. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/cells.h"
#include "store/hbase/admin_job.h"
#include "store/hbase/internal.h"
#include "store/stream.h"

enum { MASTER_PATIENCE_MS = 3000 };

typedef struct gatherer {
    sk_session *session;
    sk_arena *arena;
    sk_arena scratch; /* for the master's answer, which tells of every table */
    sk_slice *tables; /* their full names */
    size_t table_count;
    sk_buf regions;
} gatherer;

/* A region is named TABLE,START,ID.HASH. and a replica, which shares its files, has _N after ID.
 * Returns false for a replica. */
static bool split_name(sk_slice *table, sk_slice *start, sk_slice *hash, sk_slice name)
{
    const uint8_t *end = name.data + name.size;
    const uint8_t *first = name.size ? memchr(name.data, ',', name.size) : NULL;
    if (!first) return false;
    const uint8_t *last = memrchr(name.data, ',', name.size);
    const uint8_t *dot = memchr(last, '.', (size_t)(end - last));
    if (last == first || !dot || dot == end - 1 || memchr(last, '_', (size_t)(dot - last)))
        return false;
    *table = sk_slice_of(name.data, (size_t)(first - name.data));
    *start = sk_slice_of(first + 1, (size_t)(last - first - 1));
    *hash = sk_slice_of(dot + 1, (size_t)(end - dot - 2));
    return true;
}

static void add_region(gatherer *self, const Skpb__RegionLoad *load, const char *server,
                       int64_t reported_at)
{
    sk_slice name = sk_pb_slice(load->region->value), table, start, hash;
    if (!split_name(&table, &start, &hash, name)) return;
    for (size_t i = 0; i < self->table_count; i++) {
        if (!sk_slice_equal(table, self->tables[i])) continue;
        sk_region_load region = {
            .table = i,
            .row = sk_arena_copy(self->arena, name),
            .start = sk_arena_copy(self->arena, start),
            .info = {.name = sk_arena_str(self->arena, hash),
                     .server = server,
                     .bytes = ((int64_t)load->files_mb + load->memstore_mb) << 20,
                     .families = load->families,
                     .store_files = load->files,
                     .reported_at = reported_at,
                     .reads = (int64_t)(load->reads & INT64_MAX),
                     .writes = (int64_t)(load->writes & INT64_MAX)}};
        sk_buf_add(&self->regions, sk_slice_of(&region, sizeof region));
    }
}

static const char *address_of(sk_arena *arena, const char *scheme, const char *host, uint32_t port)
{
    bool is_ipv6 = strchr(host, ':');
    return sk_arena_printf(arena, "%s%s%s%s:%" PRIu32, scheme, is_ipv6 ? "[" : "", host,
                           is_ipv6 ? "]" : "", port);
}

static sk_server_load add_server(gatherer *self, const Skpb__LiveServer *live)
{
    const Skpb__LiveServer__Load *load = live->load;
    sk_server_load server = {
        .name = address_of(self->arena, "", live->server->host, live->server->port),
        .started_at = (int64_t)(live->server->start_code & INT64_MAX),
        .heap_bytes = (int64_t)load->heap_mb << 20,
        .max_heap_bytes = (int64_t)load->max_heap_mb << 20};
    if (load->info_port && load->info_port <= UINT16_MAX) /* -1 stands for none */
        server.info_url = address_of(self->arena, "http://", live->server->host, load->info_port);
    for (size_t i = 0; i < load->n_regions; i++)
        add_region(self, load->regions[i], server.name, (int64_t)(load->reported_at & INT64_MAX));
    return server;
}

static int compare_servers(const void *a, const void *b)
{
    return strcmp(((const sk_server_load *)a)->name, ((const sk_server_load *)b)->name);
}

static int compare_regions(const void *left, const void *right)
{
    const sk_region_load *a = left, *b = right;
    if (a->table != b->table) return a->table < b->table ? -1 : 1;
    int order = sk_slice_compare(a->start, b->start);
    return order ? order : sk_slice_compare(b->row, a->row); /* the younger has the higher id */
}

/* Just after a move or a split, two reports may start at the same key. Returns how many stay. */
static size_t put_in_order(sk_region_load *regions, size_t count)
{
    size_t kept = 0;
    qsort(regions, count, sizeof *regions, compare_regions);
    for (size_t i = 0; i < count; i++)
        if (!kept || regions[i].table != regions[kept - 1].table ||
            !sk_slice_equal(regions[i].start, regions[kept - 1].start))
            regions[kept++] = regions[i];
    return kept;
}

/* The master writes a region's server into hbase:meta when the region opens. */
static sk_status date_regions(gatherer *self, sk_region_load *regions, size_t count, sk_error *err)
{
    const sk_cell_name cell = {sk_slice_str("info"), sk_slice_str("server")};
    const sk_stored_table meta = {SK_META_TABLE, 0, &cell, 1};
    sk_slice *keys = sk_arena_new(&self->scratch, sk_slice, count);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        keys[i] = regions[i].row;
    sk_reader *reader;
    SK_TRY(
        sk_hbase_get(&reader, self->session, &(sk_get){&meta, keys, count, .history = true}, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    const sk_row *row;
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !(status = sk_stream_answer(&row, &rows, err)); i++) {
        sk_slice cells = row->cells, server;
        if (row->exists && sk_cells_take(&server, &cells) == SK_CELL_SET)
            regions[i].info.opened_at = row->history->times[0];
    }
    sk_reader_close(reader);
    return status;
}

static sk_status gather(sk_cluster_load *load, gatherer *self, const char *const *tables,
                        sk_error *err)
{
    self->tables = sk_arena_new(&self->scratch, sk_slice, self->table_count);
    if (!self->tables) return sk_no_memory(err);
    for (size_t i = 0; i < self->table_count; i++) {
        sk_table_name name;
        SK_TRY(sk_hbase_resolve(&name, &self->scratch, self->session->store, tables[i], err));
        self->tables[i] = sk_slice_str(name.full);
    }
    const Skpb__ClusterStatus__Holder *cluster;
    SK_TRY(sk_admin_ask_status(&cluster, &self->scratch, self->session,
                               SKPB__ABOUT_CLUSTER__TOPIC__LIVE_SERVERS,
                               sk_steady_ms() + MASTER_PATIENCE_MS, err));
    sk_server_load *servers = sk_arena_new(self->arena, sk_server_load, cluster->n_live_servers);
    if (!servers) return sk_no_memory(err);
    for (size_t i = 0; i < cluster->n_live_servers; i++)
        servers[i] = add_server(self, cluster->live_servers[i]);
    sk_region_load *regions =
        (sk_region_load *)sk_arena_copy(self->arena, sk_buf_slice(&self->regions)).data;
    if (self->arena->failed || self->regions.failed) return sk_no_memory(err);

    qsort(servers, cluster->n_live_servers, sizeof *servers, compare_servers);
    size_t count = put_in_order(regions, self->regions.size / sizeof *regions);
    *load = (sk_cluster_load){servers, cluster->n_live_servers, regions, count};
    return count ? date_regions(self, regions, count, err) : SIDEKEY_OK;
}

sk_status sk_admin_load(sk_cluster_load *load, sk_arena *arena, sk_session *session,
                        const char *const *tables, size_t count, sk_error *err)
{
    gatherer self = {session, arena, .table_count = count};
    sk_status status = gather(load, &self, tables, err);
    sk_buf_free(&self.regions);
    sk_arena_free(&self.scratch);
    return status;
}

static sk_status measure(int64_t *bytes, sk_admin_job *job, const char *table)
{
    Skpb__TableSchema *schema;
    sk_cluster_load load;
    sk_status status = sk_admin_fetch(&schema, job, true);
    if (status && !sk_was_denied(status, job->err)) return status;
    SK_TRY(sk_admin_load(&load, &job->arena, job->session, &table, 1, job->err));
    for (size_t i = 0; i < load.region_count; i++)
        *bytes = SK_MAX(*bytes, 0) + load.regions[i].info.bytes;
    return SIDEKEY_OK;
}

sk_status sk_admin_measure(sk_size *size, sk_session *session, const sk_stored_table *table,
                           sk_error *err)
{
    sk_admin_job job;
    *size = (sk_size){-1, -1};
    sk_status status = sk_admin_begin(&job, session, table->name, err);
    /* Servers report the size of a region, and not of its families. */
    if (!status && !table->guest) status = measure(&size->bytes, &job, table->name);
    sk_arena_free(&job.arena);
    /* A size is not worth waiting for a master: it stays unknown. */
    return status == SIDEKEY_UNAVAILABLE ? SIDEKEY_OK : status;
}
