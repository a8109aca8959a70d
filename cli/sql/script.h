/* Cuts text into statements and dot commands, without parsing them. */
#ifndef CLI_SQL_SCRIPT_H
#define CLI_SQL_SCRIPT_H

#include "base/buf.h"

typedef enum piece_kind {
    PIECE_NONE,       /* only blanks and comments are left */
    PIECE_UNFINISHED, /* what is left needs more text */
    PIECE_STATEMENT,
    PIECE_COMMAND, /* a line that starts with a dot */
} piece_kind;

typedef struct piece {
    piece_kind kind;
    size_t start; /* behind blanks and comments */
    size_t end;   /* the text before this is done with */
    sk_buf text;  /* a copy of the statement or command; free it after the last piece */
} piece;

/* Finds the first piece of `script`. If `ended`, the last statement needs no semicolon. */
sk_status script_next(piece *next, sk_slice script, bool ended, sk_error *err);

#endif
