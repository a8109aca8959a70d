/* What a table's protection rules out. An entry has no rights of its own, as a cell may have. */
#include "index/access.h"

#include "store/cluster.h"

static sk_status refuse(const char *table, const char *reason, sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "HBase table %s has %s, which an index could not honour",
                   table, reason);
}

/* HBase hides a labelled cell from whoever lacks the label, so no scan proves that there is none.
 */
static sk_status check_cells(sk_arena *arena, sk_session *session, const char *table,
                             unsigned policy, sk_error *err)
{
    sk_layout layout;
    const char *found;
    SK_TRY(session->ops->cluster->describe(&layout, arena, session, table, false, err));
    if (layout.heeds_cell_acls)
        return refuse(table, "cell ACLs switched on by hbase.security.access.early_out", err);
    SK_TRY(session->ops->cluster->access->find_protected_cell(&found, session, table, err));
    if (found) return refuse(table, found, err);
    if (!(policy & SK_ENFORCES_LABELS) || layout.unlabelled) return SIDEKEY_OK;
    table = session->ops->cluster->full_name(session->store, arena, table);
    if (!table) return sk_no_memory(err);
    return sk_fail(
        err, SIDEKEY_INVALID,
        "this cluster has visibility labels, which an index could not honour. If no cell "
        "of the table has or will have one, say so in the HBase shell: alter '%s', "
        "METADATA => {'" SK_UNLABELLED "' => 'true'}",
        table);
}

sk_status sk_access_check_indexable(const sk_view *view, const sk_index *index, sk_error *err)
{
    const char *table = view->table->stored.name;
    unsigned policy;
    SK_TRY(sk_find_policy(&policy, view->session, err));
    if (!policy) return SIDEKEY_OK;

    sk_arena arena = {0};
    const sk_grant *grants;
    size_t count;
    sk_status status = SIDEKEY_OK;
    if (policy & SK_ENFORCES_GRANTS)
        status = view->session->ops->cluster->access->grants(&grants, &count, &arena, view->session,
                                                             table, err);
    if (!status) status = check_cells(&arena, view->session, table, policy, err);
    if (!status && sk_index_is_search(index))
        sk_db_notice(view->db,
                     "HBase's grants do not reach the search server: whoever may read index %s "
                     "there sees its columns",
                     index->name);
    sk_arena_free(&arena);
    return status;
}

sk_status sk_access_is_encrypted(bool *encrypted, const sk_view *view, const sk_index *index,
                                 sk_error *err)
{
    sk_arena arena = {0};
    sk_layout layout = {0};
    sk_status status = view->session->ops->cluster->describe(&layout, &arena, view->session,
                                                             index->stored.name, false, err);
    *encrypted = layout.encryption.algorithm;
    sk_arena_free(&arena);
    return status;
}
