/* Definitions of tables and indexes. The DDL parser makes them; once published, they never change,
 * so threads share them freely. */
#ifndef SK_CORE_SCHEMA_H
#define SK_CORE_SCHEMA_H

#include "core/codec.h"
#include "core/columns.h"
#include "core/expr.h"
#include "core/ranges.h"

/* Where a cell lives in HBase. */
typedef struct sk_cell_name {
    sk_slice family, qualifier;
} sk_cell_name;

/* HBase's order. */
static inline int sk_compare_cell_names(const sk_cell_name *a, const sk_cell_name *b)
{
    int order = sk_slice_compare(a->family, b->family);
    return order ? order : sk_slice_compare(a->qualifier, b->qualifier);
}

/* A table as its store knows it: a data table, an index's table, or the catalog. */
typedef struct sk_stored_table {
    const char *name;
    uint64_t id; /* given by the store; a table that is created again gets another */
    const sk_cell_name *cells;
    size_t cell_count;
    sk_slice stamp_family; /* where its rows keep their stamps; empty if they have none */
    /* It is a *guest*: one family of the HBase table that has this name, hidden from the readers of
     * that table. Its one cell names the family. */
    bool guest;
} sk_stored_table;

/* How HBase should keep a table that Sidekey creates. NULL and 0 leave a choice to Sidekey. */
typedef struct sk_tuning {
    const char *block_encoding; /* as HBase spells it, such as ROW_INDEX_V1 */
    const char *compression;    /* likewise, such as NONE or GZ */
    uint64_t memstore_bytes;    /* a region's flush size */
    unsigned regions;           /* how many to start with */
    sk_slice family;            /* in an alteration: the only one to change; empty for all */
} sk_tuning;

/* One step from a row key towards a field. Each works on the result of the step before. */
typedef struct sk_key_step {
    enum { SK_STEP_SLICE, SK_STEP_SPLIT, SK_STEP_REVERSE } kind;
    size_t offset;      /* slice: the first byte, from 0 */
    size_t length;      /* slice: how many bytes; 0 for all the rest */
    sk_slice separator; /* split: never empty */
    size_t part;        /* split: which part, from 0 */
} sk_key_step;

typedef struct sk_column {
    const char *name;
    sk_codec codec; /* of a generated column, only the type counts */
    sidekey_source source;
    bool not_null;
    size_t cell;              /* SIDEKEY_FROM_CELL: its place in stored.cells */
    const sk_key_step *steps; /* SIDEKEY_FROM_FIELD */
    size_t step_count;
    const sk_expr *expr; /* SIDEKEY_GENERATED; it may read generated columns declared earlier */
    sk_columns inputs;   /* SIDEKEY_GENERATED: every column that it reads, directly or not */
} sk_column;

/* Who keeps an index in step with its table on HBase. */
typedef enum sk_maintenance {
    SK_MAINTENANCE_DEFAULT,
    SK_MAINTENANCE_CLIENT,
    SK_MAINTENANCE_COPROCESSOR,
    SK_MAINTENANCE_ASYNC,
} sk_maintenance;

typedef struct sk_key_column {
    size_t column;
    bool descending;
} sk_key_column;

/* How the field that leads a row key ends: see local.h. At most one of the two is set. */
typedef struct sk_key_prefix {
    size_t width;
    sk_slice separator;
} sk_key_prefix;

typedef enum sk_salt {
    SK_SALT_DEFAULT, /* not chosen yet: never in a published index */
    SK_SALT_COLUMN,  /* the bucket is a hash of the first indexed value */
    SK_SALT_ROW_KEY,
} sk_salt;

