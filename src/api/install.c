/* sidekey_install(), sidekey_upgrade() and sidekey_uninstall().
 *
 * Invariant: the installation's record names a jar only after every server has run it, and tables
 * get their jars from the record. Each call can be stopped anywhere, and finishes if it is
 * repeated.
 *
 * Every change is announced by step(), which is all that a dry run does. */
#include <stdarg.h>
#include <stdio.h>

#include "index/install_jar.h"
#include "index/install_probe.h"
#include "index/installation.h"
#include "index/leave.h"

typedef struct job {
    sidekey_db *db;
    sk_session *session;
    const sk_cluster_ops *cluster;
    sidekey_install_options options;
    sk_arena arena;
    sk_installation found;
    sk_table_list tables;
    sk_error *err;
} job;

/* Tells the user of a change, and returns whether to make it. */
SK_PRINTF(2, 3) static bool step(const job *self, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (self->options.step) self->options.step(self->options.context, text);
    return !self->options.dry_run;
}

static const char *show_jar(const char *jar)
{
    return jar && *jar ? jar : "the class that the servers load statically";
}

/* ---- Choosing a jar, and trying it ----------------------------------------------------------- */

/* Sets all of *next but `previous`, and *jar unless there is no file to place. */
static sk_status choose(sk_installation *next, sk_jar *jar, job *self)
{
    const sidekey_install_options *options = &self->options;
    const char *folder = options->to ? options->to : self->found.folder;
    *next = (sk_installation){self->found.folder, ""};
    *jar = (sk_jar){0};
    if (options->statically && options->to)
        return sk_fail(self->err, SIDEKEY_INVALID, "give --to or --static, not both");
    if (options->statically || (!options->to && self->found.jar && !*self->found.jar))
        return SIDEKEY_OK;
    if (!folder)
        return sk_fail(self->err, SIDEKEY_INVALID,
                       "name a folder that the master and all region servers can read, with --to "
                       "hdfs:///DIR or, for a shared or single machine's disk, --to file:///DIR");
    if (!options->jar) return sk_fail(self->err, SIDEKEY_INVALID, "no jar was named");
    SK_TRY(sk_jar_read(jar, &self->arena, options->jar, folder, self->err));
    *next = (sk_installation){jar->folder, jar->uri};
    return SIDEKEY_OK;
}

static sk_status place(job *self, const sk_jar *jar)
{
    const char *file = self->options.jar;
    sk_depot *depot;
    if (!jar->uri) return SIDEKEY_OK;
    sk_status status = sk_depot_open(&depot, self->db->store, jar->folder, self->err);
    if (status == SIDEKEY_NOT_FOUND) {
        sk_db_notice(
            self->db,
            "Sidekey cannot write to %s, as %s. Unless you have, copy the jar there first: "
            "hadoop fs -mkdir -p '%s' && hadoop fs -put '%s' '%s'",
            jar->folder, self->err->message, jar->folder, file, jar->uri);
        return SIDEKEY_OK;
    }
    if (!status && step(self, "copy %s to %s, unless it is there", file, jar->uri))
        status = sk_jar_write(jar, depot, self->err);
    sk_depot_close(depot);
    return status;
}

/* An exception is "HOST", "HOST,PORT" or a server's whole name. */
static bool is_excepted(const job *self, const char *server)
{
    for (const char *const *name = self->options.except; name && *name; name++) {
        size_t size = strlen(*name);
        if (strncmp(server, *name, size) == 0 && (!server[size] || server[size] == ','))
            return true;
    }
    return false;
}

