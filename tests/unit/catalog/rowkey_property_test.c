/* Plans over random tables, keys and conditions, checked against decoding every key.
 *
 * Values come from tiny domains that are rich in separators, zeros, 0xff and sign changes, and
 * keys are damaged now and then, so that conditions match often and at the awkward places. */
#include "unit/catalog/definitions.h"

#include "core/rowkey.h"

enum { TABLES = 1500, KEYS = 60, QUERIES = 25, MOST_COLUMNS = 5 };

typedef struct sample {
    sk_slice key;
    sk_value row[MOST_COLUMNS];
} sample;

typedef struct query {
    sk_ranges ranges[MOST_COLUMNS];
    const sk_ranges *allowed[MOST_COLUMNS];
    size_t order_column;
} query;

/* How often the checks had something to check. */
typedef struct coverage {
    size_t narrowed, several_fields, ranged, ordered;
} coverage;

/* ---- Tables ---------------------------------------------------------------------------------- */

static const struct {
    const char *declaration;
    size_t width; /* 0 if it varies */
} TYPES[] = {
    {"TEXT", 0},
    {"TEXT", 0},
    {"BLOB", 0},
    {"BLOB", 0},
    {"TEXT ENCODING phoenix", 0},
    {"BOOLEAN", 1},
    {"BOOLEAN ENCODING text", 0},
    {"SMALLINT", 2},
    {"SMALLINT", 2},
    {"SMALLINT ENCODING phoenix", 2},
    {"INT ENCODING text", 0},
    {"INT ENCODING padded(2)", 2},
    {"REAL", 4},
    {"DOUBLE ENCODING phoenix", 8},
    {"DECIMAL(5,1)", 0},
    {"DECIMAL ENCODING phoenix", 0},
    {"DATE", 8},
    {"TIMESTAMP ENCODING text", 0},
    {"TIMESTAMP ENCODING epoch_seconds", 8},
    {"TIMESTAMP ENCODING date('yyyyMMddHH', '+08:00')", 10},
};

static const char *const SEPARATORS[] = {"'_'", "'_'", "'__'", "'1'", "'a_'", "x'00'", "x'ff'"};

static void add_random_steps(bench *b)
{
    for (size_t steps = roll(b, 4); steps > 0; steps--) {
        size_t kind = roll(b, 6), first = roll(b, 2) * roll(b, 4);
        if (kind == 0) sk_buf_add_str(&b->text, " reverse");
        if (kind == 1) sk_buf_printf(&b->text, " slice(%zu)", first);
        if (kind == 2) sk_buf_printf(&b->text, " slice(%zu, %zu)", first, 1 + roll(b, 3));
        if (kind >= 3) sk_buf_printf(&b->text, " split(%s, %zu)", PICK(b, SEPARATORS), first);
    }
}

/* Mostly slices and then splits that follow each other, as real keys have them. */
static bool define_random_table(bench *b)
{
    size_t fields = roll(b, MOST_COLUMNS), sliced = roll(b, fields + 1), offset = 0, part = 0;
    const char *separator = PICK(b, SEPARATORS);
    sk_buf_printf(&b->text, "CREATE TABLE t (k %s PRIMARY KEY",
                  fields && roll(b, 4) ? "BLOB" : PICK(b, TYPES).declaration);
    for (size_t i = 0; i < fields; i++) {
        size_t type = roll(b, SK_COUNT(TYPES));
        size_t width = TYPES[type].width ? TYPES[type].width : 1 + roll(b, 2);
        sk_buf_printf(&b->text, ", f%zu %s FROM KEY", i, TYPES[type].declaration);
        if (roll(b, 5) == 0) {
            add_random_steps(b);
        } else if (i >= sliced) {
            sk_buf_printf(&b->text, " slice(%zu) split(%s, %zu)", offset, separator, part++);
        } else if (i + 1 == fields && roll(b, 2)) {
            sk_buf_printf(&b->text, " slice(%zu)", offset);
        } else {
            sk_buf_printf(&b->text, " slice(%zu, %zu)", offset, width);
            offset += width;
        }
        if (roll(b, 8) == 0) sk_buf_add_str(&b->text, " reverse");
    }
    sk_buf_add_str(&b->text, ")");
    if (!try_table(b, keep_text(b, &b->text))) return true;
    assert_non_null(strstr(b->err.message, "its slice has"));
    return false;
}

/* ---- Values and keys ------------------------------------------------------------------------- */

static void add_random_bytes(bench *b, sk_buf *out, size_t count)
{
    static const uint8_t BYTES[] = {'a', 'a', 'a', 'b', '_', '1', '1', '0', 0, 0x80, 0xff};
    while (count--)
        sk_buf_add_byte(out, PICK(b, BYTES));
}