/* An index's life. On a cluster each step waits until every process knows of the one before. */
typedef enum sk_index_state {
    SK_INDEX_IDLE,       /* nobody reads or writes it, and its table need not exist */
    SK_INDEX_ANNOUNCING, /* writers announce, but settle nothing: others may not know it yet */
    SK_INDEX_BUILDING,   /* writers maintain it, while a build fills it */
    SK_INDEX_READY,      /* the only state in which it answers queries */
    SK_INDEX_CLOSING,    /* writers maintain it for readers that still take it to be ready */
    SK_INDEX_OUTDATED,   /* stored as ready, but its basis no longer holds */
} sk_index_state;

/* What an index on a cluster was built on. If any of it changes, the index cannot be trusted. */
typedef enum sk_basis {
    SK_BASIS_TABLE,
    SK_BASIS_INDEX_TABLE,
    SK_BASIS_TTL,
    /* These three are for `coprocessor` mode. */
    SK_BASIS_JOURNAL,
    SK_BASIS_ATTACHMENT,
    SK_BASIS_LOAD, /* has no value: the coprocessor has marked the index */
    /* The rest are for `async` mode. */
    SK_BASIS_TRAIL,
    SK_BASIS_FEED,   /* 0 until the index may have missed edits */
    SK_BASIS_SEARCH, /* 0 until its search server is found to have lost it */
    SK_BASIS_COUNT
} sk_basis;

/* USING opensearch: where and how a search server keeps an index. */
typedef struct sk_search_options {
    const char *url;      /* with no slash at its end; NULL for an ordinary index */
    const char *analyzer; /* NULL for Sidekey's own */
    unsigned shards;      /* 0 leaves that to the server */
} sk_search_options;

typedef struct sk_index {
    /* From CREATE INDEX. */
    const char *name;
    const char *sql;
    const sk_key_column *keys;
    size_t key_count;
    const size_t *covered; /* INCLUDE, without columns that are also keys */
    size_t covered_count;
    const sk_restriction *where; /* at most one per column */
    size_t where_count;
    bool partial;        /* its statement has a WHERE */
    sk_key_prefix local; /* of its first column, if it is LOCAL */
    sk_maintenance maintenance;
    unsigned buckets; /* 1 means no salt; 0, not chosen yet */
    sk_salt salt;
    sk_tuning tuning;
    sk_search_options search;
    bool journals;      /* on_failure = 'journal' */
    bool hot;           /* cover = 'hot', ... */
    uint64_t hot_bytes; /* ... and its budget for covered values */
    /* Whether rows whose first key column is NULL have entries. Skipping them is one more
     * restriction in `where`, which sk_index_skip_nulls() adds. */
    enum { SK_NULLS_DEFAULT, SK_NULLS_KEEP, SK_NULLS_SKIP } nulls;

    /* From the catalog. On a cluster, it also settles `maintenance` and `nulls`. */
    sk_index_state state;
    uint64_t basis[SK_BASIS_COUNT];
    /* `coprocessor` mode: for each part of the basis that is a table, a hash of the file that holds
     * its descriptor. A restore or a truncation writes that anew, and merely disabling does not. */
    uint64_t files[SK_BASIS_COUNT];
    sk_stored_table journal; /* if it journals: like `stored`, with the same keys */
    sk_stored_table trail;   /* `async` mode: see index/trail.h */
    sk_stored_table heat;    /* cover = 'hot' in `client` mode: see catalog/heat.h */
    sk_basis broken;         /* SK_INDEX_OUTDATED: the part that changed */
    sk_stored_table stored;
    sk_columns inputs; /* the columns that an entry depends on */
    sk_columns known;  /* the columns that an entry tells, without its row */
} sk_index;

