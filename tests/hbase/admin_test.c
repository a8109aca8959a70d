/* Managing tables on a real cluster. What Sidekey sets is read back by HBase's Java client, and
 * what that client sets is read by Sidekey. */
#include <pthread.h>
#include <time.h>

#include "cluster/cluster.h"
#include "store/hbase/hbase.h"

#define BYTES(text)                                                                                \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

typedef struct client {
    sk_store *store;
    sk_session *session;
    sk_error err;
} client;

/* All tests share one namespace, which does not exist at first. */
static struct {
    char space[40];
    client own;
    sk_session *session;
    const sk_cluster_ops *ops;
    sk_error *err;
    sk_arena arena;
    java_client java;
} t;

#define must(call) ((call) ? (void)(print_error("%s\n", t.err->message), fail()) : (void)0)

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part)) fail_msg("no \"%s\" in:\n%s", part, text);
}

static void connect_to(client *self, const char *space)
{
    char address[256];
    sidekey_options options = {.size = sizeof options, .timeout_ms = 60000};
    snprintf(address, sizeof address, "%s?namespace=%s", cluster_variable("SIDEKEY_TEST_HBASE"),
             space);
    if (sk_hbase_open(&self->store, address, &options, &self->err) ||
        sk_session_begin(&self->session, self->store, SK_WRITE, &self->err))
        fail_msg("%s", self->err.message);
}

static void disconnect(client *self)
{
    sk_session_end(self->session);
    self->store->ops->close(self->store);
}

static int set_up(void **state)
{
    (void)state;
    snprintf(t.space, sizeof t.space, "admin_%d_%ld", getpid(), (long)time(NULL));
    java_open(&t.java);
    connect_to(&t.own, t.space);
    t.session = t.own.session;
    t.ops = t.session->ops->cluster;
    t.err = &t.own.err;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    java(&t.java, "drop_namespace %s", t.space);
    java_close(&t.java);
    disconnect(&t.own);
    sk_arena_free(&t.arena);
    return 0;
}

static sk_stored_table plain(const char *name)
{
    static const sk_cell_name cell = {BYTES("d"), BYTES("q")};
    return (sk_stored_table){.name = name, .cells = &cell, .cell_count = 1};
}

static sk_status create_tuned(const char *name, sk_tuning tuning)
{
    sk_stored_table table = plain(name);
    return t.ops->create(t.session, &(sk_blueprint){.table = &table, .tuning = tuning}, t.err);
}

static sk_status drop(const char *name)
{
    return t.session->ops->drop_table(t.session, &(sk_stored_table){.name = name}, t.err);
}

static sk_status describe(sk_layout *layout, const char *table, bool in_passing)
{
    return t.ops->describe(layout, &t.arena, t.session, table, in_passing, t.err);
}

static const char *settings_of(const char *table)
{
    return java(&t.java, "describe %s:%s", t.space, table);
}

static bool exists(const char *table)
{
    char line[128];
    snprintf(line, sizeof line, "%s:%s\n", t.space, table);
    return strstr(java(&t.java, "tables %s", t.space), line) != NULL;
}

/* ---- Creating -------------------------------------------------------------------------------- */

static void creates_a_data_table_and_its_namespace(void **state)
{
    (void)state;
    static const sk_cell_name cells[] = {
        {BYTES("m"), BYTES("a")}, {BYTES("d"), BYTES("b")}, {BYTES("m"), BYTES("c")}};
    sk_stored_table table = {
        .name = "data", .cells = cells, .cell_count = SK_COUNT(cells), .stamp_family = BYTES("s")};
    must(t.ops->create(t.session, &(sk_blueprint){.table = &table}, t.err));

    const char *settings = settings_of("data");
    assert_has(settings, "table ENABLED true\n");
    assert_has(settings, "family d DATA_BLOCK_ENCODING ROW_INDEX_V1\n");
    assert_has(settings, "family m BLOOMFILTER ROW\n");
    assert_has(settings, "family s VERSIONS 1\n");
    assert_null(strstr(settings, "purge"));
    java(&t.java, "put %s:data k d:b=1 m:a=2 s:x=3", t.space);

    sk_layout layout;
    must(describe(&layout, "data", false));
    assert_int_equal(layout.family_count, 3);
    assert_string_equal(layout.families[0].name, "d");
    assert_string_equal(layout.families[2].name, "s");
    assert_int_equal(layout.families[1].ttl_ms, 0);
    assert_string_equal(layout.families[1].compression, "NONE");

    assert_int_equal(create_tuned("data", (sk_tuning){0}), SIDEKEY_EXISTS);
    assert_has(t.err->message, ":data");
}

