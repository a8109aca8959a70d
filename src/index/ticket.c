#include "index/ticket.h"

#include "catalog/shelf.h"
#include "store/cluster.h"

enum { FORMAT = 1, KEY_SIZE = 10, VALUE_SIZE = 17 };

typedef struct counter {
    uint8_t key[KEY_SIZE];
    sk_buf stored;
    int64_t latest;
} counter;

static sk_status read_counter(counter *self, const sk_view *view, sk_error *err)
{
    self->key[1] = 'T';
    sk_store_be(self->key + 2, 8, view->table->stored.id);
    SK_TRY(sk_shelf_get(&self->stored, view->session, sk_slice_of(self->key, KEY_SIZE), err));
    self->latest = 0;
    if (!self->stored.size) return SIDEKEY_OK;
    if (self->stored.size != VALUE_SIZE || self->stored.data[0] != FORMAT)
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "the ticket of table %s is damaged, or comes from a newer Sidekey",
                       view->table->name);
    self->latest = (int64_t)sk_load_be(self->stored.data + 1, 8);
    return SIDEKEY_OK;
}

static sk_status replace(bool *replaced, const counter *self, const sk_view *view, sk_slice value,
                         sk_error *err)
{
    return sk_shelf_swap(replaced, view->session, sk_slice_of(self->key, KEY_SIZE),
                         sk_buf_slice(&self->stored), value, err);
}

/* A try fails only because another has succeeded. */
static sk_status take(int64_t *ticket, counter *self, const sk_view *view, sk_error *err)
{
    const sk_cluster_ops *cluster = view->session->ops->cluster;
    for (bool taken = false; !taken;) {
        SK_TRY(read_counter(self, view, err));
        int64_t now = cluster->wall_ms(view->db->store);
        *ticket = SK_MAX(now, self->latest + 1);
        uint8_t value[VALUE_SIZE] = {FORMAT};
        sk_store_be(value + 1, 8, (uint64_t)*ticket);
        sk_store_be(value + 9, 8, cluster->random(view->db->store));
        SK_TRY(replace(&taken, self, view, sk_slice_of(value, sizeof value), err));
    }
    return SIDEKEY_OK;
}

sk_status sk_ticket_take(int64_t *ticket, const sk_view *view, sk_error *err)
{
    counter self = {0};
    sk_status status = take(ticket, &self, view, err);
    sk_buf_free(&self.stored);
    /* A ticket that nobody uses does no harm. */
    return status == SIDEKEY_OUTCOME_UNKNOWN ? err->status = SIDEKEY_UNAVAILABLE : status;
}

sk_status sk_ticket_latest(int64_t *ticket, const sk_view *view, sk_error *err)
{
    counter self = {0};
    sk_status status = read_counter(&self, view, err);
    *ticket = self.latest;
    sk_buf_free(&self.stored);
    return status;
}

sk_status sk_ticket_forget(const sk_view *view, sk_error *err)
{
    counter self = {0};
    bool replaced;
    sk_status status = read_counter(&self, view, err);
    if (!status && self.latest) status = replace(&replaced, &self, view, (sk_slice){0}, err);
    sk_buf_free(&self.stored);
    return status;
}
