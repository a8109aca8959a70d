#include "index/leave.h"

#include "index/coprocessed.h"

static sk_status leave(sk_definer *self, const char *table, sk_error *err)
{
    SK_TRY(sk_definer_find(self, table, err));
    SK_TRY(sk_take_down_indexes(self, SK_MAINTENANCE_COPROCESSOR, err));
    return sk_let_go_coprocessor(self, err);
}

sk_status sk_leave_coprocessor(sidekey_db *db, const char *table, sk_error *err)
{
    sk_definer self = {.view.db = db};
    sk_status status = sk_session_begin(&self.view.session, db->store, SK_WRITE, err);
    if (!status) status = leave(&self, table, err);
    sk_view_close(&self.view);
    sk_arena_free(&self.arena);
    return status;
}
