/* Commits a statement's changes, computes again those whose rows have changed, and tells a
 * transaction that rolls back what it leaves behind. */
#include "modify.h"

#include <access/xact.h>
#include <common/hashfn.h>
#include <executor/executor.h>
#include <utils/memutils.h>

#include "core/row.h"
#include "index/protocol.h"
#include "store/cluster.h"

/* ---- Transactions ---------------------------------------------------------------------------- */

static int written_level;  /* the deepest open (sub)transaction that has written, or 0 */
static fdw_modify *locker; /* the one statement that holds an embedded store's write lock */

void fdw_lock(fdw_modify *self)
{
    bool locks = self->table->db->store->ops->transactions;
    if (locks && locker && locker != self) /* it could only wait for itself */
        ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                errmsg("cannot write to an embedded store from within a statement that changes "
                       "the keys of rows"));
    sk_error err;
    fdw_check(sk_writer_lock(&self->writer, &err), &err);
    if (!locks || locker) return;
    locker = self;
    self->lock_level = GetCurrentTransactionNestLevel();
}

void fdw_unlock(fdw_modify *self)
{
    sk_session_end(self->writer.session);
    self->writer.session = NULL;
    if (locker == self) locker = NULL;
}

/* The memory of a failed statement may last until the client says ROLLBACK. Its lock must not. */
static void end_level(bool commits)
{
    int level = GetCurrentTransactionNestLevel();
    if (!commits && locker && locker->lock_level >= level) fdw_unlock(locker);
    if (written_level < level) return;
    written_level = level - 1;
    if (!commits)
        ereport(WARNING, errmsg("rolling back does not undo writes to Sidekey tables"),
                errdetail("Each statement was applied for good when it ended."));
}

static void on_transaction(XactEvent event, void *unused)
{
    (void)unused;
    if (event == XACT_EVENT_ABORT || event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)
        end_level(event != XACT_EVENT_ABORT);
}

static void on_subtransaction(SubXactEvent event, SubTransactionId own, SubTransactionId parent,
                              void *unused)
{
    (void)own, (void)parent, (void)unused;
    if (event == SUBXACT_EVENT_ABORT_SUB || event == SUBXACT_EVENT_COMMIT_SUB)
        end_level(event == SUBXACT_EVENT_COMMIT_SUB);
}

void fdw_watch_transactions(void)
{
    RegisterXactCallback(on_transaction, NULL);
    RegisterSubXactCallback(on_subtransaction, NULL);
}

/* ---- Computing a change again ---------------------------------------------------------------- */

static uint32 hash_key(const void *key, Size size)
{
    (void)size;
    const sk_slice *bytes = key;
    return hash_bytes(bytes->data, (int)bytes->size);
}

static int compare_keys(const void *a, const void *b, Size size)
{
    (void)size;
    return sk_slice_compare(*(const sk_slice *)a, *(const sk_slice *)b);
}

