/* Asks the master about rights, and has it change them. Each request may be repeated. */
#include "store/hbase/access.h"

#include "store/hbase/admin_job.h"
#include "store/hbase/internal.h"

#include "access.pb-c.h"

enum { POLICY_MS = 60000, RIGHT_COUNT = sizeof SK_RIGHT_LETTERS - 1 };

static sk_status ask_policy(sk_session *session, bool in_passing, sk_error *err)
{
    sk_hbase *store = sk_hbase_session_of(session)->store;
    sk_arena arena = {0};
    const Skpb__Empty nothing = SKPB__EMPTY__INIT;
    sk_master_call call = {"getSecurityCapabilities", &nothing.base,
                           &skpb__capabilities__descriptor, .in_passing = in_passing};
    sk_status status = sk_hbase_call_master(&call, &arena, session, err);
    if (!status) {
        const Skpb__Capabilities *has = call.response;
        unsigned policy = 0;
        for (size_t i = 0; i < has->n_capabilities; i++) {
            if (has->capabilities[i] == SKPB__CAPABILITIES__CAPABILITY__AUTHORIZATION)
                policy |= SK_ENFORCES_GRANTS;
            if (has->capabilities[i] == SKPB__CAPABILITIES__CAPABILITY__CELL_VISIBILITY)
                policy |= SK_ENFORCES_LABELS;
        }
        store->policy = policy;
        store->policy_asked_at_ms = sk_steady_ms();
    }
    sk_arena_free(&arena);
    return status;
}

static sk_status find_policy(unsigned *policy, sk_session *session, bool in_passing, sk_error *err)
{
    sk_hbase *store = sk_hbase_session_of(session)->store;
    uint64_t asked_at = store->policy_asked_at_ms;
    bool is_fresh = asked_at && sk_steady_ms() < asked_at + POLICY_MS;
    sk_status status = is_fresh ? SIDEKEY_OK : ask_policy(session, in_passing, err);
    *policy = store->policy;
    return in_passing && asked_at ? SIDEKEY_OK : status;
}

/* ---- Rights ---------------------------------------------------------------------------------- */

/* A permission, with all that it points to but the table's name. */
typedef struct permit {
    Skpb__Permission permission;
    Skpb__Permission__OnTable on_table;
    uint32_t actions[RIGHT_COUNT];
} permit;

static Skpb__Permission *fill(permit *made, sk_admin_job *job, sk_cell_name scope, unsigned rights)
{
    *made = (permit){SKPB__PERMISSION__INIT, SKPB__PERMISSION__ON_TABLE__INIT};
    Skpb__Permission__OnTable *on = made->permission.on_table = &made->on_table;
    made->permission.type = SKPB__PERMISSION__TYPE__TABLE;
    on->table = &job->table;
    if (scope.family.size) SK_PB_SET(on, family, sk_pb_bytes(scope.family));
    if (scope.qualifier.size) SK_PB_SET(on, qualifier, sk_pb_bytes(scope.qualifier));
    on->actions = made->actions;
    for (uint32_t bit = 0; bit < RIGHT_COUNT; bit++)
        if (rights >> bit & 1) on->actions[on->n_actions++] = bit;
    return &made->permission;
}

static sk_status ask_rights(unsigned *rights, sk_admin_job *job)
{
    permit permits[RIGHT_COUNT];
    Skpb__Permission *each[RIGHT_COUNT];
    for (size_t bit = 0; bit < RIGHT_COUNT; bit++)
        each[bit] = fill(&permits[bit], job, (sk_cell_name){0}, 1u << bit);
    Skpb__HasUserPermissions request = SKPB__HAS_USER_PERMISSIONS__INIT;
    request.permissions = each;
    request.n_permissions = RIGHT_COUNT;
    sk_master_call call = {"HasUserPermissions", &request.base, &skpb__verdicts__descriptor};
    SK_TRY(sk_hbase_call_master(&call, &job->arena, job->session, job->err));
    const Skpb__Verdicts *answer = call.response;
    *rights = 0;
    for (size_t bit = 0; bit < SK_MIN(answer->n_verdicts, RIGHT_COUNT); bit++)
        if (answer->verdicts[bit]) *rights |= 1u << bit;
    return SIDEKEY_OK;
}

