/* The HBase store against a real cluster. All tests share one namespace, and most one table. */
#ifndef TESTS_HBASE_STORE_TEST_HARNESS_H
#define TESTS_HBASE_STORE_TEST_HARNESS_H

#include "cluster/cluster.h"
#include "core/cells.h"
#include "store/hbase/hbase.h"
#include "store/stream.h"

enum { CELLS = 3 };

typedef struct client {
    sk_store *store;
    sk_session *session;
    sk_error err;
} client;

typedef struct harness {
    char space[40];
    client own;
    const sk_cluster_ops *ops;
    java_client java;
    sk_arena arena;
    /* Both have the cells d:b, e:a and d:a. The first has stamps in d, and its regions start at
     * "m\x40", "m\x80", "m\x80\0" and "m\xc0". */
    sk_stored_table table, plain;
} harness;

#define must(self, call)                                                                           \
    ((call) ? (void)(print_error("%s\n", (self)->err.message), fail()) : (void)0)

int set_up(void **state);
int tear_down(void **state);

/* `place` is an address without settings; NULL is the cluster's own. */
void connect_to(client *self, const harness *h, const char *place, uint64_t timeout_ms);
void disconnect(client *self);

/* Has the Java client create a table with those cells. */
sk_stored_table create_table(harness *h, const char *name, const char *settings);

sk_slice text(harness *h, const char *format, ...) SK_PRINTF(2, 3);
/* Packs cells given as "x,,-": set, unset and erased. */
sk_slice packed(harness *h, const char *cells);
sk_status write_rows(client *self, const sk_stored_table *table, sk_mutation *rows, size_t count);
/* There must be one. */
const sk_row *next_row(client *self, sk_stream *stream);
/* Reads a reader to its end, closes it, and returns how many rows it gave. */
size_t drain(client *self, sk_reader *reader);
void assert_failure(const sk_error *err, sk_status status, const char *part);
void assert_slice(sk_slice actual, sk_slice expected);

void seeded_operations_match_a_model(void **state);
void every_address_form_finds_the_cluster(void **state);
void wrong_addresses_name_their_fault(void **state);
void small_reads_take_one_round_trip(void **state);
void long_scans_keep_their_order_in_pieces(void **state);
void large_gets_are_alike_by_either_way(void **state);
void gets_read_whole_families_until_a_row_is_large(void **state);
void wide_rows_come_whole(void **state);
void scans_filter_by_time_and_chance(void **state);
void keys_at_the_size_limit_work(void **state);
void timestamps_decide_between_writes(void **state);
void stamps_outlive_removals_and_expire(void **state);
void late_and_expendable_writes(void **state);
void refusals_come_without_retries(void **state);
void identity_follows_the_contents(void **state);
void scans_resume_across_moves_and_splits(void **state);
void threads_lose_nothing_when_servers_fail(void **state);

#endif
