/* Writes an HFile of version 3: one put to a row, in uncompressed ROW_INDEX_V1 blocks.
 *
 *     file    = data block* | block index | empty index of meta blocks | file info | trailer
 *     block   = magic (8) | size of all past this header (4) | payload size (4)
 *               | offset of the last block of its kind, or -1 (8) | checksum type (1)
 *               | bytes per checksum (4) | size of header and payload (4) | payload | CRC-32s
 *     data    = encoding (2) | cell* | cell count (4) | offset of each (4) | size of the cells (4)
 *     cell    = key size (4) | value size (4) | key, as in wire.h | value
 *     index   = (offset (8) | whole size (4) | key size, as Hadoop's vint | first key)*
 *
 * Integers are big-endian. The index has one level, which a server keeps in memory: about a
 * thousandth of the file. */
#ifndef SK_STORE_HBASE_HFILE_H
#define SK_STORE_HBASE_HFILE_H

#include <stdio.h>

#include "store/cluster.h"

/* A zeroed one, once given `out`, is at the start of a file. */
typedef struct sk_hfile {
    FILE *out;
    uint64_t size; /* written so far */

    sk_buf block, offsets, index;
    sk_buf last_key;
    uint64_t last_block;
    uint32_t block_count;
    uint64_t cell_count, key_bytes, value_bytes;
    int64_t oldest, newest;
} sk_hfile;

/* Rows must rise strictly, since servers take a file's order on trust. */
sk_status sk_hfile_add(sk_hfile *file, const sk_raw_cell *cell, sk_error *err);

/* Completes a file that has at least one cell, and flushes `out`. */
sk_status sk_hfile_finish(sk_hfile *file, int64_t now, sk_error *err);

/* Leaves `out` open. */
void sk_hfile_free(sk_hfile *file);

#endif
