#include "model.h"

#include <inttypes.h>

const char *const ROW_KEYS[] = {"k0", "k1", "k2", "k3", "k4", "k5"};
const char *const COLUMN_NAMES[] = {"a", "b", "c", "n", "u"};

const char CREATE_TABLE[] = "CREATE TABLE t (k TEXT PRIMARY KEY, a BIGINT, b BIGINT, c BIGINT, "
                            "n BIGINT, u BIGINT FROM 'x:u') WITH (family = 'd')";

#define LETTER(text)                                                                               \
    {                                                                                              \
        (const uint8_t *)(text), 1                                                                 \
    }

static const sk_cell_name CELLS[] = {{LETTER("d"), LETTER("a")}, {LETTER("d"), LETTER("b")},
                                     {LETTER("d"), LETTER("c")}, {LETTER("d"), LETTER("n")},
                                     {LETTER("x"), LETTER("u")}, {LETTER("x"), LETTER("z")}};

const sk_stored_table MODEL_TABLE = {"t", 0, CELLS, SK_COUNT(CELLS), LETTER("d")};

enum { A = 1 << COLUMN_A, B = 1 << COLUMN_B };

const model_index INDEXES[] = {
    {"ix_covering", "(a, b DESC) INCLUDE (c) WITH (buckets = 1)", A | B},
    {"ix_falling", "(b DESC) INCLUDE (c) WITH (buckets = 3, salt = 'rowkey')", B},
    {"ix_plain", "(a)", A},
    {"ix_partial", "(b) INCLUDE (c, n) WHERE a = 1", B},
    {"ix_salted", "(b, a) WITH (buckets = 2, salt = 'column')", A | B},
    {"ix_hot", "(a, b) INCLUDE (c, n) WITH (cover = 'hot')", A | B},
};

size_t model_row_number(sk_slice key)
{
    size_t row = 0;
    while (row < ROW_COUNT && !sk_slice_equal(key, sk_slice_str(ROW_KEYS[row])))
        row++;
    return row;
}

static model_row blank_row(bool exists)
{
    return (model_row){exists, {NONE, NONE, NONE, NONE, NONE}};
}

model_row model_read(const sim_table *table, size_t row)
{
    model_row state = blank_row(false);
    const sim_row *stored = table ? table_row(table, sk_slice_str(ROW_KEYS[row])) : NULL;
    for (const sim_cell *cell = stored ? stored->cells : NULL; cell; cell = cell->next) {
        if (!cell->time) continue;
        bool stamp = sk_slice_equal(cell->name.qualifier, sk_slice_str(SK_STAMP_QUALIFIER));
        state.exists |= !stamp || cell->value.data[0] == SK_STAMP_LIVE;
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (sk_slice_equal(cell->name.qualifier, CELLS[i].qualifier))
                state.values[i] = (int64_t)sk_load_be(cell->value.data, cell->value.size);
    }
    return state;
}

bool model_agree(const model_row *a, const model_row *b, unsigned columns)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (columns >> i & 1 && a->values[i] != b->values[i]) return false;
    return true;
}

bool model_equal(const model_row *a, const model_row *b)
{
    return a->exists == b->exists && model_agree(a, b, ~0U);
}

const char *model_show(sim_world *world, const model_row *row)
{
    if (!row->exists) return "absent";
    const char *text = "";
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (row->values[i] != NONE)
            text = world_text(world, "%s%s%s=%" PRId64, text, *text ? " " : "", COLUMN_NAMES[i],
                              row->values[i]);
    return world_text(world, "(%s)", text);
}

sidekey_value model_value(int64_t value)
{
    return value == NONE ? sidekey_null() : sidekey_integer(value);
}

static model_row set_columns(const model_change *change, model_row row)
{
    row.exists = true;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (change->columns >> i & 1) row.values[i] = change->values[i];
    if (change->increments && row.values[COLUMN_N] != NONE) row.values[COLUMN_N]++;
    return row;
}

bool model_refuses(const model_change *change, const model_row *row)
{
    if (!change->made || !row->exists) return false;
    model_row wanted = set_columns(change, blank_row(true));
    return change->action == SIDEKEY_INSERT ||
           (change->action == SIDEKEY_ENSURE && !model_equal(row, &wanted));
}

model_row model_apply(const model_change *change, const model_row *row)
{
    if (!change->made || (change->filtered && row->values[COLUMN_A] != change->where_a))
        return *row;
    switch (change->action) {
    case SIDEKEY_REPLACE: return set_columns(change, blank_row(true));
    case SIDEKEY_UPSERT: return set_columns(change, *row);
    case SIDEKEY_UPDATE: return row->exists ? set_columns(change, *row) : *row;
    case SIDEKEY_DELETE: return blank_row(false);
    default: return row->exists ? *row : set_columns(change, *row);
    }
}
