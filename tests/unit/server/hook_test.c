/* The coprocessor's two calls, case by case. */
#include <pthread.h>
#include <stdio.h>

#include "unit/catalog/definitions.h"
#include "unit/server/calls.h"

#include "core/ascii.h"
#include "core/entry.h"
#include "core/note.h"
#include "core/versions.h"

enum { ROOM = 256 << 10 };

static const char TABLE[] = "CREATE TABLE t (k TEXT PRIMARY KEY, x TEXT, y TEXT, z TEXT FROM 'e:z',"
                            " g TEXT AS (lower(z)), h TEXT AS (coalesce(y, k)))";
static const char SKIPS[] = ",\"skips_nulls\":true";
static const index_spec BY_X[] = {{"CREATE INDEX a ON t (x) INCLUDE (y)", .more = SKIPS}, {0}};

typedef struct call {
    bench b;
    uint8_t *room;
    sk_buf summary, plan, parts[PART_COUNT];
    plan_item item;    /* of the last plan, ... */
    plan_step first;   /* ... and its first step */
    sk_status deep[3]; /* what go_deep() got, since only the main thread may fail a test */
} call;

static int setup(void **state)
{
    call *c = *state = calloc(1, sizeof(call));
    if (c) c->room = sk_arena_calloc(&c->b.arena, ROOM + 1, 1);
    if (!c || !c->room) return -1;
    c->room++; /* Java promises no alignment */
    return 0;
}

static int teardown(void **state)
{
    call *c = *state;
    sk_buf_free(&c->summary);
    sk_buf_free(&c->plan);
    return bench_teardown(state);
}

#define CALL_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static sk_status try_compile(call *c, size_t room_size)
{
    sk_buf_clear(&c->summary);
    return sk_hook_compile(&c->summary, c->room, room_size, sk_buf_slice(&c->b.text), &c->b.err);
}

static call *compile(void **state, const char *table, const char *more, const index_spec *indexes)
{
    call *c = *state;
    sk_buf_clear(&c->b.text);
    add_record(&c->b.text, table, more, indexes);
    if (try_compile(c, ROOM)) give_up("%s", c->b.err.message);
    assert_int_not_equal(c->summary.size, 0);
    return c;
}

/* Adds to a part a cell of family d, which keeps three versions. */
static void add(call *c, size_t part, uint8_t type, int64_t time, int64_t ttl_ms,
                const char *qualifier, const char *value)
{
    add_family(&c->parts[part], "d", 3, 0);
    add_cell(&c->parts[part], type, time, part == WRITTEN_PART ? WRITTEN : 1, ttl_ms, qualifier,
             sk_slice_str(value));
}

static sk_status try_plan(call *c)
{
    sk_buf rows = {0};
    add_row(&rows, sk_slice_str("1"), c->parts);
    sk_buf_clear(&c->plan);
    sk_status status = sk_hook_plan(&c->plan, c->room, sk_buf_slice(&rows), &c->b.err);
    sk_buf_free(&rows);
    return status;
}

static void add_letters(sk_buf *out, sk_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (sk_ascii_is_letter(bytes.data[i])) sk_buf_add_byte(out, bytes.data[i]);
}

/* Plans the row, and shows each step as its place and the letters of its key, and then "=" and the
 * letters that it settles, "-" if it erases, "?" for a hint, or "." if it stays pending. */
static const char *planned(call *c)
{
    if (try_plan(c)) give_up("%s", c->b.err.message);
    sk_slice rest = sk_buf_slice(&c->plan);
    sk_buf *text = &c->b.text;
    sk_buf_clear(text);
    assert_true(take_item(&c->item, &rest));
    for (size_t i = 0; i < c->item.count; i++) {
        plan_step step;
        if (!take_step(&step, &rest) || step.announced.size != 1) give_up("%s", "a bad step");
        bool hint = step.announced.data[0] == SK_ENTRY_HINT;
        assert_true(hint ? step.settling == SK_HOOK_LEAVE
                         : step.announced.data[0] == SK_ENTRY_PENDING);
        if (i == 0) c->first = step;
        sk_buf_printf(text, "%s%d", i ? " " : "", (int)step.place);
        add_letters(text, step.key);
        sk_buf_printf(text, "%c", hint ? '?' : ".=-"[step.settling]);
        add_letters(text, step.settled);
    }
    assert_int_equal(rest.size, 0);
    return sk_buf_str(text);
}

