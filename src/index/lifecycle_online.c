/* Creates an index on a cluster and fills it. online.h has the states that it goes through. */
#include "catalog/basis.h"
#include "catalog/questions.h"
#include "index/access.h"
#include "index/beacon.h"
#include "index/build.h"
#include "index/coprocessed.h"
#include "index/online.h"
#include "index/peering.h"
#include "index/rules.h"
#include "index/search_index.h"

/* Sets *broken to the part of an unfinished index's basis that has changed, or SK_BASIS_COUNT. */
static sk_status check_basis(sk_basis *broken, sk_definer *self, const char *name, sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_index *all = sk_arena_new(&self->arena, sk_index, table->index_count);
    bool renewed;
    if (!all) return sk_no_memory(err);
    SK_TRY(sk_basis_check(all, &renewed, self->view.session, table, err));
    *broken = all[sk_index_of(self, name) - table->indexes].broken;
    if (*broken == SK_BASIS_LOAD) *broken = SK_BASIS_COUNT; /* that is mended apart from a build */
    return SIDEKEY_OK;
}

/* A lease has passed since the table was attached, so every writer knows. */
static sk_status drop_stamps(sk_definer *self, const char *name, sk_error *err)
{
    const sk_index *index;
    uint64_t attachment = self->view.table->attachment;
    SK_TRY(sk_definer_save_attachment(self, attachment, attachment, err));
    return sk_online_find(&index, self, name, err);
}

/* Sets *ready if the index lacked only bulk loads, and the regions have now indexed them. */
static sk_status await_loads(bool *ready, sk_definer *self, const char *name, sk_error *err)
{
    const sk_index *index = sk_index_of(self, name);
    *ready = false;
    if (index->state != SK_INDEX_OUTDATED || index->broken != SK_BASIS_LOAD) return SIDEKEY_OK;
    SK_TRY(sk_await_loads(self, err));
    SK_TRY(sk_online_find(&index, self, name, err));
    *ready = index->state == SK_INDEX_READY;
    return SIDEKEY_OK;
}

/* Returns once every write that does not reach the index is there for a scan to see. */
static sk_status drain(sk_definer *self, const char *name, sk_error *err)
{
    sk_maintenance mode = sk_index_of(self, name)->maintenance;
    if (mode == SK_MAINTENANCE_ASYNC) SK_TRY(sk_peering_join(&self->view, name, err));
    if (sk_keeps_rule(SK_RULE_DRAIN)) sk_wait_for_lease(self);
    if (mode == SK_MAINTENANCE_ASYNC) return sk_await_logged_edits(&self->view, err);
    if (mode == SK_MAINTENANCE_CLIENT) return SIDEKEY_OK;
    return sk_ask_to_drain(self->view.session, self->view.table, err);
}

/* The checkpoint is taken before the wait, so that a cancellation during it is not written over. */
static sk_status drain_and_build(sk_definer *self, const char *name, sk_checkpoint *checkpoint,
                                 sk_error *err)
{
    SK_TRY(sk_checkpoint_take(checkpoint, self->view.session, sk_index_of(self, name), err));
    if (sk_index_of(self, name)->state == SK_INDEX_ANNOUNCING) {
        bool coprocessed = sk_index_is_coprocessed(sk_index_of(self, name));
        SK_TRY(drain(self, name, err));
        SK_TRY(sk_online_set_state(self, name, SK_INDEX_BUILDING, err));
        if (coprocessed) SK_TRY(drop_stamps(self, name, err));
    }
    return sk_build_online(&self->view, sk_index_of(self, name), checkpoint, err);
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
    SK_TRY(sk_online_set_state(self, name, SK_INDEX_READY, err));
    sk_error ignored;
    sk_checkpoint_remove(self->view.session, sk_index_of(self, name), &ignored);
    bool ready;
    return await_loads(&ready, self, name, err);
}

static void tell_of_mode(const sidekey_db *db, const sk_index *index)
{
    if (index->maintenance == SK_MAINTENANCE_CLIENT)
        sk_db_notice(
            db,
            "index %s is maintained in client mode: it misses whatever other clients or bulk "
            "loads write, until verify --repair finds it",
            index->name);
    if (sk_index_is_local(index))
        sk_db_notice(db,
                     "index %s is local: it lies in a hidden family of its table, whose regions "
                     "now split only between the values of its first column",
                     index->name);
    if (!sk_index_is_async(index)) return;
    sk_db_notice(db,
                 "index %s is asynchronous: sidekey serve must run, or HBase's logs pile up. It "
                 "misses bulk loads and writes with SKIP_WAL, until verify --repair finds them",
                 index->name);
    if (index->covered_count)
        sk_db_notice(db, "index %s gains nothing by INCLUDE: queries fetch every row", index->name);
}

/* Takes down the index that has the name, if there is one, and sets this one up instead. */
static sk_status replace(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    const sk_index *old = sk_index_of(self, name);
    bool leaves_feed = old && sk_index_is_async(old) && !sk_index_is_async(&index);
    SK_TRY(sk_take_down(self, &name, old != NULL, err));
    if (leaves_feed) SK_TRY(sk_peering_leave(self, true, err));
    SK_TRY(sk_online_set_up(self, name, index, err));
    tell_of_mode(self->view.db, &index);
    return SIDEKEY_OK;
}

static sk_status create_index(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    if (sk_index_is_local(&index)) SK_TRY(sk_online_check_local(self, &index, err));
    SK_TRY(sk_choose_mode(&index, self, err));
    sk_index_derive_columns(&index, self->view.table);
    SK_TRY(sk_access_check_indexable(&self->view, &index, err));
    if (sk_index_is_search(&index)) SK_TRY(sk_search_index_check(&self->view, &index, 0, err));
    if (sk_index_is_async(&index)) SK_TRY(sk_peering_check(self, &index, err));
    const sk_table *start = sk_table_retain(self->view.table); /* `index` may borrow from it */
    sk_status status = replace(self, name, index, err);
    sk_table_release(start);
    return status || self->detached ? status : fill(self, name, err);
}

static sk_status resume_index(bool *resumed, sk_definer *self, const char *name, sk_error *err)
{
    sk_index_state state = sk_index_of(self, name)->state;
    sk_basis broken;
    *resumed = false;
    if (state != SK_INDEX_ANNOUNCING && state != SK_INDEX_BUILDING)
        return await_loads(resumed, self, name, err);
    SK_TRY(check_basis(&broken, self, name, err));
    *resumed = broken == SK_BASIS_COUNT;
    return *resumed && !self->detached ? fill(self, name, err) : SIDEKEY_OK;
}

const sk_lifecycle sk_online_lifecycle = {
    .create_table = sk_online_create_table,
    .drop_table = sk_online_drop_table,
    .create_index = create_index,
    .resume_index = resume_index,
    .disable_index = sk_online_disable_index,
    .drop_index = sk_online_drop_index,
};
