/* The probe's table has as many regions as there are servers, and the master deals them out. A
 * server counts as tried only once an answer bears its name. */
#include "index/install_probe.h"

#include <inttypes.h>

#include "store/cluster.h"

enum { KEY_SIZE = 4, TRIES = 3 };

/* A table needs a family. Nothing is ever read from it or written to it. */
static const sk_cell_name CELL = {{(const uint8_t *)"d", 1}};

/* The answer, which lives in the arena, is the last key's: "VERSION\nSERVER". */
static sk_status greet(const char **answer, sk_arena *arena, sk_session *session, const char *table,
                       const sk_slice *keys, size_t count, sk_error *err)
{
    sk_stored_table stored = {.name = table, .cells = &CELL, .cell_count = 1};
    sk_get get = {&stored, keys, count, .question = sk_slice_str("hello")};
    sk_reader *reader;
    sk_row row = {0};
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0, one; !status && i < count; i++)
        status = sk_read(&row, &one, 1, reader, err);
    if (!status) *answer = sk_arena_str(arena, row.cells);
    sk_reader_close(reader);
    return !status && !*answer ? sk_no_memory(err) : status;
}

static sk_status greet_regions(sk_arena *arena, sk_session *session, const char *table,
                               sk_error *err)
{
    const sk_key_range *regions;
    const char *answer;
    size_t count;
    SK_TRY(session->ops->cluster->regions(&regions, &count, arena, session, table, err));
    sk_slice *keys = sk_arena_new(arena, sk_slice, count);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        keys[i] = i ? regions[i].start : sk_slice_of("", 1); /* no key is empty */
    return greet(&answer, arena, session, table, keys, count, err);
}

sk_status sk_probe_regions(sk_session *session, const char *table, sk_error *err)
{
    sk_arena arena = {0};
    sk_status status = greet_regions(&arena, session, table, err);
    sk_arena_free(&arena);
    return status;
}

/* ---- Servers --------------------------------------------------------------------------------- */

typedef struct probe {
    const sidekey_db *db;
    sk_session *session;
    const sk_cluster_ops *cluster;
    sk_arena arena;
    sk_stored_table table;
    sk_trial trial;
    sk_slice *keys; /* one in each region */
    size_t count;
    bool told_version;
} probe;

static sk_status plan(probe *self, sk_error *err)
{
    const char *name = sk_arena_printf(&self->arena, "sidekey_probe_%016" PRIx64,
                                       self->cluster->random(self->session->store));
    uint8_t *bytes = sk_arena_new(&self->arena, uint8_t, self->count * KEY_SIZE);
    self->keys = sk_arena_new(&self->arena, sk_slice, self->count);
    if (!name || !bytes || !self->keys) return sk_no_memory(err);
    self->table = (sk_stored_table){.name = name, .cells = &CELL, .cell_count = 1};
    for (size_t i = 0; i < self->count; i++, bytes += KEY_SIZE) {
        sk_store_be(bytes, KEY_SIZE, i);
        self->keys[i] = sk_slice_of(bytes, KEY_SIZE);
    }
    return SIDEKEY_OK;
}

static sk_status create(probe *self, bool lenient, sk_error *err)
{
    self->trial.lenient = lenient;
    sk_blueprint blueprint = {.table = &self->table,
                              .splits = self->keys + 1,
                              .split_count = self->count - 1,
                              .trial = &self->trial};
    return self->cluster->create(self->session, &blueprint, err);
}

/* The master loads a table's coprocessors to check any new descriptor, and does so before it finds
 * that the name is taken. */
static sk_status try_master(probe *self, sk_error *err)
{
    sk_status status = create(self, false, err);
    if (!status || status == SIDEKEY_EXISTS) return SIDEKEY_OK;
    const char *cause = strstr(err->message, self->table.name);
    if (cause) cause = sk_arena_str(&self->arena, sk_slice_str(cause + strlen(self->table.name)));
    if (!cause) return status;
    return sk_fail(err, status, "the master cannot load the jar%s", cause);
}

