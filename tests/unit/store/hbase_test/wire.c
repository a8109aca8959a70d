/* Frames and cell blocks, whole, cut and damaged. */
#include "store/hbase/wire.h"

#include "tests.h"

static void add(sk_buf *block, const char *row, const char *qualifier, const char *value)
{
    sk_raw_cell cell = {
        sk_slice_str(row), {sk_slice_str("f"), sk_slice_str(qualifier)}, sk_slice_str(value), 258};
    sk_add_cell(block, &cell, SK_PUT_CELL);
}

static void a_cell_has_the_layout_of_a_key_value(void **state)
{
    static const char expected[] = "\0\0\0\x1a\0\0\0\x10\0\0\0\2"
                                   "\0\2rk\1fq\0\0\0\0\0\0\1\2\4vw";
    sk_buf block = {0};
    sk_raw_cell cell;
    (void)state;
    add(&block, "rk", "q", "vw");
    assert_int_equal(block.size, sizeof expected - 1);
    assert_memory_equal(block.data, expected, block.size);

    sk_slice in = sk_buf_slice(&block);
    assert_true(sk_take_cell(&cell, &in) && !in.size && cell.time == 258);
    assert_true(sk_slice_equal(cell.name.qualifier, sk_slice_str("q")));
    assert_true(sk_slice_equal(cell.value, sk_slice_str("vw")));
    for (size_t size = 0; size < block.size; size++) {
        in = sk_slice_of(block.data, size);
        assert_false(sk_take_cell(&cell, &in));
    }
    sk_buf_free(&block);
}

static void rows_end_where_the_key_changes(void **state)
{
    sk_buf block = {0};
    sk_slice key, row, two;
    (void)state;
    add(&block, "a", "", "");
    add(&block, "a", "q", "1");
    add(&block, "ab", "q", "2");
    sk_slice in = sk_buf_slice(&block), counted = in;
    assert_false(sk_take_cells(&two, &counted, 4));
    assert_true(sk_take_cells(&two, &counted, 2));
    assert_true(sk_take_row(&key, &row, &in) && key.size == 1 && sk_slice_equal(row, two));
    assert_true(sk_take_row(&key, &row, &in) && key.size == 2 && !in.size);
    sk_buf_free(&block);
}

static void add_response(sk_buf *out, uint32_t id)
{
    Skpb__ResponseHeader header = SKPB__RESPONSE_HEADER__INIT;
    Skpb__CellBlock meta = SKPB__CELL_BLOCK__INIT;
    sk_buf block = {0};
    add(&block, "row", "q", "value");
    SK_PB_SET(&header, call_id, id);
    SK_PB_SET(&meta, size, (uint32_t)block.size);
    header.cell_block = &meta;
    sk_add_frame(out, &header.base, &meta.base, sk_buf_slice(&block));
    sk_buf_free(&block);
}

static void frames_survive_any_split(void **state)
{
    sk_buf stream = {0}, frame;
    sk_arena arena = {0};
    sk_error err;
    (void)state;
    for (uint32_t id = 0; id < 3; id++)
        add_response(&stream, id);
    for (size_t step = 1; step <= stream.size; step++) {
        sk_framer framer = {0};
        uint32_t count = 0;
        for (size_t at = 0; at < stream.size; at += step) {
            sk_slice in = sk_slice_head(sk_slice_skip(sk_buf_slice(&stream), at), step);
            while (in.size) {
                sk_response response;
                assert_int_equal(sk_framer_feed(&frame, &framer, &in, &err), SIDEKEY_OK);
                if (!frame.data) continue;
                assert_true(sk_response_parse(&response, sk_buf_slice(&frame), &arena));
                assert_int_equal(response.header->call_id, count++);
                sk_buf_free(&frame);
            }
        }
        assert_int_equal(count, 3);
    }
    sk_slice web = sk_slice_str("HTTP/1.1 400");
    assert_int_equal(sk_framer_feed(&frame, &(sk_framer){0}, &web, &err), SIDEKEY_CORRUPT);
    sk_buf_free(&stream);
    sk_arena_free(&arena);
}

static void damage_never_leads_outside_a_frame(void **state)
{
    sk_buf good = {0};
    sk_arena arena = {0};
    size_t refused = 0;
    (void)state;
    add_response(&good, 7);
    for (size_t at = 0; at < good.size - 4; at++) {
        for (int byte = 0; byte < 256; byte++) {
            sk_response response;
            sk_raw_cell cell;
            sk_arena_reset(&arena);
            sk_slice frame = sk_arena_copy(&arena, sk_slice_skip(sk_buf_slice(&good), 4));
            assert_non_null(frame.data);
            ((uint8_t *)frame.data)[at] = (uint8_t)byte;
            if (sk_response_parse(&response, frame, &arena) && sk_take_cell(&cell, &response.cells))
                assert_true(cell.value.data + cell.value.size <= frame.data + frame.size);
            else
                refused++;
        }
    }
    assert_true(refused > 1000);
    sk_buf_free(&good);
    sk_arena_free(&arena);
}

int test_wire(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_has_the_layout_of_a_key_value),
        cmocka_unit_test(rows_end_where_the_key_changes),
        cmocka_unit_test(frames_survive_any_split),
        cmocka_unit_test(damage_never_leads_outside_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
