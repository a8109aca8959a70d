/* Looks for cells that have an ACL or a visibility label. Each is a tag, which follows the value:
 *
 *     tags = u16 size, and for each: u16 size of the rest, u8 type, bytes
 *
 * Servers send tags only on a connection that asked for them, so this has connections of its own.
 */
#include "store/hbase/access.h"

#include "store/hbase/scanner.h"

enum { ACL_TAG = 1, LABEL_TAG = 2 };
enum { SAMPLE_BYTES = 64 << 20, MOST_REGIONS = 256 };

static const char *judge_tags(sk_slice tags)
{
    uint64_t size;
    sk_slice tag;
    if (!sk_take_be(&size, &tags, 2)) return NULL;
    while (sk_take_be(&size, &tags, 2) && size && sk_take_bytes(&tag, &tags, size)) {
        if (tag.data[0] == ACL_TAG) return "a cell ACL";
        if (tag.data[0] == LABEL_TAG) return "a visibility label";
    }
    return NULL;
}

static const char *judge_cells(sk_slice block)
{
    const char *found = NULL;
    for (sk_raw_cell cell; !found && sk_take_cell(&cell, &block);) {
        const uint8_t *tags = cell.value.data + cell.value.size;
        found = judge_tags(sk_slice_of(tags, (size_t)(block.data - tags)));
    }
    return found;
}

static sk_status search_region(const char **found, sk_hbase_session *session, const char *table,
                               const sk_key_range *region, size_t bytes, sk_error *err)
{
    sk_scanner_spec spec = {table, {.ranges = region, .range_count = 1, .bulk = true}};
    sk_scanner *scanner;
    sk_slice block;
    sk_status status = sk_scanner_open(&scanner, session, &spec, err);
    for (size_t read = 0; !status && !*found && read < bytes; read += block.size) {
        status = sk_scanner_next(&block, scanner, err);
        if (status || !block.size) break;
        *found = judge_cells(block);
    }
    sk_scanner_close(scanner);
    return sk_table_failure(session->store, table, status, err);
}

static sk_status search(const char **found, sk_arena *arena, sk_hbase_session *session,
                        const char *table, sk_error *err)
{
    sk_table_name name;
    const sk_key_range *regions;
    size_t count;
    SK_TRY(sk_hbase_resolve(&name, arena, session->base.store, table, err));
    SK_TRY(sk_hbase_regions(&regions, &count, arena, &session->base, table, err));
    for (size_t i = 0; i < count && !*found; i += count / MOST_REGIONS + 1)
        SK_TRY(search_region(found, session, name.full, &regions[i],
                             SAMPLE_BYTES / SK_MIN(count, MOST_REGIONS), err));
    return SIDEKEY_OK;
}

sk_status sk_hbase_find_protected_cell(const char **found, sk_session *session, const char *table,
                                       sk_error *err)
{
    sk_hbase *store = sk_hbase_session_of(session)->store;
    sk_hbase_session own = {*session, store, {store->user, &store->security, .wants_tags = true}};
    sk_arena arena = {0};
    *found = NULL;
    sk_status status = search(found, &arena, &own, table, err);
    sk_link_close(&own.link, sk_steady_ms() + SK_POLL_MS);
    sk_arena_free(&own.scratch);
    sk_arena_free(&arena);
    return status;
}
