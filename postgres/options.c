/* The options of servers, foreign tables and their columns. */
#include "fdw.h"

#include <access/reloptions.h>
#include <catalog/pg_foreign_server.h>
#include <catalog/pg_foreign_table.h>
#include <commands/defrem.h>
#include <foreign/foreign.h>
#include <miscadmin.h>
#include <utils/rel.h>

#include "store/hbase/hbase.h"

PG_FUNCTION_INFO_V1(sidekey_fdw_validator);

static const struct {
    const char *name;
    Oid catalog;
} OPTIONS[] = {
    {"store", ForeignServerRelationId},      {"timeout_ms", ForeignServerRelationId},
    {"scan_limit", ForeignServerRelationId}, {"table_name", ForeignTableRelationId},
    {"column_name", AttributeRelationId},
};

static char *option(List *options, const char *name, char *fallback)
{
    ListCell *cell;
    foreach (cell, options)
        if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
            return defGetString(lfirst(cell));
    return fallback;
}

static uint64_t count_option(List *options, const char *name)
{
    const char *text = option(options, name, NULL);
    sk_value number;
    if (!text) return 0;
    if (!sk_value_parse(&number, sk_slice_str(text), (sk_type){SK_BIGINT}) || number.as.integer < 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" must be a whole number above 0, not \"%s\"", name, text));
    return (uint64_t)number.as.integer;
}

fdw_server fdw_read_server(List *options)
{
    const char *store = option(options, "store", NULL);
    if (!store)
        ereport(ERROR, errcode(ERRCODE_FDW_DYNAMIC_PARAMETER_VALUE_NEEDED),
                errmsg("a Sidekey server needs the option \"store\""));
    bool is_url = sk_is_hbase_address(store) && strstr(store, "://");
    if (!is_url && !is_absolute_path(store))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"store\" must be an HBase address or an absolute path, not \"%s\"",
                       store));
    return (fdw_server){store, count_option(options, "timeout_ms"),
                        count_option(options, "scan_limit")};
}

static void check_name(const char *name, Oid catalog)
{
    StringInfoData valid;
    initStringInfo(&valid);
    for (size_t i = 0; i < SK_COUNT(OPTIONS); i++) {
        if (OPTIONS[i].catalog != catalog) continue;
        if (strcmp(OPTIONS[i].name, name) == 0) return;
        appendStringInfo(&valid, "%s%s", valid.len ? ", " : "", OPTIONS[i].name);
    }
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME), errmsg("invalid option \"%s\"", name),
            errhint("The options here are: %s.", valid.len ? valid.data : "none"));
}

/* A store is opened with the files, the network and the identity of PostgreSQL's own user, so only
 * a superuser may name one. */
Datum sidekey_fdw_validator(PG_FUNCTION_ARGS)
{
    List *options = untransformRelOptions(PG_GETARG_DATUM(0));
    Oid catalog = PG_GETARG_OID(1);
    ListCell *cell;
    foreach (cell, options)
        check_name(lfirst_node(DefElem, cell)->defname, catalog);
    if (catalog != ForeignServerRelationId) PG_RETURN_VOID();
    if (!superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("only a superuser may create a Sidekey server or change its options"));
    fdw_read_server(options);
    PG_RETURN_VOID();
}

List *fdw_describe(Relation relation)
{
    Oid id = RelationGetRelid(relation);
    ForeignTable *table = GetForeignTable(id);
    char *name = option(table->options, "table_name", RelationGetRelationName(relation));
    List *description =
        list_make2(GetForeignServer(table->serverid)->options, makeString(pstrdup(name)));
    for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++) {
        Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
        name = option(GetForeignColumnOptions(id, attribute->attnum), "column_name",
                      NameStr(attribute->attname));
        description = lappend(description, makeString(pstrdup(name)));
    }
    return description;
}
