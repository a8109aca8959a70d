/* The store's writes. A mutation becomes up to three of HBase's: a Delete, a Put, and another Put
 * for a stamp that expires, since a time to live covers all the cells of its Put. Each carries the
 * mutation's note as one more cell, in a family that no table has: the coprocessor takes it out,
 * and without that HBase refuses the write.
 *
 * Invariant: an outcome is SK_NOT_APPLIED only while every attempt at it is proven to have changed
 * nothing. A mutation with a check or a guard is repeated only then, so its check never fails on
 * its own work. */
#include "core/cells.h"
#include "core/note.h"
#include "store/hbase/multi.h"
#include "store/hbase/unpack.h"

enum {
    /* Plain mutations share a sync of the log, but each atomic one waits for its own. */
    ATOMIC_WEIGHT = 16,
    BYTES_PER_WEIGHT = (2 << 20) / SK_REQUEST_WEIGHT,
    MAX_FAMILY = 127,
    MAX_ATTRIBUTES = 2,
};

typedef struct change {
    sk_item item;
    const sk_write *write;
    sk_mutation *mutation;
    bool deletes, puts, puts_stamp_apart;
} change;

static bool has_note(const sk_mutation *mutation, uint8_t kind)
{
    return mutation->note.size && mutation->note.data[0] == kind;
}

/* ---- Encoding -------------------------------------------------------------------------------- */

static sk_cell_name cell_name(const sk_stored_table *table, size_t cell)
{
    if (cell != SK_STAMP_CELL) return table->cells[cell];
    return (sk_cell_name){table->stamp_family, sk_slice_str(SK_STAMP_QUALIFIER)};
}

static void add_raw_cell(sk_draft *draft, Skpb__Mutation *message, const sk_raw_cell *cell,
                         sk_cell_type type)
{
    sk_add_cell(&draft->cells, cell, type);
    SK_PB_SET(message, cell_count, message->cell_count + 1);
}

static void add_named_cell(sk_draft *draft, Skpb__Mutation *message, const change *row,
                           sk_cell_name name, sk_slice value)
{
    int64_t version = row->mutation->version;
    sk_raw_cell cell = {row->item.key, name, value, version ? version : SK_SERVER_TIME};
    bool put = message->type == SKPB__MUTATION__TYPE__PUT;
    add_raw_cell(draft, message, &cell, put ? SK_PUT_CELL : SK_COLUMN_MARKER);
}

static void add_attribute(sk_draft *draft, Skpb__Mutation *message, const char *name,
                          sk_slice value)
{
    if (!message->attributes)
        message->attributes =
            sk_pb_list(&skpb__named_bytes__descriptor, MAX_ATTRIBUTES, draft->arena);
    if (!message->attributes) return;
    Skpb__NamedBytes *attribute = message->attributes[message->n_attributes++];
    attribute->name = (char *)name;
    SK_PB_SET(attribute, value, sk_pb_bytes(value));
}

static void add_life(sk_draft *draft, Skpb__Mutation *message, uint64_t ms)
{
    uint8_t *life = sk_arena_alloc(draft->arena, 8);
    if (!life) return;
    sk_store_be(life, 8, ms);
    add_attribute(draft, message, "_ttl", sk_slice_of(life, 8));
}

/* HBase reports an atomic action as done unless it throws, so the coprocessor must know of one. */
static void add_note(sk_draft *draft, Skpb__Mutation *message, const change *row)
{
    sk_cell_name name = {sk_slice_str(SK_COPROCESSOR_FAMILY), sk_slice_str("")};
    add_named_cell(draft, message, row, name, row->mutation->note);
    if (row->item.alone) add_attribute(draft, message, "sidekey.atomic", sk_slice_str("1"));
}

