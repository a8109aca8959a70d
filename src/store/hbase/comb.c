/* A get of many keys as one scan for each region, with a range for each key. */
#include <stdlib.h>

#include "store/hbase/unpack.h"

enum { LEAST_KEYS_PER_REGION = 64 }; /* on average: a scan costs more to start than a Get */

/* The keys that lie in one region. */
typedef struct tooth {
    sk_row **first, **end;
    sk_scanner *scanner;
} tooth;

typedef struct comb {
    sk_hbase_reader base;
    sk_arena arena; /* holds the reader itself */
    sk_hbase_session *session;
    const char *table;
    sk_unpacker unpacker;
    sk_row *rows; /* as they were asked for */
    size_t count, taken;
    tooth *teeth;
    size_t tooth_count;
} comb;

static int compare_rows(const void *a, const void *b)
{
    return sk_slice_compare((*(sk_row *const *)a)->key, (*(sk_row *const *)b)->key);
}

/* Returns false if the keys lie in too many regions, or in one that would have to be looked up. */
static bool cut_teeth(comb *self, sk_row **sorted)
{
    for (sk_row **next = sorted, **end = sorted + self->count; next < end;) {
        if (self->tooth_count == self->count / LEAST_KEYS_PER_REGION) return false;
        sk_region *region = sk_region_cache_find(&self->session->store->regions,
                                                 &(sk_spot){self->table, (*next)->key});
        if (!region) return false;
        sk_row **first = next++;
        sk_slice limit = region->range.end;
        while (next < end && (!limit.size || sk_slice_compare((*next)->key, limit) < 0))
            next++;
        sk_region_release(region);
        self->teeth[self->tooth_count++] = (tooth){first, next};
    }
    return true;
}

static sk_status start_tooth(tooth *own, comb *self, sk_error *err)
{
    sk_key_range *ranges = sk_arena_new(&self->arena, sk_key_range, own->end - own->first);
    size_t count = 0;
    for (sk_row **row = own->first; ranges && row < own->end; row++) {
        if (row > own->first && !compare_rows(row - 1, row)) continue;
        sk_slice key = sk_arena_copy(&self->arena, (*row)->key); /* which a zero follows */
        ranges[count++] = (sk_key_range){key, {key.data, key.size + 1}};
    }
    if (self->arena.failed) return sk_no_memory(err);
    /* By expecting one more, it hears of the end with the last row. */
    sk_scanner_spec spec = {self->table,
                            {.ranges = ranges, .range_count = count, .expected = count + 1},
                            self->unpacker.selection};
    return sk_scanner_open(&own->scanner, self->session, &spec, err);
}

static sk_status finish_tooth(tooth *own, comb *self, sk_error *err)
{
    for (sk_slice cells = {0};;) {
        if (!cells.size) SK_TRY(sk_scanner_next(&cells, own->scanner, err));
        if (!cells.size) return SIDEKEY_OK;
        sk_row found;
        SK_TRY(sk_unpack_row(&found, &self->unpacker, &cells, &self->arena, err));
        for (; own->first < own->end; own->first++) {
            sk_row *row = *own->first;
            int order = sk_slice_compare(row->key, found.key);
            if (order > 0) break;
            if (!order) *row = (sk_row){row->key, found.cells, found.exists};
        }
    }
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                           sk_error *err)
{
    comb *self = (comb *)base;
    *count = 0;
    for (size_t i = 0; !self->taken && i < self->tooth_count; i++)
        SK_TRY(sk_table_failure(self->session->store, self->table,
                                finish_tooth(&self->teeth[i], self, err), err));
    while (*count < capacity && self->taken < self->count)
        rows[(*count)++] = self->rows[self->taken++];
    return SIDEKEY_OK;
}

static void close_reader(sk_reader *base)
{
    comb *self = (comb *)base;
    for (size_t i = 0; i < self->tooth_count; i++)
        sk_scanner_close(self->teeth[i].scanner);
    sk_arena_free(&self->arena);
}

static sk_status start_reader(bool *fits, comb *self, const sk_get *get, sk_error *err)
{
    sk_arena *arena = &self->arena;
    sk_table_name name;
    SK_TRY(sk_hbase_resolve(&name, arena, self->session->base.store, get->table->name, err));
    SK_TRY(sk_unpacker_init(&self->unpacker, arena, get->table, get->only, false, err));
    sk_girth_apply(&self->unpacker, &self->session->girth);
    self->table = name.full;
    self->count = get->key_count;
    self->rows = sk_arena_new(arena, sk_row, self->count);
    self->teeth = sk_arena_new(arena, tooth, self->count / LEAST_KEYS_PER_REGION);
    sk_row **sorted = sk_arena_new(arena, sk_row *, self->count);
    if (arena->failed) return sk_no_memory(err);
    for (size_t i = 0; i < self->count; i++) {
        self->rows[i].key = get->keys[i];
        sorted[i] = &self->rows[i];
    }
    qsort(sorted, self->count, sizeof(sk_row *), compare_rows);
    *fits = sorted[0]->key.size && cut_teeth(self, sorted);
    for (size_t i = 0; *fits && i < self->tooth_count; i++)
        SK_TRY(sk_table_failure(self->session->store, self->table,
                                start_tooth(&self->teeth[i], self, err), err));
    return SIDEKEY_OK;
}

sk_status sk_hbase_comb(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err)
{
    sk_arena arena = {0};
    comb *self = sk_arena_new(&arena, comb, 1);
    *out = NULL;
    if (!self) return sk_no_memory(err);
    self->base = (sk_hbase_reader){{session->ops}, read_rows, close_reader};
    self->arena = arena;
    self->session = sk_hbase_session_of(session);
    bool fits = false;
    sk_status status = start_reader(&fits, self, get, err);
    if (status || !fits)
        close_reader(&self->base.base);
    else
        *out = &self->base.base;
    return status;
}
