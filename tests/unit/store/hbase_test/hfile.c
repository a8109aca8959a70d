/* Reads back what the HFile writer wrote, from the trailer on, as a server would. */
#include "tests.h"

#include <zlib.h>

#include "store/hbase/hfile.h"
#include "store/hbase/wire.h"

#include "hfile.pb-c.h"

enum { ROWS = 3000, HEADER = 33, SPAN = 16384, TRAILER = 4096 };

static uint64_t take_number(sk_slice *in, size_t size)
{
    sk_slice bytes = {0};
    assert_true(sk_take_bytes(&bytes, in, size));
    return sk_load_be(bytes.data, bytes.size);
}

static void take_exactly(sk_slice *in, sk_slice expected)
{
    assert_true(sk_slice_starts_with(*in, expected));
    *in = sk_slice_skip(*in, expected.size);
}

static void *take_message(sk_slice *in, const ProtobufCMessageDescriptor *type, sk_arena *arena)
{
    sk_slice bytes = {0};
    SK_ASSUME_DATA(*in);
    assert_true(sk_take_sized(&bytes, in));
    void *message = sk_pb_unpack(type, bytes, arena);
    assert_non_null(message);
    return message;
}

/* Checks the block's header and checksums, and returns its payload. */
static sk_slice take_block(sk_slice *in, const char *magic, uint64_t previous)
{
    sk_slice start = *in, payload = {0};
    take_exactly(in, sk_slice_str(magic));
    uint64_t rest = take_number(in, 4), size = take_number(in, 4);
    assert_int_equal(take_number(in, 8), previous);
    assert_int_equal(take_number(in, 1), 1);
    assert_int_equal(take_number(in, 4), SPAN);
    assert_int_equal(take_number(in, 4), HEADER + size);
    assert_true(sk_take_bytes(&payload, in, size));
    for (size_t at = 0; at < HEADER + size; at += SPAN)
        assert_int_equal(take_number(in, 4),
                         crc32_z(0, start.data + at, SK_MIN(SPAN, HEADER + size - at)));
    assert_int_equal(start.size - in->size, HEADER + rest);
    return payload;
}

/* Keys take all three widths of the index's vint, and a few values outgrow a block. */
static sk_raw_cell cell_number(size_t number, sk_arena *arena)
{
    const char *row = sk_arena_printf(arena, "%06zu%*s", number, (int)(number * 7 % 400), "");
    const char *value = sk_arena_printf(arena, "%*zu", number % 500 == 1 ? 70000 : 1, number);
    return (sk_raw_cell){
        sk_slice_str(row), {sk_slice_str("e")}, sk_slice_str(value), 5 + (int64_t)(number % 9)};
}

static sk_slice key_number(size_t number, sk_arena *arena)
{
    sk_raw_cell cell = cell_number(number, arena);
    sk_buf key = {0};
    sk_add_key(&key, &cell, SK_PUT_CELL);
    sk_slice kept = sk_arena_copy(arena, sk_buf_slice(&key));
    sk_buf_free(&key);
    return kept;
}

static void check_cells(size_t *next, sk_slice data, sk_arena *arena)
{
    assert_int_equal(take_number(&data, 2), 7);
    size_t size = sk_load_be(data.data + data.size - 4, 4);
    sk_slice cells = sk_slice_head(data, size), offsets = sk_slice_skip(data, size);
    for (uint64_t left = take_number(&offsets, 4); left; left--, ++*next) {
        sk_slice key = key_number(*next, arena), value = cell_number(*next, arena).value;
        assert_int_equal(take_number(&offsets, 4), size - cells.size);
        assert_int_equal(take_number(&cells, 4), key.size);
        assert_int_equal(take_number(&cells, 4), value.size);
        take_exactly(&cells, key);
        take_exactly(&cells, value);
    }
    assert_int_equal(cells.size, 0);
    assert_int_equal(offsets.size, 4);
}

