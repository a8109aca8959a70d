#include "index/search_index.h"

#include <inttypes.h>

#include "core/row.h"
#include "index/peering.h"
#include "search/admin.h"
#include "search/bulk.h"

static sk_remote hasty_remote(const sk_view *view, const sk_index *index)
{
    sk_remote remote = sk_remote_of(view->db, view->table, index);
    remote.hasty = true;
    return remote;
}

sk_status sk_search_index_check(const sk_view *view, const sk_index *index, uint64_t timeout_ms,
                                sk_error *err)
{
    sk_remote remote = hasty_remote(view, index);
    if (timeout_ms) remote.timeout_ms = timeout_ms;
    return sk_remote_ping(&remote, err);
}

sk_status sk_search_index_create(const sk_view *view, const sk_index *index, sk_error *err)
{
    sk_remote remote = hasty_remote(view, index);
    return sk_remote_create(&remote, err);
}

void sk_search_index_drop(const sk_view *view, const sk_index *index)
{
    sk_remote remote = hasty_remote(view, index);
    sk_error failure;
    if (sk_remote_drop(&remote, &failure))
        sk_db_notice(view->db, "index %s: %s may be left for you to delete: %s", index->name,
                     remote.name, failure.message);
}

/* The mark comes before any write is passed over, in case the server finds the index again. */
static sk_status give_up(const sk_view *view, const sk_index *index, sk_error *err)
{
    sk_db_notice(view->db, "index %s is outdated: %s", index->name, err->message);
    return sk_peering_mark(view, index, SK_BASIS_SEARCH, err);
}

void sk_search_index_tell_refusals(const sk_view *view, const sk_index *index,
                                   const sk_refusals *refusals)
{
    if (!refusals->count) return;
    sk_buf key = {0};
    sk_row_show_key(&key, view->table, sk_slice_head(refusals->first, SK_SHOWN_SIZE));
    sk_db_notice(view->db,
                 "index %s: MATCH will not find %" PRIu64 " row%s that the search server refuses "
                 "(verify lists all); the first is '%s': %s",
                 index->name, refusals->count, refusals->count == 1 ? "" : "s", sk_buf_str(&key),
                 refusals->cause.message);
    sk_buf_free(&key);
}

sk_status sk_search_index_write(const sk_view *view, const sk_index *index, const sk_row *rows,
                                size_t count, int64_t version, sk_error *err)
{
    sk_remote remote = sk_remote_of(view->db, view->table, index);
    sk_refusals refusals;
    sk_status status = sk_bulk_write(&refusals, &remote, rows, count, version, err);
    if (!status) sk_search_index_tell_refusals(view, index, &refusals);
    return status == SIDEKEY_NOT_FOUND ? give_up(view, index, err) : status;
}

sk_status sk_search_index_refresh(const sk_view *view, const sk_index *index, uint64_t timeout_ms,
                                  const atomic_bool *cancelled, sk_error *err)
{
    sk_remote remote = sk_remote_of(view->db, view->table, index);
    remote.timeout_ms = timeout_ms;
    remote.cancelled = cancelled;
    sk_status status = sk_remote_refresh(&remote, err);
    return status == SIDEKEY_NOT_FOUND ? give_up(view, index, err) : status;
}

sk_size sk_search_index_measure(const sk_view *view, const sk_index *index)
{
    sk_remote remote = hasty_remote(view, index);
    sk_size size = {-1, -1};
    sk_error failure;
    if (sk_index_follows_feed(index) && sk_remote_measure(&size, &remote, &failure))
        sk_db_notice(view->db, "index %s: %s", index->name, failure.message);
    return size;
}