static const char *summarized(call *c)
{
    sk_buf *text = &c->b.text;
    sk_buf_clear(text);
    sk_slice rest = sk_buf_slice(&c->summary), name;
    uint64_t left = 0;
    assert_true(sk_take_be(&left, &rest, 4));
    for (uint64_t id, dense = 0, count = 0; sk_take_be(&id, &rest, 8); left--) {
        sk_buf_printf(text, "%d", (int)id);
        for (size_t i = 0; i < 4 && sk_take_sized32(&name, &rest); i++)
            sk_buf_printf(text, ",%.*s", SK_PRINT(name));
        assert_true(sk_take_be(&dense, &rest, 1) && sk_take_be(&count, &rest, 4));
        for (size_t i = 0; i < 2 * count && sk_take_sized32(&name, &rest); i++)
            sk_buf_printf(text, "%c%.*s", " :"[i % 2], SK_PRINT(name));
        sk_buf_add_str(text, dense ? " dense; " : "; ");
    }
    assert_int_equal(left, 0);
    return sk_buf_str(text);
}

static void only_maintained_coprocessor_indexes_count(void **state)
{
    const index_spec indexes[] = {
        {"CREATE INDEX own ON t (x)", .maintenance = "client"},
        {"CREATE INDEX idle ON t (x)", "idle"},
        {"CREATE INDEX a ON t (x) INCLUDE (y)", .more = ",\"journal\":\"j\""},
        {"CREATE INDEX b ON t (g)", .more = SKIPS},
        {"CREATE INDEX c ON t (h)", .more = SKIPS},
        {"CREATE INDEX d ON t (x)", "announcing", .more = SKIPS},
        {0},
    };
    call *c = compile(state, TABLE, NULL, indexes);
    assert_string_equal(summarized(c), "12,a,t.2,j,e d:x d:y dense; 13,b,t.3,,e e:z; "
                                       "14,c,t.4,,e d:y dense; 15,d,t.5,,e d:x; ");
    add(c, STORED_PART, PUT, 5, 0, "x", "p");
    add(c, WRITTEN_PART, PUT, 6, 0, "x", "q");
    assert_string_equal(planned(c), "0q= 0p- 3q. 3p.");
}

static void a_room_that_is_too_small_holds_nothing(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    size_t size = 0;
    do {
        assert_int_equal(try_compile(c, size += 100), SIDEKEY_OK);
        if (size >= SK_HOOK_LEAST_ROOM)
            assert_int_equal(try_plan(c), c->summary.size ? SIDEKEY_OK : SIDEKEY_INVALID);
    } while (!c->summary.size);
    assert_in_range(size, SK_HOOK_LEAST_ROOM + 100, ROOM);

    c->b.text.size--;
    assert_refused(&c->b, try_compile(c, ROOM), "a cut record", "damaged");
    assert_refused(&c->b, try_plan(c), "a plan after it", "no definition");
}

