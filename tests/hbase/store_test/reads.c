/* Finding the cluster, and what reads cost and return. */
#include "harness.h"

static unsigned zookeeper_port(void)
{
    return (unsigned)strtoul(strrchr(cluster_variable("SIDEKEY_TEST_HBASE"), ':') + 1, NULL, 10);
}

static const char *string(sk_slice made)
{
    return (const char *)made.data;
}

void every_address_form_finds_the_cluster(void **state)
{
    harness *h = *state;
    unsigned port = zookeeper_port();
    const char *version = getenv("HBASE"); /* before 2.5, only masters are registries */
    unsigned server = port + (version && strncmp(version, "2.4.", 4) == 0 ? 1 : 2);
    const sk_slice places[] = {
        text(h, "hbase+zk://localhost:%u", port),
        text(h, "hbase+rpc://127.0.0.1:%u", port + 1),
        text(h, "hbase+rpc://127.0.0.1:%u,127.0.0.1:%u", port, server), /* the first is wrong */
        text(h, "%s/conf/hbase-site.xml", cluster_variable("SIDEKEY_TEST_CLUSTER")),
    };
    for (size_t i = 0; i < SK_COUNT(places); i++) {
        client other;
        const sk_key_range *ranges;
        size_t count;
        sk_layout layout;
        connect_to(&other, h, string(places[i]), 0);
        must(&other,
             h->ops->regions(&ranges, &count, &h->arena, other.session, "rows", &other.err));
        assert_int_equal(count, 5);
        assert_int_equal(ranges[0].start.size + ranges[4].end.size, 0);
        assert_slice(ranges[2].end, sk_slice_of("m\x80", 3));
        must(&other,
             h->ops->describe(&layout, &h->arena, other.session, "rows", false, &other.err));
        assert_int_equal(layout.family_count, 2);
        disconnect(&other);
    }
}

static void assert_refused(sk_slice address, sk_status status, const char *part)
{
    sk_store *store;
    sk_error err;
    assert_int_not_equal(sk_hbase_open(&store, string(address), &(sidekey_options){0}, &err), 0);
    assert_failure(&err, status, part);
}

void wrong_addresses_name_their_fault(void **state)
{
    harness *h = *state;
    unsigned port = zookeeper_port();
    assert_refused(text(h, "hbase+zk://127.0.0.1:%u/other", port), SIDEKEY_NOT_FOUND,
                   "no HBase under the znode /other");
    assert_refused(text(h, "hbase+rpc://127.0.0.1:%u", port), SIDEKEY_UNAVAILABLE,
                   "ZooKeeper takes hbase+zk://");
    assert_refused(text(h, "hbase+zk://127.0.0.1:%u", port + 1), SIDEKEY_INVALID,
                   "is an HBase server, not ZooKeeper");
}

/* Writes rows PREFIX00000 and on, each with `cells`, and returns their keys. */
static const sk_slice *fill(harness *h, char prefix, size_t count, sk_slice cells, int64_t version)
{
    sk_mutation *rows = sk_arena_new(&h->arena, sk_mutation, count);
    sk_slice *keys = sk_arena_new(&h->arena, sk_slice, count);
    assert_false(h->arena.failed);
    for (size_t i = 0; i < count; i++) {
        keys[i] = text(h, "%c%05zu", prefix, i);
        rows[i] = (sk_mutation){keys[i], cells, .version = version};
    }
    must(&h->own, write_rows(&h->own, &h->plain, rows, count));
    return keys;
}

static sk_reader *start_scan(harness *h, sk_scan scan)
{
    sk_reader *reader;
    scan.table = &h->plain;
    must(&h->own, h->own.session->ops->scan(&reader, h->own.session, &scan, &h->own.err));
    return reader;
}

static sk_reader *start_get(harness *h, const sk_slice *keys, size_t count)
{
    sk_reader *reader;
    sk_get get = {&h->plain, keys, count};
    must(&h->own, h->own.session->ops->get(&reader, h->own.session, &get, &h->own.err));
    return reader;
}

static uint64_t take_requests(harness *h)
{
    uint64_t count = h->own.session->requests;
    h->own.session->requests = 0;
    return count;
}

