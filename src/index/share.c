/* A block is RECORDS and then keys and values, each with its size; or NEWS, as in orders.h. An
 * input's news travels through the first part, and so counts once, however often it is read. */
#include "index/share.h"

#include <stdlib.h>

#include "index/build.h"
#include "index/finding.h"
#include "index/freight.h"
#include "index/orders.h"
#include "index/verify.h"
#include "store/cluster.h"

enum {
    RECORDS = 'r',
    NEWS = 'n',
    SORT_MEMORY = 128 << 20,
    BLOCK_MEMORY = 32 << 20, /* for all parts */
    LEAST_BLOCK = 4 << 10,
    MOST_BLOCK = 256 << 10,
    VERDICTS = SIDEKEY_STALE + 1,
    FINDINGS = 20, /* of each verdict */
};

struct sk_share {
    sidekey_db *db;
    bool (*is_wanted)(void *context);
    void *context;
    sk_arena arena;
    sk_orders orders;
    sk_view view;
    sk_pace pace;
    sk_verify_scope scope; /* a build uses its `only` */
    sk_tally tally;        /* of a verify */
    sk_freight freight;    /* of a build's part */

    sidekey_report counts;
    unsigned findings[VERDICTS];
    uint64_t unlisted[SK_MAX_INDEXES][VERDICTS]; /* faults beyond those */
    sk_buf news;

    /* Of an input: */
    sk_sorter *entries; /* a build's */
    sk_sorter *output;  /* those, or the tally's spool; NULL once it is read */
    const sk_record *next, *end;
    sk_buf *blocks; /* one for each part */
    size_t drained; /* parts */
    sk_buf sent;
};

/* ---- Opening --------------------------------------------------------------------------------- */

static bool go_on(void *context, const sidekey_progress *progress)
{
    (void)progress;
    const sk_share *self = context;
    return self->is_wanted(self->context);
}

static void note(void *context, const char *message)
{
    sk_news_add_notice(&((sk_share *)context)->news, message);
}

static void note_finding(void *context, const sidekey_finding *finding)
{
    sk_share *self = context;
    const sk_table *table = self->view.table;
    if (self->findings[finding->verdict] < FINDINGS) {
        self->findings[finding->verdict]++;
        sk_news_add_finding(&self->news, finding, 1);
    } else if (sk_is_fault(finding->verdict)) {
        size_t place = (size_t)(sk_table_find_index(table, finding->subject) - table->indexes);
        self->unlisted[place][finding->verdict]++;
    }
}

static void note_unlisted(sk_share *self)
{
    const sk_table *table = self->view.table;
    for (size_t place = 0; place < table->index_count; place++)
        for (sidekey_verdict verdict = 0; verdict <= SIDEKEY_STALE; verdict++) {
            sidekey_finding finding = {verdict, table->indexes[place].name, "", ""};
            uint64_t times = self->unlisted[place][verdict];
            if (times) sk_news_add_finding(&self->news, &finding, times);
        }
}

static sk_status find_indexes(sk_share *self, sk_error *err)
{
    uint64_t only = self->orders.plain.only;
    SK_TRY(sk_view_open(&self->view, self->db, SK_WRITE, self->orders.table, err));
    if (only) self->scope.only = sk_table_find_maintained(self->view.table, only);
    if ((!only || self->scope.only) &&
        sk_orders_print(self->view.table, self->scope.only) == self->orders.plain.print)
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "the indexes of table %s changed meanwhile",
                   self->orders.table);
}

static sk_status set_up(sk_share *self, sk_slice orders, sk_error *err)
{
    sidekey_options *options = &self->db->options;
    options->progress = go_on;
    options->notice = note;
    options->context = self;
    SK_TRY(sk_orders_read(&self->orders, &self->arena, orders, err));
    self->pace = (sk_pace){.db = self->db, .subject = self->orders.table};
    self->scope = (sk_verify_scope){
        .view = &self->view,
        .options = {.repair = self->orders.plain.repairs, .found = note_finding, .context = self},
        .pace = &self->pace};
    SK_TRY(find_indexes(self, err));
    if (self->orders.plain.builds) return SIDEKEY_OK;
    SK_TRY(sk_tally_init(&self->tally, self->db->store->spill_folder, err));
    self->tally.seed = self->orders.plain.seed;
    return SIDEKEY_OK;
}

sk_status sk_share_open(sk_share **share, sidekey_db *db, sk_slice orders,
                        bool (*is_wanted)(void *context), void *context, sk_error *err)
{
    if (!(*share = malloc(sizeof **share))) {
        sidekey_close(db);
        return sk_no_memory(err);
    }
    **share = (sk_share){db, is_wanted, context};
    sk_status status = set_up(*share, orders, err);
    if (!status) return SIDEKEY_OK;
    sk_share_close(*share);
    *share = NULL;
    return status;
}

void sk_share_close(sk_share *share)
{
    if (!share) return;
    for (size_t i = 0; share->blocks && i < share->orders.plain.part_count; i++)
        sk_buf_free(&share->blocks[i]);
    sk_buf_free(&share->sent);
    sk_buf_free(&share->news);
    sk_sorter_close(share->entries);
    sk_freight_free(&share->freight);
    sk_tally_free(&share->tally);
    sk_view_close(&share->view);
    sk_arena_free(&share->arena);
    sidekey_close(share->db);
    free(share);
}