static void creates_an_index_table_as_tuned(void **state)
{
    (void)state;
    static const sk_slice splits[] = {BYTES("\x01"), BYTES("\x02\x00\xff")};
    sk_stored_table table = plain("index");
    sk_blueprint blueprint = {
        .table = &table,
        .tuning = {.block_encoding = "FAST_DIFF", .compression = "GZ", .memstore_bytes = 8 << 20},
        .splits = splits,
        .split_count = SK_COUNT(splits),
        .index = true,
        .ttl_ms = 3600001};
    must(t.ops->create(t.session, &blueprint, t.err));

    const char *settings = settings_of("index");
    assert_has(settings, "table MEMSTORE_FLUSHSIZE 8388608\n");
    assert_has(settings, "family d BLOOMFILTER NONE\n");
    assert_has(settings, "family d COMPRESSION GZ\n");
    assert_has(settings, "family d DATA_BLOCK_ENCODING FAST_DIFF\n");
    assert_has(settings, "family d TTL 3601\n");
    assert_has(settings, "family d hbase.hstore.time.to.purge.deletes 259200000\n");
    const char *regions = java(&t.java, "regions %s:index", t.space);
    assert_has(regions, "- 01 ");
    assert_has(regions, "\n01 0200ff ");
    assert_has(regions, "\n0200ff - ");
}

/* Whether a put that comes after a later erasure, and after a major compaction, is seen. */
static bool late_put_shows(const char *table)
{
    long long now = (long long)t.ops->wall_ms(t.own.store);
    java(&t.java, "delete %s:%s late d:q time=%lld", t.space, table, now - 1000);
    java(&t.java, "compact %s:%s", t.space, table);
    java(&t.java, "put %s:%s late d:q=x time=%lld", t.space, table, now - 2000);
    return *java(&t.java, "get %s:%s late", t.space, table) != '\0';
}

static void only_an_index_keeps_its_erasures(void **state)
{
    (void)state;
    assert_false(late_put_shows("index"));
    assert_true(late_put_shows("data"));
}