static void firm_entries_are_put_when_they_change(void **state)
{
    static const struct {
        uint8_t type;
        int64_t time;
        const char *qualifier, *value, *steps;
    } CASES[] = {
        {PUT, 9, "x", "r", "0r=v 0p-"},
        {PUT, 9, "x", "p", ""},
        {PUT, 9, "y", "w", "0p=w"},
        {PUT, 9, "other", "w", ""},
        {PUT, 4, "x", "r", ""},
        {PUT, 5, "x", "r", "0r=v 0p-"},
        {DELETE, 5, "x", "", "0o=v 0p-"},
        {DELETE, 4, "x", "", ""},
        {DELETE_COLUMN, 5, "x", "", "0p-"},
        {DELETE_COLUMN, 9, "y", "", "0p="},
        {DELETE_FAMILY, 9, "", "", "0p-"},
        {DELETE_FAMILY_VERSION, 5, "", "", "0o= 0p-"},
    };
    call *c = compile(state, TABLE, NULL, BY_X);
    for (size_t i = 0; i < SK_COUNT(CASES); i++) {
        add(c, STORED_PART, PUT, 3, 0, "x", "o");
        add(c, STORED_PART, PUT, 5, 0, "x", "p");
        add(c, STORED_PART, PUT, 5, 0, "y", "v");
        add(c, WRITTEN_PART, CASES[i].type, CASES[i].time, 0, CASES[i].qualifier, CASES[i].value);
        assert_string_equal(planned(c), CASES[i].steps);
        assert_int_equal(c->item.verdict + c->item.timestamp + c->item.floor, 0);
    }
}

static void what_may_change_by_itself_is_a_hint(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    add(c, STORED_PART, PUT, 5, 0, "x", "p");
    add(c, WRITTEN_PART, PUT, 6, 10, "x", "q");
    assert_string_equal(planned(c), "0p? 0q?");

    add(c, STORED_PART, DELETE_COLUMN, 9, 0, "x", "");
    add(c, WRITTEN_PART, PUT, 6, 0, "x", "q");
    assert_string_equal(planned(c), "0q?");

    add(c, STORED_PART, PUT, 5, 0, "x", "p");
    add(c, WRITTEN_PART, PUT, 6, 10, "y", "v");
    assert_string_equal(planned(c), "0p?");

    add(c, STORED_PART, PUT, 5, 0, "x", "p");
    add(c, STORED_PART, PUT, 6, 10, "x", "q");
    add(c, WRITTEN_PART, PUT, 7, 0, "x", "p");
    assert_string_equal(planned(c), "0p= 0q-");
}

static void cells_that_expire_together_go_together(void **state)
{
    const index_spec indexes[] = {{"CREATE INDEX a ON t (x, y)"}, {0}};
    call *c = compile(state, TABLE, ",\"ttl_ms\":[50,50,0]", indexes);
    for (int64_t later = 0; later <= 1; later++) {
        add_family(&c->parts[WRITTEN_PART], "d", 1, 50);
        add_cell(&c->parts[WRITTEN_PART], PUT, 7, WRITTEN, 0, "x", sk_slice_str("p"));
        add_cell(&c->parts[WRITTEN_PART], PUT, 7 + later, WRITTEN, 0, "y", sk_slice_str("v"));
        assert_string_equal(planned(c), later ? "0v? 0pv?" : "0pv?");
        assert_int_equal(c->item.floor, 7 + later);
    }
    add(c, WRITTEN_PART, PUT, INT64_MAX - 1, 0, "x", "p");
    planned(c);
    assert_int_equal(c->item.floor, INT64_C(1) << 62);
}

static void add_hidden_values(call *c, size_t part, const char *qualifier, int count)
{
    add_family(&c->parts[part], "d", 1, 0);
    add_cell(&c->parts[part], DELETE_COLUMN, INT32_MAX, 0, 0, qualifier, (sk_slice){0});
    for (int i = 0; i < count; i++) {
        char value[16];
        snprintf(value, sizeof value, "%d", i);
        add(c, part, PUT, i, 0, qualifier, value);
    }
}

static void too_many_prospects_refuse_a_write_but_not_its_cure(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    add_hidden_values(c, WRITTEN_PART, "x", SK_MAX_PROSPECTS);
    planned(c);
    assert_int_equal(c->item.count, SK_MAX_PROSPECTS);

    add_hidden_values(c, WRITTEN_PART, "x", SK_MAX_PROSPECTS + 1);
    assert_string_equal(planned(c), "");
    assert_int_equal(c->item.verdict, SK_HOOK_TOO_MANY_PROSPECTS);

    add_hidden_values(c, STORED_PART, "x", 2 * SK_MAX_PROSPECTS);
    add(c, WRITTEN_PART, PUT, INT64_C(1) << 40, 0, "x", "p");
    assert_string_equal(planned(c), "0p=");

    add_hidden_values(c, STORED_PART, "y", 2 * SK_MAX_PROSPECTS); /* only covered */
    add(c, WRITTEN_PART, PUT, 5, 0, "x", "p");
    assert_string_equal(planned(c), "0p?");

    const index_spec indexes[] = {{"CREATE INDEX a ON t (x) WHERE y = 'none'"}, {0}};
    compile(state, TABLE, NULL, indexes);
    add_hidden_values(c, WRITTEN_PART, "x", 1000);
    add_hidden_values(c, WRITTEN_PART, "y", 1000);
    planned(c);
    assert_int_equal(c->item.verdict, SK_HOOK_TOO_MANY_PROSPECTS);
}