/* Adds an action with no cells yet but the note. NULL if memory ran out. */
static Skpb__Mutation *add_action(sk_draft *draft, const change *row, Skpb__Mutation__Type type)
{
    Skpb__Mutation *message = sk_pb_new(&skpb__mutation__descriptor, 1, draft->arena);
    if (!message) return NULL;
    SK_PB_SET(message, row, sk_pb_bytes(row->item.key));
    SK_PB_SET(message, type, type);
    SK_PB_SET(message, durability,
              row->write->expendable ? SKPB__MUTATION__DURABILITY__SKIP_WAL
                                     : SKPB__MUTATION__DURABILITY__SYNC_WAL);
    if (row->mutation->note.size) add_note(draft, message, row);
    return sk_draft_action(draft)->mutation = message;
}

static void add_cell(sk_draft *draft, Skpb__Mutation *message, const change *row, size_t number,
                     sk_slice value)
{
    add_named_cell(draft, message, row, cell_name(row->write->table, number), value);
}

static void add_cells(sk_draft *draft, Skpb__Mutation *message, const change *row,
                      sk_cell_state state)
{
    sk_slice cells = row->mutation->cells, value;
    for (size_t i = 0; cells.size && i < row->write->table->cell_count; i++)
        if (sk_cells_take(&value, &cells) == state) add_cell(draft, message, row, i, value);
}

static void add_delete(sk_draft *draft, const change *row)
{
    const sk_stored_table *table = row->write->table;
    const sk_mutation *mutation = row->mutation;
    Skpb__Mutation *message = add_action(draft, row, SKPB__MUTATION__TYPE__DELETE);
    if (!message) return;
    if (mutation->fleeting) add_life(draft, message, 1);
    if (has_note(mutation, SK_NOTE_REPAIR)) { /* no stamp is this old, so it erases nothing */
        sk_raw_cell nothing = {row->item.key, cell_name(table, SK_STAMP_CELL), .time = 0};
        add_raw_cell(draft, message, &nothing, SK_VERSION_MARKER);
    } else if (!mutation->remove) {
        add_cells(draft, message, row, SK_CELL_ERASED);
    } else if (!table->stamp_family.size) {
        for (size_t i = 0; i < table->cell_count; i++)
            add_cell(draft, message, row, i, (sk_slice){0});
    } else if (mutation->version) { /* a Delete without cells erases every family */
        SK_PB_SET(message, time, (uint64_t)mutation->version - (mutation->stamp.size > 0));
    }
}

static void add_put(sk_draft *draft, const change *row)
{
    const sk_mutation *mutation = row->mutation;
    Skpb__Mutation *message = add_action(draft, row, SKPB__MUTATION__TYPE__PUT);
    if (!message) return;
    if (!mutation->remove) add_cells(draft, message, row, SK_CELL_SET);
    if (mutation->stamp.size && !row->puts_stamp_apart)
        add_cell(draft, message, row, SK_STAMP_CELL, mutation->stamp);
}

static void add_expiring_stamp(sk_draft *draft, const change *row)
{
    Skpb__Mutation *message = add_action(draft, row, SKPB__MUTATION__TYPE__PUT);
    if (!message) return;
    add_life(draft, message, row->mutation->stamp_life_ms);
    add_cell(draft, message, row, SK_STAMP_CELL, row->mutation->stamp);
}

/* To HBase, a cell that equals no bytes is one that is absent or empty. */
static void add_condition(sk_draft *draft, const change *row)
{
    const sk_check *check = row->mutation->check;
    sk_cell_name name = cell_name(row->write->table, check->cell);
    Skpb__BinaryComparator__Operand operand = SKPB__BINARY_COMPARATOR__OPERAND__INIT;
    Skpb__BinaryComparator comparator = SKPB__BINARY_COMPARATOR__INIT;
    Skpb__Plugin *plugin = sk_pb_new(&skpb__plugin__descriptor, 1, draft->arena);
    Skpb__Condition *condition = sk_pb_new(&skpb__condition__descriptor, 1, draft->arena);
    if (!plugin || !condition) return;

    SK_PB_SET(&operand, value, sk_pb_bytes(check->absent ? (sk_slice){0} : check->bytes));
    comparator.operand = &operand;
    plugin->class_name = "org.apache.hadoop.hbase.filter.BinaryComparator";
    SK_PB_SET(plugin, message, sk_pb_pack(&comparator.base, draft->arena));
    condition->row = sk_pb_bytes(row->item.key);
    SK_PB_SET(condition, family, sk_pb_bytes(name.family));
    SK_PB_SET(condition, qualifier, sk_pb_bytes(name.qualifier));
    SK_PB_SET(condition, comparison, SKPB__CONDITION__COMPARISON__EQUAL);
    condition->comparator = plugin;
    draft->region_action->condition = condition;
}

