/* Scans and gets. Each row is read at a moment of its own, perhaps long before the caller asks. */
#include <stdlib.h>

#include "cluster.h"

enum { MAX_AHEAD = 64 };

typedef struct slot {
    struct reader *reader;
    sk_row row;
    sk_arena arena; /* one each, so that the sanitizer sees a row used after its time */
} slot;

/* It lasts for the run, since events may point to it after it is closed. */
typedef struct reader {
    sk_reader base;
    sim_process *process;
    sk_scan scan; /* a get uses its options alone */
    sk_buf slots; /* slot *, in the order of the answer */
    size_t freed, delivered;
    uint64_t busy_until; /* when what was asked for will have arrived */
    sk_error failure;
    bool ended, closed;

    /* A scan. */
    size_t ranges_done;
    const sk_slice *last;
    size_t ahead; /* how many rows one request brings */
} reader;

static size_t count_slots(const reader *self)
{
    return self->slots.size / sizeof(slot *);
}

static slot *slot_at(const reader *self, size_t i)
{
    return ((slot **)self->slots.data)[i];
}

static slot *add_slot(reader *self, sk_slice key)
{
    slot *added = world_new(self->process->world, slot, 1);
    added->reader = self;
    added->row.key = sk_slice_of(must(sk_arena_copy(&added->arena, key).data), key.size);
    memcpy(must(sk_buf_extend(&self->slots, sizeof added)), &added, sizeof added);
    return added;
}

static void free_slots(reader *self, size_t end)
{
    for (; self->freed < end; self->freed++)
        sk_arena_free(&slot_at(self, self->freed)->arena);
}

/* NULL if there is nothing to be read. */
static const sim_table *table_of(reader *self)
{
    if (self->closed || self->failure.status) return NULL;
    const sim_table *table = cluster_table(self->process->cluster, self->scan.table->name);
    if (!table) cluster_no_table(self->scan.table->name, &self->failure);
    return table;
}

static void note_row(const reader *self, const char *verb, const sk_row *row)
{
    sim_world *world = self->process->world;
    world_note(world, "%s %s %s %s: %s", self->process->name, verb, self->scan.table->name,
               world_escape(world, row->key),
               row->exists ? world_escape(world, sk_slice_head(row->cells, 48)) : "absent");
}

static void get_row(void *context)
{
    slot *wanted = context;
    reader *self = wanted->reader;
    const sim_table *table = table_of(self);
    if (!table) return;
    table_read(&wanted->row, &wanted->arena, table_row(table, wanted->row.key), &self->scan);
    note_row(self, "gets", &wanted->row);
}

static const sim_row *advance(reader *self, const sim_table *table)
{
    const sk_scan *scan = &self->scan;
    for (; self->ranges_done < scan->range_count; self->ranges_done++) {
        size_t i = scan->reverse ? scan->range_count - 1 - self->ranges_done : self->ranges_done;
        const sim_row *row = table_next_row(table, scan->ranges[i], self->last, scan->reverse);
        if (!row) continue;
        self->last = &row->key;
        return row;
    }
    self->ended = true;
    return NULL;
}

static void scan_row(void *context)
{
    reader *self = context;
    const sim_table *table = table_of(self);
    if (!table) return;
    unsigned share = self->scan.sample > 0 ? (unsigned)(100 * self->scan.sample) : 100;
    for (const sim_row *row; (row = advance(self, table));) {
        sk_arena arena = {0};
        sk_row seen;
        table_read(&seen, &arena, row, &self->scan);
        sk_arena_free(&arena);
        if (!seen.exists || !world_percent(self->process->world, share)) continue;
        slot *added = add_slot(self, row->key);
        table_read(&added->row, &added->arena, row, &self->scan);
        note_row(self, "scans", &added->row);
        return;
    }
}

static void scan_rows(void *context)
{
    reader *self = context;
    for (size_t i = 0; i < self->ahead && !self->ended; i++)
        scan_row(self);
}

static void expect_answer(reader *self, uint64_t after)
{
    sim_process *process = self->process;
    uint64_t answer = process->world->now + after + process_delay(process, DELAY_READ);
    self->busy_until = SK_MAX(self->busy_until, answer);
    if (process_suffers(process, process->cluster->weather.failed_calls))
        cluster_no_answer(SIDEKEY_UNAVAILABLE, &self->failure);
}

/* The rows of one request are either a snapshot, or read one by one while writers go on. */
static void request_rows(reader *self)
{
    sim_world *world = self->process->world;
    uint64_t delay = process_delay(self->process, DELAY_READ);
    if (self->ahead == MAX_AHEAD || world_percent(world, 30))
        world_after(world, delay, scan_rows, self);
    else
        for (size_t i = 0; i < self->ahead; i++)
            world_after(world, delay += world_below(world, MS), scan_row, self);
    expect_answer(self, delay);
}

static reader *open_reader(sk_session *session, sk_scan scan)
{
    sim_process *process = process_of(session);
    reader *self = world_new(process->world, reader, 1);
    *self = (reader){.base = {session->ops}, .process = process, .scan = scan};
    if (world_percent(process->world, 25)) self->scan.only = NULL; /* a store may ignore it */
    session->requests++;
    return self;
}

sk_status sim_scan(sk_reader **out, sk_session *session, const sk_scan *scan, sk_error *err)
{
    static const size_t AHEAD[] = {1, 2, 4, 8, MAX_AHEAD};
    *out = NULL;
    SK_TRY(process_call(process_of(session), err));
    reader *self = open_reader(session, *scan);
    self->ahead = world_pick(self->process->world, AHEAD);
    request_rows(self);
    *out = &self->base;
    return SIDEKEY_OK;
}

sk_status sim_get(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err)
{
    *out = NULL;
    SK_TRY(process_call(process_of(session), err));
    reader *self = open_reader(
        session, (sk_scan){.table = get->table, .only = get->only, .history = get->history});
    self->ended = true;
    for (size_t i = 0; i < get->key_count; i++) {
        uint64_t delay = process_delay(self->process, DELAY_READ);
        world_after(self->process->world, delay, get_row, add_slot(self, get->keys[i]));
        expect_answer(self, delay);
    }
    *out = &self->base;
    return SIDEKEY_OK;
}

sk_status sim_read(sk_row *rows, size_t *count, size_t capacity, sk_reader *base, sk_error *err)
{
    reader *self = (reader *)base;
    sim_world *world = self->process->world;
    *count = 0;
    free_slots(self, self->delivered);
    SK_TRY(process_call(self->process, err));
    for (;;) {
        if (self->busy_until > world->now) world_sleep(world, self->busy_until - world->now);
        if (self->failure.status || self->ended || self->delivered < count_slots(self)) break;
        request_rows(self);
    }
    if (self->failure.status) {
        *err = self->failure;
        return process_return(self->process, err->status, err);
    }
    if (world_percent(world, 20)) capacity = 1;
    while (*count < capacity && self->delivered < count_slots(self))
        rows[(*count)++] = slot_at(self, self->delivered++)->row;
    if (!self->ended && world_percent(world, 50)) request_rows(self);
    return process_return(self->process, SIDEKEY_OK, err);
}

void sim_close_reader(sk_reader *base)
{
    reader *self = (reader *)base;
    free_slots(self, count_slots(self));
    sk_buf_free(&self->slots);
    self->closed = true;
}
