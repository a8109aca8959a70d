/* A foreign table beside the table that it stands for, and what a statement's scans share. */
#include "fdw.h"

#include <utils/rel.h>

#include "core/row.h"

/* ---- Tables ---------------------------------------------------------------------------------- */

static int find_column(const sk_table *table, const char *name, size_t likely)
{
    if (likely < table->column_count && sk_same_name(table->columns[likely].name, name))
        return (int)likely;
    if (sk_same_name(name, "_cursor")) return FDW_CURSOR;
    if (sk_same_name(name, "_after")) return FDW_AFTER;
    size_t column;
    sk_error err;
    fdw_check(sk_table_find_column(&column, table, name, &err), &err);
    return (int)column;
}

static void check_type(Relation relation, Form_pg_attribute attribute, sk_type type)
{
    if (fdw_type_fits(attribute->atttypid, type)) return;
    char name[SK_TYPE_NAME_SIZE];
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
            errmsg("column \"%s\" of foreign table \"%s\" has type %s, but holds Sidekey's %s",
                   NameStr(attribute->attname), RelationGetRelationName(relation),
                   format_type_be(attribute->atttypid), sk_type_name(name, type)),
            errhint("Declare it as %s, or import the table again.", fdw_type_name(type)));
}

static void release_table(void *self)
{
    sk_table_release(((fdw_table *)self)->table);
}

static sk_status look_up(fdw_table *self, const char *name, sk_session *session, sk_error *err)
{
    if (session) return sk_catalog_find(&self->table, self->db->catalog, session, name, err);
    sk_view view;
    SK_TRY(sk_view_open(&view, self->db, SK_READ, name, err));
    self->table = sk_table_retain(view.table);
    sk_view_close(&view);
    return SIDEKEY_OK;
}

fdw_table *fdw_open_table(Relation relation, List *description, sidekey_db *db, sk_session *session)
{
    int count = RelationGetNumberOfAttributes(relation);
    fdw_table *self = palloc(sizeof *self + count * sizeof *self->attributes);
    *self = (fdw_table){.db = db, .attribute_count = count};
    fdw_on_reset(release_table, self);
    sk_error err;
    fdw_check(look_up(self, strVal(list_nth(description, FDW_TABLE_NAME)), session, &err), &err);

    for (int i = 0; i < count; i++) {
        Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
        const char *name = strVal(list_nth(description, FDW_COLUMN_NAMES + i));
        int column = attribute->attisdropped ? FDW_DROPPED : find_column(self->table, name, i);
        self->attributes[i] = (struct fdw_attribute){column, attribute->atttypid};
        if (column == FDW_DROPPED) continue;
        check_type(relation, attribute,
                   column < 0 ? (sk_type){SK_TEXT} : self->table->columns[column].codec.type);
    }
    return self;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static _Noreturn void refuse_zero(const sk_table *table, int column, sk_slice key)
{
    char shown[128];
    sk_buf text = {0};
    sk_row_show_key(&text, table, key);
    strlcpy(shown, sk_buf_str(&text), sizeof shown);
    sk_buf_free(&text);
    sk_error err;
    sk_error_set(&err, SIDEKEY_INVALID,
                 "column %s holds a zero byte, which PostgreSQL's text cannot: declare it as bytea "
                 "to read the row with key '%s'",
                 table->columns[column].name, shown);
    fdw_raise(&err);
}

static void fill_attribute(TupleTableSlot *slot, const fdw_table *self, int attribute,
                           const sk_value *row, sk_slice key)
{
    struct fdw_attribute as = self->attributes[attribute - 1];
    if (as.column < 0 || sk_is_null(&row[as.column])) return;
    const sk_value *value = &row[as.column];
    if (value->kind == SIDEKEY_TEXT && as.type != BYTEAOID && value->as.bytes.size &&
        memchr(value->as.bytes.data, 0, value->as.bytes.size))
        refuse_zero(self->table, as.column, key);
    slot->tts_values[attribute - 1] = fdw_datum(value, as.type);
    slot->tts_isnull[attribute - 1] = false;
}

void fdw_fill_slot(TupleTableSlot *slot, const fdw_table *self, const List *attributes, bool all,
                   const sk_value *row, sk_slice key)
{
    memset(slot->tts_isnull, true, self->attribute_count * sizeof *slot->tts_isnull);
    int count = all ? self->attribute_count : list_length(attributes);
    for (int i = 0; i < count; i++)
        fill_attribute(slot, self, all ? i + 1 : list_nth_int(attributes, i), row, key);
}

/* ---- Statements ------------------------------------------------------------------------------ */

static fdw_statement *statements; /* cursors and functions keep several open */

static void end_statement(void *argument)
{
    fdw_statement *self = argument, **link = &statements;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    sk_session_end(self->session);
}

fdw_statement *fdw_statement_of(EState *estate, sidekey_db *db)
{
    for (fdw_statement *each = statements; each; each = each->next)
        if (each->estate == estate && each->db == db) return each;

    MemoryContext before = MemoryContextSwitchTo(estate->es_query_cxt);
    fdw_statement *self = palloc_object(fdw_statement);
    fdw_on_reset(end_statement, self);
    *self = (fdw_statement){statements, estate, db};
    statements = self;
    MemoryContextSwitchTo(before);
    self->scan.limit = fdw_allow_scan ? SIDEKEY_ANY_SCAN : sk_db_scan_limit(db);
    sk_error err;
    fdw_check(sk_session_begin(&self->session, db->store, SK_READ, &err), &err);
    return self;
}

/* A ctid is all that PostgreSQL hands from a scan to its UPDATE beside the row's columns, and those
 * do not tell a key that is a bad value, or is spelt in a way of its own. */
void fdw_note_sighting(ItemPointer ctid, fdw_statement *self, fdw_sighting sighting)
{
    MemoryContext before = MemoryContextSwitchTo(self->estate->es_query_cxt);
    fdw_sighting *copy = palloc(sizeof *copy + sighting.key.size);
    *copy = sighting;
    copy->key.data = memcpy(copy + 1, sighting.key.data, sighting.key.size);
    ItemPointerSet(ctid, list_length(self->sightings), FirstOffsetNumber);
    self->sightings = lappend(self->sightings, copy);
    MemoryContextSwitchTo(before);
}

const fdw_sighting *fdw_find_sighting(const fdw_statement *self, ItemPointer ctid)
{
    return list_nth(self->sightings, (int)ItemPointerGetBlockNumber(ctid));
}
