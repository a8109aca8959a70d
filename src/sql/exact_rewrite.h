/* The inside of sk_exact_rewrite().
 *
 * The rewriter walks the tokens of a statement, works out the kind of each expression, and notes
 * text to put around tokens or in their place. It builds no tree and moves nothing. SQLite has
 * accepted the statement, so the walk checks no grammar; it only has to end on any input.
 *
 * A literal such as 0.07 is a double until it meets a decimal, which may be far from where it is
 * written. It is then marked, and the walk starts over; so it does when a recursive table turns out
 * to have other kinds than it began with. The edits of the first walk to learn nothing new stand.
 *
 * A failure is kept in `status` and ends the tokens, so the walk unwinds without checking for it.
 *
 *     exact.c          statements
 *     exact_select.c   SELECT and its clauses
 *     exact_scope.c    FROM, WITH, and what a name means
 *     exact_expr.c     operators
 *     exact_call.c     functions, CAST and CASE
 *     exact_types.c    what must change for operands to compare by value
 *     exact_tokens.c   reading tokens, and writing them out with their edits */
#ifndef SK_SQL_EXACT_REWRITE_H
#define SK_SQL_EXACT_REWRITE_H

#include "catalog/lexer.h"
#include "core/schema.h"

/* Tokens are known by their number, from 1. */
typedef struct sk_rw_token {
    sk_token token;
    /* For "(", its ")". For a literal, the next towards the head of its group: the literals that
     * feed one value. For the name of a recursive table, its place in `recursions`, from 1. */
    uint32_t link;
    /* Of the head of a group: */
    bool lossy;    /* one has more digits than a double holds */
    bool computed; /* they go through arithmetic */
    bool decimal;  /* they have met a decimal, and are decimals themselves */
    struct sk_rw_edit *edit;
} sk_rw_token;

/* An expression that has been walked. */
typedef struct sk_rw_operand {
    size_t first, last;    /* its tokens; none for a column that comes from a star */
    sidekey_kind kind;     /* SIDEKEY_NULL if not known */
    bool is_null;          /* the literal NULL */
    bool mixed;            /* some of its values may not be of its kind */
    bool by_value;         /* it has TEXT affinity and its kind's collation */
    bool imposes;          /* it has some other affinity or collation, as any column does */
    bool leaks;            /* it holds a COLLATE of ours, which SQLite passes up to it */
    bool unnamed;          /* it is a result column without an alias */
    sk_slice collation;    /* the first other COLLATE that SQLite passes up to it */
    sk_slice name;         /* what SQLite calls it as a result column; no data for its own text */
    size_t literals;       /* one of the group of fractional literals that it comes from, or 0 */
    struct sk_rw_row *row; /* the members of a row value */
    struct sk_rw_part *parts; /* of a SELECT's column: its expression in each arm */
} sk_rw_operand;

typedef struct sk_rw_part {
    sk_rw_operand operand;
    struct sk_rw_part *next;
} sk_rw_part;

/* The columns of a table or a SELECT, the members of a row value, or the arguments of a call. */
typedef struct sk_rw_row {
    sk_rw_operand *items;
    size_t count;
    bool partial; /* it has columns that we do not know of, so places mean nothing */
} sk_rw_row;

/* The names that one SELECT, UPDATE or DELETE brings into view. */
typedef struct sk_rw_scope {
    const struct sk_rw_scope *outer;
    struct sk_rw_source *sources, *last_source;
    sk_rw_row results; /* for their aliases */
    bool full_join;
} sk_rw_scope;

typedef struct sk_rewriter {
    sk_arena arena;
    sk_rw_token *tokens;
    size_t end; /* the last token, of kind SK_TOKEN_END */
    size_t at;  /* the next to read */
    unsigned depth;
    bool sparing; /* for sk_exact_correct() */
    size_t edit_count;
    bool again; /* this walk has learnt something that earlier tokens may depend on */
    const sk_table *const *tables;
    size_t table_count;
    sk_rw_row *table_rows; /* one per table, filled on first use */
    const sk_rw_scope *scope;
    struct sk_rw_cte *ctes;
    sk_buf recursions; /* of sk_rw_row: the columns of recursive tables, as last seen */
    sk_status status;
    sk_error *err;
} sk_rewriter;

/* ---- exact_tokens.c -------------------------------------------------------------------------- */

void sk_rw_lex(sk_rewriter *rw, const char *statement);
void sk_rw_fail(sk_rewriter *rw, sk_status status, const char *message);

/* Zeroed memory that lasts for all walks. NULL fails the rewrite. */
void *sk_rw_alloc(sk_rewriter *rw, size_t count, size_t size);
void sk_rw_append(sk_rewriter *rw, sk_rw_row *row, sk_rw_operand item);

/* Bracket each step that may recur. If the first returns false, return without the second. */
bool sk_rw_enter(sk_rewriter *rw);
void sk_rw_leave(sk_rewriter *rw);

/* These take any number: past the last token comes the end. */
sk_token sk_rw_token_at(const sk_rewriter *rw, size_t token);
bool sk_rw_is(const sk_rewriter *rw, size_t token, const char *word);
bool sk_rw_is_any(const sk_rewriter *rw, size_t token, const char *const *words); /* up to NULL */
bool sk_rw_is_name(const sk_rewriter *rw, size_t token);
sk_slice sk_rw_name(sk_rewriter *rw, size_t token);
void sk_rw_seek(sk_rewriter *rw, size_t token);

