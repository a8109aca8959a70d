/* Chooses how to get many keys: by Gets, or by combing the regions with scans.
 *
 * A scan spares the server a scanner for each key, but forgoes Bloom filters. So it wins where keys
 * are dense or their blocks cached, and loses on sparse keys in many cold files. A client cannot
 * see which it has, so a session times both, and goes on with the faster. */
#include <stdlib.h>

#include "base/hash.h"
#include "io/clock.h"
#include "store/hbase/internal.h"

enum {
    LEAST_KEYS = 256,
    MOST_BYTES = 4 << 20, /* to expect from a comb, which holds all its rows at once */
    LEAD = 16, /* the slower gets another turn once the faster has run this much longer than it */
};

/* A reader that times another. */
typedef struct timer {
    sk_hbase_reader base;
    sk_reader *timed;
    sk_race *race;
    uint64_t table, started;
    bool combs;
    size_t count, taken, bytes;
} timer;

static bool should_comb(const sk_race *race, size_t count)
{
    if (!race->ns_per_key[false] || race->row_bytes > MOST_BYTES / count) return false;
    bool faster = race->ns_per_key[true] < race->ns_per_key[false];
    return race->streak_ns > LEAD * race->ns_per_key[!faster] * count ? !faster : faster;
}

static void record_lap(const timer *self)
{
    sk_race *race = self->race;
    if (race->table != self->table) return;
    uint64_t ns = sk_clock_ns() - self->started, *pace = &race->ns_per_key[self->combs];
    bool led = *pace && *pace <= race->ns_per_key[!self->combs];
    uint64_t latest = ns / self->count + 1;
    *pace = led ? (3 * *pace + latest) / 4 : latest; /* one pause should not cost the lead */
    race->streak_ns = led ? race->streak_ns + ns : 0;
    race->row_bytes = self->bytes / self->count;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                           sk_error *err)
{
    timer *self = (timer *)base;
    SK_TRY(sk_read(rows, count, capacity, self->timed, err));
    for (size_t i = 0; i < *count; i++)
        self->bytes += rows[i].cells.size;
    self->taken += *count;
    if (*count && self->taken == self->count) record_lap(self);
    return SIDEKEY_OK;
}

static void close_reader(sk_reader *base)
{
    sk_reader_close(((timer *)base)->timed);
    free(base);
}

sk_status sk_hbase_get_fastest(sk_reader **out, sk_session *session, const sk_get *get,
                               sk_error *err)
{
    if (get->key_count < LEAST_KEYS || get->history || get->question.size)
        return sk_hbase_get(out, session, get, err);
    sk_race *race = &sk_hbase_session_of(session)->race;
    uint64_t table = sk_hash(sk_slice_str(get->table->name), 0);
    if (race->table != table) *race = (sk_race){table};

    timer *self = malloc(sizeof *self);
    *out = NULL;
    if (!self) return sk_no_memory(err);
    *self = (timer){{{session->ops}, read_rows, close_reader},
                    .race = race,
                    .table = table,
                    .started = sk_clock_ns(),
                    .count = get->key_count};
    sk_status status = SIDEKEY_OK;
    if (should_comb(race, get->key_count)) status = sk_hbase_comb(&self->timed, session, get, err);
    self->combs = self->timed;
    if (!status && !self->combs) status = sk_hbase_get(&self->timed, session, get, err);
    if (status)
        free(self);
    else
        *out = &self->base.base;
    return status;
}
