/* The store's gets. The keys are read a page at a time, with the next page under way while the
 * caller has this one. Pages start small, and then follow the size of the rows. */
#include "store/hbase/multi.h"
#include "store/hbase/unpack.h"

enum {
    GET_WEIGHT = SK_REQUEST_WEIGHT / 256,
    FIRST_PAGE_KEYS = 256,
    MOST_PAGE_KEYS = 2048,
    PAGE_BYTES = 4 << 20,
    EARLY_LOOKUP_MS = 1000, /* regions that take longer to find are left until the page is read */
};

typedef struct lookup {
    sk_item item;
    sk_row row;
} lookup;

typedef struct page {
    sk_arena arena;
    sk_unpacker *unpacker;
    sk_multi multi;
    lookup *lookups;
    size_t count, taken;
    size_t bytes; /* as they came */
    bool complete;
} page;

typedef struct get_reader {
    sk_hbase_reader base;
    sk_arena arena; /* holds the reader itself */
    sk_hbase_session *session;
    const char *table;
    const sk_slice *keys; /* those that are in no page yet */
    size_t keys_left;
    bool expendable;
    sk_unpacker unpacker;
    page pages[2];
    size_t current;
} get_reader;

static void encode_get(sk_draft *draft, const sk_item *item, void *context)
{
    const sk_selection *selection = &((const page *)context)->unpacker->selection;
    Skpb__Get *get = sk_pb_new(&skpb__get__descriptor, 1, draft->arena);
    if (!get) return;
    get->row = sk_pb_bytes(item->key);
    get->columns = selection->columns;
    get->n_columns = selection->count;
    get->attributes = selection->attribute;
    get->n_attributes = get->attributes != NULL;
    sk_draft_action(draft)->get = get;
}

static sk_status take_row(sk_item *item, bool held, sk_slice cells, void *context, sk_error *err)
{
    page *owner = context;
    sk_row *row = &((lookup *)item)->row;
    (void)held;
    owner->bytes += cells.size;
    SK_TRY(sk_unpack_row(row, owner->unpacker, &cells, &owner->arena, err));
    row->key = item->key;
    return SIDEKEY_OK;
}

static const sk_multi_ops get_ops = {encode_get, take_row};

/* Starts on the next keys, in place of what the page held. */
static sk_status start_page(page *next, get_reader *reader, size_t count, sk_error *err)
{
    count = SK_MIN(count, reader->keys_left);
    sk_multi_free(&next->multi);
    sk_arena_reset(&next->arena);
    *next = (page){next->arena, &reader->unpacker, {reader->session, &get_ops, next}};
    if (!count) return SIDEKEY_OK;
    next->lookups = sk_arena_new(&next->arena, lookup, count);
    next->multi.items = sk_arena_new(&next->arena, sk_item *, count);
    if (!next->lookups || !next->multi.items) return sk_no_memory(err);

    for (; next->count < count; next->count++, reader->keys_left--) {
        sk_item *item = &next->lookups[next->count].item;
        *item = (sk_item){reader->table, *reader->keys++, GET_WEIGHT};
        if (item->key.size && item->key.size <= SK_MAX_HBASE_KEY)
            next->multi.items[next->multi.count++] = item;
        else /* no row can have this key, and a server would refuse it */
            SK_TRY(take_row(item, true, (sk_slice){0}, next, err));
    }
    if (!reader->expendable)
        return sk_multi_start(&next->multi, sk_steady_ms() + EARLY_LOOKUP_MS, err);
    sk_multi_post(&next->multi);
    return SIDEKEY_OK;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                           sk_error *err)
{
    get_reader *reader = (get_reader *)base;
    page *now = &reader->pages[reader->current];
    *count = 0;
    if (now->count && now->taken == now->count) {
        size_t fitting = PAGE_BYTES / (now->bytes / now->count + 1) + 1;
        SK_TRY(start_page(now, reader, SK_MIN(fitting, MOST_PAGE_KEYS), err));
        reader->current ^= 1;
        now = &reader->pages[reader->current];
    }
    if (!now->complete)
        SK_TRY(sk_multi_finish(&now->multi, sk_hbase_deadline(reader->session->base.store), err));
    now->complete = true;
    while (*count < capacity && now->taken < now->count)
        rows[(*count)++] = now->lookups[now->taken++].row;
    return SIDEKEY_OK;
}

static void close_reader(sk_reader *base)
{
    get_reader *reader = (get_reader *)base;
    for (size_t i = 0; i < SK_COUNT(reader->pages); i++) {
        sk_multi_free(&reader->pages[i].multi);
        sk_arena_free(&reader->pages[i].arena);
    }
    sk_arena_free(&reader->arena);
}

static sk_status start_reader(get_reader *reader, const sk_get *get, sk_error *err)
{
    sk_arena *arena = &reader->arena;
    sk_table_name name;
    SK_TRY(sk_hbase_resolve(&name, arena, reader->session->base.store, get->table->name, err));
    SK_TRY(sk_unpacker_init(&reader->unpacker, arena, get->table, get->only, get->history, err));
    SK_TRY(sk_unpacker_ask(&reader->unpacker, arena, get->question, err));
    sk_girth_apply(&reader->unpacker, &reader->session->girth);
    reader->table = name.full;
    reader->expendable = get->expendable;
    reader->keys = get->keys;
    reader->keys_left = get->key_count;
    for (size_t i = 0; i < SK_COUNT(reader->pages); i++)
        SK_TRY(start_page(&reader->pages[i], reader, FIRST_PAGE_KEYS, err));
    return SIDEKEY_OK;
}

sk_status sk_hbase_get(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err)
{
    sk_arena arena = {0};
    get_reader *reader = sk_arena_new(&arena, get_reader, 1);
    *out = NULL;
    if (!reader) return sk_no_memory(err);
    reader->base = (sk_hbase_reader){{session->ops}, read_rows, close_reader};
    reader->arena = arena;
    reader->session = sk_hbase_session_of(session);
    sk_status status = start_reader(reader, get, err);
    if (status)
        close_reader(&reader->base.base);
    else
        *out = &reader->base.base;
    return status;
}
