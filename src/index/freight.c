#include "index/freight.h"

#include "index/access.h"
#include "index/staging.h"
#include "store/cluster.h"

enum {
    MEMORY = 128 << 20,
    LEAST_FILE_ENTRIES = 16384, /* fewer are put */
    /* The first round is short, as it shows whether the servers can load at all. The others are as
     * long as one would care to repeat: each adds a file to every region. */
    FIRST_ROUND_ENTRIES = 65536,
    ROUND_BYTES = 1 << 30,
    ROUND_MS = 10 * 60 * 1000,
};

/* An entry must not arrive after the erasure of a later write may have been forgotten. */
#define SHELF_LIFE_MS (SK_GRACE_MS / 6)

static uint64_t now_ms(const sk_freight *self)
{
    return self->view->session->ops->cluster->steady_ms(self->view->db->store);
}

static uint64_t expiry_of(const sk_freight *self)
{
    return self->share_expires ? self->share_expires : self->begun_at + SHELF_LIFE_MS;
}

static sk_status check_expiry(const sk_freight *self, sk_error *err)
{
    if (now_ms(self) < expiry_of(self)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_CANCELLED, "it was held up for many hours: resume it");
}

static sk_status init(sk_freight *freight, const sk_view *view, const sk_index *index, sk_pace pace,
                      sk_error *err)
{
    *freight = (sk_freight){view, index, pace};
    freight->begun_at = now_ms(freight);
    SK_TRY(sk_staging_find(&freight->staging, &freight->arena, view->session, index, err));
    if (!freight->staging || view->db->options.rows_per_second) return SIDEKEY_OK;
    bool encrypted;
    SK_TRY(sk_access_is_encrypted(&encrypted, view, index, err));
    if (encrypted) return SIDEKEY_OK;
    return sk_sorter_open(&freight->round, MEMORY, view->db->store->spill_folder, err);
}

sk_status sk_freight_init(sk_freight *freight, const sk_view *view, const sk_index *index,
                          sk_pace pace, sk_error *err)
{
    SK_TRY(init(freight, view, index, pace, err));
    sk_staging_remove(view->db->store, freight->staging); /* as a killed build left it */
    return SIDEKEY_OK;
}

sk_status sk_freight_init_share(sk_freight *freight, const sk_view *view, const sk_index *index,
                                sk_pace pace, int64_t read_since, sk_error *err)
{
    SK_TRY(init(freight, view, index, pace, err));
    int64_t age = view->session->ops->cluster->wall_ms(view->db->store) - read_since;
    freight->share_expires =
        freight->begun_at + (uint64_t)SK_MAX(SHELF_LIFE_MS - SK_MAX(age, 0), 0);
    freight->proven = true; /* a short first round would only make more files */
    return SIDEKEY_OK;
}

void sk_freight_free(sk_freight *freight)
{
    sk_arena_free(&freight->arena);
    sk_sorter_close(freight->round);
    sk_buf_free(&freight->value);
    sk_entry_batch_free(&freight->batch);
    sk_arena_free(&freight->batched);
}

static void add_to_batch(sk_freight *self, sk_slice key, sk_slice cells, int64_t version)
{
    sk_entry_batch_add(&self->batch, (size_t)(self->index - self->view->table->indexes),
                       sk_arena_copy(&self->batched, key), sk_arena_copy(&self->batched, cells),
                       version);
}

static sk_status put_batch(sk_freight *self, sk_error *err)
{
    if (self->batched.failed) return sk_no_memory(err);
    if (self->share_expires) SK_TRY(check_expiry(self, err));
    SK_TRY(sk_entry_batch_send(&self->batch, self->view, SK_DURABLY, err));
    sk_arena_reset(&self->batched);
    return SIDEKEY_OK;
}

sk_status sk_freight_add(sk_freight *freight, sk_slice key, sk_slice cells, int64_t version,
                         sk_error *err)
{
    if (!freight->round) {
        add_to_batch(freight, key, cells, version);
        return SIDEKEY_OK;
    }
    sk_buf_clear(&freight->value);
    sk_bulk_row_add(&freight->value, version, cells);
    SK_TRY(sk_buf_check(&freight->value, err));
    return sk_sorter_add(freight->round, key, sk_buf_slice(&freight->value), err);
}

bool sk_freight_is_due(const sk_freight *freight)
{
    const sk_sorter *round = freight->round;
    return !round || (!freight->proven && sk_sorter_count(round) >= FIRST_ROUND_ENTRIES) ||
           sk_sorter_bytes(round) >= ROUND_BYTES || now_ms(freight) - freight->begun_at >= ROUND_MS;
}

/* ---- Delivering a round ---------------------------------------------------------------------- */

static sk_status advance(void *context, uint64_t done, sk_error *err)
{
    sk_freight *self = context;
    sk_pace *pace = &self->pace;
    sk_status status = sk_pace_advance(pace, done - SK_MIN(done, pace->done), err);
    if (!status) status = check_expiry(self, err);
    self->stopped |= status != SIDEKEY_OK;
    return status;
}

static sk_status put_round(sk_freight *self, sk_error *err)
{
    sk_pace_begin(&self->pace, "putting entries", 0, sk_sorter_count(self->round));
    SK_TRY(sk_sorter_rewind(self->round, err));
    for (size_t count = 1; count;) {
        const sk_record *entries;
        SK_TRY(sk_sorter_read(&entries, &count, self->round, err));
        for (size_t i = 0; i < count; i++) {
            int64_t version;
            sk_slice cells = sk_bulk_row_split(&version, entries[i].value);
            add_to_batch(self, entries[i].key, cells, version);
        }
        SK_TRY(advance(self, self->pace.done + count, err));
        SK_TRY(put_batch(self, err));
    }
    return SIDEKEY_OK;
}

static sk_status load_round(sk_freight *self, sk_error *err)
{
    sk_session *session = self->view->session;
    sk_bulk_load load = {.table = &self->index->stored,
                         .rows = self->round,
                         .folder = self->staging,
                         .send_by = expiry_of(self),
                         .tick = advance,
                         .context = self};
    sk_pace_begin(&self->pace, "loading files", 0, sk_sorter_count(self->round));
    sk_status status = session->ops->cluster->bulk_load(session, &load, err);
    if (!self->share_expires) sk_staging_remove(session->store, self->staging);
    self->proven = !status;
    return status;
}

static sk_status fall_back(sk_freight *self, sk_error *err)
{
    sk_db_notice(self->view->db,
                 "index %s is built with puts, which is slower, as a bulk load failed: %s",
                 self->index->name, err->message);
    SK_TRY(put_round(self, err));
    sk_sorter_close(self->round);
    self->round = NULL;
    return SIDEKEY_OK;
}

sk_status sk_freight_deliver(sk_freight *freight, sk_error *err)
{
    if (!freight->round) return put_batch(freight, err);
    if (sk_sorter_count(freight->round) < LEAST_FILE_ENTRIES)
        SK_TRY(put_round(freight, err));
    else if (load_round(freight, err))
        return freight->stopped ? err->status : fall_back(freight, err);
    sk_sorter_clear(freight->round);
    freight->begun_at = now_ms(freight);
    return SIDEKEY_OK;
}
