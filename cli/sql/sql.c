/* sidekey sql: takes statements from the argument, standard input or a prompt. The first two stop
 * at the first failure. */
#include <inttypes.h>
#include <unistd.h>

#include "command.h"
#include "console/input.h"
#include "console/text.h"
#include "sql/shell.h"

enum { MAX_STATEMENT_MB = 128 }; /* room for the largest row, written in hex */

static sk_status run_argument(shell *sh, sk_slice script, sk_error *err)
{
    size_t done = 0;
    do {
        sk_status status = shell_step(sh, sk_slice_skip(script, done), true, err);
        if (status && text_line_ends(text_trim(script)))
            sk_error_prefix(err, "line %" PRIu64,
                            1 + text_line_ends(sk_slice_head(script, done + sh->piece.start)));
        if (status) return status;
        done += sh->piece.end;
    } while (!shell_is_idle(sh));
    return SIDEKEY_OK;
}

static sk_status run_input(shell *sh, input *in, sk_error *err)
{
    for (;;) {
        sk_slice window = input_window(in);
        /* An LF may yet follow a CR, and the two are one line end. */
        if (!in->ended && window.size && window.data[window.size - 1] == '\r') window.size--;
        if (shell_step(sh, window, in->ended, err))
            return input_blame(
                in, in->line + text_line_ends(sk_slice_head(window, sh->piece.start)), err);
        input_consume(in, sh->piece.end, text_line_ends(sk_slice_head(window, sh->piece.end)));
        if (!shell_is_idle(sh)) continue;
        if (sh->quit || in->ended) return SIDEKEY_OK;
        if (input_window(in).size > (size_t)MAX_STATEMENT_MB << 20) {
            sk_error_set(err, SIDEKEY_LIMIT,
                         "the statement is longer than %d MB; is a quote left open?",
                         MAX_STATEMENT_MB);
            return input_blame(in, in->line, err);
        }
        SK_TRY(input_more(in, err));
    }
}

static sk_status run_stdin(shell *sh, sk_error *err)
{
    input in;
    sk_status status = input_open(&in, &sh->session->interrupts, "-", NULL, err);
    if (!status) status = run_input(sh, &in, err);
    input_close(&in);
    return status;
}

static sk_status run_sql(session *s, const arguments *args, sk_error *err)
{
    const char *script = args->operands[0], *format_name = option_value(args, "format");
    shell sh = {.session = s,
                .timer = option_value(args, "timer") != NULL,
                .interactive = !script && isatty(STDIN_FILENO)};
    if (sh.interactive && !format_name) format_name = table_format.name;
    SK_TRY(format_find(&sh.format, &s->console, format_name, err));
    s->options.detach_builds = option_value(args, "detach");
    s->options.wait = option_value(args, "wait");
    SK_TRY(session_open(s, STORE_MAY_BE_NEW, err));
    SK_TRY(shell_connect(&sh, err));
    sk_status status = script           ? run_argument(&sh, sk_slice_str(script), err)
                       : sh.interactive ? prompt_run(&sh, err)
                                        : run_stdin(&sh, err);
    shell_disconnect(&sh);
    sk_buf_free(&sh.piece.text);
    return status;
}

const command sql_command = {
    .name = "sql",
    .operands = "[SQL]",
    .max_operands = 1,
    .summary = "run statements from the argument, stdin or a prompt",
    .description =
        "Runs the statements in SQL, or else those on standard input, and stops at the first\n"
        "that fails. On a terminal it opens a prompt: type .help there. Each statement\n"
        "commits on its own. Creates an embedded store if it does not exist.",
    .options =
        (const option_spec[]){
            FORMAT_OPTION,
            {"timer", NULL, "show how long each statement takes, on stderr"},
            {"allow-scan", NULL, "on HBase, let a full scan go past 100,000 rows"},
            {"wait", NULL, "let asynchronous indexes catch up before each query"},
            RATE_OPTION,
            {"detach", NULL,
             "on HBase, leave the build of each new index running in the\n"
             "background, as build --detach does"},
            {0},
        },
    .examples = "sidekey --store shop sql < schema.sql\n"
                "sidekey --store shop sql \"CREATE INDEX by_user ON orders (user_id)\"\n"
                "sidekey --store shop sql \"EXPLAIN SELECT * FROM orders WHERE user_id = 'u1'\"\n"
                "sidekey --store shop sql \"SELECT * FROM orders\" > orders.csv",
    .run = run_sql,
};
