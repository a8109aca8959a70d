/* Makes up writes, in SQL and in batches, and applies each to all three sides. */
#include "property.h"

#include <inttypes.h>

enum { MAX_CHANGES = 150 };

/* The columns that a write gives: the key or its two fields, and then some cells. */
typedef struct layout {
    bool by_fields;
    size_t cells[MAX_COLUMNS], cell_count;
} layout;

typedef struct new_row {
    size_t key; /* its place in the pool */
    sample cells[MAX_COLUMNS];
} new_row;

static size_t any_cell(world *w)
{
    size_t place;
    do
        place = any_column(w);
    while (w->columns[place].source != SIDEKEY_FROM_CELL);
    return place;
}

static layout any_layout(world *w, unsigned percent_of_cells)
{
    layout made = {.by_fields = w->columns[1].source == SIDEKEY_FROM_FIELD && chance(w, 30)};
    for (size_t i = 0; i < w->column_count; i++)
        if (w->columns[i].source == SIDEKEY_FROM_CELL && chance(w, percent_of_cells))
            made.cells[made.cell_count++] = i;
    return made;
}

static new_row any_row(world *w, const layout *l)
{
    new_row row;
    do
        row.key = below(w, w->columns[0].pool_size);
    while (l->by_fields && strcmp(w->columns[2].pool[row.key].spellings, "NULL") == 0);
    for (size_t i = 0; i < l->cell_count; i++)
        row.cells[i] = value_for(w, &w->columns[l->cells[i]]);
    return row;
}

static const char *native_key(world *w, size_t key)
{
    return native_literal(w, w->columns[0].pool[key]);
}

static const char *any_key(world *w)
{
    return constant(w, &w->columns[0], w->columns[0].pool[below(w, w->columns[0].pool_size)]);
}

/* Each cell's name behind ", " and `table`. */
static const char *cell_names(world *w, const layout *l, const char *table)
{
    const char *names = "";
    for (size_t i = 0; i < l->cell_count; i++)
        names = format(w, "%s, %s%s", names, table, w->columns[l->cells[i]].name);
    return names;
}

/* ---- SQL ------------------------------------------------------------------------------------- */

static const char *row_script(world *w, const layout *l, const new_row *row)
{
    const column *c = w->columns;
    const char *values = constant(w, &c[0], c[0].pool[row->key]);
    if (l->by_fields)
        values = either(
            w, format(w, "%s, %s", c[1].pool[row->key].spellings, c[2].pool[row->key].spellings),
            native_key(w, row->key));
    for (size_t i = 0; i < l->cell_count; i++)
        values = format(w, "%s, %s", values, constant(w, &c[l->cells[i]], row->cells[i]));
    return format(w, "(%s)", values);
}

static const char *any_insert(world *w)
{
    static const char *const VERBS[] = {"INSERT", "INSERT OR REPLACE", "REPLACE",
                                        "INSERT OR IGNORE"};
    return w->postgres ? VERBS[0] : PICK(w, VERBS);
}

static const char *insert_values(world *w)
{
    layout l = any_layout(w, 85);
    const char *rows = "";
    new_row row = any_row(w, &l);
    for (size_t count = 1 + below(w, 1 + below(w, 12)); count > 0; count--) {
        size_t previous = row.key;
        row = any_row(w, &l);
        if (chance(w, 15)) row.key = previous;
        rows = listed(w, rows, ", ", row_script(w, &l, &row));
    }
    return format(w, "%s INTO @ (%s%s) VALUES %s", any_insert(w),
                  either(w, l.by_fields ? "f1, f2" : "k", "k"), cell_names(w, &l, ""), rows);
}

/* Copies one row over many, or the first of many to one key. */
static const char *insert_select(world *w)
{
    layout l = any_layout(w, 85);
    const char *head = format(w, "%s INTO @ (k%s)", any_insert(w), cell_names(w, &l, ""));
    const char *key = any_key(w), *cells = cell_names(w, &l, "b.");
    if (chance(w, 50))
        return format(w, "%s SELECT %s%s FROM @ b WHERE %s ORDER BY b.k LIMIT 1", head, key, cells,
                      predicate_script(w, "b.", 1));
    condition c = equality(w, any_column(w));
    return format(w, "%s SELECT a.k%s FROM @ a, @ b WHERE b.k = %s AND %s", head, cells, key,
                  condition_script(w, "a.", &c));
}

static const char *assignment(world *w, size_t place)
{
    const column *cell = &w->columns[place];
    const char *value = constant(w, cell, value_for(w, cell));
    if (chance(w, 15)) value = format(w, "coalesce(%s, %s)", cell->name, value);
    return format(w, "%s = %s", cell->name, value);
}

