#include "index/define.h"

#include "index/checkpoint.h"
#include "index/definer.h"
#include "store/cluster.h"

static const sk_lifecycle *lifecycle_of(const sk_definer *self)
{
    return self->view.session->ops->cluster ? &sk_online_lifecycle : &sk_locked_lifecycle;
}

static sk_status find_index(const sk_index **index, sk_definer *self, const char *name,
                            sk_error *err)
{
    sk_view *view = &self->view;
    return sk_catalog_find_index(&view->table, index, view->db->catalog, view->session, name, err);
}

static sk_status unless_conditional(const sk_ddl *ddl, sk_status status, sk_status expected)
{
    return status == expected && ddl->conditional ? SIDEKEY_OK : status;
}

/* ---- Tables ---------------------------------------------------------------------------------- */

static sk_status create_table(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    sk_status status = sk_definer_find(self, ddl->table, err);
    bool saved = false;
    if (status == SIDEKEY_NOT_FOUND) {
        sk_table table;
        SK_TRY(lifecycle_of(self)->create_table(&table, self, ddl->sql, err));
        status =
            sk_catalog_save(&saved, self->view.db->catalog, self->view.session, NULL, &table, err);
    }
    if (status || saved || ddl->conditional) return status;
    return sk_fail(err, SIDEKEY_EXISTS, "table %s already exists", ddl->table);
}

static sk_status drop_table(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    sk_view *view = &self->view;
    sk_status status = sk_definer_find(self, ddl->table, err);
    if (status) return unless_conditional(ddl, status, SIDEKEY_NOT_FOUND);
    bool saved;
    SK_TRY(lifecycle_of(self)->drop_table(self, err));
    SK_TRY(sk_catalog_save(&saved, view->db->catalog, view->session, view->table, NULL, err));
    if (saved) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_UNAVAILABLE,
                   "another process changed table %s meanwhile: try again", ddl->table);
}

/* ---- Indexes --------------------------------------------------------------------------------- */

/* What a statement leaves open was settled when its index was first created, and stays so. */
static sk_status inherit(sk_index *index, sk_definer *self, const sk_index *existing, sk_error *err)
{
    if (existing->nulls == SK_NULLS_SKIP && index->nulls != SK_NULLS_SKIP)
        SK_TRY(sk_index_skip_nulls(index, &self->arena, self->view.table, err));
    index->maintenance = existing->maintenance;
    index->nulls = existing->nulls;
    return SIDEKEY_OK;
}

/* Builds an index of the view's table from its statement, or goes on with such a build. */
static sk_status build(sk_definer *self, const char *name, const char *sql, sk_error *err)
{
    const sk_lifecycle *lifecycle = lifecycle_of(self);
    const sk_index *existing = sk_table_find_index(self->view.table, name);
    bool resumed = false;
    sk_index index;
    SK_TRY(sk_ddl_define_index(&index, &self->arena, sql, self->view.table, err));
    sk_status status = SIDEKEY_OK;
    if (existing && strcmp(existing->sql, sql) == 0) {
        SK_TRY(inherit(&index, self, existing, err));
        if (lifecycle->resume_index) status = lifecycle->resume_index(&resumed, self, name, err);
    }
    if (!status && !resumed) status = lifecycle->create_index(self, name, index, err);
    if (status) sk_error_prefix(err, "build %s", name);
    return status;
}

static sk_status create_index(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *existing;
    sk_status status = find_index(&existing, self, ddl->index, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    /* An index that does not answer is one that the statement may finish or replace. But what an
     * application runs at each start must not undo an operator's DISABLE. */
    if (!status && ddl->conditional && existing->state == SK_INDEX_IDLE &&
        !existing->basis[SK_BASIS_TABLE])
        return SIDEKEY_OK;
    if (!status &&
        (existing->state == SK_INDEX_READY || !sk_same_name(self->view.table->name, ddl->table)))
        return ddl->conditional
                   ? SIDEKEY_OK
                   : sk_fail(err, SIDEKEY_EXISTS, "index %s already exists, on table %s",
                             existing->name, self->view.table->name);
    self->detached = self->view.db->options.detach_builds;
    SK_TRY(sk_definer_find(self, ddl->table, err));
    return build(self, ddl->index, ddl->sql, err);
}

static sk_status build_again(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    SK_TRY(find_index(&index, self, ddl->index, err));
    const char *sql = sk_arena_str(&self->arena, sk_slice_str(index->sql));
    return sql ? build(self, ddl->index, sql, err) : sk_no_memory(err);
}

static sk_status rebuild_index(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    self->detached = self->view.db->options.detach_builds;
    return build_again(self, ddl, err);
}

static sk_status disable_index(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    SK_TRY(find_index(&index, self, ddl->index, err));
    return lifecycle_of(self)->disable_index(self, ddl->index, err);
}

static sk_status cancel_build(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    SK_TRY(find_index(&index, self, ddl->index, err));
    if (!self->view.session->ops->cluster ||
        (index->state != SK_INDEX_ANNOUNCING && index->state != SK_INDEX_BUILDING))
        return sk_fail(err, SIDEKEY_INVALID, "index %s is not being built", index->name);
    return sk_checkpoint_cancel(self->view.session, index, err);
}

static sk_status alter_index(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_cluster_ops *cluster = self->view.session->ops->cluster;
    const sk_index *index;
    SK_TRY(find_index(&index, self, ddl->index, err));
    if (sk_index_is_search(index))
        return sk_fail(err, SIDEKEY_INVALID,
                       "index %s has no table in HBase: change its settings on its search server",
                       index->name);
    if (sk_index_is_local(index) && ddl->tuning.memstore_bytes)
        return sk_fail(err, SIDEKEY_INVALID,
                       "index %s is local: it lies in its table's regions, and takes no memstore",
                       index->name);
    sk_tuning tuning = ddl->tuning;
    if (index->stored.guest) tuning.family = index->stored.cells[0].family;
    return cluster ? cluster->alter(self->view.session, index->stored.name, &tuning, err)
                   : SIDEKEY_OK;
}

static sk_status drop_index(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    sk_status status = find_index(&index, self, ddl->index, err);
    if (status) return unless_conditional(ddl, status, SIDEKEY_NOT_FOUND);
    return lifecycle_of(self)->drop_index(self, ddl->index, err);
}

sk_status sk_define(sidekey_db *db, const sk_ddl *ddl, sk_error *err)
{
    static sk_definer_work *const WORK[] = {
        [SK_DDL_CREATE_TABLE] = create_table,   [SK_DDL_CREATE_INDEX] = create_index,
        [SK_DDL_ALTER_INDEX] = alter_index,     [SK_DDL_DISABLE_INDEX] = disable_index,
        [SK_DDL_REBUILD_INDEX] = rebuild_index, [SK_DDL_DROP_TABLE] = drop_table,
        [SK_DDL_DROP_INDEX] = drop_index};
    return sk_definer_run(WORK[ddl->kind], db, ddl, err);
}

sidekey_status sidekey_build(sidekey_db *db, const char *index, sidekey_error *err)
{
    return sk_definer_run(build_again, db, &(sk_ddl){.index = index}, err);
}

sidekey_status sidekey_cancel_build(sidekey_db *db, const char *index, sidekey_error *err)
{
    return sk_definer_run(cancel_build, db, &(sk_ddl){.index = index}, err);
}