/* A constant that a column of this type can be compared with, but perhaps not hold. */
static sk_value random_constant(bench *b, sk_type type)
{
    static const int64_t NUMBERS[] = {-32768, -256, -1, 0, 0, 1, 1, 2, 11, 99, 255, 32767, 70000};
    static const int64_t TIMES[] = {-86400000, -1000,   -1,      0,        0,        1,
                                    1000,      3600000, 3600001, 86400000, 172800000};
    if (type.id == SK_TEXT || type.id == SK_BLOB) {
        add_random_bytes(b, &b->text, roll(b, 4));
        size_t size = b->text.size;
        return sidekey_blob(keep_text(b, &b->text), size);
    }
    if (type.id == SK_DATE || type.id == SK_TIMESTAMP) return sidekey_timestamp(PICK(b, TIMES));
    if (type.id == SK_BOOLEAN) return sidekey_boolean(roll(b, 2));
    return sidekey_scaled(PICK(b, NUMBERS), roll(b, 6) == 0);
}

static bool random_value(sk_value *value, bench *b, sk_type type)
{
    sk_value constant = random_constant(b, type);
    char *buffer = sk_arena_alloc(&b->arena, SIDEKEY_FORMAT_SIZE);
    return buffer && !sk_value_convert(value, buffer, &constant, type, &b->err);
}

static void decode_row(sample *s, bench *b)
{
    for (size_t i = 0; i < b->table.column_count; i++)
        sk_rowkey_decode(&s->row[i], &b->table.columns[i], s->key, &b->arena);
}

/* Composes a key if it can, and then checks that the key gives the values back. */
static bool compose_key(sk_buf *key, bench *b, const sample *like)
{
    const sk_table *table = &b->table;
    sk_value row[MOST_COLUMNS] = {0};
    for (size_t i = table->column_count > 1; i < table->column_count; i++) {
        if (like && roll(b, 3))
            row[i] = like->row[i];
        else if (!random_value(&row[i], b, table->columns[i].codec.type))
            return false;
    }
    key->size = 0;
    if (sk_rowkey_encode(key, table, row, &b->arena, &b->err)) return false;
    sample made = {.key = sk_buf_slice(key)};
    decode_row(&made, b);
    for (size_t i = 0; i < table->column_count; i++)
        assert_true(sk_is_null(&row[i]) || sk_value_compare(&row[i], &made.row[i]) == 0);
    return true;
}

static void make_samples(sample *samples, bench *b)
{
    sk_buf key = {0};
    for (size_t i = 0; i < KEYS; i++) {
        bool composed = false;
        for (int tries = 0; tries < 5 && !composed; tries++)
            composed = compose_key(&key, b, i && roll(b, 4) ? &samples[roll(b, i)] : NULL);
        if (!composed) key.size = 0;
        if (roll(b, 5) == 0) key.size = roll(b, key.size);
        if (!key.size || roll(b, 5) == 0) add_random_bytes(b, &key, 1 + roll(b, 6));
        samples[i].key = sk_arena_copy(&b->arena, sk_buf_slice(&key));
        decode_row(&samples[i], b);
    }
    sk_buf_free(&key);
}

/* ---- Queries --------------------------------------------------------------------------------- */

static sk_ranges random_condition(bench *b, size_t column, const sample *samples,
                                  const sample *target, bool equality)
{
    sk_type type = b->table.columns[column].codec.type;
    sidekey_operator op = equality ? SIDEKEY_EQ : (sidekey_operator)roll(b, SIDEKEY_NOT_NULL + 1);
    if (op == SIDEKEY_PREFIX && type.id != SK_TEXT && type.id != SK_BLOB) op = SIDEKEY_GE;
    bool is_list = op == SIDEKEY_EQ || op == SIDEKEY_NE || op == SIDEKEY_PREFIX;
    size_t count = op >= SIDEKEY_IS_NULL ? 0 : is_list && roll(b, 2) ? 3 : 1;
    sk_value values[3];
    for (size_t i = 0; i < count; i++) {
        values[i] = (equality && i == 0 ? target : &samples[roll(b, KEYS)])->row[column];
        if (sk_is_null(&values[i]) || roll(b, equality ? 8 : 2) == 0)
            values[i] = random_constant(b, type);
    }
    sk_ranges ranges;
    if (sk_ranges_make(&ranges, &b->arena, type, op, values, count, &b->err))
        give_up("%s", b->err.message);
    return ranges;
}

