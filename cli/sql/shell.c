#include "sql/shell.h"

#include <inttypes.h>

#include "admin/detach.h"
#include "console/text.h"

sk_status shell_connect(shell *sh, sk_error *err)
{
    SK_TRY(sidekey_sql_open(&sh->sql, sh->session->db, err));
    interrupts_aim(&sh->session->interrupts, sh->sql);
    return SIDEKEY_OK;
}

void shell_disconnect(shell *sh)
{
    interrupts_aim(&sh->session->interrupts, NULL);
    sidekey_sql_close(sh->sql);
}

sk_status shell_reconnect(shell *sh, sk_error *err)
{
    session *s = sh->session;
    sidekey_db *db, *spare;
    sidekey_sql *sql;
    SK_TRY(sidekey_open(&db, s->store, &s->options, err));
    sk_status status = sidekey_sql_open(&sql, db, err);
    spare = status ? db : s->db;
    if (!status) {
        shell_disconnect(sh);
        s->db = db;
        sh->sql = sql;
        interrupts_aim(&s->interrupts, sql);
    }
    sidekey_close(spare);
    return status;
}

/* The header waits for the first step, so a statement that fails at once prints nothing. */
static sk_status print_result(uint64_t *rows, shell *sh, sidekey_stmt *stmt, sk_error *err)
{
    const sidekey_value *row;
    const sidekey_result_column *columns;
    SK_TRY(sidekey_step(&row, stmt, err));
    size_t column_count = sidekey_columns(&columns, stmt);
    if (!column_count) return SIDEKEY_OK;

    printer p;
    sk_status status =
        printer_begin(&p, &sh->session->console, sh->format, columns, column_count, err);
    while (!status && row) {
        status = printer_row(&p, row, err);
        if (!status) status = interrupts_check(&sh->session->interrupts, err);
        if (!status) status = sidekey_step(&row, stmt, err);
    }
    *rows = p.rows;
    return printer_end(&p, status, err);
}

static void report_count(shell *sh, const sidekey_stmt *stmt, uint64_t rows)
{
    const sidekey_result_column *columns;
    int64_t changes = sidekey_changes(stmt);
    sk_buf count = {0};
    if (changes >= 0)
        text_add_count(&count, (uint64_t)changes, "row changed", "rows changed");
    else if (sidekey_columns(&columns, stmt))
        text_add_count(&count, rows, "row", "rows");
    if (count.size) console_say(&sh->session->console, "(%s)", sk_buf_str(&count));
    sk_buf_free(&count);
}

static sk_status run_statement(shell *sh, const char *text, sk_error *err)
{
    uint64_t start = clock_ns(), rows = 0;
    sidekey_stmt *stmt;
    SK_TRY(sidekey_prepare(&stmt, NULL, sh->sql, text, err));
    if (!stmt) return SIDEKEY_OK;
    sk_status status = print_result(&rows, sh, stmt, err);
    uint64_t micros = (clock_ns() - start) / 1000;
    console_end_progress(&sh->session->console);
    if (!status && sh->interactive) report_count(sh, stmt, rows);
    if (!status && sh->timer)
        console_say(&sh->session->console, "Time: %" PRIu64 ".%03" PRIu64 " ms", micros / 1000,
                    micros % 1000);
    sidekey_stmt_close(stmt);
    if (status || !sh->session->options.detach_builds) return status;
    return detach_created(sh->session, sk_slice_str(text), err);
}

sk_status shell_step(shell *sh, sk_slice script, bool ended, sk_error *err)
{
    SK_TRY(script_next(&sh->piece, script, ended, err));
    if (shell_is_idle(sh)) return SIDEKEY_OK;
    SK_TRY(interrupts_check(&sh->session->interrupts, err));
    char *text = (char *)sh->piece.text.data;
    return sh->piece.kind == PIECE_COMMAND ? dot_command_run(sh, text, err)
                                           : run_statement(sh, text, err);
}
