/* Tables and indexes on a cluster, while other processes read and write.
 *
 *     idle -> announcing -(lease)-> building -> ready -> closing -(lease)-> idle -(lease)-> gone
 *
 * At each (lease) the statement waits until no process can still be acting on the state before. The
 * state is saved first and an index's table exists only while its definition does, so whatever a
 * crash interrupts, the next statement on that index finishes. */
#include <ctype.h>
#include <inttypes.h>

#include "catalog/basis.h"
#include "catalog/ddl.h"
#include "catalog/questions.h"
#include "catalog/record.h"
#include "catalog/shelf.h"
#include "index/build.h"
#include "index/checkpoint.h"
#include "index/coprocessed.h"
#include "index/installation.h"
#include "index/rules.h"
#include "index/staging.h"
#include "index/tune.h"

enum { DEFAULT_LEASE_MS = 2000, NAME_PART = 40 };

static const sk_cluster_ops *cluster_of(const sk_definer *self)
{
    return self->view.session->ops->cluster;
}

static const sk_index *index_of(const sk_definer *self, const char *name)
{
    return sk_table_find_index(self->view.table, name);
}

static sk_status describe(sk_layout *layout, sk_definer *self, const char *table, sk_error *err)
{
    return cluster_of(self)->describe(layout, &self->arena, self->view.session, table, false, err);
}

static sk_status identify(uint64_t *incarnation, sk_definer *self, const char *table, sk_error *err)
{
    return cluster_of(self)->identify(incarnation, self->view.session, &table, 1, err);
}

static uint64_t new_id(const sk_definer *self)
{
    return cluster_of(self)->random(self->view.db->store) >> 1 | UINT64_C(1) << 62;
}

static sk_status find_family(const sk_family **family, const sk_layout *layout,
                             const sk_table *table, sk_slice name, sk_error *err)
{
    for (*family = layout->families; *family < layout->families + layout->family_count; ++*family)
        if (sk_slice_equal(sk_slice_str((*family)->name), name)) return SIDEKEY_OK;
    sk_buf names = {0};
    for (size_t i = 0; i < layout->family_count; i++)
        sk_buf_printf(&names, "%s'%s'", i ? ", " : "", layout->families[i].name);
    sk_error_set(err, SIDEKEY_INVALID,
                 "HBase table %s has no family '%.*s', only %s: name one with WITH (family = ...)",
                 table->stored.name, SK_PRINT(name), sk_buf_str(&names));
    sk_buf_free(&names);
    return SIDEKEY_INVALID;
}

/* ---- Creating a table ------------------------------------------------------------------------ */

/* `layout` has no families if the table is yet to be created. */
static sk_status define_table(sk_table *table, sk_definer *self, const char *sql,
                              const sk_layout *layout, sk_error *err)
{
    const char *family = layout->family_count == 1 ? layout->families[0].name : SK_DEFAULT_FAMILY;
    SK_TRY(sk_ddl_define_table(table, &self->arena, sql, family, err));
    sk_stored_table *stored = &table->stored;
    const sk_family *found;
    for (size_t i = 0; layout->family_count && i < stored->cell_count; i++)
        SK_TRY(find_family(&found, layout, table, stored->cells[i].family, err));
    stored->id = new_id(self);
    stored->stamp_family =
        stored->cell_count ? stored->cells[0].family
                           : sk_slice_str(layout->family_count ? layout->families[0].name : family);
    table->default_family = family;
    uint64_t lease_ms = self->view.db->store->lease_ms;
    table->lease_ms = lease_ms ? lease_ms : DEFAULT_LEASE_MS;
    return SIDEKEY_OK;
}

static sk_status make_table(sk_table *table, sk_definer *self, sk_error *err)
{
    sk_blueprint blueprint = {.table = &table->stored, .tuning = table->tuning};
    SK_TRY(cluster_of(self)->create(self->view.session, &blueprint, err));
    return identify(&table->created_as, self, table->stored.name, err);
}