void small_reads_take_one_round_trip(void **state)
{
    enum { ROWS = 10000 };
    harness *h = *state;
    const sk_slice *keys = fill(h, 'a', ROWS, packed(h, "x,y"), 0);
    sk_key_range all = {keys[0], sk_slice_str("b")};
    sk_key_range three[] = {{keys[1], keys[3]}, {keys[50], keys[55]}, {keys[900], keys[903]}};
    sk_row rows[64];
    size_t count;
    take_requests(h);

    sk_reader *reader = start_scan(h, (sk_scan){.ranges = &all, 1, .expected = 20});
    must(&h->own, sk_read(rows, &count, SK_COUNT(rows), reader, &h->own.err));
    assert_int_equal(count, 20);
    assert_int_equal(take_requests(h), 1);
    assert_int_equal(drain(&h->own, reader), ROWS - 20);
    assert_in_range(take_requests(h), 4, 6);

    for (int reverse = 0; reverse < 2; reverse++) {
        reader = start_scan(h, (sk_scan){.ranges = three, 3, reverse, .expected = 20});
        assert_int_equal(drain(&h->own, reader), 10);
        assert_int_equal(take_requests(h), 1);
    }
    assert_int_equal(drain(&h->own, start_get(h, keys, 20)), 20);
    assert_int_equal(take_requests(h), 1);
    assert_int_equal(drain(&h->own, start_get(h, keys, ROWS)), ROWS);
    assert_in_range(take_requests(h), ROWS / 256, ROWS / 32);

    const sk_raw_cell *cells;
    must(&h->own, h->ops->peek(&cells, &count, &h->arena, h->own.session, h->plain.name, all, true,
                               3, SIZE_MAX, &h->own.err));
    assert_int_equal(count, 6);
    assert_slice(cells[5].row, keys[ROWS - 3]);
    assert_slice(cells[5].name.family, sk_slice_str("e"));
    assert_slice(cells[5].value, sk_slice_str("y"));
    must(&h->own, h->ops->peek(&cells, &count, &h->arena, h->own.session, h->plain.name, all, false,
                               3, 1, &h->own.err));
    assert_int_equal(count, 2);
}

void long_scans_keep_their_order_in_pieces(void **state)
{
    enum { ROWS = 9000 };
    harness *h = *state;
    const sk_slice *keys = fill(h, 'p', ROWS, packed(h, "x"), 0);
    /* Ends that give good middles, ends that give poor ones, and one just where a piece ends. */
    const size_t counts[] = {ROWS - 1, ROWS, ROWS, 2048};
    const sk_slice ends[] = {keys[ROWS - 1], sk_slice_str("p\xff"), sk_slice_str("q"), keys[2048]};
    take_requests(h);
    for (size_t turn = 0; turn < SK_COUNT(ends); turn++) {
        sk_key_range range = {keys[0], ends[turn]};
        sk_stream stream = {start_scan(h, (sk_scan){.ranges = &range, 1})};
        for (size_t i = 0; i < counts[turn]; i++) {
            assert_slice(next_row(&h->own, &stream)->key, keys[i]);
            if (turn + i == 0) assert_int_equal(take_requests(h), 3); /* with both halves */
        }
        assert_int_equal(drain(&h->own, stream.reader), 0);
    }
}

/* A new session's first is by Gets, and its second by a scan. */
void large_gets_are_alike_by_either_way(void **state)
{
    enum { ROWS = 300, KEYS = 1000 };
    harness *h = *state;
    const sk_slice *stored[] = {fill(h, 'c', ROWS, packed(h, "x,y"), 0),
                                fill(h, 'z', ROWS, packed(h, "z"), 0)};
    sk_slice keys[KEYS]; /* out of order, some twice, and every fifth of no row */
    for (size_t i = 0; i < KEYS; i++) {
        keys[i] = stored[i % 2][i * 7 % ROWS];
        if (i % 5 == 0) keys[i].size++; /* by the zero behind it */
    }
    client fresh;
    connect_to(&fresh, h, NULL, 0);
    for (int turn = 0; turn < 2; turn++) {
        sk_stream stream = {0};
        sk_get get = {&h->plain, keys, KEYS};
        fresh.session->requests = 0;
        must(&fresh, fresh.session->ops->get(&stream.reader, fresh.session, &get, &fresh.err));
        for (size_t i = 0; i < KEYS; i++) {
            const sk_row *row = next_row(&fresh, &stream);
            assert_slice(row->key, keys[i]);
            assert_int_equal(row->exists, i % 5 != 0);
            if (row->exists) assert_slice(row->cells, packed(h, i % 2 ? "z" : "x,y"));
        }
        assert_int_equal(drain(&fresh, stream.reader), 0);
        assert_in_range(fresh.session->requests, turn ? 1 : 4, turn ? 1 : KEYS);
    }
    disconnect(&fresh);
}

/* Each cell is larger than a batch, so every row comes in parts. */
/* Asks for the first cell of a row, and returns how many bytes of cells came. */
static size_t get_first_cell(client *self, harness *h, const sk_slice *key)
{
    sk_columns first = {0};
    sk_columns_add(&first, 0);
    sk_stream stream = {0};
    sk_get get = {&h->plain, key, 1, &first};
    must(self, self->session->ops->get(&stream.reader, self->session, &get, &self->err));
    size_t size = next_row(self, &stream)->cells.size;
    sk_reader_close(stream.reader);
    return size;
}