typedef struct sk_table {
    /* From CREATE TABLE. Cell columns have rising `cell` numbers. */
    const char *name;
    const char *sql;
    const sk_column *columns;
    size_t column_count;
    size_t key_column;
    sk_maintenance maintenance;
    sk_tuning tuning;
    sk_stored_table stored; /* its id and stamp family come from the catalog */

    /* From the catalog. */
    const char *default_family; /* what the statement was parsed with */
    const sk_index *indexes;
    size_t index_count;
    uint64_t revision; /* rises with each change, so that no record ever repeats */

    /* From the catalog, on a cluster. */
    uint64_t lease_ms; /* how long a process may go on using a definition that it read */
    uint64_t
        created_as; /* the incarnation of the table that Sidekey created; 0 if it adopted one */
    uint64_t attachment; /* the token of its sk_attachment; 0 if it does not run the coprocessor */
    bool stampless;      /* all writers know that it does, so their guards can replace stamps */
    const int64_t
        *ttl_ms; /* NULL if nothing in a row expires; else for each cell, 0 if it does not */
} sk_table;

static inline uint8_t sk_ascii_lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

/* Names are equal if they differ only in ASCII case. */
bool sk_same_name(const char *a, const char *b);

static inline bool sk_column_is_in_key(const sk_column *column)
{
    return column->source == SIDEKEY_FROM_KEY || column->source == SIDEKEY_FROM_FIELD;
}

/* Sets `inputs` and `known`. */
void sk_index_derive_columns(sk_index *index, const sk_table *table);

/* Restricts the index to the rows in which a column is not NULL. */
sk_status sk_index_require(sk_index *index, size_t column, sk_arena *arena, const sk_table *table,
                           sk_error *err);

/* Does so for its first key column. A local index always requires that, so there it is the next. */
sk_status sk_index_skip_nulls(sk_index *index, sk_arena *arena, const sk_table *table,
                              sk_error *err);

/* Whether the coprocessor writes the index's entries. */
static inline bool sk_index_is_coprocessed(const sk_index *index)
{
    return index->maintenance == SK_MAINTENANCE_COPROCESSOR;
}

/* Whether its entries lie among its table's rows. On a cluster, `stored` is then a guest there. */
static inline bool sk_index_is_local(const sk_index *index)
{
    return index->local.width || index->local.separator.size;
}

/* Whether the index follows HBase's log, and so may lack recent writes. */
static inline bool sk_index_is_async(const sk_index *index)
{
    return index->maintenance == SK_MAINTENANCE_ASYNC;
}

/* Whether entries hold their covered values only while queries keep asking for them. */
static inline bool sk_index_covers_hot(const sk_index *index)
{
    return index->hot;
}

/* Whether the daemon keeps it in step. */
static inline bool sk_index_follows_feed(const sk_index *index)
{
    return sk_index_is_async(index) && index->state != SK_INDEX_IDLE &&
           index->state != SK_INDEX_OUTDATED;
}

/* Likewise, and HBase has been told to ship what it needs. */
static inline bool sk_index_is_fed(const sk_index *index)
{
    return sk_index_follows_feed(index) && index->state != SK_INDEX_ANNOUNCING;
}

static inline bool sk_table_has_async_index(const sk_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_is_async(&table->indexes[i])) return true;
    return false;
}

/* Whether a search server holds the index, as documents. Such an index is async, serves only MATCH,
 * and has no entries and no table: `stored` names it on that server. */
static inline bool sk_index_is_search(const sk_index *index)
{
    return index->search.url != NULL;
}

static inline bool sk_index_has_key(const sk_index *index, size_t column)
{
    for (size_t i = 0; i < index->key_count; i++)
        if (index->keys[i].column == column) return true;
    return false;
}

/* NULL if the table has no index of that name. */
const sk_index *sk_table_find_index(const sk_table *table, const char *name);

/* The index whose table has this id, if writers maintain it; else NULL. */
const sk_index *sk_table_find_maintained(const sk_table *table, uint64_t id);

static inline bool sk_index_was_ready(const sk_index *index)
{
    return index->state == SK_INDEX_READY || index->state == SK_INDEX_OUTDATED;
}

/* Finds a column by name, or fails with SIDEKEY_NOT_FOUND. */
sk_status sk_table_find_column(size_t *column, const sk_table *table, const char *name,
                               sk_error *err);

#endif
