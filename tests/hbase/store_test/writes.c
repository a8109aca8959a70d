/* What timestamps, stamps and deadlines do to writes, and how refusals are reported. */
#include "harness.h"

#include "support/scan_all.h"

static void change(harness *h, const sk_stored_table *table, sk_mutation mutation)
{
    must(&h->own, write_rows(&h->own, table, &mutation, 1));
    assert_int_equal(mutation.outcome, SK_APPLIED);
}

typedef struct seen {
    bool exists, others;
    sk_slice cells, stamp;
    int64_t newest, first_time;
} seen;

static seen look(harness *h, const sk_stored_table *table, sk_slice key)
{
    client *own = &h->own;
    sk_get get = {table, &key, 1, .history = true};
    sk_stream stream = {0};
    must(own, own->session->ops->get(&stream.reader, own->session, &get, &own->err));
    const sk_row *row = next_row(own, &stream);
    seen result = {row->exists,
                   row->history->others,
                   sk_arena_copy(&h->arena, row->cells),
                   sk_arena_copy(&h->arena, row->history->stamp),
                   row->history->newest,
                   row->history->times[0]};
    sk_reader_close(stream.reader);
    return result;
}

void timestamps_decide_between_writes(void **state)
{
    harness *h = *state;
    const sk_stored_table *table = &h->plain;
    sk_slice key = sk_slice_str("time");
    change(h, table, (sk_mutation){key, packed(h, "a,a,a"), .version = 10});
    change(h, table, (sk_mutation){key, packed(h, "older"), .version = 9});
    change(h, table, (sk_mutation){key, packed(h, ",tie,-"), .version = 10});
    change(h, table, (sk_mutation){key, packed(h, ",,hidden"), .version = 10});
    assert_slice(look(h, table, key).cells, packed(h, "a,tie"));

    /* Without stamps, a removal spares newer cells and those of other programs. */
    java(&h->java, "put %s:%s time e:other=1 time=5", h->space, table->name);
    change(h, table, (sk_mutation){key, packed(h, ",newer"), .version = 30});
    seen row = look(h, table, key);
    assert_true(row.others && row.newest == 30 && row.first_time == 10);
    change(h, table, (sk_mutation){key, .remove = true, .version = 20});
    assert_slice(look(h, table, key).cells, packed(h, ",newer"));
    change(h, table, (sk_mutation){key, .remove = true});
    row = look(h, table, key);
    assert_true(row.exists && row.others && !row.cells.size);
}

void stamps_outlive_removals_and_expire(void **state)
{
    harness *h = *state;
    const sk_stored_table *table = &h->table;
    sk_slice key = sk_slice_str("stamp"), dead = sk_slice_str("\2gone");
    int64_t past = h->ops->wall_ms(h->own.store) - 600000;
    java(&h->java, "put %s:rows stamp e:other=1 time=%lld", h->space, (long long)past);
    change(h, table, (sk_mutation){key, packed(h, "a,b"), .version = past});
    change(h, table,
           (sk_mutation){key, .remove = true, .version = past + 1, dead, .stamp_life_ms = 3600000});
    seen row = look(h, table, key);
    assert_true(!row.exists && !row.others && row.newest == past + 1);
    assert_slice(row.stamp, dead);

    /* A stamp's life is not that of the cells beside it. */
    key = sk_slice_str("stamp2");
    change(h, table,
           (sk_mutation){key, packed(h, "c"), .version = past, dead, .stamp_life_ms = 1000});
    row = look(h, table, key);
    assert_slice(row.cells, packed(h, "c"));
    assert_int_equal(row.stamp.size, 0);
}

void late_and_expendable_writes(void **state)
{
    harness *h = *state;
    client other;
    sk_mutation row = {sk_slice_str("late"), packed(h, "x"), .outcome = SK_APPLIED};
    sk_write write = {&h->plain, &row, 1, .send_by = h->ops->steady_ms(h->own.store) - 1};
    connect_to(&other, h, NULL, 0);
    must(&other, sk_mutate(other.session, &write, 1, &other.err));
    assert_int_equal(row.outcome, SK_NOT_APPLIED);
    assert_int_equal(other.session->requests, 0);
    assert_false(look(h, &h->plain, row.key).exists);

    write = (sk_write){&h->plain, &row, 1, .expendable = true};
    must(&other, sk_mutate(other.session, &write, 1, &other.err));
    disconnect(&other);
    assert_true(look(h, &h->plain, row.key).exists);
}

