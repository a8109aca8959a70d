/* Where Hadoop's settings put the name nodes. tests/cli/test_hdfs.py has the real thing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/hdfs/hdfs.h"

#include <cmocka.h>

#define SET(name, value) "<property name='" name "' value='" value "'/>"
#define TWO_NODES                                                                                  \
    SET("dfs.ha.namenodes.prod", "a, b")                                                           \
    SET("dfs.namenode.rpc-address.prod.a", "one:8020")                                             \
    SET("dfs.namenode.rpc-address.prod.b", "two:8020")

static char folder[] = "/tmp/sidekey-hdfs-XXXXXX";

static void write_settings(const char *name, const char *properties)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fprintf(file, "<configuration>%s</configuration>", properties);
    fclose(file);
}

/* Each name node, the folder and the service of a token; or the failure. */
static void expect(const char *uri, const char *properties, const char *wanted)
{
    sk_arena arena = {0};
    sk_buf found = {0};
    sk_hdfs_site site;
    sk_error err;
    const char *service;
    write_settings("hdfs-site.xml", properties);
    if (sk_hdfs_site_read(&site, &arena, uri, &err) ||
        sk_hdfs_token_service(&service, &arena, &site, &err)) {
        sk_buf_add_str(&found, err.message);
    } else {
        for (size_t i = 0; i < site.name_node_count; i++)
            sk_buf_printf(&found, "%s ", site.name_nodes[i]);
        sk_buf_printf(&found, "%s %s", site.folder, service);
    }
    assert_string_equal(sk_buf_str(&found), wanted);
    sk_buf_free(&found);
    sk_arena_free(&arena);
}

static void finds_one_name_node(void **state)
{
    (void)state;
    expect("hdfs://localhost:9000/a/b/", "", "http://localhost:9870 /a/b/ 127.0.0.1:9000");
    expect("hdfs:///a/",
           SET("fs.defaultFS", "hdfs://one/") SET("dfs.namenode.http-address", "0.0.0.0:50070")
               SET("hadoop.security.token.service.use_ip", "false"),
           "http://one:50070 /a/ one:8020");
    expect("hdfs://localhost/", SET("dfs.http.policy", "HTTP_AND_HTTPS"),
           "https://localhost:9871 / 127.0.0.1:8020");
    expect("hdfs:///a/", "", "fs.defaultFS is file:///, so name the file system: hdfs://NAME/DIR");
}

static void finds_standby_name_nodes(void **state)
{
    (void)state;
    expect("hdfs://prod/a/", TWO_NODES, "http://one:9870 http://two:9870 /a/ ha-hdfs:prod");
    expect("hdfs:///a/",
           TWO_NODES SET("fs.defaultFS", "hdfs://prod") SET("dfs.http.policy", "HTTPS_ONLY")
               SET("dfs.namenode.https-address.prod.a", "web:1")
                   SET("dfs.namenode.https-address.prod.b", "0.0.0.0:2"),
           "https://web:1 https://two:2 /a/ ha-hdfs:prod");
    expect("hdfs://prod/a/", SET("dfs.ha.namenodes.prod", "a"),
           "dfs.namenode.rpc-address.prod.a is not set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_one_name_node),
                                       cmocka_unit_test(finds_standby_name_nodes)};
    if (!mkdtemp(folder) || chdir(folder) || setenv("HADOOP_CONF_DIR", folder, 1)) return 1;
    write_settings("core-site.xml", "");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return unlink("core-site.xml") || unlink("hdfs-site.xml") || rmdir(folder) || failures;
}