static sk_status own_rights(unsigned *rights, sk_session *session, const char *table, sk_error *err)
{
    sk_admin_job job;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status) status = ask_rights(rights, &job);
    sk_arena_free(&job.arena);
    return status;
}

static sk_status ask_grants(const sk_grant **grants, size_t *count, sk_arena *arena,
                            sk_admin_job *job)
{
    Skpb__GetUserPermissions request = SKPB__GET_USER_PERMISSIONS__INIT;
    request.type = SKPB__PERMISSION__TYPE__TABLE;
    request.table = &job->table;
    sk_master_call call = {"GetUserPermissions", &request.base,
                           &skpb__user_permissions__descriptor};
    SK_TRY(sk_hbase_call_master(&call, arena, job->session, job->err));
    const Skpb__UserPermissions *found = call.response;
    sk_grant *list = sk_arena_new(arena, sk_grant, found->n_permissions);
    *grants = list;
    *count = 0;
    for (size_t i = 0; list && i < found->n_permissions; i++) {
        const Skpb__Permission__OnTable *on = found->permissions[i]->permission->on_table;
        if (!on) continue;
        sk_grant *grant = &list[(*count)++];
        grant->user = sk_arena_str(arena, sk_pb_slice(found->permissions[i]->user));
        grant->scope = (sk_cell_name){sk_pb_slice(on->family), sk_pb_slice(on->qualifier)};
        for (size_t j = 0; j < on->n_actions; j++)
            if (on->actions[j] < RIGHT_COUNT) grant->rights |= 1u << on->actions[j];
    }
    return arena->failed ? sk_no_memory(job->err) : SIDEKEY_OK;
}

static sk_status list_grants(const sk_grant **grants, size_t *count, sk_arena *arena,
                             sk_session *session, const char *table, sk_error *err)
{
    sk_admin_job job;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status) status = ask_grants(grants, count, arena, &job);
    if (status) sk_error_prefix(err, "list the grants on HBase table %s, which takes ADMIN", table);
    sk_arena_free(&job.arena);
    return status;
}

/* Revoking no rights in particular revokes them all. */
static sk_status send_grant(sk_admin_job *job, const sk_grant *grant)
{
    permit made;
    Skpb__UserPermission change = SKPB__USER_PERMISSION__INIT;
    Skpb__ChangePermission request = SKPB__CHANGE_PERMISSION__INIT;
    change.user = sk_pb_bytes(sk_slice_str(grant->user));
    change.permission = fill(&made, job, grant->scope, grant->rights);
    request.change = &change;
    sk_master_call call = {grant->rights ? "Grant" : "Revoke", &request.base,
                           &skpb__empty__descriptor};
    return sk_hbase_call_master(&call, &job->arena, job->session, job->err);
}

static sk_status set_grant(bool *done, sk_session *session, const char *table,
                           const sk_grant *grant, sk_error *err)
{
    sk_admin_job job;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status) status = send_grant(&job, grant);
    sk_arena_free(&job.arena);
    *done = !status;
    if (!status || strstr(err->message, "Granting or revoking superusers")) return SIDEKEY_OK;
    sk_error_prefix(err, "change the rights of %s on HBase table %s", grant->user, table);
    return status;
}

const sk_access_ops sk_hbase_access = {
    .policy = find_policy,
    .own_rights = own_rights,
    .grants = list_grants,
    .grant = set_grant,
    .encrypt = sk_admin_encrypt,
    .find_protected_cell = sk_hbase_find_protected_cell,
};