/* Every kind of call fails alike, after at most one request. */
static void assert_unusable(harness *h, const sk_stored_table *table, sk_status status,
                            const char *part)
{
    client *own = &h->own;
    uint64_t before = own->session->requests;
    sk_mutation mutation = {sk_slice_str("key"), packed(h, "x")};
    sk_reader *reader;
    sk_row row;
    assert_int_equal(write_rows(own, table, &mutation, 1), status);
    assert_failure(&own->err, status, part);
    assert_int_equal(mutation.outcome, SK_NOT_APPLIED);
    assert_int_equal(sk_get_one(&row, &reader, own->session, table, &mutation.key, &own->err),
                     status);
    sk_reader_close(reader);
    assert_int_equal(scan_all(&reader, own->session, table, &own->err), status);
    assert_failure(&own->err, status, part);
    assert_in_range(own->session->requests - before, 0, 1);
}

void refusals_come_without_retries(void **state)
{
    harness *h = *state;
    sk_stored_table table = h->plain;
    table.name = "rows-"; /* between two that exist */
    assert_unusable(h, &table, SIDEKEY_NOT_FOUND, ":rows- does not exist");
    table.name = "no,name";
    assert_unusable(h, &table, SIDEKEY_INVALID, "cannot name a table");

    table = h->plain;
    table.stamp_family = sk_slice_str("nope");
    sk_check absent = {0, true};
    sk_mutation rows[] = {{sk_slice_str("f1"), .stamp = sk_slice_str("s")},
                          {sk_slice_str("f2"), .check = &absent, .stamp = sk_slice_str("s")},
                          {sk_slice_str("f3"), packed(h, "x")}};
    assert_int_equal(write_rows(&h->own, &table, rows, SK_COUNT(rows)), SIDEKEY_INVALID);
    assert_failure(&h->own.err, SIDEKEY_INVALID, "family nope does not exist");
    for (size_t i = 0; i < SK_COUNT(rows); i++)
        assert_int_equal(rows[i].outcome, i == 2 ? SK_APPLIED : SK_NOT_APPLIED);

    java(&h->java, "disable %s:%s", h->space, table.name);
    assert_unusable(h, &h->plain, SIDEKEY_IO, ":rows-plain is disabled");
    java(&h->java, "enable %s:%s", h->space, table.name);
    assert_true(look(h, &h->plain, rows[2].key).exists);
}

/* Whether the table has another incarnation than it last had. */
static bool is_reborn(harness *h, uint64_t *last)
{
    const char *names[] = {"absent", "life"};
    uint64_t found[2], before = *last;
    must(&h->own, h->ops->identify(found, h->own.session, names, 2, &h->own.err));
    assert_int_equal(found[0], 0);
    *last = found[1];
    return *last != before;
}

void identity_follows_the_contents(void **state)
{
    harness *h = *state;
    uint64_t last = 0;
    sk_stored_table table = create_table(h, "life", "");
    assert_true(is_reborn(h, &last));
    java(&h->java, "fill %s:life 100", h->space);
    java(&h->java, "snapshot %s:life %s", h->space, h->space);
    java(&h->java, "alter %s:life versions=2", h->space);
    java(&h->java, "move %s:life", h->space);
    java(&h->java, "split %s:life r000000050", h->space);
    cluster_node("kill", "master");
    assert_false(is_reborn(h, &last));
    cluster_node("up", "master");
    assert_false(is_reborn(h, &last));

    sk_slice key = sk_slice_str("r000000070");
    assert_true(look(h, &table, key).exists);
    java(&h->java, "truncate %s:life", h->space);
    assert_true(is_reborn(h, &last));
    assert_false(look(h, &table, key).exists);
    java(&h->java, "restore %s:life %s", h->space, h->space);
    assert_true(is_reborn(h, &last));
    assert_true(look(h, &table, key).exists);

    uint64_t before_drop = last;
    java(&h->java, "drop %s:life", h->space);
    assert_true(is_reborn(h, &last) && last == 0);
    create_table(h, "life", "");
    assert_true(is_reborn(h, &before_drop) && before_drop != 0);
}