void gets_read_whole_families_until_a_row_is_large(void **state)
{
    harness *h = *state;
    const sk_slice *small = fill(h, 'g', 1, packed(h, "x,other family,y"), 0);
    char cells[3100];
    snprintf(cells, sizeof cells, "x,,%3000d", 0);
    const sk_slice *large = fill(h, 'h', 1, packed(h, cells), 0);
    client fresh;
    connect_to(&fresh, h, NULL, 0);
    assert_int_equal(get_first_cell(&fresh, h, large), packed(h, "x").size);
    for (int i = 0; i < 20; i++)
        get_first_cell(&fresh, h, small);
    assert_int_equal(get_first_cell(&fresh, h, small), packed(h, "x,,y").size);
    assert_true(get_first_cell(&fresh, h, large) > 3000);
    assert_int_equal(get_first_cell(&fresh, h, large), packed(h, "x").size);
    disconnect(&fresh);
}

void wide_rows_come_whole(void **state)
{
    enum { ROWS = 3, CELL_BYTES = 2200000 };
    harness *h = *state;
    sk_buf cells = {0};
    for (int i = 0; i < CELLS; i++) {
        sk_buf_add_varint(&cells, CELL_BYTES + SK_CELL_SET);
        for (int j = 0; j < CELL_BYTES; j++)
            sk_buf_add_byte(&cells, (uint8_t)(i + j % 251));
    }
    const sk_slice *keys = fill(h, 'w', ROWS, sk_buf_slice(&cells), 0);
    sk_key_range range = {keys[0], sk_slice_str("x")};
    for (int kind = 0; kind < 5; kind++) {
        sk_scan scan = {.ranges = &range, 1, .reverse = kind & 1, .expected = kind & 2};
        sk_stream stream = {kind < 4 ? start_scan(h, scan) : start_get(h, keys, ROWS)};
        for (size_t i = 0; i < ROWS; i++) {
            const sk_row *row = next_row(&h->own, &stream);
            assert_slice(row->key, keys[scan.reverse ? ROWS - 1 - i : i]);
            assert_slice(row->cells, sk_buf_slice(&cells));
        }
        assert_int_equal(drain(&h->own, stream.reader), 0);
    }
    sk_buf_free(&cells);

    /* A server stops answering a request at 100 MiB, and the rest is asked for again. */
    sk_slice repeated[17];
    for (size_t i = 0; i < SK_COUNT(repeated); i++)
        repeated[i] = keys[0];
    take_requests(h);
    assert_int_equal(drain(&h->own, start_get(h, repeated, SK_COUNT(repeated))),
                     SK_COUNT(repeated));
    assert_int_equal(take_requests(h), 2);
}

void scans_filter_by_time_and_chance(void **state)
{
    harness *h = *state;
    const sk_slice *keys = fill(h, 's', 2000, packed(h, "old"), 100);
    fill(h, 's', 30, packed(h, ",new"), 200);
    sk_key_range ranges[] = {{keys[0], keys[1000]}, {keys[1000], sk_slice_str("t")}};
    sk_columns second = {{2}};
    assert_int_equal(drain(&h->own, start_scan(h, (sk_scan){.ranges = ranges, 2, .since = 200})),
                     30);
    assert_int_equal(drain(&h->own, start_scan(h, (sk_scan){.ranges = ranges, 2, .since = 201})),
                     0);
    assert_int_equal(
        drain(&h->own,
              start_scan(h, (sk_scan){.ranges = ranges, 2, .only = &second, .bulk = true})),
        30);
    /* Over nine standard deviations either way. */
    assert_in_range(drain(&h->own, start_scan(h, (sk_scan){.ranges = ranges, 2, .sample = 0.25})),
                    320, 680);
}

void keys_at_the_size_limit_work(void **state)
{
    enum { LIMIT = 32767 };
    harness *h = *state;
    client fresh;
    uint8_t bytes[LIMIT + 1];
    memset(bytes, 'k', sizeof bytes);
    sk_slice longest = {bytes, LIMIT}, over = {bytes, LIMIT + 1};
    sk_mutation row = {longest, packed(h, "x")};
    connect_to(&fresh, h, NULL, 0); /* so that the key is looked up */
    must(&fresh, write_rows(&fresh, &h->plain, &row, 1));
    row.key = over;
    assert_int_equal(write_rows(&fresh, &h->plain, &row, 1), SIDEKEY_LIMIT);
    disconnect(&fresh);

    sk_key_range below = {sk_slice_str("k"), over}, above = {over, sk_slice_str("l")};
    for (int reverse = 0; reverse < 2; reverse++) {
        assert_int_equal(drain(&h->own, start_scan(h, (sk_scan){.ranges = &below, 1, reverse})), 1);
        assert_int_equal(drain(&h->own, start_scan(h, (sk_scan){.ranges = &above, 1, reverse})), 0);
    }
    const sk_slice keys[] = {over, longest, {0}};
    sk_stream stream = {start_get(h, keys, SK_COUNT(keys))};
    for (size_t i = 0; i < SK_COUNT(keys); i++) {
        const sk_row *found = next_row(&h->own, &stream);
        assert_int_equal(found->exists, i == 1);
    }
    sk_reader_close(stream.reader);
}
