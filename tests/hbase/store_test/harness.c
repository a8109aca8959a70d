#include "harness.h"

#include <time.h>

void connect_to(client *self, const harness *h, const char *place, uint64_t timeout_ms)
{
    char address[512];
    sidekey_options options = {.size = sizeof options, .timeout_ms = timeout_ms};
    snprintf(address, sizeof address, "%s?namespace=%s",
             place ? place : cluster_variable("SIDEKEY_TEST_HBASE"), h->space);
    must(self, sk_hbase_open(&self->store, address, &options, &self->err));
    must(self, sk_session_begin(&self->session, self->store, SK_WRITE, &self->err));
}

void disconnect(client *self)
{
    sk_session_end(self->session);
    self->store->ops->close(self->store);
}

sk_stored_table create_table(harness *h, const char *name, const char *settings)
{
    static const uint8_t letters[] = "abde";
    static const sk_cell_name cells[CELLS] = {{{letters + 2, 1}, {letters + 1, 1}},
                                              {{letters + 3, 1}, {letters, 1}},
                                              {{letters + 2, 1}, {letters, 1}}};
    java(&h->java, "create %s:%s families=d,e %s", h->space, name, settings);
    return (sk_stored_table){.name = name, .cells = cells, .cell_count = CELLS};
}

int set_up(void **state)
{
    harness *h = *state = calloc(1, sizeof *h);
    if (!h) return -1;
    snprintf(h->space, sizeof h->space, "store_%d_%ld", getpid(), (long)time(NULL));
    java_open(&h->java);
    h->table = create_table(h, "rows", "splits=m\\x40,m\\x80,m\\x80\\x00,m\\xC0");
    h->table.stamp_family = sk_slice_str("d");
    h->plain = create_table(h, "rows-plain", "");
    connect_to(&h->own, h, NULL, 0);
    h->ops = h->own.store->ops->cluster;
    return 0;
}

int tear_down(void **state)
{
    harness *h = *state;
    disconnect(&h->own);
    java(&h->java, "drop_namespace %s", h->space);
    java_close(&h->java);
    sk_arena_free(&h->arena);
    free(h);
    return 0;
}

sk_slice text(harness *h, const char *format, ...)
{
    char made[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made, sizeof made, format, arguments);
    va_end(arguments);
    return sk_arena_copy(&h->arena, sk_slice_str(made));
}

sk_slice packed(harness *h, const char *cells)
{
    sk_buf out = {0};
    while (*cells) {
        size_t size = strcspn(cells, ",");
        if (size && *cells != '-')
            sk_cells_add(&out, sk_slice_of(cells, size));
        else
            sk_cells_add_empty(&out, size ? SK_CELL_ERASED : SK_CELL_UNSET);
        cells += size + (cells[size] == ',');
    }
    sk_slice copy = sk_arena_copy(&h->arena, sk_buf_slice(&out));
    sk_buf_free(&out);
    return copy;
}

sk_status write_rows(client *self, const sk_stored_table *table, sk_mutation *rows, size_t count)
{
    return sk_mutate(self->session, &(sk_write){table, rows, count}, 1, &self->err);
}

const sk_row *next_row(client *self, sk_stream *stream)
{
    const sk_row *row = NULL;
    must(self, sk_stream_answer(&row, stream, &self->err));
    return row;
}

size_t drain(client *self, sk_reader *reader)
{
    size_t total = 0;
    for (size_t count = 1; count; total += count) {
        sk_row rows[100];
        must(self, sk_read(rows, &count, SK_COUNT(rows), reader, &self->err));
    }
    sk_reader_close(reader);
    return total;
}

void assert_failure(const sk_error *err, sk_status status, const char *part)
{
    if (err->status != status || !strstr(err->message, part))
        fail_msg("expected %d with \"%s\", got %d: %s", status, part, err->status, err->message);
}

void assert_slice(sk_slice actual, sk_slice expected)
{
    if (!sk_slice_equal(actual, expected))
        fail_msg("expected %zu bytes \"%.*s\", got %zu \"%.*s\"", expected.size,
                 SK_PRINT(sk_slice_head(expected, 60)), actual.size,
                 SK_PRINT(sk_slice_head(actual, 60)));
}

/* An argument picks tests by a pattern. */
int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_operations_match_a_model),
        cmocka_unit_test(every_address_form_finds_the_cluster),
        cmocka_unit_test(wrong_addresses_name_their_fault),
        cmocka_unit_test(small_reads_take_one_round_trip),
        cmocka_unit_test(long_scans_keep_their_order_in_pieces),
        cmocka_unit_test(large_gets_are_alike_by_either_way),
        cmocka_unit_test(gets_read_whole_families_until_a_row_is_large),
        cmocka_unit_test(wide_rows_come_whole),
        cmocka_unit_test(scans_filter_by_time_and_chance),
        cmocka_unit_test(keys_at_the_size_limit_work),
        cmocka_unit_test(timestamps_decide_between_writes),
        cmocka_unit_test(stamps_outlive_removals_and_expire),
        cmocka_unit_test(late_and_expendable_writes),
        cmocka_unit_test(refusals_come_without_retries),
        cmocka_unit_test(identity_follows_the_contents),
        cmocka_unit_test(scans_resume_across_moves_and_splits),
        cmocka_unit_test(threads_lose_nothing_when_servers_fail),
    };
    if (count > 1) cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
