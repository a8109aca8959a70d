/* The background process has a session of its own, and none of its starter's descriptors: it
 * outlives the terminal, and holds no pipeline open. Its standard error is the build log. Its
 * standard output is a pipe to the starter, which carries one of these:
 *
 *     a line end     the build is under way
 *     a message      it failed before that
 *     nothing        it ended before that, as its exit status tells */
#include "admin/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "console/text.h"

/* ---- The background process ------------------------------------------------------------------ */

static void report_start(session *s)
{
    dprintf(STDOUT_FILENO, "\n");
    s->on_progress = NULL;
}

sk_status detach_run(session *s, const char *index, sk_error *err)
{
    s->console.is_log = true;
    s->on_progress = report_start;
    console_say(&s->console, "Building index %s on %s.", index, s->store ? s->store : "");
    sk_status status = session_open(s, STORE_MUST_EXIST, err);
    if (!status) status = sidekey_build(s->db, index, err);
    if (status && s->on_progress) dprintf(STDOUT_FILENO, "%s", err->message);
    return status;
}

/* ---- Its starter ----------------------------------------------------------------------------- */

static sk_status find_log(sk_buf *path, sk_error *err)
{
    const char *named = getenv("SIDEKEY_BUILD_LOG"), *home = getenv("HOME");
    if (named && *named)
        sk_buf_add_str(path, named);
    else if (home)
        sk_buf_printf(path, "%s/.sidekey_builds.log", home);
    else
        return sk_fail(err, SIDEKEY_INVALID,
                       "there is no $HOME for its log: set SIDEKEY_BUILD_LOG");
    sk_buf_str(path);
    return sk_buf_check(path, err);
}

/* Returns 0 or an errno value. */
static int spawn(pid_t *child, const char **argv, int out, int log)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t settings;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &none);
    posix_spawnattr_setsigdefault(&settings, &all);
    posix_spawnattr_setflags(&settings,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    int failure = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    if (!failure) failure = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    if (!failure)
        failure = posix_spawn(child, "/proc/self/exe", &files, &settings, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&settings);
    return failure;
}

static int spawn_build(pid_t *child, const session *s, const char *index, int out, int log)
{
    char rate[48], timeout[48];
    uint64_t timeout_ms = s->options.timeout_ms;
    snprintf(rate, sizeof rate, "--rate=%" PRIu64, s->options.rows_per_second);
    snprintf(timeout, sizeof timeout, "--timeout=%" PRIu64 ".%03" PRIu64, timeout_ms / 1000,
             timeout_ms % 1000);
    const char *argv[10] = {"sidekey", "build", "--background", "--store", s->store};
    size_t count = 5;
    if (s->options.rows_per_second) argv[count++] = rate;
    if (timeout_ms) argv[count++] = timeout;
    argv[count++] = "--";
    argv[count] = index;
    return spawn(child, argv, out, log);
}

/* Sets *running unless the child has finished the build. Ctrl-C is passed on to it. */
static sk_status await_start(bool *running, session *s, pid_t child, int from_child, sk_error *err)
{
    bool ready;
    if (interrupts_wait(&ready, &s->interrupts, from_child, -1, err)) {
        kill(child, SIGINT);
        return err->status;
    }
    char said[sizeof err->message] = "";
    ssize_t size = read(from_child, said, sizeof said - 1);
    *running = said[0] == '\n';
    if (*running) return SIDEKEY_OK;
    int ending = -1;
    waitpid(child, &ending, 0);
    if (size > 0) return sk_fail(err, SIDEKEY_IO, "%s", said);
    return ending ? sk_fail(err, SIDEKEY_IO, "the background process died") : SIDEKEY_OK;
}

static sk_status start(pid_t *child, bool *running, session *s, const char *index,
                       const char *log_path, sk_error *err)
{
    int log = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600), ends[2] = {-1, -1};
    if (log < 0) return sk_fail_errno(err, errno, "cannot open the build log %s", log_path);
    int failure = pipe2(ends, O_CLOEXEC) ? errno : spawn_build(child, s, index, ends[1], log);
    close(log);
    if (ends[1] >= 0) close(ends[1]);
    sk_status status = failure ? sk_fail_errno(err, failure, "cannot start a background process")
                               : await_start(running, s, *child, ends[0], err);
    if (ends[0] >= 0) close(ends[0]);
    return status;
}

sk_status detach_build(session *s, const char *index, sk_error *err)
{
    sk_buf log = {0};
    pid_t child = 0;
    bool running = false;
    sk_status status = find_log(&log, err);
    if (!status) status = start(&child, &running, s, index, sk_buf_str(&log), err);
    if (running)
        console_say(
            &s->console,
            "Process %d is building index %s, and logs to %s. To follow it: sidekey status. "
            "To stop it: sidekey build --cancel %s",
            (int)child, index, sk_buf_str(&log), index);
    else if (!status)
        console_say(&s->console, "Index %s is ready. Any notes are in %s.", index,
                    sk_buf_str(&log));
    sk_buf_free(&log);
    return status;
}

/* The catalog keeps each index's statement as it was written, which tells this one's index from
 * those that others are building, or have cancelled. */
static const char *find_created(const sidekey_catalog *catalog, sk_slice statement)
{
    for (size_t t = 0; t < catalog->table_count; t++)
        for (size_t i = 0; i < catalog->tables[t].index_count; i++) {
            const sidekey_index_info *index = &catalog->tables[t].indexes[i];
            if (strcmp(index->state, "building") == 0 &&
                text_starts_with(statement, sk_slice_str(index->sql)))
                return index->name;
        }
    return NULL;
}

sk_status detach_created(session *s, sk_slice statement, sk_error *err)
{
    if (!text_starts_with(statement, sk_slice_str("CREATE"))) return SIDEKEY_OK;
    sidekey_catalog *catalog;
    SK_TRY(sidekey_describe(&catalog, s->db, NULL, false, err));
    const char *index = find_created(catalog, statement);
    sk_status status = index ? detach_build(s, index, err) : SIDEKEY_OK;
    if (status) sk_error_prefix(err, "index %s was created, but is not built", index);
    sidekey_catalog_free(catalog);
    return status;
}