static const char *own_write(call *c, bool exists, const char *cells, int64_t newest, int64_t time)
{
    sk_buf_add_byte(&c->parts[NOTE_PART], SK_NOTE_WRITE);
    sk_buf_add_be(&c->parts[NOTE_PART], 8, sk_guard_of(exists, sk_slice_str(cells), newest));
    add(c, WRITTEN_PART, PUT, time, 0, "x", "q");
    return planned(c);
}

static void an_own_write_needs_its_guard_and_rises_above_the_row(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    assert_string_equal(own_write(c, false, "", 0, 7), "0q=");
    assert_int_equal(c->item.timestamp, 7);

    for (int64_t newest = 20; newest <= 21; newest++) {
        add(c, STORED_PART, PUT, 20, 0, "x", "p");
        add(c, OTHER_PART, PUT, 20, 0, "x", "p");
        assert_string_equal(own_write(c, true, "\3p", newest, 7), newest == 20 ? "0q= 0p-" : "");
        assert_int_equal(c->item.verdict, newest == 20 ? SK_HOOK_PROCEED : SK_HOOK_ROW_CHANGED);
        assert_int_equal(c->item.timestamp, newest == 20 ? 20 : 0);
    }
    add(c, STORED_PART, DELETE_FAMILY, 30, 0, "", "");
    assert_string_equal(own_write(c, false, "", 0, 7), "0q=");
    assert_int_equal(c->item.timestamp, 31);

    add(c, STORED_PART, DELETE_FAMILY, INT64_MAX, 0, "", "");
    assert_string_equal(own_write(c, false, "", 0, 7), "0q?");
    assert_int_equal(c->item.timestamp, INT64_MAX);

    for (int live = 0; live <= 1; live++) {
        add(c, OTHER_PART, PUT, 9, 0, "_sk", live ? "\1" : "");
        assert_string_equal(own_write(c, live, "", 9, 7), "0q=");
    }
    add(c, OTHER_PART, PUT, 9, 0, "other", "");
    assert_string_equal(own_write(c, true, "", 9, 7), "0q=");
}

static void a_repair_makes_its_entries_what_the_row_yields(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    add(c, WRITTEN_PART, PUT, 5, 0, "x", "p");
    planned(c);
    sk_slice right = sk_arena_copy(&c->b.arena, c->first.key);
    for (int64_t ttl_ms = 0; ttl_ms <= 1; ttl_ms++) {
        sk_buf *note = &c->parts[NOTE_PART];
        sk_buf_add_byte(note, SK_NOTE_REPAIR);
        sk_buf_add_be(note, 8, 77);
        for (int i = 0; i < 3; i++) {
            sk_buf_add_be(note, 8, FIRST_INDEX_ID + (i == 2));
            sk_buf_add_sized32(note, i ? sk_slice_str("wrong") : right);
        }
        add(c, STORED_PART, PUT, 5, ttl_ms, "x", "p");
        add(c, STORED_PART, PUT, 5, 0, "y", "v");
        add(c, WRITTEN_PART, PUT, 9, 0, "x", "ignored");
        assert_string_equal(planned(c), ttl_ms ? "0p? 0wrong-" : "0p=v 0wrong-");
        assert_int_equal(c->item.floor, 77);
    }
}