static void check_blocks(sk_slice file, sk_slice index, const Skpb__FileTrailer *trailer,
                         sk_arena *arena)
{
    size_t next = 0;
    uint64_t previous = UINT64_MAX;
    sk_slice rest = file;
    for (uint32_t i = 0; i < trailer->block_count; i++) {
        uint64_t offset = file.size - rest.size;
        sk_slice first = key_number(next, arena);
        check_cells(&next, take_block(&rest, "DATABLKE", previous), arena);
        assert_int_equal(take_number(&index, 8), previous = offset);
        assert_int_equal(take_number(&index, 4), file.size - rest.size - offset);
        uint64_t size = take_number(&index, 1);
        assert_int_equal(size < 128 ? size : take_number(&index, 0x90 - size), first.size);
        take_exactly(&index, first);
    }
    assert_int_equal(index.size, 0);
    assert_int_equal(next, trailer->cell_count);
    assert_int_equal(previous, trailer->last_block_offset);
    assert_int_equal(file.size - rest.size, trailer->index_offset);
}

static sk_slice fact(const Skpb__FileInfo *info, const char *name)
{
    for (size_t i = 0; i < info->n_facts; i++)
        if (sk_slice_equal(sk_pb_slice(info->facts[i]->name), sk_slice_str(name)))
            return sk_pb_slice(info->facts[i]->value);
    return (sk_slice){0};
}

static void check_file(sk_slice file, size_t rows, sk_arena *arena)
{
    sk_slice end = sk_slice_skip(file, file.size - TRAILER);
    assert_int_equal(sk_load_be(file.data + file.size - 4, 4), 0x03000003);
    take_exactly(&end, sk_slice_str("TRABLK\"$"));
    const Skpb__FileTrailer *trailer = take_message(&end, &skpb__file_trailer__descriptor, arena);
    assert_int_equal(trailer->cell_count, rows);

    sk_slice rest = sk_slice_skip(file, trailer->index_offset);
    check_blocks(file, take_block(&rest, "IDXROOT2", UINT64_MAX), trailer, arena);
    assert_int_equal(take_block(&rest, "IDXROOT2", trailer->index_offset).size, 0);
    assert_int_equal(file.size - rest.size, trailer->info_offset);
    sk_slice facts = take_block(&rest, "FILEINF2", UINT64_MAX);
    assert_int_equal(rest.size, TRAILER);

    take_exactly(&facts, sk_slice_str("PBUF"));
    const Skpb__FileInfo *info = take_message(&facts, &skpb__file_info__descriptor, arena);
    assert_true(sk_slice_equal(fact(info, "hfile.LASTKEY"), key_number(rows - 1, arena)));
    sk_slice times = fact(info, "TIMERANGE");
    assert_int_equal(take_number(&times, 8), 5);
    assert_int_equal(take_number(&times, 8), 5 + SK_MIN(rows - 1, 8));
}

static void files_read_back(void **state)
{
    (void)state;
    const size_t sizes[] = {1, 2 /* which ends with a block */, ROWS};
    for (size_t i = 0; i < SK_COUNT(sizes); i++) {
        char *bytes;
        size_t size;
        sk_arena arena = {0};
        sk_error err;
        sk_hfile file = {open_memstream(&bytes, &size)};
        for (size_t row = 0; row < sizes[i]; row++) {
            sk_raw_cell cell = cell_number(row, &arena);
            assert_int_equal(sk_hfile_add(&file, &cell, &err), SIDEKEY_OK);
        }
        assert_int_equal(sk_hfile_finish(&file, 1234, &err), SIDEKEY_OK);
        check_file(sk_slice_of(bytes, size), sizes[i], &arena);
        fclose(file.out);
        free(bytes);
        sk_hfile_free(&file);
        sk_arena_free(&arena);
    }
}

static void disorder_and_a_full_disk_are_failures(void **state)
{
    (void)state;
    sk_error err;
    sk_hfile file = {fopen("/dev/full", "wbe")};
    sk_raw_cell cell = {sk_slice_str("b"), {sk_slice_str("e")}};
    assert_int_equal(sk_hfile_add(&file, &cell, &err), SIDEKEY_OK);
    assert_int_equal(sk_hfile_add(&file, &cell, &err), SIDEKEY_INVALID);
    cell.row = sk_slice_str("a");
    assert_int_equal(sk_hfile_add(&file, &cell, &err), SIDEKEY_INVALID);
    assert_failure(&err, SIDEKEY_INVALID, "must rise");
    assert_int_equal(sk_hfile_finish(&file, 0, &err), SIDEKEY_FULL);
    fclose(file.out);
    sk_hfile_free(&file);
}

int test_hfiles(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_read_back),
        cmocka_unit_test(disorder_and_a_full_disk_are_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
