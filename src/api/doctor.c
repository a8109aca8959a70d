/* sidekey_doctor(): from the address to the files, each step only if those before allow it. */
#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "index/access.h"
#include "index/installation.h"
#include "store/depot.h"
#include "store/hbase/checkup.h"
#include "store/hbase/hbase.h"

enum { LOW_SPACE_MB = 1024 };

typedef struct doctor {
    sk_checkup checkup;
    sidekey_db *db;
    sk_session *session;
    sk_arena arena;
    unsigned policy;
} doctor;

/* ---- Rights ---------------------------------------------------------------------------------- */

/* Returns them. Lacking READ is reported with `health`. */
static unsigned check_rights(doctor *self, const char *table, sidekey_health health)
{
    const sk_cluster_ops *cluster = self->session->ops->cluster;
    unsigned rights;
    sk_error err;
    if (!(self->policy & SK_ENFORCES_GRANTS)) return ~0u;
    const char *name = cluster->full_name(self->db->store, &self->arena, table);
    const char *fix = sk_arena_printf(
        &self->arena, "in the HBase shell, have an administrator run: grant 'USER', 'R', '%s'",
        name ? name : table);
    if (!name || !fix ? sk_no_memory(&err)
                      : cluster->access->own_rights(&rights, self->session, name, &err)) {
        sk_checkup_blame(&self->checkup, "rights", table, "run this again", &err);
        return 0;
    }
    if (rights & SK_MAY_READ)
        sk_checkup_pass(&self->checkup, "rights", name, "%s", sk_spell_rights(rights).letters);
    else
        sk_checkup_report(&self->checkup, (sidekey_check){"rights", name, health, .fix = fix},
                          "we may not read it%s%s", rights ? ", and have only " : "",
                          sk_spell_rights(rights).letters);
    return rights;
}

typedef struct drift {
    const sk_checkup *checkup;
    const char *fix;
    bool any;
} drift;

static void report_drift(void *context, const sidekey_access_change *change)
{
    drift *self = context;
    sidekey_check check = {"grants", change->hbase_table,
                           change->exposed ? SIDEKEY_FAULTY : SIDEKEY_DOUBTFUL, .fix = self->fix};
    self->any = true;
    if (change->user)
        sk_checkup_report(self->checkup, check, "%s has '%s', and by its table should have '%s'",
                          change->user, change->before, change->after);
    else
        sk_checkup_report(self->checkup, check, "it is not encrypted as its table is");
}

static void check_table(doctor *self, const sk_table *table)
{
    unsigned rights = check_rights(self, table->stored.name, SIDEKEY_DOUBTFUL);
    if (!(rights & SK_MAY_ADMINISTER) || !table->index_count) return;
    drift found = {&self->checkup,
                   sk_arena_printf(&self->arena, "run: sidekey grants %s", table->name)};
    sidekey_access_options options = {.dry_run = true, .changed = report_drift, .context = &found};
    sk_error err;
    if (found.fix ? sk_access_sync(&(sk_view){self->db, self->session, table}, &options, &err)
                  : sk_no_memory(&err))
        sk_checkup_blame(&self->checkup, "grants", table->name,
                         "restore its HBase table, or forget it with DROP TABLE", &err);
    else if (!found.any && self->policy)
        sk_checkup_pass(&self->checkup, "grants", table->name, "its indexes have the same");
}

/* Returns whether the catalog can be read. */
static bool check_catalog(doctor *self)
{
    sk_table_list list = {0};
    sk_error err;
    if (!(check_rights(self, SK_CATALOG_NAME, SIDEKEY_FAULTY) & SK_MAY_READ)) return false;
    sk_status status = sk_catalog_list(&list, self->db->catalog, self->session, &err);
    if (status)
        sk_checkup_blame(&self->checkup, "catalog", SK_CATALOG_NAME,
                         "see that the table is enabled, and use the newest Sidekey", &err);
    else
        sk_checkup_pass(&self->checkup, "catalog", SK_CATALOG_NAME, "%zu table%s", list.count,
                        list.count == 1 ? "" : "s");
    for (size_t i = 0; !status && i < list.count; i++)
        check_table(self, list.tables[i]);
    sk_table_list_free(&list);
    return !status;
}

/* ---- Files ----------------------------------------------------------------------------------- */

