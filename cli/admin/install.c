/* sidekey install, upgrade and uninstall: the coprocessor on a cluster. Each step is a line of
 * output. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "command.h"

typedef sidekey_status installer(sidekey_db *db, const sidekey_install_options *options,
                                 sidekey_error *err);

typedef struct listener {
    session *s;
    bool dry_run;
    size_t steps;
} listener;

static void show_step(void *context, const char *step)
{
    listener *self = context;
    sk_error ignored; /* output that fails must not stop a change halfway; main() reports it */
    self->steps++;
    sk_buf_printf(&self->s->console.out, "%s%s\n", self->dry_run ? "would " : "", step);
    console_flush(&self->s->console, &ignored);
}

static sk_status find_jar(const char **jar, session *s, const arguments *args, sk_error *err)
{
    char program[PATH_MAX];
    *jar = option_value(args, "jar");
    if (*jar && (option_value(args, "static") || option_value(args, "rollback")))
        return sk_fail(err, SIDEKEY_INVALID, "--jar goes with neither --static nor --rollback");
    if (*jar) return SIDEKEY_OK;
    if (!realpath("/proc/self/exe", program))
        return sk_fail_errno(err, errno, "cannot find this program's folder");
    *jar = sk_arena_printf(&s->arena, "%.*s/sidekey-coprocessor.jar",
                           (int)(strrchr(program, '/') - program), program);
    return *jar ? SIDEKEY_OK : sk_no_memory(err);
}

static sk_status run(installer *call, const char *outcome, session *s, const arguments *args,
                     sk_error *err)
{
    listener heard = {s, option_value(args, "dry-run")};
    sidekey_install_options options = {.size = sizeof options,
                                       .to = option_value(args, "to"),
                                       .except = option_values(&s->arena, args, "except"),
                                       .statically = option_value(args, "static"),
                                       .rollback = option_value(args, "rollback"),
                                       .dry_run = heard.dry_run,
                                       .step = show_step,
                                       .context = &heard};
    if (!options.except) return sk_no_memory(err);
    if (s->store && *s->store && !session_is_on_hbase(s))
        return sk_fail(err, SIDEKEY_INVALID,
                       "the coprocessor is for HBase: the embedded store %s needs none", s->store);
    SK_TRY(find_jar(&options.jar, s, args, err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(call(s->db, &options, err));
    if (heard.dry_run) outcome = "This was a dry run: nothing has changed.";
    sk_buf_add_str(&s->summary, heard.steps ? outcome : "The coprocessor is not installed.");
    return SIDEKEY_OK;
}

static sk_status run_install(session *s, const arguments *args, sk_error *err)
{
    return run(sidekey_install, "The coprocessor is installed.", s, args, err);
}

static sk_status run_upgrade(session *s, const arguments *args, sk_error *err)
{
    return run(sidekey_upgrade,
               option_value(args, "rollback") ? "The coprocessor is rolled back."
                                              : "The coprocessor is up to date.",
               s, args, err);
}

static sk_status run_uninstall(session *s, const arguments *args, sk_error *err)
{
    return run(sidekey_uninstall, "The coprocessor is uninstalled.", s, args, err);
}

/* clang-format off */
#define DRY_RUN_OPTION {"dry-run", NULL, "print the steps, and change nothing"}
#define JAR_OPTIONS                                                                                \
    {"to", "URI", "a folder for the jar that the master and all region\nservers can read"},        \
    {"static", NULL, "use the class that the servers load from\n"                                  \
                     "hbase.coprocessor.region.classes"},                                          \
    {"jar", "FILE", "the jar (default: the one beside this program)"},                             \
    {"except", "HOST[,PORT]", "do not try this server; may be repeated"}
/* clang-format on */

const command install_command = {
    .name = "install",
    .operands = "",
    .summary = "put the coprocessor on an HBase cluster",
    .description =
        "Copies the coprocessor's jar to a folder, and checks that every region server can run\n"
        "it. From then on, new indexes follow the writes of all HBase clients. No server\n"
        "restarts, and no table changes until it gets such an index. Run it again to check\n"
        "servers that have joined since.",
    .options = (const option_spec[]){JAR_OPTIONS, DRY_RUN_OPTION, {0}},
    .examples = "sidekey --store hbase+zk://zk1:2181/hbase install --to hdfs:///sidekey\n"
                "sidekey --store hbase+zk://localhost/hbase install --to file:///opt/sidekey",
    .run = run_install,
};

const command upgrade_command = {
    .name = "upgrade",
    .operands = "",
    .summary = "move the cluster's tables to this version's coprocessor",
    .description =
        "Copies the jar beside the installed one, checks it on every region server, and switches\n"
        "each table to it by reopening its regions. Indexes stay ready. If a table fails, those\n"
        "before it are switched back.",
    .options =
        (const option_spec[]){{"rollback", NULL, "return to the jar that was installed before"},
                              JAR_OPTIONS,
                              DRY_RUN_OPTION,
                              {0}},
    .examples = "sidekey --store hbase+zk://zk1:2181/hbase upgrade --dry-run\n"
                "sidekey --store hbase+zk://zk1:2181/hbase upgrade --rollback",
    .run = run_upgrade,
};

const command uninstall_command = {
    .name = "uninstall",
    .operands = "",
    .summary = "take the coprocessor off every table",
    .description =
        "Takes the indexes that the coprocessor maintains offline, drops their entries, and\n"
        "leaves each table's descriptor as it was found. Rows and definitions stay. So do the\n"
        "jars: a snapshot may name one, and a table whose jar is missing aborts its servers.",
    .options = (const option_spec[]){DRY_RUN_OPTION, {0}},
    .examples = "sidekey --store hbase+zk://zk1:2181/hbase uninstall --dry-run",
    .run = run_uninstall,
};
