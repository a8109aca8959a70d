/* A scan through a journal, on a store in which replay runs between any two calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/hash.h"
#include "catalog/journal.h"

/* Keys come in pairs with nothing between them: a byte, and that byte with a zero. */
enum { KEYS = 400, MOST_RANGES = 4 };

typedef enum holding { NOTHING, SETTLED, PENDING } holding;

typedef struct world {
    sk_session session; /* first, so that the two pointers convert */
    sk_index index;
    uint64_t random;
    uint8_t names[KEYS / 2][2];
    holding entries[KEYS], journal[KEYS];
    bool replays;
    size_t open_readers;
} world;

/* It sees its table as that was when it started. */
typedef struct snapshot {
    sk_reader base;
    world *w;
    sk_row rows[KEYS];
    size_t next, count;
} snapshot;

static size_t below(world *w, size_t limit)
{
    w->random = sk_hash(sk_slice_str("next"), w->random);
    return w->random % limit;
}

static sk_slice key_at(const world *w, size_t at)
{
    return at < KEYS ? sk_slice_of(w->names[at / 2], 1 + at % 2) : (sk_slice){0};
}

static bool covers(const sk_scan *scan, sk_slice key)
{
    for (const sk_key_range *range = scan->ranges; range < scan->ranges + scan->range_count;
         range++)
        if (sk_slice_compare(key, range->start) >= 0 &&
            (!range->end.size || sk_slice_compare(key, range->end) < 0))
            return true;
    return false;
}

static void replay_some(world *w)
{
    for (int i = 0; w->replays && i < 8; i++) {
        size_t at = below(w, KEYS);
        if (w->journal[at]) w->entries[at] = PENDING;
        w->journal[at] = NOTHING;
    }
}

static sk_status start_scan(sk_reader **reader, sk_session *session, const sk_scan *scan,
                            sk_error *err)
{
    world *w = (world *)session;
    snapshot *self = calloc(1, sizeof *self);
    if (!self) return sk_no_memory(err);
    self->base.ops = session->ops;
    self->w = w;
    const holding *table = scan->table == &w->index.journal ? w->journal : w->entries;
    for (size_t i = 0; i < KEYS; i++) {
        size_t at = scan->reverse ? KEYS - 1 - i : i;
        sk_slice cells = table[at] == PENDING ? sk_journal_entry() : sk_slice_str("settled");
        if (table[at] && covers(scan, key_at(w, at)))
            self->rows[self->count++] = (sk_row){key_at(w, at), cells, true};
    }
    replay_some(w);
    w->open_readers++;
    *reader = &self->base;
    return SIDEKEY_OK;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                           sk_error *err)
{
    (void)err;
    snapshot *self = (snapshot *)reader;
    size_t most = 1 + below(self->w, capacity);
    for (*count = 0; *count < most && self->next < self->count;)
        rows[(*count)++] = self->rows[self->next++];
    replay_some(self->w);
    return SIDEKEY_OK;
}

static void close_reader(sk_reader *reader)
{
    ((snapshot *)reader)->w->open_readers--;
    free(reader);
}

static void make_world(world *w, uint64_t seed)
{
    static const sk_store_ops OPS = {
        .scan = start_scan, .read = read_rows, .close_reader = close_reader};
    *w = (world){.session.ops = &OPS, .random = seed, .replays = seed % 2};
    size_t indexed = below(w, 11), journaled = below(w, 11);
    for (size_t at = 0; at < KEYS; at++) {
        w->names[at / 2][0] = (uint8_t)(at / 2);
        w->entries[at] = below(w, 10) < indexed ? SETTLED : NOTHING;
        w->journal[at] = below(w, 10) < journaled ? SETTLED : NOTHING;
    }
}

static size_t make_ranges(sk_key_range *ranges, world *w)
{
    size_t count = 0;
    for (size_t at = below(w, 20); at < KEYS && count < MOST_RANGES; at += below(w, 40)) {
        ranges[count].start = key_at(w, at);
        at += 1 + below(w, KEYS / 2);
        ranges[count++].end = key_at(w, at);
    }
    return count;
}

static void check_scan(world *w, const sk_scan *scan)
{
    world before = *w;
    sk_error err;
    sk_reader *reader;
    sk_row rows[50];
    size_t next = 0, count = 0;
    assert_int_equal(sk_journal_scan(&reader, &w->session, &w->index, scan, 1 + below(w, 80), &err),
                     SIDEKEY_OK);
    for (size_t i = 0; i < KEYS; i++) {
        size_t at = scan->reverse ? KEYS - 1 - i : i;
        if (!covers(scan, key_at(w, at)) || !(before.entries[at] || before.journal[at])) continue;
        if (next == count) {
            assert_int_equal(sk_read(rows, &count, 1 + below(w, 50), reader, &err), SIDEKEY_OK);
            next = 0;
        }
        assert_true(next < count && sk_slice_equal(rows[next].key, key_at(w, at)));
        assert_int_equal(sk_slice_equal(rows[next++].cells, sk_journal_entry()),
                         before.journal[at] != NOTHING);
    }
    assert_int_equal(next, count);
    assert_int_equal(sk_read(rows, &count, 1, reader, &err), SIDEKEY_OK);
    assert_int_equal(count, 0);
    sk_reader_close(reader);
    assert_int_equal(w->open_readers, 0);
}

static void yields_every_key_once_with_the_journal_on_top(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        world w;
        sk_key_range ranges[MOST_RANGES];
        make_world(&w, seed);
        sk_scan scan = {.table = &w.index.stored, .ranges = ranges, .reverse = below(&w, 2)};
        scan.range_count = make_ranges(ranges, &w);
        scan.expected = below(&w, 30);
        check_scan(&w, &scan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yields_every_key_once_with_the_journal_on_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
