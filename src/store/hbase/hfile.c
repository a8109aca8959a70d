#include "store/hbase/hfile.h"

#include <errno.h>
#include <zlib.h>

#include "store/hbase/wire.h"

#include "hfile.pb-c.h"

enum {
    BLOCK_BYTES = 64 << 10,
    HEADER_BYTES = 33,
    CHECKSUM_SPAN = 16 << 10,
    TRAILER_BYTES = 4096,
    /* HBase's numbers for these: */
    CRC_32 = 1,
    UNCOMPRESSED = 2,
    ROW_INDEX_V1 = 7,
    VERSION_3_3 = 0x03000003,
};

#define NO_BLOCK UINT64_MAX

/* ---- Blocks ---------------------------------------------------------------------------------- */

static sk_status cannot_write(sk_error *err)
{
    return sk_fail_errno(err, errno, "cannot write an HFile");
}

static sk_status write_out(sk_hfile *file, sk_error *err)
{
    SK_TRY(sk_buf_check(&file->block, err));
    if (fwrite(file->block.data, file->block.size, 1, file->out) != 1) return cannot_write(err);
    file->size += file->block.size;
    sk_buf_clear(&file->block);
    return SIDEKEY_OK;
}

static void open_block(sk_hfile *file)
{
    sk_buf_extend(&file->block, HEADER_BYTES);
}

static sk_status close_block(sk_hfile *file, const char *magic, uint64_t previous, sk_error *err)
{
    sk_buf *block = &file->block;
    size_t size = block->size, spans = (size + CHECKSUM_SPAN - 1) / CHECKSUM_SPAN;
    SK_TRY(sk_buf_check(block, err));
    memcpy(block->data, magic, 8);
    sk_store_be(block->data + 8, 4, size - HEADER_BYTES + 4 * spans);
    sk_store_be(block->data + 12, 4, size - HEADER_BYTES);
    sk_store_be(block->data + 16, 8, previous);
    block->data[24] = CRC_32;
    sk_store_be(block->data + 25, 4, CHECKSUM_SPAN);
    sk_store_be(block->data + 29, 4, size);
    for (size_t at = 0; at < size; at += CHECKSUM_SPAN)
        sk_buf_add_be(block, 4, crc32_z(0, block->data + at, SK_MIN(CHECKSUM_SPAN, size - at)));
    return write_out(file, err);
}

/* ---- Cells ----------------------------------------------------------------------------------- */

enum { FIRST_CELL = HEADER_BYTES + 2, FIRST_KEY = FIRST_CELL + 8 };

/* Past 127, a byte that counts down from -113 tells how many follow. */
static void add_hadoop_vint(sk_buf *out, uint16_t number)
{
    size_t size = number > UINT8_MAX ? 2 : 1;
    if (number > INT8_MAX) sk_buf_add_byte(out, (uint8_t)(-112 - (int)size));
    sk_buf_add_be(out, size, number);
}

static sk_status close_data_block(sk_hfile *file, sk_error *err)
{
    sk_buf *block = &file->block, *index = &file->index;
    size_t cell_bytes = block->size - FIRST_CELL, listed_at = index->size;
    uint16_t key_size = (uint16_t)sk_load_be(block->data + FIRST_CELL, 4);
    uint64_t offset = file->size;
    sk_buf_add_be(index, 8, offset);
    sk_buf_extend(index, 4);
    add_hadoop_vint(index, key_size);
    sk_buf_add(index, sk_slice_of(block->data + FIRST_KEY, key_size));
    SK_TRY(sk_buf_check(index, err));

    sk_buf_add_be(block, 4, file->offsets.size / 4);
    sk_buf_add(block, sk_buf_slice(&file->offsets));
    sk_buf_add_be(block, 4, cell_bytes);
    sk_buf_clear(&file->offsets);
    SK_TRY(close_block(file, "DATABLKE", file->block_count ? file->last_block : NO_BLOCK, err));
    sk_store_be(index->data + listed_at + 8, 4, file->size - offset);
    file->last_block = offset;
    file->block_count++;
    return SIDEKEY_OK;
}

static sk_slice last_row(const sk_hfile *file)
{
    const uint8_t *key = file->last_key.data;
    return file->cell_count ? sk_slice_of(key + 2, sk_load_be(key, 2)) : (sk_slice){0};
}

sk_status sk_hfile_add(sk_hfile *file, const sk_raw_cell *cell, sk_error *err)
{
    sk_buf *block = &file->block, *key = &file->last_key;
    if (cell->row.size > SK_MAX_HBASE_KEY)
        return sk_fail(err, SIDEKEY_LIMIT, "a key has over %d bytes", SK_MAX_HBASE_KEY);
    if (sk_slice_compare(cell->row, last_row(file)) <= 0)
        return sk_fail(err, SIDEKEY_INVALID, "the rows of an HFile must rise");
    sk_buf_clear(key);
    sk_add_key(key, cell, SK_PUT_CELL);

    if (!block->size) {
        open_block(file);
        sk_buf_add_be(block, 2, ROW_INDEX_V1);
    }
    sk_buf_add_be(&file->offsets, 4, block->size - FIRST_CELL);
    sk_buf_add_be(block, 4, key->size);
    sk_buf_add_be(block, 4, cell->value.size);
    sk_buf_add(block, sk_buf_slice(key));
    sk_buf_add(block, cell->value);
    if (block->failed || key->failed || file->offsets.failed) return sk_no_memory(err);

    file->oldest = file->cell_count ? SK_MIN(file->oldest, cell->time) : cell->time;
    file->newest = SK_MAX(file->newest, cell->time);
    file->cell_count++;
    file->key_bytes += key->size;
    file->value_bytes += cell->value.size;
    return block->size + file->offsets.size < BLOCK_BYTES ? SIDEKEY_OK
                                                          : close_data_block(file, err);
}

