/* Who gains and loses covered values, by the clock that the test sets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "index/ranking.h"

enum { COOL_MS = 4000, SIZE = 10 };

static sk_error err;

static sk_ranking ranking_for(size_t entries)
{
    return (sk_ranking){entries * SIZE, COOL_MS, 1};
}

/* Each letter is a sighting of the entry with that key. */
static void sight(sk_ranking *ranking, const char *keys, uint32_t bytes)
{
    for (; *keys; keys++)
        assert_int_equal(sk_ranking_sight(ranking, sk_slice_of(keys, 1), bytes, &err), 0);
}

static void assert_keys(const sk_ranked_list *list, const char *keys)
{
    char found[32] = "";
    assert_true(sk_ranked_count(list) < sizeof found);
    for (size_t i = 0; i < sk_ranked_count(list); i++)
        found[i] = (char)sk_ranked_items(list)[i]->key[0];
    assert_string_equal(found, keys);
}

static void assert_round(sk_ranking *ranking, uint64_t after_ms, uint32_t size,
                         const char *promoted, const char *demoted)
{
    assert_int_equal(sk_ranking_review(ranking, ranking->now + after_ms, &err), 0);
    for (size_t i = 0; i < sk_ranked_count(&ranking->applicants); i++)
        assert_int_equal(
            sk_ranking_admit(ranking, sk_ranked_items(&ranking->applicants)[i], size, &err), 0);
    assert_keys(&ranking->promoted, promoted);
    assert_keys(&ranking->demoted, demoted);
    assert_true(ranking->bytes <= ranking->budget);
}

static void the_hottest_fill_the_budget_and_go_cold(void **state)
{
    (void)state;
    sk_ranking ranking = ranking_for(2);
    sight(&ranking, "abbbcccc", 0);
    assert_round(&ranking, 0, SIZE, "cb", "");
    assert_round(&ranking, COOL_MS - 1, SIZE, "", "");
    sight(&ranking, "c", SIZE);
    assert_round(&ranking, 1, SIZE, "", "b");
    assert_round(&ranking, COOL_MS, SIZE, "", "c");
    assert_round(&ranking, 0, SIZE, "", "");
    assert_int_equal(ranking.count, 0);
    sk_ranking_free(&ranking);
}

static void only_a_much_hotter_entry_takes_a_place(void **state)
{
    (void)state;
    sk_ranking ranking = ranking_for(1);
    sight(&ranking, "aaaa", 0);
    assert_round(&ranking, 0, SIZE, "a", "");
    sight(&ranking, "bbbbb", 0);
    assert_round(&ranking, 0, SIZE, "", "");
    assert_round(&ranking, COOL_MS / 2, SIZE, "", "");
    sight(&ranking, "b", 0); /* by now the earlier ones count a quarter each */
    assert_round(&ranking, 0, SIZE, "b", "a");
    sk_ranking_free(&ranking);
}

static void values_that_a_write_took_come_back(void **state)
{
    (void)state;
    sk_ranking ranking = ranking_for(1);
    sight(&ranking, "aa", 0);
    assert_round(&ranking, 0, SIZE, "a", "");
    sight(&ranking, "aa", 0); /* from before the promotion */
    assert_round(&ranking, 0, SIZE, "", "");
    sight(&ranking, "aa", 0);
    assert_round(&ranking, 0, SIZE - 1, "a", "");
    assert_int_equal(ranking.bytes, SIZE - 1);
    assert_round(&ranking, 0, SIZE, "", "");
    sight(&ranking, "aa", 0);
    assert_round(&ranking, 0, SIZE + 1, "", "a"); /* they have outgrown the budget */
    sk_ranking_free(&ranking);
}

static void what_another_daemon_covered_counts(void **state)
{
    (void)state;
    sk_ranking ranking = ranking_for(2);
    ranking.unfound = ranking.budget;
    sight(&ranking, "ccc", 0);
    sight(&ranking, "aaa", SIZE);
    assert_round(&ranking, 0, SIZE, "", "");
    assert_int_equal(ranking.unfound, SIZE);
    assert_int_equal(sk_ranking_restore(&ranking, sk_slice_str("a"), SIZE, &err), 0);
    assert_int_equal(sk_ranking_restore(&ranking, sk_slice_str("b"), SIZE, &err), 0);
    assert_int_equal(ranking.unfound, 0);
    assert_round(&ranking, 0, SIZE, "c", "b");
    assert_int_equal(sk_ranking_restore(&ranking, sk_slice_str("d"), SIZE, &err), 0);
    assert_round(&ranking, 0, SIZE, "", "d");
    sk_ranking_free(&ranking);
}

static void a_flood_of_keys_is_bounded(void **state)
{
    (void)state;
    sk_ranking ranking = ranking_for(1);
    for (uint32_t key = 0; key < SK_MOST_WATCHED + 10; key++)
        assert_int_equal(sk_ranking_sight(&ranking, sk_slice_of(&key, sizeof key), 0, &err), 0);
    assert_int_equal(ranking.count, SK_MOST_WATCHED);
    assert_round(&ranking, 0, SIZE, "", "");
    sight(&ranking, "aa", 0);
    assert_round(&ranking, 0, SIZE, "a", "");
    sk_ranking_free(&ranking);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hottest_fill_the_budget_and_go_cold),
        cmocka_unit_test(only_a_much_hotter_entry_takes_a_place),
        cmocka_unit_test(values_that_a_write_took_come_back),
        cmocka_unit_test(what_another_daemon_covered_counts),
        cmocka_unit_test(a_flood_of_keys_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