static sk_status try_jar(job *self, const char *jar)
{
    const char *const *live;
    size_t live_count, count = 0;
    SK_TRY(self->cluster->servers(&live, &live_count, &self->arena, self->session, self->err));
    const char **servers = sk_arena_new(&self->arena, const char *, live_count);
    if (!servers) return sk_no_memory(self->err);
    for (size_t i = 0; i < live_count; i++)
        if (is_excepted(self, live[i]))
            sk_db_notice(self->db, "server %s is not tried: keep indexed tables off it", live[i]);
        else
            servers[count++] = live[i];
    if (!count) return sk_fail(self->err, SIDEKEY_UNAVAILABLE, "there is no region server to try");
    if (!step(self, "try %s on %zu region server%s", show_jar(jar), count, count == 1 ? "" : "s"))
        return SIDEKEY_OK;
    return sk_probe_servers(self->db, self->session, sk_jar_to_attach(jar), servers, count,
                            self->err);
}

static bool is_installed(const job *self, const char *jar)
{
    return self->found.jar && strcmp(self->found.jar, jar) == 0;
}

static sk_status record(job *self, const sk_installation *next)
{
    if (is_installed(self, next->jar) || !step(self, "record %s as installed", show_jar(next->jar)))
        return SIDEKEY_OK;
    return sk_installation_save(self->session, &self->found, next, self->err);
}

static sk_status install(job *self)
{
    sk_installation next;
    sk_jar jar;
    if (self->options.rollback)
        return sk_fail(self->err, SIDEKEY_INVALID, "only an upgrade can be rolled back");
    SK_TRY(choose(&next, &jar, self));
    if (self->found.jar && !is_installed(self, next.jar))
        return sk_fail(self->err, SIDEKEY_EXISTS,
                       "%s is installed: replace it with 'sidekey upgrade'",
                       show_jar(self->found.jar));
    SK_TRY(place(self, &jar));
    SK_TRY(try_jar(self, next.jar));
    return record(self, &next);
}

/* ---- Upgrading ------------------------------------------------------------------------------- */

typedef struct change {
    const char *table;
    sk_attachment before, after;
} change;

/* The tables whose descriptors name this catalog. Among them are clones of its tables. */
static sk_status list_attached(sk_attached **own, size_t *count, job *self)
{
    const sk_attached *all;
    size_t total;
    SK_TRY(self->cluster->attached(&all, &total, &self->arena, self->session, self->err));
    const char *catalog = self->cluster->full_name(self->db->store, &self->arena, SK_CATALOG_NAME);
    *own = sk_arena_new(&self->arena, sk_attached, total);
    *count = 0;
    if (!catalog || !*own) return sk_no_memory(self->err);
    for (size_t i = 0; i < total; i++)
        if (strcmp(all[i].attachment.catalog, catalog) == 0) (*own)[(*count)++] = all[i];
    return SIDEKEY_OK;
}