/* ---- The end of the file --------------------------------------------------------------------- */

static void add_message(sk_buf *out, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    sk_buf_add_varint(out, size);
    uint8_t *room = sk_buf_extend(out, size);
    if (room) protobuf_c_message_pack(message, room);
}

static sk_status write_index(sk_hfile *file, sk_slice entries, uint64_t previous, sk_error *err)
{
    open_block(file);
    sk_buf_add(&file->block, entries);
    return close_block(file, "IDXROOT2", previous, err);
}

static sk_status write_info(sk_hfile *file, int64_t now, sk_error *err)
{
    uint8_t time[8], times[16], key_size[4], value_size[4], zero[8] = {0};
    sk_store_be(time, 8, (uint64_t)now);
    sk_store_be(times, 8, (uint64_t)file->oldest);
    sk_store_be(times + 8, 8, (uint64_t)file->newest);
    sk_store_be(key_size, 4, file->key_bytes / file->cell_count);
    sk_store_be(value_size, 4, file->value_bytes / file->cell_count);
    const struct {
        const char *name;
        sk_slice value;
    } known[] = {
        {"BULKLOAD_TIMESTAMP", {time, 8}},
        {"DATA_BLOCK_ENCODING", sk_slice_str("ROW_INDEX_V1")},
        {"DELETE_FAMILY_COUNT", {zero, 8}},
        {"EARLIEST_PUT_TS", {times, 8}},
        {"TIMERANGE", {times, 16}},
        {"hfile.AVG_KEY_LEN", {key_size, 4}},
        {"hfile.AVG_VALUE_LEN", {value_size, 4}},
        {"hfile.CREATE_TIME_TS", {time, 8}},
        {"hfile.LASTKEY", sk_buf_slice(&file->last_key)},
    };
    Skpb__FileInfo__Fact facts[SK_COUNT(known)], *list[SK_COUNT(known)];
    Skpb__FileInfo info = SKPB__FILE_INFO__INIT;
    info.facts = list;
    for (size_t i = 0; i < SK_COUNT(known); i++) {
        skpb__file_info__fact__init(list[info.n_facts++] = &facts[i]);
        facts[i].name = sk_pb_bytes(sk_slice_str(known[i].name));
        facts[i].value = sk_pb_bytes(known[i].value);
    }
    open_block(file);
    sk_buf_add_str(&file->block, "PBUF");
    add_message(&file->block, &info.base);
    return close_block(file, "FILEINF2", NO_BLOCK, err);
}

static sk_status write_trailer(sk_hfile *file, uint64_t index_at, uint64_t info_at, sk_error *err)
{
    Skpb__FileTrailer trailer = SKPB__FILE_TRAILER__INIT;
    trailer.info_offset = info_at;
    trailer.index_offset = index_at;
    trailer.index_bytes = file->index.size;
    trailer.total_bytes = file->size + TRAILER_BYTES;
    trailer.block_count = file->block_count;
    trailer.cell_count = file->cell_count;
    trailer.index_levels = 1;
    trailer.last_block_offset = file->last_block;
    trailer.comparator = "org.apache.hadoop.hbase.KeyValue$KVComparator";
    trailer.compression = UNCOMPRESSED;

    sk_buf *block = &file->block;
    sk_buf_add_str(block, "TRABLK\"$");
    add_message(block, &trailer.base);
    size_t padding = TRAILER_BYTES - 4 - block->size;
    uint8_t *room = sk_buf_extend(block, padding);
    if (room) memset(room, 0, padding);
    sk_buf_add_be(block, 4, VERSION_3_3);
    return write_out(file, err);
}

sk_status sk_hfile_finish(sk_hfile *file, int64_t now, sk_error *err)
{
    assert(file->cell_count);
    if (file->block.size) SK_TRY(close_data_block(file, err));
    uint64_t index_at = file->size;
    SK_TRY(write_index(file, sk_buf_slice(&file->index), NO_BLOCK, err));
    SK_TRY(write_index(file, (sk_slice){0}, index_at, err));
    uint64_t info_at = file->size;
    SK_TRY(write_info(file, now, err));
    SK_TRY(write_trailer(file, index_at, info_at, err));
    return fflush(file->out) ? cannot_write(err) : SIDEKEY_OK;
}

void sk_hfile_free(sk_hfile *file)
{
    sk_buf_free(&file->block);
    sk_buf_free(&file->offsets);
    sk_buf_free(&file->index);
    sk_buf_free(&file->last_key);
}