static void a_refused_setting_leaves_no_table(void **state)
{
    (void)state;
    static const struct {
        sk_tuning tuning;
        const char *words;
    } cases[] = {
        {{.compression = "LZO"}, "Lzo"},
        {{.compression = "SQUEEZE"}, "SQUEEZE"},
        {{.block_encoding = "PREFIX_TREE"}, "no block encoding PREFIX_TREE"},
        {{.memstore_bytes = 1000}, "too small"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_status status = create_tuned("refused", cases[i].tuning);
        if (status != SIDEKEY_IO && status != SIDEKEY_INVALID)
            fail_msg("%s: status %d: %s", cases[i].words, status, t.err->message);
        /* The master spells a codec differently once it has failed. */
        if (!strcasestr(t.err->message, cases[i].words)) fail_msg("%s", t.err->message);
        assert_null(strstr(t.err->message, "bypass"));
        assert_false(exists("refused"));
    }
    assert_int_equal(create_tuned("no good", (sk_tuning){0}), SIDEKEY_INVALID);
}

static uint64_t same_each_time(sk_store *store)
{
    return (uintptr_t)store;
}

/* With chance held still, a second call sends what a client does that has lost the first answer. */
static void a_request_sent_twice_is_one_change(void **state)
{
    (void)state;
    const sk_store_ops *real = t.session->ops;
    sk_store_ops ops = *real;
    sk_cluster_ops cluster = *real->cluster;
    cluster.random = same_each_time;
    ops.cluster = &cluster;
    t.session->ops = &ops;
    sk_status first = create_tuned("twice", (sk_tuning){0});
    sk_status second = create_tuned("twice", (sk_tuning){0});
    t.session->ops = real;
    must(first);
    must(second);
    assert_true(exists("twice"));
}

typedef struct racer {
    client client;
    pthread_t thread;
    sk_status created, read, dropped;
    pthread_barrier_t *barrier;
} racer;

static void *race(void *context)
{
    racer *self = context;
    sk_session *session = self->client.session;
    sk_error *err = &self->client.err;
    sk_stored_table table = plain("contested");
    sk_slice key = BYTES("k");
    sk_reader *reader;
    sk_row row;
    pthread_barrier_wait(self->barrier);
    self->created = session->ops->cluster->create(session, &(sk_blueprint){.table = &table}, err);
    self->read = sk_get_one(&row, &reader, session, &table, &key, err);
    sk_reader_close(reader);
    pthread_barrier_wait(self->barrier);
    self->dropped = session->ops->drop_table(session, &table, err);
    return NULL;
}

static void of_racing_clients_one_creates_and_all_can_read_and_drop(void **state)
{
    (void)state;
    racer racers[6];
    pthread_barrier_t barrier;
    char space[64];
    size_t winners = 0;
    snprintf(space, sizeof space, "%s_race", t.space);
    pthread_barrier_init(&barrier, NULL, SK_COUNT(racers));
    for (racer *each = racers; each < racers + SK_COUNT(racers); each++) {
        each->barrier = &barrier;
        connect_to(&each->client, space);
        assert_int_equal(pthread_create(&each->thread, NULL, race, each), 0);
    }
    for (racer *each = racers; each < racers + SK_COUNT(racers); each++)
        pthread_join(each->thread, NULL);
    for (racer *each = racers; each < racers + SK_COUNT(racers); each++) {
        disconnect(&each->client);
        winners += each->created == SIDEKEY_OK;
        if ((each->created && each->created != SIDEKEY_EXISTS) || each->read || each->dropped)
            fail_msg("%d %d %d: %s", each->created, each->read, each->dropped,
                     each->client.err.message);
    }
    pthread_barrier_destroy(&barrier);
    assert_int_equal(winners, 1);
    assert_string_equal(java(&t.java, "tables %s", space), "");
    java(&t.java, "drop_namespace %s", space);
}

/* ---- Tables of others ------------------------------------------------------------------------ */

static void describes_what_java_created(void **state)
{
    (void)state;
    sk_layout layout;
    java(&t.java,
         "create %s:theirs families=b,a versions=3 blocksize=8192 table.OWNER_TEAM=pay "
         "family.NOTE=kept",
         t.space);
    java(&t.java,
         "alter %s:theirs families=b ttl=600 min_versions=1 encoding=DIFF "
         "family.COMPRESSION=gz",
         t.space);
    must(describe(&layout, "theirs", true));
    assert_int_equal(layout.family_count, 2);
    const sk_family *a = &layout.families[0], *b = &layout.families[1];
    assert_string_equal(a->name, "a");
    assert_true(a->ttl_ms == 0 && !a->keeps_expired);
    assert_string_equal(a->block_encoding, "NONE");
    assert_true(b->ttl_ms == 600000 && b->keeps_expired);
    assert_string_equal(b->block_encoding, "DIFF");
    assert_string_equal(b->compression, "GZ");

    assert_int_equal(describe(&layout, "missing", true), SIDEKEY_NOT_FOUND);
    assert_has(t.err->message, ":missing");
    assert_int_equal(describe(&layout, "nowhere:missing", false), SIDEKEY_NOT_FOUND);
}

static void an_answer_in_passing_catches_up(void **state)
{
    (void)state;
    sk_layout layout;
    java(&t.java, "alter %s:theirs families=a ttl=900", t.space);
    t.ops->sleep(t.own.store, 5000);
    must(describe(&layout, "theirs", true));
    assert_int_equal(layout.families[0].ttl_ms, 900000);
}

static void alters_nothing_but_what_is_asked(void **state)
{
    (void)state;
    char *before = strdup(settings_of("theirs"));
    assert_non_null(before);
    sk_tuning tuning = {.block_encoding = "ROW_INDEX_V1", .memstore_bytes = 4 << 20};
    must(t.ops->alter(t.session, "theirs", &tuning, t.err));

    const char *after = settings_of("theirs");
    assert_has(after, "family a DATA_BLOCK_ENCODING ROW_INDEX_V1\n");
    assert_has(after, "family b DATA_BLOCK_ENCODING ROW_INDEX_V1\n");
    assert_has(after, "table MEMSTORE_FLUSHSIZE 4194304\n");
    assert_has(after, "table OWNER_TEAM pay\n");
    for (char *rest = before, *line; (line = strsep(&rest, "\n"));)
        if (!strstr(line, "DATA_BLOCK_ENCODING")) assert_has(after, line);
    free(before);

    sk_layout layout;
    must(describe(&layout, "theirs", true));
    assert_string_equal(layout.families[0].block_encoding, "ROW_INDEX_V1");

    assert_int_equal(t.ops->alter(t.session, "theirs", &(sk_tuning){.compression = "LZO"}, t.err),
                     SIDEKEY_IO);
    assert_has(settings_of("theirs"), "family a COMPRESSION NONE\n");
    java(&t.java, "put %s:theirs k a:q=1", t.space);
    assert_int_equal(t.ops->alter(t.session, "missing", &tuning, t.err), SIDEKEY_NOT_FOUND);
}

static void drops_a_table_in_any_state(void **state)
{
    (void)state;
    sk_layout layout;
    must(describe(&layout, "theirs", true));
    must(drop("theirs"));
    assert_false(exists("theirs"));
    assert_int_equal(describe(&layout, "theirs", true), SIDEKEY_NOT_FOUND);
    must(drop("theirs"));
    must(drop("nowhere:missing"));

    java(&t.java, "disable %s:index", t.space);
    must(drop("index"));
    assert_false(exists("index"));
}

/* ---- Servers --------------------------------------------------------------------------------- */

static void counts_servers(void **state)
{
    (void)state;
    size_t count, lines = 0;
    for (const char *at = java(&t.java, "servers"); *at; at++)
        lines += *at == '\n';
    must(t.ops->count_servers(&count, t.session, t.err));
    assert_int_equal(count, lines);
}

static void moves_a_region_to_each_server(void **state)
{
    (void)state;
    const char *const *servers;
    const sk_slice key = BYTES("k");
    size_t count;
    must(create_tuned("rover", (sk_tuning){0}));
    must(t.ops->servers(&servers, &count, &t.arena, t.session, t.err));
    assert_true(count > 1);
    for (size_t i = 0; i < count; i++) {
        must(t.ops->move(t.session, "rover", key, servers[i], t.err));
        const char *port = strchr(servers[i], ',') + 1;
        assert_has(java(&t.java, "regions %s:rover", t.space),
                   sk_arena_printf(&t.arena, " %.*s\n", (int)strcspn(port, ","), port));
        for (size_t j = 0; j < count; j++) {
            bool there;
            must(t.ops->is_on(&there, t.session, "rover", key, servers[j], t.err));
            assert_int_equal(there, i == j);
        }
    }
}

static sk_size size_from(const char *name, int64_t least)
{
    sk_stored_table table = plain(name);
    sk_size size;
    for (int tries = 0; tries < 300; tries++) { /* servers report only now and then */
        must(t.session->ops->measure(&size, t.session, &table, t.err));
        if (size.bytes >= least) break;
        t.ops->sleep(t.own.store, 100);
    }
    return size;
}

static void measures_one_table_alone(void **state)
{
    (void)state;
    must(create_tuned("size", (sk_tuning){0}));
    java(&t.java, "create %s:size2 splits=r000000500", t.space);
    java(&t.java, "fill %s:size2 1000 pad=10000", t.space);
    java(&t.java, "flush %s:size2", t.space);
    sk_size size = size_from("size2", 8 << 20);
    assert_in_range(size.bytes, 8 << 20, 20 << 20);
    assert_int_equal(size.rows, -1);
    assert_int_equal(size_from("size", 0).bytes, 0);

    sk_stored_table missing = plain("missing");
    assert_int_equal(t.session->ops->measure(&size, t.session, &missing, t.err), SIDEKEY_NOT_FOUND);
}

/* ---- Without a master ------------------------------------------------------------------------ */

static void a_silent_master_is_not_awaited_in_passing(void **state)
{
    (void)state;
    sk_layout layout;
    sk_size size;
    sk_stored_table table = plain("size");
    must(describe(&layout, "data", false));
    cluster_node("pause", "master");
    sk_status kept = describe(&layout, "data", true);
    sk_status unknown = describe(&layout, "missing", true);
    sk_status measured = t.session->ops->measure(&size, t.session, &table, t.err);
    cluster_node("resume", "master");

    assert_int_equal(kept, SIDEKEY_OK);
    assert_int_equal(unknown, SIDEKEY_UNAVAILABLE);
    assert_int_equal(measured, SIDEKEY_OK);
    assert_int_equal(size.bytes, -1);
    must(describe(&layout, "size", false));
}

static void a_change_waits_for_the_next_master(void **state)
{
    (void)state;
    cluster_node("kill", "master");
    pid_t starting = cluster_spawn("up", "master", NULL);
    sk_status status = create_tuned("patient", (sk_tuning){0});
    cluster_await(starting);
    must(status);
    assert_true(exists("patient"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creates_a_data_table_and_its_namespace),
        cmocka_unit_test(creates_an_index_table_as_tuned),
        cmocka_unit_test(only_an_index_keeps_its_erasures),
        cmocka_unit_test(a_refused_setting_leaves_no_table),
        cmocka_unit_test(a_request_sent_twice_is_one_change),
        cmocka_unit_test(of_racing_clients_one_creates_and_all_can_read_and_drop),
        cmocka_unit_test(describes_what_java_created),
        cmocka_unit_test(an_answer_in_passing_catches_up),
        cmocka_unit_test(alters_nothing_but_what_is_asked),
        cmocka_unit_test(drops_a_table_in_any_state),
        cmocka_unit_test(counts_servers),
        cmocka_unit_test(moves_a_region_to_each_server),
        cmocka_unit_test(measures_one_table_alone),
        cmocka_unit_test(a_silent_master_is_not_awaited_in_passing),
        cmocka_unit_test(a_change_waits_for_the_next_master),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