HTAB *fdw_new_key_set(void)
{
    HASHCTL keys = {.keysize = sizeof(sk_slice),
                    .entrysize = sizeof(sk_slice),
                    .hash = hash_key,
                    .match = compare_keys,
                    .hcxt = CurrentMemoryContext};
    return hash_create("Sidekey keys", 1, &keys,
                       HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static sk_status fetch_row(bool *exists, fdw_modify *self, sk_slice key, sk_error *err)
{
    sk_encoder *encoder = &self->writer.encoder;
    sk_reader *reader;
    sk_row row;
    sk_arena_reset(&encoder->scratch);
    sk_status status =
        sk_get_one(&row, &reader, self->writer.session, &self->table->table->stored, &key, err);
    *exists = !status && row.exists;
    sk_slice cells = *exists ? sk_arena_copy(&encoder->scratch, row.cells) : (sk_slice){0};
    sk_reader_close(reader);
    if (*exists && cells.data)
        sk_row_decode(self->values, NULL, &encoder->decoder, key, cells, &encoder->scratch);
    return encoder->scratch.failed ? sk_no_memory(err) : status;
}

/* EvalPlanQual() runs the plan for one row: the target as it is now, and the others that it was
 * joined to as they were. */
static void redo_row(fdw_modify *self, TupleTableSlot *source, sk_slice key)
{
    bool exists;
    sk_error err;
    fdw_heed_interrupts();
    fdw_check(fetch_row(&exists, self, key, &err), &err);
    if (!exists) return;
    fdw_sighting seen = {key, sk_row_digest(self->table->table, self->values)};
    MemoryContextReset(self->scratch);
    MemoryContext before = MemoryContextSwitchTo(self->scratch);
    TupleTableSlot *old = ExecClearTuple(self->shown);
    fdw_fill_slot(old, self->table, NIL, true, self->values, key);
    ExecStoreVirtualTuple(old);
    MemoryContextSwitchTo(before);

    ResultRelInfo *target = self->target;
    EvalPlanQualSetSlot(&self->node->mt_epqstate, source);
    TupleTableSlot *found = EvalPlanQual(&self->node->mt_epqstate, target->ri_RelationDesc,
                                         target->ri_RangeTableIndex, old);
    if (TupIsNull(found)) return;
    self->redone = self->command == CMD_UPDATE ? ExecGetUpdateNewTuple(target, found, old) : old;
    ExecMaterializeSlot(self->redone);
    fdw_gather(self, &seen, old, self->redone);
}

/* On a cluster the other rows have been changed. With transactions none has, so all are redone, and
 * this time under the write lock. */
static void redo(fdw_modify *self)
{
    bool all = self->table->db->store->ops->transactions;
    HTAB *conflicts = fdw_new_key_set();
    sk_slice key;
    for (sk_slice keys = sk_buf_slice(&self->writer.conflicts); sk_take_sized(&key, &keys);)
        hash_search(conflicts, &key, HASH_ENTER, NULL);

    TupleTableSlot *source = ExecInitExtraTupleSlot(
        self->node->ps.state, ExecGetResultType(outerPlanState(self->node)), &TTSOpsMinimalTuple);
    fdw_lock(self);
    tuplestore_rescan(self->sources);
    while (tuplestore_gettupleslot(self->sources, true, false, source)) {
        key = fdw_sighting_of(self, source)->key;
        if (all || hash_search(conflicts, &key, HASH_FIND, NULL)) redo_row(self, source, key);
    }
    hash_destroy(conflicts);
}

/* ---- Applying -------------------------------------------------------------------------------- */

static _Noreturn void give_up(sk_error *err, uint64_t applied)
{
    if (applied) {
        sk_error_prefix(err, "stopped after changing %llu rows", (unsigned long long)applied);
        err->status = SIDEKEY_OUTCOME_UNKNOWN; /* it is not safe to repeat */
    }
    fdw_raise(err);
}

static _Noreturn void refuse_conflict(uint64_t applied)
{
    static const char CAUSE[] = "another writer changed or deleted a row that this statement read";
    sk_error err;
    sk_error_set(&err, SIDEKEY_UNAVAILABLE, "%s", CAUSE);
    if (applied) give_up(&err, applied);
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE), errmsg("%s", CAUSE),
            errhint("The statement changed no row of this table. Run it again."));
}

/* Returns how many changes it applied, beside those `before`. */
static uint64_t commit(fdw_modify *self, uint64_t before)
{
    sidekey_outcome outcome;
    sk_error err;
    fdw_lock(self);
    sk_status status = sk_writer_commit(&outcome, &self->writer, SIDEKEY_APPLY_NONE, &err);
    fdw_unlock(self);
    if (outcome.applied || status == SIDEKEY_OUTCOME_UNKNOWN)
        written_level = GetCurrentTransactionNestLevel();
    if (status) give_up(&err, before + outcome.applied);
    return outcome.applied;
}

uint64_t fdw_apply(fdw_modify *self, bool reported)
{
    uint64_t gathered = self->gathered, started = 0;
    if (!gathered) return 0;
    self->gathered = 0;
    fdw_heed_interrupts();
    sidekey_db *db = self->table->db;
    const sk_cluster_ops *cluster = db->store->ops->cluster;
    uint64_t latest = commit(self, 0), applied = latest;
    for (unsigned tries = 1; self->writer.conflicts.size; tries++) {
        if (reported || self->statement->matches) refuse_conflict(applied);
        sk_error err;
        if (cluster && (tries == 1 || latest)) started = cluster->steady_ms(db->store);
        if (cluster && sk_back_off(db, tries, started, &err)) give_up(&err, applied);
        redo(self);
        latest = commit(self, applied);
        applied += latest;
    }
    if (reported && applied < gathered) refuse_conflict(applied);
    return gathered - applied;
}
