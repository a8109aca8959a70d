#include "index/access.h"

#include "catalog/reach.h"
#include "store/cluster.h"

/* The creator of a table gets its rights by way of ZooKeeper, a moment after the table. */
enum { OWNERSHIP_MS = 30000, OWNERSHIP_PAUSE_MS = 50 };

typedef struct grant_list {
    const sk_grant *items;
    size_t count;
} grant_list;

typedef struct mirror {
    const sk_view *view;
    const sk_cluster_ops *cluster;
    const sidekey_access_options *options;
    sk_arena arena;
    unsigned policy;
    /* Of the data table. */
    sk_layout layout;
    grant_list grants;
    /* The index in hand, and one of its tables. */
    const sk_index *index;
    sk_reach reach;
    const char *table;
} mirror;

static void tell(const mirror *self, const char *user, const char *before, const char *after,
                 bool exposed)
{
    sidekey_access_change change = {self->index->name, self->table, user, before, after, exposed};
    if (self->options->changed) self->options->changed(self->options->context, &change);
}

/* ---- What each user is due ------------------------------------------------------------------- */

static bool includes(sk_cell_name outer, sk_cell_name inner)
{
    return !outer.family.size ||
           (sk_slice_equal(outer.family, inner.family) &&
            (!outer.qualifier.size || sk_slice_equal(outer.qualifier, inner.qualifier)));
}

static unsigned rights_on(grant_list grants, const char *user, sk_cell_name scope)
{
    unsigned rights = 0;
    for (const sk_grant *each = grants.items; each < grants.items + grants.count; each++)
        if (strcmp(each->user, user) == 0 && includes(each->scope, scope)) rights |= each->rights;
    return rights;
}

static bool depends_on(const sk_index *index, const sk_table *table, size_t column)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_columns_has(&index->inputs, i) &&
            (i == column || sk_columns_has(&table->columns[i].inputs, column)))
            return true;
    return false;
}

/* An entry that needs none of the index's cells tells that its row exists, in whichever family. */
static unsigned rights_due(const mirror *self, const char *user)
{
    const sk_table *table = self->view->table;
    unsigned partial = SK_MAY_READ | SK_MAY_WRITE;
    for (size_t i = 0; self->reach.all && i < self->layout.family_count; i++)
        partial &= rights_on(self->grants, user,
                             (sk_cell_name){sk_slice_str(self->layout.families[i].name)});
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].source == SIDEKEY_FROM_CELL && depends_on(self->index, table, i))
            partial &= rights_on(self->grants, user, table->stored.cells[table->columns[i].cell]);
    return partial | rights_on(self->grants, user, (sk_cell_name){0});
}

/* ---- One table ------------------------------------------------------------------------------- */

static sk_status change_rights(mirror *self, sk_grant grant, unsigned rights, sk_error *err)
{
    unsigned before = grant.rights;
    bool done = true;
    if (rights == before) return SIDEKEY_OK;
    grant.rights = rights;
    if (!self->options->dry_run)
        SK_TRY(self->cluster->access->grant(&done, self->view->session, self->table, &grant, err));
    if (done)
        tell(self, grant.user, sk_spell_rights(before).letters, sk_spell_rights(rights).letters,
             before & ~rights);
    return SIDEKEY_OK;
}

static bool has_user(grant_list grants, const char *user, bool on_whole_table)
{
    for (const sk_grant *each = grants.items; each < grants.items + grants.count; each++)
        if (strcmp(each->user, user) == 0 && !(on_whole_table && each->scope.family.size))
            return true;
    return false;
}

/* Rights are given before any are taken, since ours may be among those: as the table's creator we
 * have some that on the data table we hold only through a group. */
static sk_status mirror_grants(mirror *self, sk_error *err)
{
    grant_list now;
    if (!(self->policy & SK_ENFORCES_GRANTS)) return SIDEKEY_OK;
    SK_TRY(self->cluster->access->grants(&now.items, &now.count, &self->arena, self->view->session,
                                         self->table, err));
    for (size_t i = 0; i < self->grants.count; i++) {
        const char *user = self->grants.items[i].user;
        if (!has_user(now, user, true) &&
            !has_user((grant_list){self->grants.items, i}, user, false))
            SK_TRY(change_rights(self, (sk_grant){user}, rights_due(self, user), err));
    }
    for (const sk_grant *each = now.items; each < now.items + now.count; each++)
        SK_TRY(change_rights(self, *each,
                             each->scope.family.size ? 0 : rights_due(self, each->user), err));
    return SIDEKEY_OK;
}

