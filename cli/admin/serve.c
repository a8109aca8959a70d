/* sidekey serve: hands the process over to the daemon, which lies beside this program. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "command.h"

#define DAEMON "sidekey-serve"

static sk_status find_daemon(const char **path, sk_arena *arena, sk_error *err)
{
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return sk_fail_errno(err, errno, "cannot find " DAEMON);
    *path = sk_arena_printf(arena, "%.*s/" DAEMON, (int)(strrchr(own, '/') - own), own);
    return *path ? SIDEKEY_OK : sk_no_memory(err);
}

static sk_status run_serve(session *s, const arguments *args, sk_error *err)
{
    const char **argv = sk_arena_new(&s->arena, const char *, args->option_count + 3);
    if (!argv) return sk_no_memory(err);
    SK_TRY(find_daemon(&argv[0], &s->arena, err));
    argv[1] = args->command->name;
    for (size_t i = 0; i < args->option_count; i++) {
        given_option given = args->options[i];
        argv[i + 2] = sk_arena_printf(&s->arena, "--%s=%s", given.name, given.value);
    }
    if (s->arena.failed) return sk_no_memory(err);
    execv(argv[0], (char **)argv);
    if (errno == ENOENT)
        return sk_fail(err, SIDEKEY_NOT_FOUND,
                       "there is no %s: install the package " DAEMON ", or make DAEMON=ON",
                       argv[0]);
    return sk_fail_errno(err, errno, "cannot run %s", argv[0]);
}

const command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "run the daemon: asynchronous indexes, upkeep and hot covering",
    .description =
        "Receives HBase's log as a replication peer, and indexes the rows that it names. It\n"
        "serves every asynchronous index of the store, also those created later, until SIGTERM\n"
        "or Ctrl-C. Several daemons share the work, and stand in for each other. With Kafka as\n"
        "a buffer, some publish the log and some consume it; one may do both.\n"
        "\n"
        "One daemon at a time also looks after the indexes of every mode. It replays journals,\n"
        "repairs old pending entries and covers hot ones. With --window, it verifies and repairs\n"
        "them in those hours. A PERIOD is such as 90s, 30m, 2h or 7d.",
    .options =
        (const option_spec[]){
            {"listen", "HOST[:PORT]", "where to accept edits (default: 127.0.0.1, a free port)"},
            {"advertise", "HOST[:PORT]", "how region servers reach that, if by another name"},
            {"http", "[HOST:]PORT", "serve a page and metrics there; a bare port is on loopback"},
            {"publish", "TOPIC", "write the changes to Kafka instead of indexing them"},
            {"consume", "TOPIC", "index the changes in Kafka instead of listening"},
            {"brokers", "HOST:PORT,...", "Kafka's brokers"},
            {"kafka-settings", "FILE", "librdkafka's settings, such as TLS and SASL, as KEY=VALUE"},
            {"values", "yes|no", "whether published changes hold their values (default: yes)"},
            {"upkeep", "yes|no", "whether this daemon takes a part in upkeep (default: yes)"},
            {"window", "FROM-TO", "the local hours for verifies, such as 01:00-05:00, or always"},
            {"verify-every", "PERIOD", "between incremental and sampled verifies (default: 1d)"},
            {"sample", "SHARE", "what a sampled verify checks (default: 1%)"},
            {"full-every", "PERIOD", "between full verifies (default: 7d)"},
            {"mend-every", "PERIOD", "between repairs of journaled and pending entries (1m)"},
            {"cool-after", "PERIOD", "until an unused entry loses its hot cover (default: 1h)"},
            {"rate", "ROWS", "the most rows a second that upkeep reads (default: 5000)"},
            {0},
        },
    .examples = "sidekey --store hbase+zk://localhost:2181/hbase serve\n"
                "sidekey serve --listen 10.0.0.7:16040\n"
                "sidekey serve --window 01:00-05:00 --rate 20000\n"
                "sidekey serve --publish changes --brokers kafka1:9092\n"
                "sidekey serve --consume changes --brokers kafka1:9092",
    .run = run_serve,
};