static void check_spill_folder(const doctor *self)
{
    const char *folder = self->db->store->spill_folder;
    const char *fix = self->session->ops->cluster
                          ? "set TMPDIR to a folder with room for the sorts of builds and verifies"
                          : "give the store a folder that you can write, with room to grow";
    struct statvfs disk;
    if (access(folder, W_OK | X_OK) || statvfs(folder, &disk)) {
        sk_checkup_fail(&self->checkup, "file system", folder, fix, "%s", strerror(errno));
        return;
    }
    uint64_t free_mb = (uint64_t)disk.f_bavail * disk.f_frsize >> 20;
    if (free_mb < LOW_SPACE_MB)
        sk_checkup_warn(&self->checkup, "file system", folder, fix, "only %" PRIu64 " MB are free",
                        free_mb);
    else
        sk_checkup_pass(&self->checkup, "file system", folder, "%" PRIu64 " GB are free",
                        free_mb >> 10);
}

static sk_status read_jar(doctor *self, const sk_installation *installed, sk_error *err)
{
    sk_depot *depot;
    sk_slice bytes;
    SK_TRY(sk_depot_open(&depot, self->db->store, installed->folder, err));
    sk_status status = depot->ops->read(&bytes, depot, strrchr(installed->jar, '/') + 1, err);
    sk_depot_close(depot);
    return status;
}

static void check_jar(doctor *self, const sk_installation *installed)
{
    const char *jar = installed->jar;
    sk_error err;
    if (!strstr(jar, "-" SIDEKEY_VERSION "-"))
        sk_checkup_warn(&self->checkup, "version", jar, "run: sidekey upgrade",
                        "the coprocessor is not of this version, " SIDEKEY_VERSION);
    else
        sk_checkup_pass(&self->checkup, "version", "coprocessor", SIDEKEY_VERSION);
    if (!installed->folder || !sk_is_depot(jar)) return;
    if (read_jar(self, installed, &err))
        sk_checkup_warn(&self->checkup, "file system", jar,
                        "if the servers cannot read it either, run sidekey install before any "
                        "region opens: a missing jar aborts them",
                        "%s", err.message);
    else
        sk_checkup_pass(&self->checkup, "file system", jar, "the jar is there");
}

static void check_installation(doctor *self)
{
    sk_installation installed;
    sk_error err;
    if (sk_installation_read(&installed, &self->arena, self->session, &err))
        sk_checkup_blame(&self->checkup, "version", "coprocessor", "use the newest Sidekey", &err);
    else if (installed.jar && *installed.jar)
        check_jar(self, &installed);
    else
        sk_checkup_pass(&self->checkup, "version", "coprocessor", "%s",
                        installed.jar ? "the servers load their own" : "not installed");
}

/* ---- All of it ------------------------------------------------------------------------------- */

static void check_cluster(doctor *self)
{
    sk_error err;
    if (!sk_hbase_check_servers(&self->checkup, self->session)) return;
    if (sk_find_policy(&self->policy, self->session, &err)) {
        sk_checkup_blame(&self->checkup, "rights", "cluster", "see the master's log", &err);
        return;
    }
    if (!(self->policy & SK_ENFORCES_GRANTS))
        sk_checkup_pass(&self->checkup, "rights", "cluster", "it has no access control");
    if (check_catalog(self)) check_installation(self);
}

static sk_status open_store(doctor *self, const char *store, const sidekey_options *given,
                            sk_error *err)
{
    sidekey_options options;
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    options.size = sizeof options;
    options.must_exist = true;
    SK_TRY(sidekey_open(&self->db, store, &options, err));
    return sk_session_begin(&self->session, self->db->store, SK_READ, err);
}

void sidekey_doctor(const char *store, const sidekey_options *options,
                    void (*found)(void *context, const sidekey_check *check), void *context)
{
    doctor self = {{found, context}};
    sk_error err;
    bool on_hbase = store && sk_is_hbase_address(store);
    if (on_hbase && !sk_hbase_check_address(&self.checkup, store)) return;
    if (open_store(&self, store, options, &err)) {
        sk_checkup_blame(&self.checkup, "connection", "store",
                         on_hbase ? "check that HBase runs, and that this host can reach its ports"
                                  : "name the folder of a store that you can read and write",
                         &err);
    } else {
        sk_checkup_pass(&self.checkup, "connection", "store", "it opens");
        if (on_hbase) check_cluster(&self);
        check_spill_folder(&self);
    }
    sk_session_end(self.session);
    sidekey_close(self.db);
    sk_arena_free(&self.arena);
}
