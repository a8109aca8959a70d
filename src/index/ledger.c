#include "index/ledger.h"

#include <stdlib.h>

#include "base/hash.h"
#include "catalog/shelf.h"
#include "core/cells.h"
#include "store/cluster.h"
#include "store/stream.h"

enum { FORMAT = 1, PREFIX_SIZE = 10, KEY_SIZE = PREFIX_SIZE + 17, FAILURE_PATIENCE_MS = 1000 };
enum { ARRIVAL = 'A', FAILURE = 'E', PULSE = 'P' };

static sk_slice start_key(uint8_t key[KEY_SIZE], const sk_view *view, uint8_t kind)
{
    key[0] = 0;
    key[1] = 'F';
    sk_store_be(key + 2, 8, view->table->stored.id);
    key[PREFIX_SIZE] = kind;
    return sk_slice_of(key, PREFIX_SIZE + 1);
}

uint64_t sk_ledger_place(sk_slice beacon_row)
{
    return sk_hash(beacon_row, 0);
}

static int compare_places(const void *left, const void *right)
{
    const sk_arrival *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Adds a put to a list of mutations. Running out of memory shows in arena->failed. */
static void add_put(sk_buf *puts, sk_arena *arena, sk_slice key, int64_t version, sk_slice value)
{
    sk_buf cells = {0};
    size_t start = sk_cells_open(&cells);
    sk_buf_add_byte(&cells, FORMAT);
    sk_buf_add(&cells, value);
    sk_cells_close(&cells, start);
    sk_mutation put = {.key = sk_arena_copy(arena, key),
                       .cells = sk_arena_copy(arena, sk_buf_slice(&cells)),
                       .version = version};
    sk_buf_add(puts, sk_slice_of(&put, sizeof put));
    arena->failed |= cells.failed;
    sk_buf_free(&cells);
}

/* Frees the list and its arena. */
static sk_status send_all(sk_buf *mutations, sk_arena *arena, const sk_view *view, uint64_t send_by,
                          sk_error *err)
{
    sk_write write = {&sk_shelf, (sk_mutation *)mutations->data,
                      mutations->size / sizeof(sk_mutation), send_by};
    sk_status status = mutations->failed || arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
    if (!status && write.count) status = sk_mutate(view->session, &write, 1, err);
    sk_buf_free(mutations);
    sk_arena_free(arena);
    return status;
}

static sk_slice varint_of(uint8_t bytes[SK_VARINT_MAX], int64_t number)
{
    return sk_slice_of(bytes, sk_store_varint(bytes, (uint64_t)SK_MAX(number, 0)));
}

sk_status sk_ledger_record(const sk_view *view, sk_arrival *arrivals, size_t count, unsigned part,
                           unsigned parts, sk_error *err)
{
    sk_buf puts = {0};
    sk_arena arena = {0};
    uint8_t key[KEY_SIZE], value[SK_VARINT_MAX];
    start_key(key, view, ARRIVAL);
    sk_store_be(key + KEY_SIZE - 8, 4, parts);
    sk_store_be(key + KEY_SIZE - 4, 4, part);
    qsort(arrivals, count, sizeof *arrivals, compare_places);
    for (sk_arrival *each = arrivals, *end = arrivals + count; each < end; each++) {
        if (each + 1 < end && each[1].place == each->place) {
            each[1].ticket = SK_MAX(each[1].ticket, each->ticket);
            each[1].transit_ms = SK_MAX(each[1].transit_ms, each->transit_ms);
            continue;
        }
        sk_store_be(key + PREFIX_SIZE + 1, 8, each->place);
        add_put(&puts, &arena, sk_slice_of(key, KEY_SIZE), each->ticket,
                varint_of(value, each->transit_ms));
    }
    return send_all(&puts, &arena, view, 0, err);
}

static sk_status put_one(const sk_view *view, uint8_t kind, int64_t time, sk_slice value,
                         uint64_t send_by, sk_error *err)
{
    sk_buf puts = {0};
    sk_arena arena = {0};
    uint8_t key[KEY_SIZE];
    add_put(&puts, &arena, start_key(key, view, kind), time, value);
    return send_all(&puts, &arena, view, send_by, err);
}

sk_status sk_ledger_record_pulse(const sk_view *view, sk_pulse pulse, sk_error *err)
{
    uint8_t value[SK_VARINT_MAX];
    return put_one(view, PULSE, pulse.time, varint_of(value, pulse.period_ms), 0, err);
}

void sk_ledger_record_failure(const sk_view *view, const char *message)
{
    const sk_cluster_ops *cluster = view->session->ops->cluster;
    sk_error ignored;
    /* It may quote a row, and more users may read the catalog than the table. */
    if (sk_may_be_guarded(view->session)) message = "its log has the cause";
    put_one(view, FAILURE, cluster->wall_ms(view->db->store), sk_slice_str(message),
            cluster->steady_ms(view->db->store) + FAILURE_PATIENCE_MS, &ignored);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* Empty if it has a format that is not known here. */
static sk_slice value_of(const sk_row *row)
{
    sk_slice cells = row->cells, value;
    sk_cells_take(&value, &cells);
    return value.size && value.data[0] == FORMAT ? sk_slice_skip(value, 1) : (sk_slice){0};
}

static int64_t number_in(const sk_row *row)
{
    sk_slice value = value_of(row);
    uint64_t number;
    return sk_take_varint(&number, &value) ? (int64_t)(number & INT64_MAX) : 0;
}

sk_status sk_ledger_read_pulse(sk_pulse *pulse, const sk_view *view, sk_error *err)
{
    uint8_t bytes[KEY_SIZE];
    sk_slice key = start_key(bytes, view, PULSE);
    sk_reader *reader;
    sk_row row;
    sk_status status = sk_get_one(&row, &reader, view->session, &sk_shelf, &key, err);
    if (!status) *pulse = (sk_pulse){row.history->newest, number_in(&row)};
    sk_reader_close(reader);
    return status;
}

typedef void row_visitor(void *context, const sk_row *row);

static sk_status visit_rows(const sk_view *view, row_visitor *visit, void *context, sk_error *err)
{
    uint8_t first[KEY_SIZE], last[KEY_SIZE];
    sk_key_range all = {start_key(first, view, 0), start_key(last, view, UINT8_MAX)};
    sk_scan scan = {.table = &sk_shelf, .ranges = &all, .range_count = 1, .history = true};
    sk_reader *reader;
    SK_TRY(view->session->ops->scan(&reader, view->session, &scan, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    const sk_row *row;
    sk_status status;
    while (!(status = sk_stream_next(&row, &rows, err)) && row)
        visit(context, row);
    sk_reader_close(reader);
    return status;
}

/* The rows of one place and one number of parts are neighbours. */
typedef struct reading {
    sk_ledger *ledger;
    sk_arrival slowest; /* of those so far */
    uint64_t parts, seen;
} reading;

static void keep_latest(sk_buf *arrivals, sk_arrival arrival)
{
    sk_arrival *last = arrivals->size ? (sk_arrival *)(arrivals->data + arrivals->size) - 1 : NULL;
    if (!last || last->place != arrival.place)
        sk_buf_add(arrivals, sk_slice_of(&arrival, sizeof arrival));
    else if (arrival.ticket > last->ticket)
        *last = arrival;
}

static void read_arrival(reading *self, const sk_row *row)
{
    uint64_t place = sk_load_be(row->key.data + PREFIX_SIZE + 1, 8);
    uint64_t parts = sk_load_be(row->key.data + KEY_SIZE - 8, 4);
    if (place != self->slowest.place || parts != self->parts)
        *self = (reading){self->ledger, {place, INT64_MAX}, parts};
    int64_t transit_ms = number_in(row);
    self->slowest.ticket = SK_MIN(self->slowest.ticket, row->history->newest);
    self->slowest.transit_ms = SK_MAX(self->slowest.transit_ms, transit_ms);
    if (++self->seen == parts) keep_latest(&self->ledger->arrivals, self->slowest);
}

static void read_row(void *context, const sk_row *row)
{
    reading *self = context;
    uint8_t kind = row->key.data[PREFIX_SIZE];
    sk_slice value = value_of(row);
    if (!value.size) return;
    if (kind == ARRIVAL && row->key.size == KEY_SIZE) read_arrival(self, row);
    if (kind == PULSE) self->ledger->pulse = (sk_pulse){row->history->newest, number_in(row)};
    if (kind != FAILURE) return;
    self->ledger->failed_at = row->history->newest;
    sk_error_set(&self->ledger->failure, SIDEKEY_UNAVAILABLE, "%.*s", SK_PRINT(value));
}

sk_status sk_ledger_read(sk_ledger *ledger, const sk_view *view, sk_error *err)
{
    *ledger = (sk_ledger){.arrivals = ledger->arrivals};
    sk_buf_clear(&ledger->arrivals);
    SK_TRY(visit_rows(view, read_row, &(reading){ledger}, err));
    return sk_buf_check(&ledger->arrivals, err);
}

void sk_ledger_free(sk_ledger *ledger)
{
    sk_buf_free(&ledger->arrivals);
}

sk_arrival sk_ledger_find(const sk_ledger *ledger, sk_slice beacon_row)
{
    sk_arrival wanted = {sk_ledger_place(beacon_row)};
    size_t count = ledger->arrivals.size / sizeof wanted;
    const sk_arrival *found =
        count ? bsearch(&wanted, ledger->arrivals.data, count, sizeof wanted, compare_places)
              : NULL;
    return found ? *found : (sk_arrival){0};
}

/* ---- Erasing --------------------------------------------------------------------------------- */

typedef struct erasures {
    sk_buf list;
    sk_arena arena;
} erasures;

static void add_erasure(void *context, const sk_row *row)
{
    erasures *self = context;
    sk_mutation erasure = {.key = sk_arena_copy(&self->arena, row->key),
                           .remove = true,
                           .version = row->history->newest};
    sk_buf_add(&self->list, sk_slice_of(&erasure, sizeof erasure));
}

sk_status sk_ledger_erase(const sk_view *view, sk_error *err)
{
    erasures found = {0};
    sk_status status = visit_rows(view, add_erasure, &found, err);
    if (!status) return send_all(&found.list, &found.arena, view, 0, err);
    sk_buf_free(&found.list);
    sk_arena_free(&found.arena);
    return status;
}
