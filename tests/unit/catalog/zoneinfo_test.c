/* The zone reader finds files in its folder, and nothing outside it. */
#include "unit/catalog/definitions.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/zoneinfo.h"

static void reads_the_system_zones(void **state)
{
    bench *b = *state;
    sk_slice tzif;
    assert_int_equal(sk_zoneinfo_read(&tzif, &b->arena, "Asia/Shanghai", &b->err), 0);
    assert_true(sk_slice_starts_with(tzif, sk_slice_str("TZif")));
}

static void write_file(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file) give_up("cannot write %s", path);
    fputs("contents", file);
    assert_int_equal(fclose(file), 0);
}

static void stays_inside_tzdir(void **state)
{
    bench *b = *state;
    char root[] = "/tmp/sidekey-zones-XXXXXX";
    assert_non_null(mkdtemp(root));
    const char *folder = repeated(b, root, "/zones", 1, "");
    const char *inside = repeated(b, folder, "/Here", 1, "");
    const char *outside = repeated(b, root, "/Outside", 1, "");
    assert_int_equal(mkdir(folder, 0700), 0);
    write_file(inside);
    write_file(outside);

    sk_slice tzif;
    setenv("TZDIR", folder, 1);
    assert_int_equal(sk_zoneinfo_read(&tzif, &b->arena, "Here", &b->err), 0);
    assert_true(sk_slice_equal(tzif, sk_slice_str("contents")));
    const char *const malformed[] = {"../Outside", outside, "", "localtime"};
    for (size_t i = 0; i < SK_COUNT(malformed); i++)
        assert_refused(b, sk_zoneinfo_read(&tzif, &b->arena, malformed[i], &b->err), malformed[i],
                       "a time zone is");
    setenv("TZDIR", root, 1);
    const char *const absent[] = {"Here", "zones", "Outside/x"};
    for (size_t i = 0; i < SK_COUNT(absent); i++)
        assert_refused(b, sk_zoneinfo_read(&tzif, &b->arena, absent[i], &b->err), absent[i],
                       "there is no time zone");

    unsetenv("TZDIR");
    assert_false(unlink(inside) || unlink(outside) || rmdir(folder) || rmdir(root));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(reads_the_system_zones),
        BENCH_TEST(stays_inside_tzdir),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
