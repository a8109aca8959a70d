#include "index/duty.h"

#include "catalog/shelf.h"
#include "store/cluster.h"

enum { FORMAT = 1 };

static const sk_slice KEY = {(const uint8_t *)"\0D", 2};

static sk_status seek(sk_duty *self, sk_buf *value, sk_session *session, sk_error *err)
{
    const sk_cluster_ops *cluster = session->ops->cluster;
    SK_TRY(sk_shelf_get(value, session, KEY, err));
    uint64_t now = cluster->steady_ms(session->store);
    if (!sk_slice_equal(sk_buf_slice(value), sk_buf_slice(&self->seen))) self->seen_since = now;
    sk_buf earlier = self->seen;
    self->seen = *value;
    *value = earlier;

    sk_slice seen = sk_buf_slice(&self->seen);
    bool taken = false;
    if (!seen.size || sk_slice_equal(seen, sk_buf_slice(&self->own)) ||
        now - self->seen_since >= SK_DUTY_TERM_MS) {
        sk_buf_clear(&self->own);
        sk_buf_add_byte(&self->own, FORMAT);
        sk_buf_add_be(&self->own, 8, cluster->random(session->store));
        SK_TRY(sk_buf_check(&self->own, err));
        SK_TRY(sk_shelf_swap(&taken, session, KEY, seen, sk_buf_slice(&self->own), err));
    }
    self->until = taken ? now + SK_DUTY_TERM_MS : 0;
    return SIDEKEY_OK;
}

sk_status sk_duty_seek(sk_duty *duty, sidekey_db *db, sk_error *err)
{
    sk_session *session;
    sk_buf value = {0};
    SK_TRY(sk_session_begin(&session, db->store, SK_WRITE, err));
    sk_status status = seek(duty, &value, session, err);
    sk_buf_free(&value);
    sk_session_end(session);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

void sk_duty_resign(sk_duty *duty, sidekey_db *db)
{
    sk_session *session = NULL;
    sk_error ignored;
    bool swapped;
    if (duty->until && !sk_session_begin(&session, db->store, SK_WRITE, &ignored))
        sk_shelf_swap(&swapped, session, KEY, sk_buf_slice(&duty->own), (sk_slice){0}, &ignored);
    sk_session_end(session);
    sk_buf_free(&duty->own);
    sk_buf_free(&duty->seen);
}