static void encode_change(sk_draft *draft, const sk_item *item, void *context)
{
    const change *row = (const change *)item;
    (void)context;
    if (row->deletes) add_delete(draft, row);
    if (row->puts) add_put(draft, row);
    if (row->puts_stamp_apart) add_expiring_stamp(draft, row);
    if (row->mutation->check) add_condition(draft, row);
}

/* ---- Outcomes -------------------------------------------------------------------------------- */

static sk_status record_success(sk_item *item, bool held, sk_slice cells, void *context,
                                sk_error *err)
{
    (void)cells, (void)context, (void)err;
    ((change *)item)->mutation->outcome = held ? SK_APPLIED : SK_CONDITION_FAILED;
    return SIDEKEY_OK;
}

static void record_failure(sk_item *item, const sk_fault *fault)
{
    const change *row = (const change *)item;
    sk_mutation *mutation = row->mutation;
    if (row->write->setback) *row->write->setback = fault->error;
    if (fault->unapplied) return;
    mutation->outcome = SK_MAYBE_APPLIED;
    item->settled = mutation->check || has_note(mutation, SK_NOTE_WRITE);
}

static const sk_multi_ops mutate_ops = {encode_change, record_success, record_failure};

static bool any_in_doubt(const sk_write *writes, size_t count)
{
    for (const sk_write *write = writes; write < writes + count; write++)
        for (size_t i = 0; !write->expendable && i < write->count; i++)
            if (write->mutations[i].outcome == SK_MAYBE_APPLIED) return true;
    return false;
}

/* ---- Planning -------------------------------------------------------------------------------- */

static sk_status check_families(const sk_stored_table *table, sk_error *err)
{
    size_t longest = table->stamp_family.size;
    for (size_t i = 0; i < table->cell_count; i++)
        longest = SK_MAX(longest, table->cells[i].family.size);
    if (longest <= MAX_FAMILY) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "a column family's name is over %d bytes", MAX_FAMILY);
}

/* A server's own complaint about these would come as a failure that is worth retrying. */
static sk_status check_mutation(const sk_mutation *mutation, const sk_stored_table *table,
                                sk_error *err)
{
    bool checks_stamp = mutation->check && mutation->check->cell == SK_STAMP_CELL;
    if (!mutation->key.size || mutation->key.size > SK_MAX_HBASE_KEY)
        return sk_fail(err, SIDEKEY_LIMIT, "a row key has %zu bytes, and HBase takes 1 to %d",
                       mutation->key.size, SK_MAX_HBASE_KEY);
    if (mutation->version < 0) return sk_fail(err, SIDEKEY_INVALID, "a version is negative");
    if ((mutation->stamp.size || mutation->note.size || checks_stamp) && !table->stamp_family.size)
        return sk_fail(err, SIDEKEY_INVALID, "its rows have no stamps");
    if (mutation->remove && mutation->stamp.size && !mutation->version)
        return sk_fail(err, SIDEKEY_INVALID, "a removal that leaves a stamp needs a version");
    return SIDEKEY_OK;
}

