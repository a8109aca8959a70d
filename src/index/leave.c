#include "index/leave.h"

#include "index/coprocessed.h"

static sk_status leave(sk_definer *self, const sk_ddl *ddl, sk_error *err)
{
    SK_TRY(sk_definer_find(self, ddl->table, err));
    SK_TRY(sk_take_down_indexes(self, SK_MAINTENANCE_COPROCESSOR, err));
    return sk_let_go_coprocessor(self, err);
}

sk_status sk_leave_coprocessor(sidekey_db *db, const char *table, sk_error *err)
{
    return sk_definer_run(leave, db, &(sk_ddl){.table = table}, err);
}