static void make_query(query *q, bench *b, const sample *samples)
{
    size_t count = b->table.column_count, equal_until = roll(b, count + 1);
    const sample *target = &samples[roll(b, KEYS)];
    *q = (query){.order_column = roll(b, 5) ? roll(b, count) : SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        bool equality = i > 0 && i < equal_until, usual = equality || i == equal_until;
        if (usual == (roll(b, 6) == 0)) continue;
        sk_ranges *ranges = &q->ranges[i];
        *ranges = random_condition(b, i, samples, target, equality);
        q->allowed[i] = ranges;
        if (equality || roll(b, 2)) continue;
        sk_ranges more = random_condition(b, i, samples, target, false);
        assert_false((roll(b, 3) ? sk_ranges_intersect : sk_ranges_unite)(ranges, &b->arena,
                                                                          *ranges, more, &b->err));
    }
}

static bool matches(const sample *s, const query *q)
{
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        if (q->allowed[i] && !sk_ranges_contain(*q->allowed[i], &s->row[i])) return false;
    return true;
}

/* ---- Checks ---------------------------------------------------------------------------------- */

static bool is_before_end(sk_slice key, const sk_key_range *range)
{
    return !range->end.size || sk_slice_compare(key, range->end) < 0;
}

static bool holds(const sk_key_plan *plan, const sk_key_range *range, sk_slice key)
{
    if (plan->exact_keys) return sk_slice_equal(key, range->start);
    return sk_slice_compare(key, range->start) >= 0 && is_before_end(key, range);
}

static const char *fault_in_ranges(const sk_key_plan *plan)
{
    for (size_t i = 0; i < plan->range_count; i++) {
        const sk_key_range *range = &plan->ranges[i];
        if (!is_before_end(range->start, range)) return "a range is empty";
        if (plan->exact_keys && range->end.size != range->start.size + 1) return "a key is a range";
        for (const sk_key_range *earlier = plan->ranges; earlier < range; earlier++) {
            if (!is_before_end(range->start, earlier)) continue;
            if (is_before_end(earlier->start, range)) return "ranges overlap";
            if (!plan->ordered) return "ranges do not rise";
        }
    }
    return NULL;
}

/* Reads the samples, which are sorted by key, as a scan would. */
static const char *fault_in_rows(size_t *found, const sk_key_plan *plan, const query *q,
                                 const sample *samples)
{
    const sk_value *last = NULL;
    size_t expected = 0;
    *found = 0;
    for (const sample *s = samples; s < samples + KEYS; s++)
        expected += matches(s, q);
    for (size_t i = 0; i < plan->range_count; i++) {
        for (const sample *s = samples; s < samples + KEYS; s++) {
            if (!holds(plan, &plan->ranges[i], s->key) || !matches(s, q)) continue;
            ++*found;
            if (!plan->ordered) continue;
            const sk_value *value = &s->row[q->order_column];
            if (q->order_column == 0 && sk_is_null(value)) continue; /* it has no place */
            if (last && sk_value_compare(last, value) > 0) return "rows are out of order";
            last = value;
        }
    }
    return *found == expected ? NULL : "rows are lost";
}

static int compare_keys(const void *a, const void *b)
{
    return sk_slice_compare(((const sample *)a)->key, ((const sample *)b)->key);
}

static void check_table(coverage *seen, bench *b, size_t seed)
{
    sample samples[KEYS] = {0};
    make_samples(samples, b);
    qsort(samples, KEYS, sizeof *samples, compare_keys);
    for (size_t i = 0; i < QUERIES; i++) {
        query q;
        sk_key_plan plan;
        size_t found = 0;
        make_query(&q, b, samples);
        assert_false(
            sk_rowkey_plan(&plan, &b->arena, &b->table, q.allowed, q.order_column, &b->err));
        const char *fault = fault_in_ranges(&plan);
        if (!fault) fault = fault_in_rows(&found, &plan, &q, samples);
        if (fault) give_up("seed %zu, query %zu: %s in %s", seed, i, fault, b->table.sql);
        seen->narrowed += found && plan.bound_count;
        seen->several_fields += found && plan.bound_count > 1;
        seen->ranged += found && plan.last_is_range;
        seen->ordered += found > 1 && plan.ordered && q.order_column > 0;
    }
}

static void plans_lose_no_row(void **state)
{
    bench *b = *state;
    coverage seen = {0};
    for (size_t seed = 0; seed < TABLES; seed++) {
        b->random = seed;
        if (define_random_table(b)) check_table(&seen, b, seed);
        sk_arena_reset(&b->arena);
    }
    print_message(
        "with rows: %zu narrowed, %zu by several fields, %zu by a range, %zu in a field's order\n",
        seen.narrowed, seen.several_fields, seen.ranged, seen.ordered);
    assert_true(seen.several_fields > TABLES / 2 && seen.ranged > TABLES &&
                seen.ordered > TABLES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {BENCH_TEST(plans_lose_no_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
