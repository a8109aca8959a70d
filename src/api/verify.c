/* sidekey_verify(): checks a table's indexes, and with `repair` also rebuilds the outdated ones. */
#include "index/verify.h"

sidekey_status sidekey_verify(sidekey_report *report, sidekey_db *db, const char *table,
                              const sidekey_verify_options *given, sidekey_error *err)
{
    *report = (sidekey_report){0};
    sidekey_verify_options options;
    sk_view view;
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    SK_TRY(sk_view_open(&view, db, SK_READ, table, err));
    sk_status status = sk_view_renew(&view, SK_FRESH, err);
    if (!status) status = sk_verify(report, &view, &options, err);
    if (!status && report->outdated)
        status = sk_view_renew(&view, SK_FRESH, err); /* it may find some */
    for (size_t i = 0; !status && options.repair && i < view.table->index_count; i++) {
        if (view.table->indexes[i].state != SK_INDEX_OUTDATED) continue;
        status = sidekey_build(db, view.table->indexes[i].name, err);
        report->repaired += !status;
    }
    sk_view_close(&view);
    return status;
}