/* Most predicates match many rows, which would soon leave none, or all alike. */
static const char *narrow_predicate(world *w)
{
    condition c = equality(w, any_column(w));
    const char *first = condition_script(w, "", &c);
    return chance(w, 30) ? first : format(w, "%s AND %s", first, predicate_script(w, "", 1));
}

static const char *update_cells(world *w)
{
    size_t first = any_cell(w), second = any_cell(w);
    const char *set = assignment(w, first);
    if (second != first) set = format(w, "%s, %s", set, assignment(w, second));
    return format(w, "UPDATE @ SET %s WHERE %s", set, narrow_predicate(w));
}

/* With several rows, the outcome under OR REPLACE would depend on their order. */
static const char *update_key(world *w)
{

    const char *set = format(w, "k = %s", any_key(w));
    if (chance(w, 50)) set = format(w, "%s, %s", set, assignment(w, any_cell(w)));
    if (chance(w, 20)) return format(w, "UPDATE @ SET %s WHERE %s", set, narrow_predicate(w));
    const char *clause = chance(w, 50) && !w->postgres ? " OR REPLACE" : "";
    return format(w, "UPDATE%s @ SET %s WHERE k = %s", clause, set, any_key(w));
}

static const char *delete_rows(world *w)
{
    return format(w, "DELETE FROM @ WHERE %s", narrow_predicate(w));
}

static void write_in_sql(world *w)
{
    static const char *(*const WRITES[])(world *) = {
        insert_values, insert_values, insert_values, insert_select,
        update_cells,  update_cells,  update_key,    delete_rows,
    };
    const char *script = PICK(w, WRITES)(w);
    if (w->postgres && strncmp(script, "INSERT", 6) == 0 && chance(w, 50))
        script = format(w, "%s ON CONFLICT DO NOTHING", script);
    int64_t expected = change(w, NATIVE, script);
    for (side on = INDEXED; on <= TWIN; on++) {
        int64_t got = change(w, on, script);
        if (got != expected)
            report(w, "changed %" PRId64 " rows, not %" PRId64 " (-1: refused)", got, expected);
    }
}

/* ---- Batches --------------------------------------------------------------------------------- */

typedef struct batch_model {
    layout layout;
    sidekey_on_refusal on_refusal;
    struct {
        sidekey_action action;
        new_row row;
    } changes[MAX_CHANGES];
    size_t count;
    sidekey_outcome outcome;
    uint64_t unread; /* replacements that may go uncounted */
} batch_model;

static bool native_has(world *w, const char *where)
{
    return evaluate(w, format(w, "EXISTS (SELECT * FROM native WHERE %s)", where)).as.integer;
}

static bool is_ensured(world *w, const layout *l, const new_row *row)
{
    const char *where = format(w, "k = %s", native_key(w, row->key));
    for (size_t i = 0, given = 0; i < w->column_count; i++) {
        if (w->columns[i].source != SIDEKEY_FROM_CELL) continue;
        sample value =
            given < l->cell_count && l->cells[given] == i ? row->cells[given++] : NULL_SAMPLE;
        where = format(w, "%s AND %s IS %s", where, w->columns[i].name, native_literal(w, value));
    }
    return native_has(w, where);
}

static const char *native_change(world *w, const layout *l, sidekey_action action, bool exists,
                                 const new_row *row)
{
    const char *key = native_key(w, row->key), *values = key, *names = cell_names(w, l, "");
    for (size_t i = 0; i < l->cell_count; i++)
        values = format(w, "%s, %s", values, native_literal(w, row->cells[i]));
    if (action == SIDEKEY_DELETE) return format(w, "DELETE FROM @ WHERE k = %s", key);
    if (exists && action != SIDEKEY_REPLACE)
        return format(w, "UPDATE @ SET (k%s) = (%s) WHERE k = %s", names, values, key);
    return format(w, "REPLACE INTO @ (k%s) VALUES (%s)", names, values);
}

/* Adds a change to the model, and applies it to native SQLite unless an earlier one was refused.
 * Few may be, or few batches would do anything. */
static void model_change(world *w, batch_model *b, sidekey_action action, const new_row *row)
{
    bool exists = native_has(w, format(w, "k = %s", native_key(w, row->key)));
    bool ensured = exists && action == SIDEKEY_ENSURE && is_ensured(w, &b->layout, row);
    bool refused = exists && action <= SIDEKEY_ENSURE && !ensured;
    if (refused && chance(w, 90)) return;
    size_t tag = b->count++;
    b->changes[tag].action = action;
    b->changes[tag].row = *row;
    if (b->outcome.refused) return;

    if (refused) {
        b->outcome.refused = true;
        b->outcome.refused_tag = tag;
    } else if (ensured || (exists ? action == SIDEKEY_IGNORE : action >= SIDEKEY_UPDATE)) {
        b->outcome.skipped++;
    } else {
        b->outcome.applied++;
        b->outcome.replaced += exists;
        b->unread += exists && action == SIDEKEY_UPSERT && w->coprocessed;
        change(w, NATIVE, native_change(w, &b->layout, action, exists, row));
    }
}

