#include "warden.h"

#include "catalog/db.h"
#include "log.h"
#include "store/cluster.h"

enum { ROUND_MS = 10000 };

static void log_change(void *context, const sidekey_access_change *change)
{
    (void)context;
    log_event("Changed %s%s on %s from '%s' to '%s'",
              change->user ? "the rights of " : "the encryption", change->user ? change->user : "",
              change->hbase_table, change->before, change->after);
}

static bool enforces_grants(sk_store *store)
{
    sk_session *session;
    sk_error ignored;
    unsigned policy = 0;
    if (sk_session_begin(&session, store, SK_READ, &ignored)) return false;
    store->ops->cluster->access->policy(&policy, session, true, &ignored);
    sk_session_end(session);
    return policy & SK_ENFORCES_GRANTS;
}

/* A daemon may have been denied ADMIN on purpose, so it says each thing only once. */
static void *keep_watch(void *context)
{
    const warden *w = context;
    const sidekey_access_options options = {sizeof options, .changed = log_change};
    sk_error err, said = {0};
    do {
        if (!enforces_grants(w->db->store)) continue;
        if (!sidekey_sync_access(w->db, NULL, &options, &err))
            err = (sk_error){0};
        else if (strcmp(err.message, said.message) != 0)
            log_event("Indexes do not follow their tables' grants: %s", err.message);
        said = err;
    } while (chore_rest(&w->chore, ROUND_MS));
    return NULL;
}

sk_status warden_start(warden *w, sidekey_db *db, sk_error *err)
{
    w->db = db;
    return chore_start(&w->chore, keep_watch, w, err);
}