/* The table may have been dropped since it was listed. */
static sk_status attach(job *self, const char *table, const sk_attachment *attachment)
{
    sk_status status = self->cluster->attach(self->session, table, attachment, self->err);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

/* A table that lost the coprocessor missed writes, so it gets a new token, by which its indexes
 * stay outdated. */
static sk_status plan_return(change *changes, size_t *count, job *self, const sk_table *table,
                             const char *jar)
{
    change next;
    sk_status status = sk_plan_attachment(&next.before, &next.after, &self->arena, self->session,
                                          table, jar, self->err);
    if (status == SIDEKEY_NOT_FOUND || status == SIDEKEY_EXISTS) {
        sk_db_notice(self->db, "table %s is passed over: %s", table->name, self->err->message);
        return SIDEKEY_OK;
    }
    if (status || next.before.token) return status;
    next.table = next.after.table;
    changes[(*count)++] = next;
    return SIDEKEY_OK;
}

static sk_status plan_changes(change **changes, size_t *count, job *self, const char *jar)
{
    sk_attached *attached;
    size_t attached_count;
    SK_TRY(list_attached(&attached, &attached_count, self));
    SK_TRY(sk_catalog_list(&self->tables, self->db->catalog, self->session, self->err));
    *changes = sk_arena_new(&self->arena, change, attached_count + self->tables.count);
    *count = 0;
    if (!*changes) return sk_no_memory(self->err);
    for (const sk_attached *table = attached; table < attached + attached_count; table++) {
        if (!table->attachment.token || sk_runs_jar(&table->attachment, jar)) continue;
        change *next = &(*changes)[(*count)++];
        *next = (change){table->name, table->attachment, table->attachment};
        next->after.jar = sk_jar_to_attach(jar);
    }
    for (size_t i = 0; i < self->tables.count; i++)
        if (self->tables.tables[i]->attachment)
            SK_TRY(plan_return(*changes, count, self, self->tables.tables[i], jar));
    return SIDEKEY_OK;
}

static sk_status apply(job *self, const change *next)
{
    if (!step(self, "%s %s, reopening its regions",
              next->before.token ? "switch the coprocessor of" : "put the coprocessor back on",
              next->table))
        return SIDEKEY_OK;
    SK_TRY(attach(self, next->table, &next->after));
    if (!next->before.token)
        sk_db_notice(self->db, "%s was without the coprocessor: build its indexes again",
                     next->table);
    return SIDEKEY_OK;
}

/* The change may have failed before the descriptor took it. */
static sk_status undo(job *self, const change *done, const char *jar, sk_error *err)
{
    sk_layout layout;
    SK_TRY(self->cluster->describe(&layout, &self->arena, self->session, done->table, false, err));
    if (!sk_runs_jar(&layout.attachment, jar)) return SIDEKEY_OK;
    step(self, "put %s back as it was", done->table);
    return self->cluster->attach(self->session, done->table,
                                 done->before.token ? &done->before : NULL, err);
}

static void undo_all(job *self, const sk_installation *next, const change *changes, size_t count)
{
    sk_error failure;
    bool whole = is_installed(self, next->jar) ||
                 !sk_installation_save(self->session, next, &self->found, &failure);
    if (!whole) sk_db_notice(self->db, "the record is not put back: %s", failure.message);
    while (count--) {
        sk_status status = undo(self, &changes[count], next->jar, &failure);
        if (!status || status == SIDEKEY_NOT_FOUND) continue;
        sk_db_notice(self->db, "%s is not put back: %s", changes[count].table, failure.message);
        whole = false;
    }
    sk_error_prefix(self->err, "the upgrade was %s", whole ? "undone" : "undone only in part");
}

static sk_status switch_to(job *self, const sk_installation *next)
{
    change *changes = NULL;
    size_t count = 0, begun = 0;
    SK_TRY(try_jar(self, next->jar));
    /* First, so that a table attached from now on gets the new jar. */
    SK_TRY(record(self, next));
    sk_status status = plan_changes(&changes, &count, self, next->jar);
    while (!status && begun < count) {
        status =
            sk_db_progress(self->db, "coprocessor", "switching tables", begun, count, self->err);
        if (!status) status = apply(self, &changes[begun++]);
    }
    if (status && !self->options.dry_run) undo_all(self, next, changes, begun);
    return status;
}

static sk_status roll_back(job *self)
{
    const sk_installation *found = &self->found;
    if (self->options.to || self->options.statically)
        return sk_fail(self->err, SIDEKEY_INVALID, "--rollback takes neither --to nor --static");
    if (!found->previous)
        return sk_fail(self->err, SIDEKEY_INVALID, "there has been no upgrade to roll back");
    const char *slash = strrchr(found->previous, '/'), *folder = found->folder;
    if (slash)
        folder = sk_arena_printf(&self->arena, "%.*s", (int)(slash + 1 - found->previous),
                                 found->previous);
    if (self->arena.failed) return sk_no_memory(self->err);
    return switch_to(self, &(sk_installation){folder, found->previous, found->jar});
}

static sk_status upgrade(job *self)
{
    sk_installation next;
    sk_jar jar;
    if (!self->found.jar)
        return sk_fail(self->err, SIDEKEY_INVALID,
                       "the coprocessor is not installed: run 'sidekey install --to URI'");
    if (self->options.rollback) return roll_back(self);
    SK_TRY(choose(&next, &jar, self));
    SK_TRY(place(self, &jar));
    next.previous = self->found.jar;
    return switch_to(self, &next);
}

/* ---- Uninstalling ---------------------------------------------------------------------------- */

static sk_status leave(job *self, const sk_table *table)
{
    size_t indexes = 0;
    for (size_t i = 0; i < table->index_count; i++) {
        const sk_index *index = &table->indexes[i];
        if (!sk_index_is_coprocessed(index) || index->state == SK_INDEX_IDLE) continue;
        step(self, "take index %s offline, and drop its entries", index->name);
        indexes++;
    }
    if (!indexes && !table->attachment) return SIDEKEY_OK;
    if (!step(self, "take the coprocessor off table %s", table->name)) return SIDEKEY_OK;
    return sk_leave_coprocessor(self->db, table->name, self->err);
}

/* Whether leave() sees to an HBase table. */
static bool is_left(job *self, const char *name)
{
    for (size_t i = 0; i < self->tables.count; i++) {
        const sk_table *table = self->tables.tables[i];
        const char *own =
            self->cluster->full_name(self->db->store, &self->arena, table->stored.name);
        if (table->attachment && own && strcmp(own, name) == 0) return true;
    }
    return false;
}

static sk_status detach_the_rest(job *self)
{
    sk_attached *rest;
    size_t count;
    SK_TRY(list_attached(&rest, &count, self));
    for (size_t i = 0; i < count; i++) {
        if (self->options.dry_run && is_left(self, rest[i].name)) continue;
        if (step(self, "take the coprocessor off HBase table %s", rest[i].name))
            SK_TRY(attach(self, rest[i].name, NULL));
    }
    return SIDEKEY_OK;
}

static sk_status uninstall(job *self)
{
    SK_TRY(sk_catalog_list(&self->tables, self->db->catalog, self->session, self->err));
    for (size_t i = 0; i < self->tables.count; i++)
        SK_TRY(leave(self, self->tables.tables[i]));
    SK_TRY(detach_the_rest(self));
    if (!self->found.jar) return SIDEKEY_OK;
    if (step(self, "remove the record of the installation"))
        SK_TRY(sk_installation_save(self->session, &self->found, &(sk_installation){0}, self->err));
    if (self->found.folder)
        sk_db_notice(self->db,
                     "the jars in %s are never deleted: a snapshot may name one, and a server "
                     "aborts if it opens a table whose jar is missing",
                     self->found.folder);
    return SIDEKEY_OK;
}

/* ---- The calls ------------------------------------------------------------------------------- */

static sk_status run(sk_status (*work)(job *), sidekey_db *db, const sidekey_install_options *given,
                     sk_error *err)
{
    job self = {.db = db, .cluster = db->store->ops->cluster, .err = err};
    if (!self.cluster)
        return sk_fail(err, SIDEKEY_INVALID,
                       "the coprocessor is for HBase: an embedded store needs none");
    SK_TRY(sk_copy_sized(&self.options, sizeof self.options, given, err));
    SK_TRY(sk_session_begin(&self.session, db->store, SK_WRITE, err));
    sk_status status = sk_installation_read(&self.found, &self.arena, self.session, err);
    if (!status) status = work(&self);
    sk_table_list_free(&self.tables);
    sk_session_end(self.session);
    sk_arena_free(&self.arena);
    return status;
}

sidekey_status sidekey_install(sidekey_db *db, const sidekey_install_options *options,
                               sidekey_error *err)
{
    return run(install, db, options, err);
}

sidekey_status sidekey_upgrade(sidekey_db *db, const sidekey_install_options *options,
                               sidekey_error *err)
{
    return run(upgrade, db, options, err);
}

sidekey_status sidekey_uninstall(sidekey_db *db, const sidekey_install_options *options,
                                 sidekey_error *err)
{
    return run(uninstall, db, options, err);
}