/* Sets *key to that of a region on the server, moving `spare` there if it has none. */
static sk_status find_region(const sk_slice **key, probe *self, const char *server, size_t spare,
                             sk_error *err)
{
    for (*key = self->keys; *key < self->keys + self->count; ++*key) {
        bool there;
        SK_TRY(self->cluster->is_on(&there, self->session, self->table.name, **key, server, err));
        if (there) return SIDEKEY_OK;
    }
    *key = &self->keys[spare];
    sk_status status = self->cluster->move(self->session, self->table.name, **key, server, err);
    if (status)
        sk_error_prefix(err,
                        "cannot try server %s (if it is decommissioned, or its RSGroup has no "
                        "indexed table, leave it out with --except)",
                        server);
    return status;
}

/* A server that cannot load the class only logs why, but the master may know. */
static sk_status explain_absence(probe *self, const char *server, sk_error *err)
{
    if (!self->trial.jar)
        return sk_fail(err, SIDEKEY_IO,
                       "server %s does not load sidekey.hbase.IndexObserver statically: it needs "
                       "the jar on its class path, the class in hbase.coprocessor.region.classes, "
                       "and a restart",
                       server);
    sk_status status = try_master(self, err);
    if (!status)
        return sk_fail(err, SIDEKEY_IO,
                       "server %s does not load the jar, though the master does: it cannot read "
                       "it, or has table coprocessors switched off. Its log has the cause",
                       server);
    sk_error_prefix(err, "server %s does not load the jar", server);
    return status;
}

static void note_version(probe *self, const char *server, sk_slice version)
{
    if (self->told_version || sk_slice_equal(version, sk_slice_str(SIDEKEY_VERSION))) return;
    self->told_version = true;
    sk_db_notice(self->db, "the coprocessor on %s is of version %.*s, and this is " SIDEKEY_VERSION,
                 server, SK_PRINT(version));
}

static sk_status try_server(probe *self, const char *server, size_t spare, sk_error *err)
{
    for (int tries = 0; tries < TRIES; tries++) {
        const sk_slice *key;
        const char *answer;
        SK_TRY(find_region(&key, self, server, spare, err));
        sk_status status =
            greet(&answer, &self->arena, self->session, self->table.name, key, 1, err);
        if (status == SIDEKEY_NOT_FOUND) return explain_absence(self, server, err);
        if (status) {
            sk_error_prefix(err, "the coprocessor does not work on server %s", server);
            return status;
        }
        const char *name = strchr(answer, '\n');
        if (!name || !sk_same_name(name + 1, server)) continue; /* the region has moved */
        note_version(self, server, sk_slice_of(answer, (size_t)(name - answer)));
        return SIDEKEY_OK;
    }
    return sk_fail(err, SIDEKEY_UNAVAILABLE,
                   "cannot try server %s: others answer in its place, so it may have restarted",
                   server);
}

static sk_status try_all(probe *self, const char *const *servers, sk_error *err)
{
    SK_TRY(create(self, true, err));
    for (size_t i = 0; i < self->count; i++) {
        SK_TRY(sk_db_progress(self->db, "coprocessor", "trying servers", i, self->count, err));
        SK_TRY(try_server(self, servers[i], i, err));
    }
    return self->trial.jar ? try_master(self, err) : SIDEKEY_OK;
}

sk_status sk_probe_servers(const sidekey_db *db, sk_session *session, const char *jar,
                           const char *const *servers, size_t count, sk_error *err)
{
    probe self = {db, session, session->ops->cluster, .trial.jar = jar, .count = count};
    sk_status status = plan(&self, err);
    if (!status) {
        sk_error dropping;
        status = try_all(&self, servers, err);
        if (session->ops->drop_table(session, &self.table, &dropping))
            sk_db_notice(db, "drop the empty table %s yourself: %s", self.table.name,
                         dropping.message);
    }
    sk_arena_free(&self.arena);
    return status;
}
