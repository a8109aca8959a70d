/* The sidekey command: the list of commands and global options, and the exit status. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "quantities.h"

static const command *const commands[] = {
    &sql_command,     &load_command,    &build_command,    &verify_command,
    &why_command,     &wait_command,    &status_command,   &serve_command,
    &inspect_command, &install_command, &upgrade_command,  &uninstall_command,
    &doctor_command,  &grants_command,  &generate_command, NULL,
};

static const option_spec global_options[] = {
    {"store", "STORE", "a folder, or an HBase address (default: $SIDEKEY_STORE)"},
    {"timeout", "SECONDS", "how long one call to HBase is retried (default: 60)"},
    {"help", NULL, "show this help"},
    {"version", NULL, "show the version"},
    {0},
};

static const grammar accepted = {commands, global_options};

static void prepare_process(void)
{
    /* These would end the process without a word; ignored, they are errors of the write. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* If a standard stream is closed, a file of the store must not take its number and receive
     * our output. Opened for the wrong direction, the stream still fails when it is used. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* Applies the options that concern the store, whichever command took them. */
static sk_status choose_store(session *s, const arguments *args, sk_error *err)
{
    const char *store = option_value(args, "store");
    s->store = store ? store : getenv("SIDEKEY_STORE");
    if (option_value(args, "allow-scan")) s->options.scan_limit = SIDEKEY_ANY_SCAN;
    SK_TRY(option_duration(&s->options.timeout_ms, args, "timeout", err));
    return option_count(&s->options.rows_per_second, args, "rate", err);
}

static sk_status dispatch(session *s, int argc, char **argv, sk_error *err)
{
    arguments args;
    SK_TRY(arguments_parse(&args, &s->arena, &accepted, argc, argv, err));
    if (args.help) {
        help_write(&s->console.out, &accepted, args.command);
    } else if (option_value(&args, "version")) {
        sk_buf_add_str(&s->console.out, "sidekey " SIDEKEY_VERSION "\n");
    } else if (!args.command) {
        return sk_fail(err, SIDEKEY_INVALID, "no command given; see 'sidekey --help'");
    } else {
        SK_TRY(choose_store(s, &args, err));
        SK_TRY(args.command->run(s, &args, err));
    }
    return console_flush(&s->console, err);
}

int main(int argc, char **argv)
{
    prepare_process();
    session s;
    sk_error err;
    session_init(&s);
    sk_status status = dispatch(&s, argc, argv, &err);
    const char *summary = sk_buf_str(&s.summary);
    if (status)
        console_say(&s.console, "sidekey: %s%s%s", err.message, *summary ? ". " : "", summary);
    else if (*summary)
        console_say(&s.console, "%s", summary);
    int exit_status = status ? EXIT_FAILED : s.found_fault ? EXIT_FAULT : EXIT_SUCCESS;
    session_close(&s);
    return exit_status;
}
