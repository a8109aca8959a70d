/* Keeps the host's changes in a writer until it commits: at the end of each statement, or at
 * COMMIT.
 *
 * A writer serves one table, cannot be read, and can only drop all that it holds. Whatever would
 * need more is refused, so that no statement sees or leaves anything but what SQL promises. */
#include "host.h"

static sk_status open_writer(host *self, sk_error *err)
{
    sidekey_stmt *stmt = &self->transaction.stmt;
    if (stmt->writer.changes) return SIDEKEY_OK;
    sk_writer_free(&stmt->writer); /* of an attempt that failed */
    return sk_writer_init(&stmt->writer, self->sql.db, stmt->target, err);
}

static void drop_changes(transaction *self)
{
    sk_writer_free(&self->stmt.writer);
    sk_buf_clear(&self->savepoints);
    self->changes = 0;
    self->spoilt = false;
}

sk_status transaction_begin(sqlite3_vtab *vtab)
{
    host *self = host_of(vtab);
    sidekey_stmt *stmt = &self->transaction.stmt;
    const sk_table *table = ((sk_vtab *)vtab)->shown->table;
    if (stmt->target)
        return sk_fail(&self->sql.failure, SIDEKEY_INVALID,
                       "a transaction may write only one of Sidekey's tables: commit the changes "
                       "to %s before writing %s",
                       stmt->target->name, table->name);
    stmt->sql = &self->sql;
    stmt->target = sk_table_retain(table);
    stmt->guarded = self->sql.db->store->ops->cluster;
    stmt->values = sk_arena_new(&stmt->arena, sk_value, table->column_count);
    stmt->given = sk_arena_new(&stmt->arena, const sk_value *, table->column_count);
    if (!stmt->arena.failed) return SIDEKEY_OK;
    transaction_end(&self->transaction);
    return sk_no_memory(&self->sql.failure);
}

void transaction_end(transaction *self)
{
    drop_changes(self);
    sk_buf_free(&self->savepoints);
    sk_arena_free(&self->stmt.arena);
    sk_table_release(self->stmt.target);
    *self = (transaction){0};
}

/* A statement that writes takes the lock before it reads, for the reason in src/sql/statement.c. */
sk_status transaction_admit(const sk_table **target, host *self, const sk_table *table,
                            sk_error *err)
{
    sidekey_stmt *stmt = &self->transaction.stmt;
    *target = NULL;
    if (!stmt->target) return SIDEKEY_OK;
    if (self->transaction.changes && stmt->target->stored.id == table->stored.id)
        return sk_fail(err, SIDEKEY_INVALID,
                       "a transaction cannot read table %s once it has changed it: commit first, "
                       "or use autocommit",
                       table->name);
    if (!running_writes(self)) return SIDEKEY_OK;
    *target = stmt->target;
    SK_TRY(open_writer(self, err));
    return sk_writer_lock(&stmt->writer, err);
}

/* ---- Changes --------------------------------------------------------------------------------- */

static sk_status begin_statement(host *self, bool updates, sk_error *err)
{
    sidekey_stmt *stmt = &self->transaction.stmt;
    stmt->assigned = (sk_columns){0};
    memset(stmt->given, 0, stmt->target->column_count * sizeof *stmt->given);
    SK_TRY(running_check(self, stmt->target, err));
    if (updates) SK_TRY(running_assignments(stmt, self, err));
    return open_writer(self, err);
}

sk_status transaction_add(sqlite3_vtab *vtab, int count, sqlite3_value **arguments)
{
    host *self = host_of(vtab);
    transaction *open = &self->transaction;
    sk_error *err = &self->sql.failure;
    uint64_t moment = running_moment(self), last = open->moment;
    bool updates = count > 1 && sqlite3_value_type(arguments[0]) != SQLITE_NULL;
    open->moment = 0;
    if (moment != last) SK_TRY(begin_statement(self, updates, err));
    self->sql.current = &open->stmt;
    if (sk_vtab_module.xUpdate(vtab, count, arguments, NULL)) return err->status;
    open->moment = moment;
    open->changes++;
    return SIDEKEY_OK;
}

/* Savepoints that the table was not told of are older than its first change. */
sk_status transaction_save(sqlite3_vtab *vtab, int savepoint)
{
    host *self = host_of(vtab);
    sk_buf *savepoints = &self->transaction.savepoints;
    size_t size = (size_t)savepoint * sizeof(uint64_t);
    while (savepoints->size < size && !savepoints->failed)
        sk_buf_add_be(savepoints, sizeof(uint64_t), 0);
    savepoints->size = SK_MIN(savepoints->size, size);
    sk_buf_add_be(savepoints, sizeof(uint64_t), self->transaction.changes);
    return sk_buf_check(savepoints, &self->sql.failure);
}

/* The host also comes here when a statement of several changes fails. */
void transaction_undo(sqlite3_vtab *vtab, int savepoint)
{
    transaction *self = &host_of(vtab)->transaction;
    size_t at = (size_t)savepoint * sizeof(uint64_t);
    bool known = savepoint >= 0 && at < self->savepoints.size;
    uint64_t kept = known ? sk_load_be(self->savepoints.data + at, sizeof(uint64_t)) : 0;
    self->moment = 0;
    self->spoilt |= kept != self->changes;
    if (!kept) drop_changes(self);
}

/* ---- Committing ------------------------------------------------------------------------------ */

static sk_status commit(transaction *self, sk_error *err)
{
    sk_writer *writer = &self->stmt.writer;
    if (self->spoilt)
        return sk_fail(err, SIDEKEY_INVALID,
                       "nothing was committed: a failed statement or ROLLBACK TO undid some of the "
                       "changes to %s, and Sidekey can undo only all",
                       self->stmt.target->name);
    if (!self->changes) return SIDEKEY_OK;
    sidekey_outcome outcome;
    sk_status status = sk_writer_commit(&outcome, writer, SIDEKEY_APPLY_NONE, err);
    if (!status && writer->conflicts.size)
        status =
            sk_fail(err, SIDEKEY_UNAVAILABLE,
                    "another writer changed rows of %s after they were read, so they were left "
                    "alone. sidekey_exec() tries such rows again",
                    self->stmt.target->name);
    if (status && outcome.applied)
        sk_error_prefix(err, "stopped after changing %llu rows",
                        (unsigned long long)outcome.applied);
    return status;
}

sk_status transaction_commit(sqlite3_vtab *vtab)
{
    host *self = host_of(vtab);
    sk_status status = commit(&self->transaction, &self->sql.failure);
    drop_changes(&self->transaction);
    return status;
}