/* An index that is encrypted stays so, even if its table no longer is. */
static sk_status mirror_encryption(mirror *self, const sk_encryption *now, sk_error *err)
{
    const sk_encryption *wanted = &self->layout.encryption;
    if (!wanted->algorithm || (now->algorithm && strcmp(now->algorithm, wanted->algorithm) == 0 &&
                               sk_slice_equal(now->key, wanted->key)))
        return SIDEKEY_OK;
    if (!self->options->dry_run)
        SK_TRY(self->cluster->access->encrypt(self->view->session, self->table, wanted, err));
    tell(self, NULL, now->algorithm ? now->algorithm : "", wanted->algorithm, !now->algorithm);
    return SIDEKEY_OK;
}

/* HBase gives all rights to whoever alters a table, so the grants come last. */
static sk_status mirror_table(mirror *self, sk_error *err)
{
    sk_layout layout;
    sk_status status = self->cluster->describe(&layout, &self->arena, self->view->session,
                                               self->table, false, err);
    if (status) return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status; /* the index is idle */
    SK_TRY(mirror_encryption(self, &layout.encryption, err));
    return mirror_grants(self, err);
}

static sk_status mirror_new_table(mirror *self, sk_error *err)
{
    sk_store *store = self->view->db->store;
    uint64_t deadline = self->cluster->steady_ms(store) + OWNERSHIP_MS;
    for (;;) {
        sk_status status = mirror_grants(self, err);
        if (!sk_was_denied(status, err) || self->cluster->steady_ms(store) > deadline)
            return status;
        self->cluster->sleep(store, OWNERSHIP_PAUSE_MS);
    }
}

/* ---- All of them ----------------------------------------------------------------------------- */

/* A grant on the whole table reaches a guest's family by itself. */
static sk_status mirror_guest(mirror *self, sk_error *err)
{
    sk_cell_name family = {self->index->stored.cells[0].family};
    self->table = self->index->stored.name;
    for (size_t i = 0; i < self->grants.count; i++) {
        const char *user = self->grants.items[i].user;
        if (has_user((grant_list){self->grants.items, i}, user, false)) continue;
        unsigned lacking = ~rights_on(self->grants, user, (sk_cell_name){0});
        sk_grant now = {user, family, rights_on(self->grants, user, family) & lacking};
        SK_TRY(change_rights(self, now, rights_due(self, user) & lacking, err));
    }
    return SIDEKEY_OK;
}

static sk_status mirror_index(mirror *self, const sk_index *index,
                              sk_status (*visit)(mirror *, sk_error *), sk_error *err)
{
    const char *tables[] = {index->stored.name, index->journal.name, index->trail.name,
                            index->heat.name};
    if (sk_index_is_search(index) || !index->stored.name) return SIDEKEY_OK;
    self->index = index;
    SK_TRY(sk_reach_find(&self->reach, self->view->table, index, err));
    if (index->stored.guest) return mirror_guest(self, err);
    for (size_t i = 0; i < SK_COUNT(tables); i++)
        if ((self->table = tables[i])) SK_TRY(visit(self, err));
    return SIDEKEY_OK;
}

/* The caller frees self->arena, also after a failure. */
static sk_status begin(mirror *self, const sk_view *view, const sidekey_access_options *options,
                       sk_error *err)
{
    sk_session *session = view->session;
    const char *table = view->table->stored.name;
    *self = (mirror){view, session->ops->cluster, options};
    SK_TRY(sk_find_policy(&self->policy, session, err));
    if (self->policy & SK_ENFORCES_GRANTS)
        SK_TRY(self->cluster->access->grants(&self->grants.items, &self->grants.count, &self->arena,
                                             session, table, err));
    return self->cluster->describe(&self->layout, &self->arena, session, table, false, err);
}

sk_status sk_access_bestow(const sk_view *view, const sk_index *index, sk_error *err)
{
    const sidekey_access_options quietly = {0};
    mirror self;
    unsigned policy;
    SK_TRY(sk_find_policy(&policy, view->session, err));
    if (!(policy & SK_ENFORCES_GRANTS)) return SIDEKEY_OK;
    sk_status status = begin(&self, view, &quietly, err);
    if (!status) status = mirror_index(&self, index, mirror_new_table, err);
    sk_arena_free(&self.arena);
    return status;
}

sk_status sk_access_sync(const sk_view *view, const sidekey_access_options *options, sk_error *err)
{
    mirror self;
    if (!view->table->index_count) return SIDEKEY_OK;
    sk_status status = begin(&self, view, options, err);
    for (size_t i = 0; !status && i < view->table->index_count; i++)
        status = mirror_index(&self, &view->table->indexes[i], mirror_table, err);
    sk_arena_free(&self.arena);
    return status;
}
