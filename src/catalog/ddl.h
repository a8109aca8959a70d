/* Parses Sidekey's own statements: CREATE and DROP of tables and indexes, and ALTER INDEX.
 * docs/tables.md and docs/indexes.md have the grammar. The catalog stores these statements as text,
 * so whatever parses must go on parsing.
 *
 * Parsing has two steps, because an index means nothing without its table: sk_ddl_parse() reads
 * as far as the names, and the sk_ddl_define functions read the rest. */
#ifndef SK_CATALOG_DDL_H
#define SK_CATALOG_DDL_H

#include "core/schema.h"

typedef enum sk_ddl_kind {
    SK_DDL_NONE, /* some other statement */
    SK_DDL_CREATE_TABLE,
    SK_DDL_CREATE_INDEX,
    SK_DDL_DROP_TABLE,
    SK_DDL_DROP_INDEX,
    SK_DDL_ALTER_INDEX,   /* ALTER INDEX name SET */
    SK_DDL_DISABLE_INDEX, /* ALTER INDEX name DISABLE */
    SK_DDL_REBUILD_INDEX, /* ALTER INDEX name REBUILD */
} sk_ddl_kind;

typedef struct sk_ddl {
    sk_ddl_kind kind;
    bool conditional;  /* IF EXISTS, or IF NOT EXISTS */
    bool local;        /* CREATE LOCAL INDEX */
    const char *table; /* NULL for DROP INDEX and ALTER INDEX */
    const char *index; /* NULL for a statement on a table */
    const char *sql;   /* the statement from its first token to its last, without the semicolon */
    sk_tuning tuning;  /* what ALTER INDEX sets; never `regions` */
} sk_ddl;

/* Reads the first statement of `text`. If it is DDL, points *rest behind it. All results of these
 * three functions live in `arena`. */
sk_status sk_ddl_parse(sk_ddl *ddl, const char **rest, sk_arena *arena, const char *text,
                       sk_error *err);

/* Fill in what schema.h marks as coming from the statement, and zero the rest. A table that names
 * no family gets `default_family`. */
sk_status sk_ddl_define_table(sk_table *table, sk_arena *arena, const char *sql,
                              const char *default_family, sk_error *err);
sk_status sk_ddl_define_index(sk_index *index, sk_arena *arena, const char *sql,
                              const sk_table *table, sk_error *err);

/* Whether the name is one of the hidden columns, which no table may declare. */
bool sk_is_reserved_column(const char *name);

#endif