static void add_change(world *w, sidekey_batch *batch, const batch_model *b, size_t tag)
{
    const new_row *row = &b->changes[tag].row;
    const column *c = w->columns;
    sidekey_value values[MAX_COLUMNS];
    size_t count = 0;
    for (size_t i = b->layout.by_fields; i <= (b->layout.by_fields ? 2 : 0); i++)
        values[count++] = api_value(w, &c[i], c[i].pool[row->key]);
    for (size_t i = 0; i < b->layout.cell_count; i++)
        values[count++] = api_value(w, &c[b->layout.cells[i]], row->cells[i]);

    const char *doing = format(w, "-- change %zu: action %d", tag, (int)b->changes[tag].action);
    for (size_t i = 0; i < count; i++)
        doing = listed(w, doing, ", ", show_value(w, &values[i]));
    announce(w, doing);
    sidekey_error err;
    require(w, sidekey_batch_add(batch, b->changes[tag].action, values, tag, &err), &err);
}

static const char *show_outcome(world *w, const sidekey_outcome *o)
{
    return format(
        w, "%" PRIu64 " applied, %" PRIu64 " replaced, %" PRIu64 " skipped, refused %" PRId64,
        o->applied, o->replaced, o->skipped, o->refused ? (int64_t)o->refused_tag : -1);
}

static void commit_batch(world *w, side on, const batch_model *b)
{
    const char *names[MAX_COLUMNS] = {b->layout.by_fields ? "f1" : "k", "f2"};
    size_t count = 1 + b->layout.by_fields;
    for (size_t i = 0; i < b->layout.cell_count; i++)
        names[count++] = w->columns[b->layout.cells[i]].name;
    const char *doing = format(w, "-- batch on %s (%s%s), on refusal %d", w->tables[on],
                               b->layout.by_fields ? "f1, f2" : "k", cell_names(w, &b->layout, ""),
                               (int)b->on_refusal);
    announce(w, doing);
    sidekey_batch *batch;
    sidekey_error err;
    require(w, sidekey_batch_open(&batch, w->db, w->tables[on], names, count, &err), &err);
    for (size_t i = 0; i < b->count; i++)
        add_change(w, batch, b, i);

    w->doing = doing;
    sidekey_outcome outcome;
    sidekey_status status = sidekey_batch_commit(&outcome, batch, b->on_refusal, &err);
    sidekey_batch_close(batch);
    if (status != SIDEKEY_EXISTS) require(w, status, &err);
    if (b->outcome.replaced - outcome.replaced <= SK_MIN(b->unread, b->outcome.replaced))
        outcome.replaced = b->outcome.replaced;
    const char *got = show_outcome(w, &outcome), *expected = show_outcome(w, &b->outcome);
    if (strcmp(got, expected) != 0 || (status == SIDEKEY_EXISTS) != b->outcome.refused)
        report(w, "status %d and %s, not %s", (int)status, got, expected);
}

static void write_in_batch(world *w, size_t tries, sidekey_action last_action)
{
    batch_model *b = allocate(w, sizeof *b);
    b->layout = any_layout(w, last_action == SIDEKEY_DELETE ? 70 : 100);
    b->on_refusal = chance(w, 50) ? SIDEKEY_APPLY_NONE : SIDEKEY_APPLY_EARLIER;
    change(w, NATIVE, "SAVEPOINT batch");
    while (tries-- > 0) {
        new_row row = any_row(w, &b->layout);
        if (b->count && chance(w, 25)) {
            const new_row *earlier = &b->changes[below(w, b->count)].row;
            row.key = earlier->key;
            if (chance(w, 30)) row = *earlier;
        }
        model_change(w, b, (sidekey_action)below(w, (size_t)last_action + 1), &row);
    }
    if (b->outcome.refused && b->on_refusal == SIDEKEY_APPLY_NONE) {
        change(w, NATIVE, "ROLLBACK TO batch");
        b->outcome = (sidekey_outcome){.refused = true, .refused_tag = b->outcome.refused_tag};
    }
    change(w, NATIVE, "RELEASE batch");
    commit_batch(w, INDEXED, b);
    commit_batch(w, TWIN, b);
}

void fill_tables(world *w)
{
    write_in_batch(w, MAX_CHANGES, SIDEKEY_UPSERT);
}

void write_rows(world *w)
{
    if (chance(w, 65))
        write_in_sql(w);
    else
        write_in_batch(w, 1 + below(w, 30), SIDEKEY_DELETE);
}
