/* Addresses and site files are only parsed here: nothing connects to them. */
#include "store/hbase/address.h"

#include "tests.h"

/* Expects "SEED ... [ZNODE] NAMESPACE" or, after a "!", part of a refusal. */
static void expect(const char *text, const char *expected)
{
    sk_arena arena = {0};
    sk_address address;
    sk_error err = {0};
    sk_buf summary = {0};
    sk_status status = sk_address_parse(&address, &arena, text, &err);
    if (*expected == '!') {
        assert_failure(&err, SIDEKEY_INVALID, expected + 1);
    } else if (status) {
        fail_msg("%s", err.message);
    } else {
        for (size_t i = 0; i < address.seed_count; i++)
            sk_buf_printf(&summary, "%s ", address.seeds[i]);
        sk_buf_printf(&summary, "[%s] %s", address.znode ? address.znode : "rpc", address.space);
        assert_string_equal(sk_buf_str(&summary), expected);
    }
    sk_buf_free(&summary);
    sk_arena_free(&arena);
}

static void uris(void **state)
{
    (void)state;
    expect("hbase+zk://a", "a:2181 [/hbase] default");
    expect("hbase+zk://a:1,[::1],[::1]:2/x/y/?namespace=n_1&lease_ms=200&maintenance=client",
           "a:1 [::1]:2181 [::1]:2 [/x/y] n_1");
    expect("hbase+rpc://a.b-c,d:3/", "a.b-c:16000 d:3 [rpc] default");
    expect("hbase+zk://", "!a host is missing");
    expect("hbase+zk://a:65536", "!the port \"65536\"");
    expect("hbase+zk://u@a", "!not a host name");
    expect("hbase+zk://a//b", "!not a znode");
    expect("hbase+rpc://a/hbase", "!takes a path");
    expect("hbase://a", "!expected hbase+zk://");
    expect("hbase+zk://a?lease=1", "!unknown setting \"lease\"");
    expect("hbase+zk://a?lease_ms=0", "!lease_ms is a number");
    expect("hbase+zk://a?maintenance=none", "!maintenance");
    expect("hbase+zk://a?namespace=a:b", "!a namespace is");
    assert_true(sk_is_hbase_address("hbase://a") && sk_is_hbase_address("a/b.xml?namespace=n"));
    assert_false(sk_is_hbase_address("hbase") || sk_is_hbase_address("a.xml/store"));
}

static void expect_quorum(const char *text, const char *quorum, const char *znode)
{
    sk_arena arena = {0};
    sk_address address;
    sk_error err;
    assert_int_equal(sk_address_parse(&address, &arena, text, &err), SIDEKEY_OK);
    assert_string_equal(address.quorum, quorum);
    assert_string_equal(address.quorum_znode, znode);
    sk_arena_free(&arena);
}

static void zookeeper_as_the_servers_reach_it(void **state)
{
    (void)state;
    expect_quorum("hbase+zk://a,b:2/h?maintenance=async", "a:2181,b:2", "/h");
    expect_quorum("hbase+zk://a/h?zookeeper=b,c", "b:2181,c:2181", "/hbase");
    expect_quorum("hbase+rpc://a?zookeeper=b:1/h&namespace=n", "b:1", "/h");
    expect("hbase+rpc://a?zookeeper=b", "a:16000 [rpc] default");
    expect("hbase+rpc://a?zookeeper=", "!a host is missing");
}

#define SET(name, value) "<property><name>" name "</name><value>" value "</value></property>"
#define QUORUM(value) SET("hbase.zookeeper.quorum", value)

static void expect_site(const char *properties, const char *expected)
{
    char path[] = "/tmp/sidekey-site-XXXXXX.xml";
    int file = mkstemps(path, 4);
    assert_true(dprintf(file, "<configuration>%s</configuration>", properties) > 0);
    close(file);
    expect(path, expected);
    unlink(path);
}

static void site_files(void **state)
{
    (void)state;
    expect_site("", "localhost:2181 [/hbase] default");
    expect_site(QUORUM("old") QUORUM("\n a, ${second}:9 ") SET("second", "b${n}") SET("n", "2")
                    SET("hbase.zookeeper.property.clientPort", "7")
                        SET("zookeeper.znode.parent", "/h"),
                "a:7 b2:9 [/h] default");
    expect_site(SET("hbase.client.registry.impl", "org.x.RpcConnectionRegistry")
                    SET("hbase.masters", "m") SET("hbase.client.bootstrap.servers", "r:1"),
                "r:1 [rpc] default");
    expect_site(SET("hbase.client.registry.impl", "org.x.MasterRegistry") SET("hbase.masters", "m"),
                "m:16000 [rpc] default");
    expect_site(SET("hbase.security.authentication", "KERBEROS"), "!must be SERVICE/HOST@REALM");
    expect_site(QUORUM("${nothing}"), "!${nothing} is not set");
    expect_site(QUORUM("${a}") SET("a", "${a}${a}"), "!never end");
    expect_site("<xi:include href='more.xml'/>", "!includes are not supported");
    expect_site("\n<property>", "!line 2");
}

static void table_names(void **state)
{
    static const char *const cases[][2] = {
        {"t", "n:t"}, {"default:T.1-a", "T.1-a"}, {"m:t", "m:t"}, {""}, {"-t"}, {":t"}, {"a:b:c"}};
    sk_arena arena = {0};
    (void)state;
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_table_name name;
        sk_error err;
        sk_status status = sk_table_name_parse(&name, &arena, "n", cases[i][0], &err);
        assert_int_equal(status, cases[i][1] ? SIDEKEY_OK : SIDEKEY_INVALID);
        if (!status) assert_string_equal(name.full, cases[i][1]);
    }
    sk_arena_free(&arena);
}

int test_addresses(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uris),
        cmocka_unit_test(zookeeper_as_the_servers_reach_it),
        cmocka_unit_test(site_files),
        cmocka_unit_test(table_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
