#include "index/checkpoint.h"

#include <inttypes.h>

#include "catalog/shelf.h"
#include "store/cluster.h"

enum { FORMAT = 1, WORD = 8, HEADER = 1 + 2 * WORD, SILENT_SECONDS = 30 };

static sk_slice key_of(const sk_checkpoint *checkpoint)
{
    return sk_slice_of(checkpoint->key, sizeof checkpoint->key);
}

static sk_status parse(sk_checkpoint *checkpoint, sk_error *err)
{
    sk_slice header;
    checkpoint->ranges = sk_buf_slice(&checkpoint->stored);
    checkpoint->exists = checkpoint->stored.size > 0;
    if (!checkpoint->exists) return SIDEKEY_OK;
    if (!sk_take_bytes(&header, &checkpoint->ranges, HEADER) || header.data[0] != FORMAT ||
        !sk_take_varint(&checkpoint->rows, &checkpoint->ranges))
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "its checkpoint is damaged, or comes from a newer Sidekey");
    checkpoint->owner = sk_load_be(header.data + 1, WORD);
    checkpoint->time = (int64_t)sk_load_be(header.data + 1 + WORD, WORD);
    return SIDEKEY_OK;
}

static sk_status load(sk_checkpoint *checkpoint, sk_session *session, const sk_index *index,
                      sk_error *err)
{
    *checkpoint = (sk_checkpoint){.session = session};
    sk_store_be(checkpoint->key + 1, WORD, index->stored.id);
    SK_TRY(sk_shelf_get(&checkpoint->stored, session, key_of(checkpoint), err));
    return parse(checkpoint, err);
}

void sk_checkpoint_free(sk_checkpoint *checkpoint)
{
    sk_buf_free(&checkpoint->stored);
}

static bool take_range(sk_key_range *range, sk_slice *ranges)
{
    return sk_take_sized(&range->start, ranges) && sk_take_sized(&range->end, ranges);
}

sk_status sk_checkpoint_resume(const sk_checkpoint *checkpoint, sk_sweep *sweep, sk_error *err)
{
    /* One with no rows done may be from before the build had any ranges.
     */
    if (!checkpoint->rows) return sk_sweep_cover(sweep, err);
    sk_key_range range;
    for (sk_slice ranges = checkpoint->ranges; take_range(&range, &ranges);)
        SK_TRY(sk_sweep_add_range(sweep, range, err));
    return SIDEKEY_OK;
}

sk_status sk_checkpoint_save(bool *saved, sk_checkpoint *checkpoint, const sk_sweep *sweep,
                             sk_error *err)
{
    sk_session *session = checkpoint->session;
    sk_buf next = {0};
    sk_buf_add_byte(&next, FORMAT);
    sk_buf_add_be(&next, WORD, checkpoint->owner);
    sk_buf_add_be(&next, WORD, (uint64_t)session->ops->cluster->wall_ms(session->store));
    sk_buf_add_varint(&next, checkpoint->rows);
    if (!sweep) sk_buf_add(&next, checkpoint->ranges);
    for (size_t i = 0; sweep && i < sweep->range_count; i++) {
        sk_slice start = sk_buf_slice(&sweep->ranges[i].start),
                 end = sk_buf_slice(&sweep->ranges[i].end);
        if (sweep->ranges[i].done || (end.size && sk_slice_compare(start, end) >= 0)) continue;
        sk_buf_add_sized(&next,
                         checkpoint->discreet ? sk_buf_slice(&sweep->ranges[i].origin) : start);
        sk_buf_add_sized(&next, end);
    }
    sk_status status = sk_buf_check(&next, err);
    if (!status)
        status = sk_shelf_swap(saved, session, key_of(checkpoint),
                               sk_buf_slice(&checkpoint->stored), sk_buf_slice(&next), err);
    if (status || !*saved) {
        sk_buf_free(&next);
        return status;
    }
    sk_buf_free(&checkpoint->stored);
    checkpoint->stored = next;
    return parse(checkpoint, err);
}

/* The last owner may move the checkpoint between the reading and the swap. */
static sk_status set_owner(sk_checkpoint *checkpoint, sk_session *session, const sk_index *index,
                           uint64_t owner, sk_error *err)
{
    *checkpoint = (sk_checkpoint){0};
    for (bool saved = false; !saved;) {
        sk_checkpoint_free(checkpoint);
        SK_TRY(load(checkpoint, session, index, err));
        checkpoint->owner = owner;
        SK_TRY(sk_checkpoint_save(&saved, checkpoint, NULL, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_checkpoint_take(sk_checkpoint *checkpoint, sk_session *session, const sk_index *index,
                             sk_error *err)
{
    SK_TRY(set_owner(checkpoint, session, index, session->ops->cluster->random(session->store) | 1,
                     err));
    checkpoint->discreet = sk_may_be_guarded(session);
    return SIDEKEY_OK;
}

sk_status sk_checkpoint_cancel(sk_session *session, const sk_index *index, sk_error *err)
{
    sk_checkpoint checkpoint;
    sk_status status = set_owner(&checkpoint, session, index, 0, err);
    sk_checkpoint_free(&checkpoint);
    return status;
}

sk_status sk_checkpoint_remove(sk_session *session, const sk_index *index, sk_error *err)
{
    sk_checkpoint checkpoint;
    bool removed;
    sk_status status = load(&checkpoint, session, index, err);
    if (checkpoint.exists)
        status = sk_shelf_swap(&removed, session, key_of(&checkpoint),
                               sk_buf_slice(&checkpoint.stored), (sk_slice){0}, err);
    sk_checkpoint_free(&checkpoint);
    return status;
}

static sk_build_standing show(sk_buf *out, const sk_checkpoint *checkpoint)
{
    const sk_session *session = checkpoint->session;
    size_t left = 0;
    sk_key_range range;
    for (sk_slice ranges = checkpoint->ranges; take_range(&range, &ranges);)
        left++;
    sk_buf_printf(out, "%" PRIu64 " rows read", checkpoint->rows);
    if (left) sk_buf_printf(out, ", %zu key range%s to go", left, left == 1 ? "" : "s");
    int64_t silent = (session->ops->cluster->wall_ms(session->store) - checkpoint->time) / 1000;
    if (!checkpoint->owner)
        sk_buf_add_str(out, "; cancelled");
    else if (silent >= SILENT_SECONDS)
        sk_buf_printf(out, "; no progress for %" PRId64 " s", silent);
    else if (checkpoint->rows && !left)
        sk_buf_add_str(out, "; verifying");
    return (sk_build_standing){checkpoint->rows, left,
                               !checkpoint->owner || silent >= SILENT_SECONDS};
}

sk_status sk_checkpoint_show(sk_buf *out, sk_build_standing *standing, sk_session *session,
                             const sk_index *index, sk_error *err)
{
    sk_checkpoint checkpoint;
    sk_status status = load(&checkpoint, session, index, err);
    *standing = (sk_build_standing){0};
    if (!status && checkpoint.exists) *standing = show(out, &checkpoint);
    if (!status && !checkpoint.exists) sk_buf_add_str(out, "no rows read yet");
    sk_checkpoint_free(&checkpoint);
    return status;
}