/* The token after this one; for "(", the one after its ")". */
size_t sk_rw_behind(const sk_rewriter *rw, size_t token);
bool sk_rw_take(sk_rewriter *rw, const char *word);
bool sk_rw_same_name(sk_slice a, sk_slice b);
sk_slice sk_rw_text(const sk_rewriter *rw, size_t first, size_t last);

/* Whether a token ends a result list or a FROM clause; and the first such token from `token` on. */
bool sk_rw_ends_clause(const sk_rewriter *rw, size_t token);
size_t sk_rw_clause_end(const sk_rewriter *rw, size_t token);

/* Edits. A later wrapping goes outside an earlier one. */
void sk_rw_wrap(sk_rewriter *rw, const sk_rw_operand *operand, const char *before,
                const char *after);
void sk_rw_replace(sk_rewriter *rw, size_t token, const char *text);
void sk_rw_keep_name(sk_rewriter *rw, const sk_rw_operand *result); /* if it is `unnamed` */
const char *sk_rw_concat(sk_rewriter *rw, const char *before, sk_slice text, const char *after);

/* Drops the edits, and goes back to the first token. */
void sk_rw_rewind(sk_rewriter *rw);
void sk_rw_write(sk_buf *out, const sk_rewriter *rw);

/* ---- exact_types.c --------------------------------------------------------------------------- */

/* Whether values of the kind travel as text under one of our collations. */
bool sk_rw_is_collated(sidekey_kind kind);
const char *sk_rw_collation(sidekey_kind kind);
sidekey_kind sk_rw_collated_by(sk_slice collation); /* SIDEKEY_NULL for one that is not ours */

/* Whether a double or an integer would change this number. */
bool sk_rw_is_lossy(sk_token number);

/* The operand for a number token; `first` is its sign, or the token itself. */
sk_rw_operand sk_rw_literal(sk_rewriter *rw, size_t first, size_t number);

/* Makes `whole` aware of the collations in an expression inside it. */
void sk_rw_contain(sk_rw_operand *whole, const sk_rw_operand *inside);

/* Makes `value` stand for either itself or `other`. Start from an operand that `is_null`. */
void sk_rw_merge(sk_rewriter *rw, sk_rw_operand *value, const sk_rw_operand *other);

/* Makes `value` stand for the result of arithmetic on itself and `other`. */
void sk_rw_compute(sk_rewriter *rw, sk_rw_operand *value, const sk_rw_operand *other);

/* Edits operands for their use: as a `kind`, as a key to sort or group by, in a comparison, or as
 * the value to store in a column of a `kind`. */
void sk_rw_cast(sk_rewriter *rw, sk_rw_operand *operand, sidekey_kind kind);
void sk_rw_sort(sk_rewriter *rw, sk_rw_operand *operand);
void sk_rw_compare(sk_rewriter *rw, sk_rw_operand *a, sk_rw_operand *b);
void sk_rw_store(sk_rewriter *rw, const sk_rw_operand *value, sidekey_kind kind);

/* ---- The walk: each of these starts at rw->at, and leaves it behind what it has read ----------
 */

sk_rw_operand sk_rw_expr(sk_rewriter *rw);
sk_rw_row sk_rw_list(sk_rewriter *rw); /* expressions between parentheses */

sk_rw_operand sk_rw_call(sk_rewriter *rw);
sk_rw_operand sk_rw_cast_expr(sk_rewriter *rw);
sidekey_kind sk_rw_cast_kind(sk_token type);
sk_rw_operand sk_rw_case(sk_rewriter *rw);

bool sk_rw_starts_select(const sk_rewriter *rw, size_t token);
bool sk_rw_joins_selects(const sk_rewriter *rw, size_t token);
void sk_rw_select(sk_rewriter *rw, sk_rw_row *columns);
void sk_rw_results(sk_rewriter *rw, sk_rw_row *columns);
void sk_rw_filters(sk_rewriter *rw);  /* WHERE, GROUP BY, HAVING and WINDOW */
void sk_rw_ordering(sk_rewriter *rw); /* ORDER BY and LIMIT */
void sk_rw_window(sk_rewriter *rw);   /* a definition between parentheses */

/* ---- exact_scope.c --------------------------------------------------------------------------- */

/* Reads a WITH clause, if there is one, into rw->ctes. */
void sk_rw_with(sk_rewriter *rw);

/* Reads the name of a table, and returns its columns. */
sk_rw_row sk_rw_table(sk_rewriter *rw);

/* Adds the table that a statement changes, or those behind a FROM, to `scope`, which is rw->scope.
 * Their ON conditions may use aliases, so they wait for sk_rw_join_conditions(). */
sk_rw_row sk_rw_target(sk_rewriter *rw, sk_rw_scope *scope);
void sk_rw_from(sk_rewriter *rw, sk_rw_scope *scope);
void sk_rw_join_conditions(sk_rewriter *rw);

/* Adds what * or TABLE.* stands for. A `table` with no data means all. */
void sk_rw_expand(sk_rewriter *rw, sk_rw_row *columns, sk_slice table);

/* The operand for a name, without its tokens. */
sk_rw_operand sk_rw_resolve(const sk_rewriter *rw, sk_slice table, sk_slice name);
sk_rw_operand sk_rw_reference(const sk_rw_operand *column);
const sk_rw_operand *sk_rw_find(const sk_rw_row *columns, sk_slice name);
const sk_rw_operand *sk_rw_find_alias(const sk_rw_scope *scope, sk_slice name);

#endif
