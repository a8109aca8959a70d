/* What the files of the DDL parser share: a cursor over tokens, and each other's productions.
 *
 * The parser is recursive descent with one token in hand. A production starts at its first token
 * and leaves the cursor behind its last. A copy of the cursor is a bookmark. */
#ifndef SK_CATALOG_DDL_PARSER_H
#define SK_CATALOG_DDL_PARSER_H

#include "catalog/ddl.h"
#include "catalog/lexer.h"

typedef struct sk_parser {
    sk_token token;
    const char *rest; /* behind the token */
    sk_arena *arena;
    sk_error *err;
} sk_parser;

/* ---- The cursor: ddl_parser.c ---------------------------------------------------------------- */

sk_parser sk_parser_start(const char *text, sk_arena *arena, sk_error *err);
void sk_parser_advance(sk_parser *p);
sk_token sk_parser_peek(const sk_parser *p); /* the token after the one in hand */

/* `words` is one or more keywords or symbols, with spaces between: "IF NOT EXISTS". */
bool sk_parser_at(const sk_parser *p, const char *words);
bool sk_parser_accept(sk_parser *p, const char *words);
sk_status sk_parser_expect(sk_parser *p, const char *words);

/* Expects the parenthesis that closes a list, where a comma would also have done. */
sk_status sk_parser_end_list(sk_parser *p);

bool sk_parser_at_name(const sk_parser *p);
bool sk_parser_at_literal(const sk_parser *p);

/* Fails with "syntax error near TOKEN: expected WHAT". */
#define sk_parser_expected(p, ...) (sk_parser_report_expected(p, __VA_ARGS__), SIDEKEY_INVALID)
void sk_parser_report_expected(const sk_parser *p, const char *format, ...) SK_PRINTF(2, 3);

#define sk_parser_refuse(p, ...) sk_fail((p)->err, SIDEKEY_INVALID, __VA_ARGS__)
#define sk_parser_too_deep(p)                                                                      \
    sk_fail((p)->err, SIDEKEY_LIMIT, "an expression may have at most %d levels", SK_MAX_DEPTH)

/* Syntax of other databases that deserves a better answer than a syntax error. */
typedef struct sk_refusal {
    const char *words;
    const char *message;
} sk_refusal;

extern const char sk_no_collate[];

/* Fails if the cursor is at one of them. The list ends with a zeroed entry. */
sk_status sk_parser_screen(const sk_parser *p, const sk_refusal *refusals);

/* Puts "NOUN NAME: " in front of the message of a failure. Returns `status`. */
static inline sk_status sk_parser_within(const sk_parser *p, sk_status status, const char *noun,
                                         const char *name)
{
    if (status) sk_error_prefix(p->err, "%s %s", noun, name);
    return status;
}

/* Moves a list that grew in a buffer into the arena, and frees the buffer. NULL if memory ran
 * out, now or while it grew. */
void *sk_parser_keep(sk_parser *p, sk_buf *list);

/* `noun` is what is named, for messages: "column". */
sk_status sk_parse_name(const char **name, sk_parser *p, const char *noun);
sk_status sk_parse_column(size_t *column, sk_parser *p, const sk_table *table);

/* `what` is for messages: "a separator". Bytes are a string or a blob. */
sk_status sk_parse_string(const char **string, sk_parser *p, const char *what);
sk_status sk_parse_bytes(sk_slice *bytes, sk_parser *p, const char *what);
sk_status sk_parse_count(size_t *count, sk_parser *p, const char *what, size_t least, size_t most);

/* NULL, TRUE, FALSE, a string, a blob or a signed number. A number is an INTEGER if SQLite would
 * make it one, otherwise a DECIMAL if it fits, otherwise a DOUBLE. */
sk_status sk_parse_literal(sk_value *value, sk_parser *p);

/* ---- Productions ----------------------------------------------------------------------------- */

/* ddl.c: reads `sql`, which must be of `kind`, as far as its names, and starts *p behind them. */
sk_status sk_parse_definition(sk_ddl *head, sk_parser *p, sk_ddl_kind kind, sk_arena *arena,
                              const char *sql, sk_error *err);

/* ddl.c: fails for a name that only SQLite or Sidekey may give a table or an index. */
sk_status sk_check_not_reserved(const sk_parser *p, const char *name);

/* ddl_type.c. An encoding leaves codec->type alone, and is not checked against it. */
sk_status sk_parse_type(sk_type *type, sk_parser *p);
sk_status sk_parse_encoding(sk_codec *codec, sk_parser *p);

/* ddl_options.c: the list after WITH. A reader gets the `target` that the list was given or, with
 * an `offset`, that member of it. */
typedef struct sk_option {
    const char *name;
    sk_status (*read)(void *target, sk_parser *p);
    size_t offset;
} sk_option;

sk_status sk_parse_options(void *target, sk_parser *p, const sk_option *options, size_t count);

/* Values of options, in quotes or bare. A choice is the index of one of the `names`. */
sk_status sk_parse_setting(const char **value, sk_parser *p);
sk_status sk_parse_choice(size_t *choice, sk_parser *p, const char *const *names, size_t count);
sk_status sk_parse_maintenance(sk_maintenance *maintenance, sk_parser *p);

/* Adds item `i` of a list that reads "a, b or c". */
void sk_add_alternative(sk_buf *list, const char *item, size_t i, size_t count);

/* ddl_tuning.c: readers of options, each for an sk_tuning, and the list after SET. */
sk_status sk_parse_block_encoding(void *tuning, sk_parser *p);
sk_status sk_parse_compression(void *tuning, sk_parser *p);
sk_status sk_parse_memstore(void *tuning, sk_parser *p);
sk_status sk_parse_cover_size(void *bytes, sk_parser *p); /* a uint64_t, unlike the others */
sk_status sk_parse_regions(void *tuning, sk_parser *p);
sk_status sk_parse_retuning(sk_tuning *tuning, sk_parser *p);

/* ddl_expr.c: sets `expr` and `inputs` of a generated column, which is one of the table's. */
sk_status sk_parse_generated(sk_column *column, sk_parser *p, const sk_table *table);

/* ddl_search.c: what follows USING, the list after WITH, and the checks of the whole statement. */
sk_status sk_parse_search_method(sk_parser *p);
sk_status sk_parse_search_options(sk_index *index, sk_parser *p);
sk_status sk_finish_search_index(sk_index *index, const sk_parser *p, const sk_table *table);

/* ddl_local.c: checks a parsed index, and makes it local. */
sk_status sk_finish_local_index(sk_index *index, const sk_parser *p, const sk_table *table);

/* ddl_predicate.c: sets `where` and `where_count`. */
sk_status sk_parse_predicate(sk_index *index, sk_parser *p, const sk_table *table);

#endif
