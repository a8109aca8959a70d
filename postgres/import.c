/* IMPORT FOREIGN SCHEMA. A store has one catalog, whatever the statement calls it. */
#include "fdw.h"

#include <catalog/heap.h>
#include <commands/defrem.h>
#include <foreign/foreign.h>
#include <utils/formatting.h>

/* Sidekey's names ignore ASCII case. In lower case they need no quotes. */
static char *folded(const char *name)
{
    return asc_tolower(name, strlen(name));
}

static void add_column(StringInfo sql, const sk_column *column)
{
    char *name = folded(column->name);
    if (SystemAttributeByName(name)) name = psprintf("%s_", name);
    appendStringInfo(sql, "%s %s OPTIONS (column_name %s)%s", quote_identifier(name),
                     fdw_type_name(column->codec.type), quote_literal_cstr(column->name),
                     column->codec.type.id == SK_TEXT ? " COLLATE pg_catalog.\"C\"" : "");
}

/* No column is NOT NULL, since any reads as NULL where it does not decode. */
static char *definition_of(const sk_table *table, const char *server, bool cursors)
{
    StringInfoData sql;
    initStringInfo(&sql);
    appendStringInfo(&sql, "CREATE FOREIGN TABLE %s (", quote_identifier(folded(table->name)));
    for (size_t i = 0; i < table->column_count; i++) {
        if (i) appendStringInfoString(&sql, ", ");
        add_column(&sql, &table->columns[i]);
    }
    if (cursors) /* as generated columns, they stay out of COPY and cannot be set */
        appendStringInfoString(&sql, ", _cursor pg_catalog.text GENERATED ALWAYS AS (NULL) STORED"
                                     ", _after pg_catalog.text GENERATED ALWAYS AS (NULL) STORED");
    appendStringInfo(&sql, ") SERVER %s OPTIONS (table_name %s)", quote_identifier(server),
                     quote_literal_cstr(table->name));
    return sql.data;
}

static bool wants_cursors(List *options)
{
    bool cursors = false;
    ListCell *cell;
    foreach (cell, options) {
        DefElem *option = lfirst(cell);
        if (strcmp(option->defname, "cursors") != 0)
            ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                    errmsg("invalid option \"%s\"", option->defname),
                    errhint("The options here are: cursors."));
        cursors = defGetBoolean(option);
    }
    return cursors;
}

static void free_list(void *list)
{
    sk_table_list_free(list);
}

/* PostgreSQL applies LIMIT TO and EXCEPT to the result. */
List *fdw_import(ImportForeignSchemaStmt *statement, Oid server)
{
    bool cursors = wants_cursors(statement->options);
    sidekey_db *db = fdw_open_store(GetForeignServer(server)->options);
    sk_table_list *all = palloc0_object(sk_table_list);
    fdw_on_reset(free_list, all);

    sk_session *session;
    sk_error err;
    fdw_check(sk_session_begin(&session, db->store, SK_READ, &err), &err);
    sk_status status = sk_catalog_list(all, db->catalog, session, &err);
    sk_session_end(session);
    fdw_check(status, &err);

    List *definitions = NIL;
    for (size_t i = 0; i < all->count; i++)
        definitions =
            lappend(definitions, definition_of(all->tables[i], statement->server_name, cursors));
    return definitions;
}