static void a_catch_up_puts_every_entry(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    for (int changed = 0; changed <= 1; changed++) {
        sk_buf_add_byte(&c->parts[NOTE_PART], SK_NOTE_LOAD);
        add(c, STORED_PART, PUT, 6, 0, "x", "p");
        add(c, OTHER_PART, PUT, 5, 0, "x", changed ? "o" : "p");
        assert_string_equal(planned(c), changed ? "0p= 0o-" : "0p=");
    }
}

static void malformed_rows_are_refused(void **state)
{
    call *c = compile(state, TABLE, NULL, BY_X);
    add_cell(&c->parts[STORED_PART], PUT, 1, 1, 0, "x", sk_slice_str("no family"));
    assert_refused(&c->b, try_plan(c), "no family", "versions is malformed");
    add(c, WRITTEN_PART, 5, 1, 0, "x", "");
    assert_refused(&c->b, try_plan(c), "an unknown type", "versions is malformed");
    add(c, WRITTEN_PART, PUT, 1, 0, "x", "p");
    c->parts[WRITTEN_PART].size--;
    assert_refused(&c->b, try_plan(c), "a cut value", "versions is malformed");
    static const char *const NOTES[] = {"W1234567", "W123456789", "R123", "R12345678x", "Lx", "?"};
    for (size_t i = 0; i < SK_COUNT(NOTES); i++) {
        sk_buf_add_str(&c->parts[NOTE_PART], NOTES[i]);
        assert_refused(&c->b, try_plan(c), NOTES[i], "note");
    }
    assert_refused(&c->b, sk_hook_plan(&c->plan, c->room, sk_slice_str("abc"), &c->b.err), "abc",
                   "rows is malformed");
}

static void *go_deep(void *state)
{
    call *c = state;
    c->deep[0] = try_compile(c, ROOM);
    c->deep[1] = try_plan(c);
    sk_buf_clear(&c->b.text);
    for (int i = 0; i < 100000; i++)
        sk_buf_add_byte(&c->b.text, '[');
    c->deep[2] = try_compile(c, ROOM);
    return NULL;
}

static void the_deepest_input_fits_half_a_java_stack(void **state)
{
    call *c = *state;
    bench *b = &c->b;
    const char *table = repeated(b, "CREATE TABLE t (k TEXT PRIMARY KEY, x TEXT, g TEXT AS (",
                                 "lower(", SK_MAX_DEPTH - 3, "x ->> '$[0]'");
    table = repeated(b, table, ")", SK_MAX_DEPTH - 3, "))");
    const char *index = repeated(b, "CREATE INDEX a ON t (g) WHERE ", "(", SK_MAX_DEPTH, "x > ''");
    index = repeated(b, index, ")", SK_MAX_DEPTH, "");
    const char *document = repeated(b, "", "[", SK_MAX_JSON_DEPTH, "");
    add(c, WRITTEN_PART, PUT, 1, 0, "x", repeated(b, document, "]", SK_MAX_JSON_DEPTH, ""));
    add_record(&b->text, table, NULL, (index_spec[]){{index}, {0}});

    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 512 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, go_deep, c), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    assert_int_equal(c->deep[0], SIDEKEY_OK);
    assert_int_equal(c->deep[1], SIDEKEY_OK);
    assert_int_equal(c->deep[2], SIDEKEY_CORRUPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CALL_TEST(only_maintained_coprocessor_indexes_count),
        CALL_TEST(a_room_that_is_too_small_holds_nothing),
        CALL_TEST(firm_entries_are_put_when_they_change),
        CALL_TEST(what_may_change_by_itself_is_a_hint),
        CALL_TEST(cells_that_expire_together_go_together),
        CALL_TEST(too_many_prospects_refuse_a_write_but_not_its_cure),
        CALL_TEST(an_own_write_needs_its_guard_and_rises_above_the_row),
        CALL_TEST(a_repair_makes_its_entries_what_the_row_yields),
        CALL_TEST(a_catch_up_puts_every_entry),
        CALL_TEST(malformed_rows_are_refused),
        CALL_TEST(the_deepest_input_fits_half_a_java_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