static sk_status adopt_table(sk_table *table, sk_definer *self, const char *sql,
                             const sk_layout *layout, sk_error *err)
{
    if (table->tuning.block_encoding || table->tuning.compression || table->tuning.memstore_bytes)
        sk_db_notice(
            self->view.db,
            "HBase table %s exists, and keeps its own block encoding, compression and memstore",
            table->stored.name);
    return define_table(table, self, sql, layout, err);
}

static sk_status create_table(sk_table *table, sk_definer *self, const char *sql, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_layout layout = {0};
    SK_TRY(define_table(table, self, sql, &layout, err));
    const char *name = table->stored.name;
    SK_TRY(sk_shelf_prepare(session, err));
    SK_TRY(sk_definer_check_unclaimed(self, name, err));
    sk_status status = describe(&layout, self, name, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    bool creates = status, attached;
    SK_TRY(sk_starts_attached(&attached, self, table, creates, err));
    SK_TRY(creates ? make_table(table, self, err) : adopt_table(table, self, sql, &layout, err));
    table->stampless = attached;
    return attached ? sk_attach(&table->attachment, session, table, err) : SIDEKEY_OK;
}

/* ---- Taking indexes down --------------------------------------------------------------------- */

static sk_status set_state(sk_definer *self, const char *name, sk_index_state state, sk_error *err)
{
    sk_index index = *index_of(self, name);
    index.state = state;
    /* An index is also idle while it is being set up. Losing its basis stops whoever is at that. */
    if (state == SK_INDEX_IDLE) memset(index.basis, 0, sizeof index.basis);
    return sk_definer_save_index(self, name, &index, NULL, err);
}

static void wait_for_lease(const sk_definer *self)
{
    cluster_of(self)->sleep(self->view.db->store, self->view.table->lease_ms);
}

static sk_status find_named(const sk_index **index, const sk_definer *self, const char *name,
                            sk_error *err)
{
    *index = index_of(self, name);
    return *index ? SIDEKEY_OK
                  : sk_fail(err, SIDEKEY_UNAVAILABLE, "another process dropped index %s", name);
}

static sk_status make_idle(sk_definer *self, const char *const *names, size_t count, sk_error *err)
{
    const sk_index *index;
    bool has_readers = false;
    for (size_t i = 0; i < count; i++) {
        SK_TRY(find_named(&index, self, names[i], err));
        has_readers |= index->state >= SK_INDEX_READY;
        if (sk_index_was_ready(index)) SK_TRY(set_state(self, names[i], SK_INDEX_CLOSING, err));
    }
    if (has_readers) wait_for_lease(self);
    for (size_t i = 0; i < count; i++) {
        SK_TRY(find_named(&index, self, names[i], err));
        if (sk_index_was_ready(index))
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "another process is changing index %s",
                           names[i]);
        SK_TRY(set_state(self, names[i], SK_INDEX_IDLE, err));
    }
    return SIDEKEY_OK;
}

static sk_status drop_tables(sk_session *session, const sk_index *index, sk_error *err)
{
    SK_TRY(session->ops->drop_table(session, &index->stored, err));
    return index->journal.name ? session->ops->drop_table(session, &index->journal, err)
                               : SIDEKEY_OK;
}