/* ---- An input -------------------------------------------------------------------------------- */

static sk_status read_range(sk_share *self, const sk_index *source, sk_key_range range,
                            sk_error *err)
{
    if (!self->orders.plain.builds) {
        self->output = self->tally.spool;
        return sk_verify_range(&self->counts, &self->tally, &self->scope, source, range, err);
    }
    SK_TRY(sk_sorter_open(&self->entries, SORT_MEMORY, self->db->store->spill_folder, err));
    self->output = self->entries;
    return sk_build_range(&self->counts.rows, self->entries, &self->view, self->scope.only, range,
                          self->orders.plain.ticket, err);
}

sk_status sk_share_map(sk_share *share, sk_slice input, sk_error *err)
{
    const sk_index *source;
    sk_key_range range;
    share->blocks = sk_arena_new(&share->arena, sk_buf, share->orders.plain.part_count);
    if (!share->blocks) return sk_no_memory(err);
    sk_buf_add_byte(&share->news, NEWS);
    SK_TRY(sk_input_read(&source, &range, share->view.table, input, err));
    SK_TRY(read_range(share, source, range, err));
    sk_news_add_counts(&share->news, &share->counts);
    return sk_sorter_rewind(share->output, err);
}

static size_t part_of(const sk_orders *orders, const sk_record *record)
{
    size_t low = 0, high = orders->plain.part_count;
    if (!orders->plain.builds) return sk_tally_key_hash(record->value) % high;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(sk_slice_compare(record->key, orders->starts[middle]) < 0 ? &high : &low) = middle;
    }
    return low;
}

/* Deals out records until a part's block is full, or none is left and self->output is NULL. */
static sk_status fill_block(size_t *part, sk_share *self, sk_error *err)
{
    size_t full = BLOCK_MEMORY / self->orders.plain.part_count;
    full = SK_MAX(LEAST_BLOCK, SK_MIN(full, MOST_BLOCK));
    for (;;) {
        if (self->next == self->end) {
            size_t count;
            SK_TRY(sk_sorter_read(&self->next, &count, self->output, err));
            if (!count) break;
            self->end = self->next + count;
        }
        sk_buf *block = &self->blocks[ *part = part_of(&self->orders, self->next)];
        if (!block->size) sk_buf_add_byte(block, RECORDS);
        sk_buf_add_sized(block, self->next->key);
        sk_buf_add_sized(block, self->next->value);
        self->next++;
        SK_TRY(sk_buf_check(block, err));
        if (block->size >= full) return SIDEKEY_OK;
    }
    self->output = NULL;
    return SIDEKEY_OK;
}

/* The next part that has a block begun, and after those the news. */
static sk_buf *find_leftover(size_t *part, sk_share *self)
{
    for (; self->drained < self->orders.plain.part_count; self->drained++)
        if (self->blocks[self->drained].size) return &self->blocks[*part = self->drained];
    *part = 0;
    return &self->news;
}

sk_status sk_share_next(sk_slice *block, size_t *part, sk_share *share, sk_error *err)
{
    if (share->output) SK_TRY(fill_block(part, share, err));
    sk_buf *ready = share->output ? &share->blocks[*part] : find_leftover(part, share);
    sk_buf_free(&share->sent);
    share->sent = *ready;
    *ready = (sk_buf){0};
    *block = sk_buf_slice(&share->sent);
    return sk_buf_check(&share->sent, err);
}

/* ---- A part ---------------------------------------------------------------------------------- */

static sk_status take_record(sk_share *self, sk_record record, sk_error *err)
{
    if (!self->orders.plain.builds) return sk_tally_merge(&self->tally, record.value, err);
    if (!self->freight.view)
        SK_TRY(sk_freight_init_share(&self->freight, &self->view, self->scope.only, self->pace,
                                     self->orders.plain.begun, err));
    int64_t version;
    sk_slice cells = sk_bulk_row_split(&version, record.value);
    return sk_freight_add(&self->freight, record.key, cells, version, err);
}

sk_status sk_share_take(sk_share *share, sk_slice block, sk_error *err)
{
    uint64_t kind;
    if (!sk_take_be(&kind, &block, 1)) return sk_garbled_job(err);
    if (kind == NEWS) {
        sk_buf_add(&share->news, block);
        return SIDEKEY_OK;
    }
    for (sk_record record; block.size;) {
        if (!sk_take_sized(&record.key, &block) || !sk_take_sized(&record.value, &block))
            return sk_garbled_job(err);
        SK_TRY(take_record(share, record, err));
    }
    bool due = share->freight.view && sk_freight_is_due(&share->freight);
    return due ? sk_freight_deliver(&share->freight, err) : SIDEKEY_OK;
}

sk_status sk_share_reduce(sk_slice *result, sk_share *share, sk_error *err)
{
    if (share->freight.view) SK_TRY(sk_freight_deliver(&share->freight, err));
    if (!share->orders.plain.builds)
        SK_TRY(sk_verify_tally(&share->counts, &share->tally, &share->scope, err));
    note_unlisted(share);
    sk_news_add_counts(&share->news, &share->counts);
    *result = sk_buf_slice(&share->news);
    return sk_buf_check(&share->news, err);
}
