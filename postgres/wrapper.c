/* The functions that the extension's script declares, and its settings. */
#include "modify.h"

#include <utils/guc.h>
#include <utils/lsyscache.h>

PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(sidekey_fdw_handler);
PG_FUNCTION_INFO_V1(sidekey_fdw_match);

bool fdw_allow_scan, fdw_wait;

void _PG_init(void); /* NOLINT(bugprone-reserved-identifier): PostgreSQL chose the name */

void _PG_init(void)
{
    DefineCustomBoolVariable("sidekey.allow_scan", "Lifts the limit on full scans of HBase tables.",
                             NULL, &fdw_allow_scan, false, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("sidekey.wait",
                             "Makes queries wait until asynchronous indexes hold earlier writes.",
                             NULL, &fdw_wait, false, PGC_USERSET, 0, NULL, NULL, NULL);
    MarkGUCPrefixReserved("sidekey");
    fdw_install_statistics();
    fdw_install_read_ahead();
    fdw_watch_transactions();
}

Datum sidekey_fdw_handler(PG_FUNCTION_ARGS)
{
    (void)fcinfo;
    FdwRoutine *routine = palloc_object(FdwRoutine);
    *routine = (FdwRoutine){
        .type = T_FdwRoutine,
        .ImportForeignSchema = fdw_import,
        .GetForeignRelSize = fdw_size,
        .GetForeignPaths = fdw_paths,
        .GetForeignPlan = fdw_plan,
        .BeginForeignScan = fdw_begin_scan,
        .IterateForeignScan = fdw_next_row,
        .ReScanForeignScan = fdw_stop_scan,
        .EndForeignScan = fdw_stop_scan,
        .ExplainForeignScan = fdw_explain_scan,
        .AddForeignUpdateTargets = fdw_add_update_targets,
        .BeginForeignModify = fdw_begin_modify,
        .BeginForeignInsert = fdw_begin_copy,
        .ExecForeignInsert = fdw_insert,
        .ExecForeignUpdate = fdw_update,
        .ExecForeignDelete = fdw_delete,
        .EndForeignModify = fdw_end_modify,
        .EndForeignInsert = fdw_end_modify,
    };
    PG_RETURN_POINTER(routine);
}

/* PostgreSQL calls this for a match that it could not hand to the table. */
Datum sidekey_fdw_match(PG_FUNCTION_ARGS)
{
    (void)fcinfo;
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("sidekey_match(column, words) works only as a condition on a Sidekey table, "
                   "joined to the others by AND"),
            errhint("For OR use UNION, and for NOT use NOT IN."));
}

bool fdw_is_match(Oid function)
{
    if (strcmp(get_func_name(function), "sidekey_match") != 0) return false;
    FmgrInfo found;
    fmgr_info(function, &found);
    return found.fn_addr == sidekey_fdw_match;
}