/* Brings the indexes to idle, and drops their tables. */
static sk_status take_down(sk_definer *self, const char *const *names, size_t count, sk_error *err)
{
    const sk_index *index;
    SK_TRY(make_idle(self, names, count, err));
    if (count) wait_for_lease(self);
    for (size_t i = 0; i < count; i++) {
        SK_TRY(find_named(&index, self, names[i], err));
        if (index->state != SK_INDEX_IDLE)
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "another process is changing index %s",
                           names[i]);
        const char *staging;
        SK_TRY(sk_staging_find(&staging, &self->arena, self->view.session, index, err));
        sk_staging_remove(staging);
        SK_TRY(sk_checkpoint_remove(self->view.session, index, err));
        SK_TRY(drop_tables(self->view.session, index, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_take_down_indexes(sk_definer *self, sk_maintenance mode, sk_error *err)
{
    const sk_table *table = self->view.table;
    const char *names[SK_MAX_INDEXES];
    size_t count = 0;
    for (size_t i = 0; i < table->index_count; i++)
        if (!mode || table->indexes[i].maintenance == mode)
            names[count++] = sk_arena_str(&self->arena, sk_slice_str(table->indexes[i].name));
    return self->arena.failed ? sk_no_memory(err) : take_down(self, names, count, err);
}

/* A writer whose announcement fails reads the definition again, so none has to be waited for. */
static sk_status disable_index(sk_definer *self, const char *name, sk_error *err)
{
    return make_idle(self, &name, 1, err);
}

static sk_status drop_index(sk_definer *self, const char *name, sk_error *err)
{
    SK_TRY(take_down(self, &name, 1, err));
    SK_TRY(sk_definer_save_index(self, name, NULL, NULL, err));
    const sk_table *table = self->view.table;
    bool stays = table->created_as || table->maintenance == SK_MAINTENANCE_COPROCESSOR;
    return stays ? SIDEKEY_OK : sk_let_go_coprocessor(self, err);
}

static sk_status drop_table(sk_definer *self, sk_error *err)
{
    SK_TRY(sk_take_down_indexes(self, SK_MAINTENANCE_DEFAULT, err));
    const sk_table *table = self->view.table;
    uint64_t incarnation;
    SK_TRY(identify(&incarnation, self, table->stored.name, err));
    if (incarnation == table->created_as)
        return self->view.session->ops->drop_table(self->view.session, &table->stored, err);
    if (incarnation)
        sk_db_notice(self->view.db, "HBase table %s stays as it is, since %s", table->stored.name,
                     table->created_as ? "it may no longer be the one that Sidekey created"
                                       : "it was adopted");
    return sk_let_go_coprocessor(self, err);
}

/* ---- Bringing an index up -------------------------------------------------------------------- */

static void add_name_part(sk_buf *out, const char *name)
{
    for (size_t i = 0; name[i] && i < NAME_PART; i++)
        sk_buf_add_byte(out, isascii(name[i]) && isalnum(name[i]) ? (uint8_t)name[i] : '_');
    sk_buf_add_byte(out, '_');
}

/* Beside its data table, and never the same twice: "namespace:sidekey_orders_by_user_1f2e3d4c". */
static sk_status name_index_table(sk_index *index, sk_definer *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    const char *colon = strchr(table->stored.name, ':');
    sk_buf name = {0};
    uint64_t id = new_id(self);
    sk_buf_printf(&name, "%.*ssidekey_", colon ? (int)(colon + 1 - table->stored.name) : 0,
                  table->stored.name);
    add_name_part(&name, table->name);
    add_name_part(&name, index->name);
    sk_buf_printf(&name, "%08" PRIx32, (uint32_t)id);
    index->stored =
        (sk_stored_table){sk_arena_str(&self->arena, sk_buf_slice(&name)), id, &sk_entry_cell, 1};
    sk_buf_add_str(&name, "_journal");
    if (index->journals)
        index->journal = (sk_stored_table){sk_arena_str(&self->arena, sk_buf_slice(&name)), ~id,
                                           &sk_entry_cell, 1};
    bool failed = name.failed || self->arena.failed;
    sk_buf_free(&name);
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Sets *ttls as a table's ttl_ms. If every row must expire, its entries can too, somewhat later. */
static sk_status find_ttls(const int64_t **ttls, sk_blueprint *blueprint, sk_definer *self,
                           const sk_layout *layout, sk_error *err)
{
    const sk_table *table = self->view.table;
    int64_t *each = sk_arena_new(&self->arena, int64_t, table->stored.cell_count), longest = 0;
    if (!each) return sk_no_memory(err);
    const sk_family *family;
    for (size_t i = 0; i < table->stored.cell_count; i++) {
        SK_TRY(find_family(&family, layout, table, table->stored.cells[i].family, err));
        each[i] = family->ttl_ms;
    }
    bool all_expire = true;
    for (family = layout->families; family < layout->families + layout->family_count; family++) {
        all_expire &= family->ttl_ms && !family->keeps_expired;
        longest = SK_MAX(longest, family->ttl_ms);
    }
    *ttls = longest ? each : NULL;
    blueprint->ttl_ms = all_expire ? longest + SK_GRACE_MS : 0;
    return SIDEKEY_OK;
}

static bool was_taken_down(const sk_definer *self, const char *name, const sk_index *index)
{
    const sk_index *now = index_of(self, name);
    return !now || now->stored.id != index->stored.id || !now->basis[SK_BASIS_TABLE];
}

static sk_status create_tables(sk_index *index, sk_definer *self, const sk_blueprint *blueprint,
                               sk_error *err)
{
    sk_session *session = self->view.session;
    SK_TRY(cluster_of(self)->create(session, blueprint, err));
    SK_TRY(sk_basis_take(index, SK_BASIS_INDEX_TABLE, session, self->view.table, err));
    if (!index->journals) return SIDEKEY_OK;
    SK_TRY(cluster_of(self)->create(session, &(sk_blueprint){.table = &index->journal}, err));
    return sk_basis_take(index, SK_BASIS_JOURNAL, session, self->view.table, err);
}

/* Takes a definition from nothing to announcing. */
static sk_status set_up(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_blueprint blueprint = {0};
    sk_layout layout;
    const int64_t *ttls;
    if (sk_index_is_coprocessed(&index)) SK_TRY(sk_take_on_coprocessor(self, err));
    SK_TRY(sk_basis_take(&index, SK_BASIS_TABLE, session, self->view.table, err));
    SK_TRY(describe(&layout, self, self->view.table->stored.name, err));
    index.basis[SK_BASIS_TTL] = sk_basis_of_layout(&layout);
    index.basis[SK_BASIS_ATTACHMENT] = self->view.table->attachment;
    sk_index_derive_columns(&index, self->view.table);
    SK_TRY(sk_tune_index(&blueprint, &index, &self->arena, &self->view, err));
    SK_TRY(find_ttls(&ttls, &blueprint, self, &layout, err));
    SK_TRY(name_index_table(&index, self, err));
    blueprint.table = &index.stored;
    blueprint.index = true;

    index.state = SK_INDEX_IDLE;
    SK_TRY(sk_definer_save_index(self, name, &index, &ttls, err));
    sk_status status = create_tables(&index, self, &blueprint, err);
    index.state = SK_INDEX_ANNOUNCING;
    if (!status) status = sk_definer_save_index(self, name, &index, NULL, err);
    sk_error ignored;
    if (status == SIDEKEY_INVALID) /* HBase refused a setting, so there is no table */
        sk_definer_save_index(self, name, NULL, NULL, &ignored);
    else if (status && was_taken_down(self, name, &index)) /* perhaps before its table was there */
        drop_tables(session, &index, &ignored);
    return status;
}

/* Sets *broken to the part of an unfinished index's basis that has changed, or SK_BASIS_COUNT. */
static sk_status check_basis(sk_basis *broken, sk_definer *self, const char *name, sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_index *all = sk_arena_new(&self->arena, sk_index, table->index_count);
    bool renewed;
    if (!all) return sk_no_memory(err);
    SK_TRY(sk_basis_check(all, &renewed, self->view.session, table, err));
    *broken = all[index_of(self, name) - table->indexes].broken;
    if (*broken == SK_BASIS_LOAD) *broken = SK_BASIS_COUNT; /* that is mended apart from a build */
    return SIDEKEY_OK;
}

/* A lease has passed since the table was attached, so every writer knows. */
static sk_status drop_stamps(sk_definer *self, const char *name, sk_error *err)
{
    const sk_index *index;
    uint64_t attachment = self->view.table->attachment;
    SK_TRY(sk_definer_save_attachment(self, attachment, attachment, err));
    return find_named(&index, self, name, err);
}

/* Sets *ready if the index lacked only bulk loads, and the regions have now indexed them. */
static sk_status await_loads(bool *ready, sk_definer *self, const char *name, sk_error *err)
{
    const sk_index *index = index_of(self, name);
    *ready = false;
    if (index->state != SK_INDEX_OUTDATED || index->broken != SK_BASIS_LOAD) return SIDEKEY_OK;
    SK_TRY(sk_await_loads(self, err));
    SK_TRY(find_named(&index, self, name, err));
    *ready = index->state == SK_INDEX_READY;
    return SIDEKEY_OK;
}

/* The checkpoint is taken before the wait, so that a cancellation during it is not written over. */
static sk_status drain_and_build(sk_definer *self, const char *name, sk_checkpoint *checkpoint,
                                 sk_error *err)
{
    SK_TRY(sk_checkpoint_take(checkpoint, self->view.session, index_of(self, name), err));
    if (index_of(self, name)->state == SK_INDEX_ANNOUNCING) {
        if (sk_keeps_rule(SK_RULE_DRAIN)) wait_for_lease(self);
        bool coprocessed = sk_index_is_coprocessed(index_of(self, name));
        if (coprocessed) SK_TRY(sk_ask_to_drain(self->view.session, self->view.table, err));
        SK_TRY(set_state(self, name, SK_INDEX_BUILDING, err));
        if (coprocessed) SK_TRY(drop_stamps(self, name, err));
    }
    return sk_build_online(&self->view, index_of(self, name), checkpoint, err);
}

/* Takes an index from announcing or building to ready. */
static sk_status fill(sk_definer *self, const char *name, sk_error *err)
{
    sk_checkpoint checkpoint;
    sk_status status = drain_and_build(self, name, &checkpoint, err);
    sk_checkpoint_free(&checkpoint);
    SK_TRY(status);
    sk_basis broken;
    SK_TRY(check_basis(&broken, self, name, err));
    if (broken != SK_BASIS_COUNT)
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s meanwhile: build it again",
                       sk_basis_story(broken));
    SK_TRY(set_state(self, name, SK_INDEX_READY, err));
    sk_error ignored;
    sk_checkpoint_remove(self->view.session, index_of(self, name), &ignored);
    bool ready;
    return await_loads(&ready, self, name, err);
}

static sk_status create_index(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    SK_TRY(sk_choose_mode(&index, self, err));
    const sk_table *start = sk_table_retain(self->view.table); /* `index` may borrow from it */
    sk_status status = take_down(self, &name, index_of(self, name) != NULL, err);
    if (!status) status = set_up(self, name, index, err);
    sk_table_release(start);
    SK_TRY(status);
    if (!sk_index_is_coprocessed(&index))
        sk_db_notice(
            self->view.db,
            "index %s is maintained in client mode: it misses whatever other clients or bulk "
            "loads write, until verify --repair finds it",
            name);
    return self->detached ? SIDEKEY_OK : fill(self, name, err);
}

static sk_status resume_index(bool *resumed, sk_definer *self, const char *name, sk_error *err)
{
    sk_index_state state = index_of(self, name)->state;
    sk_basis broken;
    *resumed = false;
    if (state != SK_INDEX_ANNOUNCING && state != SK_INDEX_BUILDING)
        return await_loads(resumed, self, name, err);
    SK_TRY(check_basis(&broken, self, name, err));
    *resumed = broken == SK_BASIS_COUNT;
    return *resumed && !self->detached ? fill(self, name, err) : SIDEKEY_OK;
}

const sk_lifecycle sk_online_lifecycle = {
    .create_table = create_table,
    .drop_table = drop_table,
    .create_index = create_index,
    .resume_index = resume_index,
    .disable_index = disable_index,
    .drop_index = drop_index,
};
