/* The test cluster, for tests in C: its nodes, and HBase's Java client (see tool/Tool.java). The
 * cluster is the one in $SIDEKEY_TEST_CLUSTER. Whatever goes wrong here fails the test. */
#ifndef TESTS_CLUSTER_CLUSTER_H
#define TESTS_CLUSTER_CLUSTER_H

#include <fcntl.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/buf.h"

static inline char *cluster_variable(const char *name)
{
    char *value = getenv(name);
    if (!value) fail_msg("$%s is not set: run this under `tests/cluster/cluster with`", name);
    return value;
}

static inline pid_t cluster_spawn(const char *command, const char *node,
                                  const posix_spawn_file_actions_t *files)
{
    pid_t pid;
    char script[] = __FILE__; /* this header's path, without its ".h" */
    script[sizeof script - sizeof ".h"] = '\0';
    char *words[] = {script, (char *)command, cluster_variable("SIDEKEY_TEST_CLUSTER"),
                     (char *)node, NULL};
    assert_int_equal(posix_spawn(&pid, script, files, NULL, words, environ), 0);
    return pid;
}

static inline void cluster_await(pid_t pid)
{
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

/* Runs kill, up, pause or resume on a node, such as "master" or "rs1". */
static inline void cluster_node(const char *command, const char *node)
{
    cluster_await(cluster_spawn(command, node, NULL));
}

typedef struct java_client {
    pid_t pid;
    FILE *commands, *answers;
    sk_buf answer;
} java_client;

static inline void java_open(java_client *client)
{
    int in[2], out[2];
    posix_spawn_file_actions_t files;
    assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
    assert_int_equal(posix_spawn_file_actions_init(&files), 0);
    assert_int_equal(posix_spawn_file_actions_adddup2(&files, in[0], STDIN_FILENO), 0);
    assert_int_equal(posix_spawn_file_actions_adddup2(&files, out[1], STDOUT_FILENO), 0);
    *client = (java_client){.pid = cluster_spawn("tool", NULL, &files),
                            .commands = fdopen(in[1], "w"),
                            .answers = fdopen(out[0], "r")};
    posix_spawn_file_actions_destroy(&files);
    close(in[0]);
    close(out[1]);
    assert_true(client->commands && client->answers);
}

/* Runs a command that must succeed, and returns its lines, each with its "\n", but for the last
 * "ok". They live until the next call. */
SK_PRINTF(2, 3) static inline const char *java(java_client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(client->commands, format, arguments);
    va_end(arguments);
    fputc('\n', client->commands);
    fflush(client->commands);

    char *line = NULL;
    size_t room = 0;
    bool ok = false, failed = false;
    sk_buf_clear(&client->answer);
    while (!ok && !failed && getline(&line, &room, client->answers) > 0) {
        ok = strcmp(line, "ok\n") == 0;
        failed = strncmp(line, "error ", strlen("error ")) == 0;
        if (!ok) sk_buf_add_str(&client->answer, line);
    }
    free(line);
    if (!ok) fail_msg("%s: %s", format, failed ? sk_buf_str(&client->answer) : "the tool ended");
    return sk_buf_str(&client->answer);
}

static inline void java_close(java_client *client)
{
    fclose(client->commands);
    fclose(client->answers);
    sk_buf_free(&client->answer);
    cluster_await(client->pid);
}

#endif