/* Decides which of HBase's mutations it takes, and how much work they are. */
static sk_status plan_change(change *row, sk_error *err)
{
    const sk_stored_table *table = row->write->table;
    const sk_mutation *mutation = row->mutation;
    sk_slice cells = mutation->remove ? (sk_slice){0} : mutation->cells, value;
    size_t bytes = mutation->key.size + cells.size + mutation->note.size;
    SK_TRY(check_mutation(mutation, table, err));

    row->deletes = mutation->remove || has_note(mutation, SK_NOTE_REPAIR);
    row->puts_stamp_apart = mutation->stamp.size && mutation->stamp_life_ms;
    row->puts = mutation->stamp.size && !row->puts_stamp_apart;
    for (size_t i = 0; cells.size && i < table->cell_count; i++) {
        sk_cell_state state = sk_cells_take(&value, &cells);
        row->puts |= state == SK_CELL_SET;
        row->deletes |= state == SK_CELL_ERASED;
        if (state != SK_CELL_UNSET) bytes += mutation->key.size + table->cells[i].qualifier.size;
    }
    int actions = row->deletes + row->puts + row->puts_stamp_apart;
    if (!actions) return sk_fail(err, SIDEKEY_INVALID, "HBase cannot keep a row without cells");
    row->item.alone = actions > 1 || mutation->check || mutation->exclusive;
    row->item.weight = (row->item.alone ? ATOMIC_WEIGHT : 1) + bytes / BYTES_PER_WEIGHT;
    return SIDEKEY_OK;
}

static sk_status plan_write(sk_multi *multi, sk_arena *arena, const sk_write *write, sk_error *err)
{
    sk_hbase *store = multi->session->store;
    sk_table_name name;
    change *rows = sk_arena_new(arena, change, write->count);
    if (!rows) return sk_no_memory(err);
    SK_TRY(sk_hbase_resolve(&name, arena, &store->base, write->table->name, err));
    sk_status status = check_families(write->table, err);
    for (size_t i = 0; !status && i < write->count; i++) {
        sk_mutation *mutation = &write->mutations[i];
        rows[i] = (change){{name.full, mutation->key, .send_by = write->send_by}, write, mutation};
        multi->items[multi->count++] = &rows[i].item;
        status = plan_change(&rows[i], err);
    }
    return sk_table_failure(store, name.full, status, err);
}

/* Gives the multi the writes that are expendable, or else the others. */
static sk_status plan_writes(sk_multi *multi, sk_arena *arena, const sk_write *writes, size_t count,
                             bool expendable, sk_error *err)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (writes[i].expendable == expendable) total += writes[i].count;
    multi->items = sk_arena_new(arena, sk_item *, total);
    if (!multi->items) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (writes[i].expendable == expendable && writes[i].count)
            SK_TRY(plan_write(multi, arena, &writes[i], err));
    return SIDEKEY_OK;
}

sk_status sk_hbase_mutate(sk_session *session, const sk_write *writes, size_t count, sk_error *err)
{
    uint64_t deadline = sk_hbase_deadline(session->store);
    sk_multi durable = {sk_hbase_session_of(session), &mutate_ops}, expendable = durable;
    sk_arena arena = {0};
    for (const sk_write *write = writes; write < writes + count; write++)
        for (size_t i = 0; !write->expendable && i < write->count; i++)
            write->mutations[i].outcome = SK_NOT_APPLIED;

    sk_status status = plan_writes(&durable, &arena, writes, count, false, err);
    if (!status) status = plan_writes(&expendable, &arena, writes, count, true, err);
    if (!status) {
        /* Finishing reports a failure to start too, once what was sent is answered. */
        if (!sk_multi_start(&durable, deadline, err)) sk_multi_post(&expendable);
        status = sk_multi_finish(&durable, deadline, err);
    }
    sk_multi_free(&durable);
    sk_multi_free(&expendable);
    sk_arena_free(&arena);
    if (!status || !any_in_doubt(writes, count)) return status;
    sk_error_prefix(err, "the write may or may not have been applied");
    return err->status = SIDEKEY_OUTCOME_UNKNOWN;
}
