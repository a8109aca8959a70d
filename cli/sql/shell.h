/* Runs statements and dot commands, wherever they come from. */
#ifndef CLI_SQL_SHELL_H
#define CLI_SQL_SHELL_H

#include "output/printer.h"
#include "session.h"
#include "sql/script.h"

typedef struct shell {
    session *session;
    sidekey_sql *sql;
    const format *format;
    bool timer;
    bool interactive; /* report counts of rows */
    bool quit;
    piece piece; /* the one that ran last, or is unfinished */
} shell;

/* Connects to the session's store, which is open. Ctrl-C then interrupts statements. */
sk_status shell_connect(shell *sh, sk_error *err);
void shell_disconnect(shell *sh);

/* Opens the store anew, for a change to the session's options. A failure changes nothing. */
sk_status shell_reconnect(shell *sh, sk_error *err);

/* Runs the first piece of `script`, if it is whole, and leaves it in sh->piece. */
sk_status shell_step(shell *sh, sk_slice script, bool ended, sk_error *err);

/* Whether shell_step() can do no more with the text that it was given. */
static inline bool shell_is_idle(const shell *sh)
{
    return sh->quit || sh->piece.kind == PIECE_NONE || sh->piece.kind == PIECE_UNFINISHED;
}

typedef struct dot_command {
    const char *name;     /* NULL ends the list */
    const char *argument; /* "" if it takes none */
    const char *help;
    sk_status (*run)(shell *sh, const char *argument, sk_error *err); /* given NULL for none */
} dot_command;

extern const dot_command dot_commands[];

/* Runs a line such as ".schema orders", which it may overwrite. */
sk_status dot_command_run(shell *sh, char *line, sk_error *err);

/* Reads from the terminal until .quit or Ctrl-D. Failures of statements are shown, not returned. */
sk_status prompt_run(shell *sh, sk_error *err);

#endif
