/* Sidekey: secondary indexes for Apache HBase.
 *
 * This header is the manual of the C library. Link with -lsidekey.
 *
 *     sidekey_db *db;
 *     sidekey_error err;
 *     if (sidekey_open(&db, "shop", NULL, &err)) fail(err.message);
 *
 *     const char *columns[] = {"order_id", "amount"};
 *     sidekey_value user = sidekey_text("u12345");
 *     sidekey_condition where[] = {{"user_id", SIDEKEY_EQ, &user, 1}};
 *     sidekey_order newest[] = {{"create_time", true}};
 *     sidekey_query query = {
 *         .size = sizeof query, .table = "orders",
 *         .columns = columns, .column_count = 2,
 *         .where = where, .where_count = 1,
 *         .order = newest, .order_count = 1, .limit = 20};
 *
 *     sidekey_cursor *cursor;
 *     const sidekey_value *row;
 *     if (sidekey_select(&cursor, db, &query, &err)) fail(err.message);
 *     while (!sidekey_next(&row, cursor, &err) && row) show(row[0], row[1]);
 *     sidekey_cursor_close(cursor);
 *     sidekey_close(db);
 *
 * Conventions
 *
 * - Outputs come first. A call that can fail returns a sidekey_status, which is zero on success,
 *   and describes a failure in `err`, which must not be NULL. On failure an output handle is NULL.
 * - Every destructor accepts NULL. Close a handle before the one that it came from.
 * - Inputs are copied: nothing need outlive the call that it was passed to.
 * - Threads may share a sidekey_db. Every other handle serves one thread at a time. No handle
 *   survives fork().
 * - A struct that starts with `size` may gain fields at its end. Set `size` to its sizeof and
 *   zero what you do not use: zero always selects the default.
 * - Names of tables, columns and indexes ignore ASCII case. Text is UTF-8.
 */
#ifndef SIDEKEY_H
#define SIDEKEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIDEKEY_VERSION "0.1.0"
#define SIDEKEY_API __attribute__((visibility("default")))

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum sidekey_status {
    SIDEKEY_OK,
    SIDEKEY_INVALID,         /* the statement, argument or value is wrong */
    SIDEKEY_NOT_FOUND,       /* no such table, column or index */
    SIDEKEY_EXISTS,          /* the name or row key is taken */
    SIDEKEY_LIMIT,           /* the input is past a documented limit */
    SIDEKEY_NO_MEMORY,       /* an allocation failed */
    SIDEKEY_FULL,            /* the disk or the store is full */
    SIDEKEY_IO,              /* the system or the store refused */
    SIDEKEY_CORRUPT,         /* stored data is damaged, or comes from a newer Sidekey */
    SIDEKEY_CANCELLED,       /* the progress callback or sidekey_interrupt() stopped the call */
    SIDEKEY_UNAVAILABLE,     /* the call was not applied, and may succeed if repeated */
    SIDEKEY_OUTCOME_UNKNOWN, /* a write got no answer: it may or may not have been applied */
} sidekey_status;

typedef struct sidekey_error {
    sidekey_status status; /* for programs */
    char message[508];     /* for people: one line that names the cause */
} sidekey_error;

/* ---- Values ---------------------------------------------------------------------------------- */

typedef enum sidekey_kind {
    SIDEKEY_NULL,
    SIDEKEY_BOOLEAN,   /* as.integer: 0 or 1 */
    SIDEKEY_INTEGER,   /* as.integer: SMALLINT, INT and BIGINT columns */
    SIDEKEY_DOUBLE,    /* as.real: REAL and DOUBLE columns; never NaN */
    SIDEKEY_DECIMAL,   /* as.decimal */
    SIDEKEY_DATE,      /* as.integer: days since 1970-01-01 */
    SIDEKEY_TIMESTAMP, /* as.integer: milliseconds since 1970-01-01 00:00:00 UTC */
    SIDEKEY_TEXT,      /* as.bytes */
    SIDEKEY_BLOB,      /* as.bytes */
} sidekey_kind;

/* Borrowed bytes. They may hold zeros, and are not terminated. */
typedef struct sidekey_bytes {
    const uint8_t *data;
    size_t size;
} sidekey_bytes;

/* The number (high * 2^64 + low) / 10^scale, of at most 38 digits, with a scale of 0 to 38. */
typedef struct sidekey_decimal {
    uint64_t low;
    int64_t high;
    int32_t scale;
} sidekey_decimal;

/* Sidekey returns values of their column's own kind. It accepts any kind that converts without
 * loss, so text such as "12.50" or "2026-03-01T08:00:00Z" serves for a column of any type. */
typedef struct sidekey_value {
    sidekey_kind kind;
    union {
        int64_t integer;
        double real;
        sidekey_decimal decimal;
        sidekey_bytes bytes;
    } as;
} sidekey_value;

/* Constructors. Text and blobs borrow their argument. */
SIDEKEY_API sidekey_value sidekey_null(void);
SIDEKEY_API sidekey_value sidekey_boolean(bool truth);
SIDEKEY_API sidekey_value sidekey_integer(int64_t number);
SIDEKEY_API sidekey_value sidekey_double(double number);
SIDEKEY_API sidekey_value sidekey_scaled(int64_t digits, int scale); /* (1250, 2) is 12.50 */
SIDEKEY_API sidekey_value sidekey_date(int64_t days);
SIDEKEY_API sidekey_value sidekey_timestamp(int64_t milliseconds);
SIDEKEY_API sidekey_value sidekey_text(const char *string);
SIDEKEY_API sidekey_value sidekey_text_n(const char *text, size_t size);
SIDEKEY_API sidekey_value sidekey_blob(const void *data, size_t size);

#define SIDEKEY_FORMAT_SIZE 48

/* A value as SQL prints it. Text and blobs come back as they are, NULL as no bytes, and the other
 * kinds are written into `buffer`, terminated. */
SIDEKEY_API sidekey_bytes sidekey_format(char buffer[SIDEKEY_FORMAT_SIZE],
                                         const sidekey_value *value);

/* ---- Stores ---------------------------------------------------------------------------------- */

typedef struct sidekey_db sidekey_db;

typedef struct sidekey_progress {
    const char *task; /* such as "build by_user: reading rows" */
    uint64_t done;
    uint64_t total; /* 0 if unknown */
} sidekey_progress;

typedef struct sidekey_options {
    size_t size;
    /* Fail with SIDEKEY_NOT_FOUND instead of creating an embedded store. */
    bool must_exist;
    /* The most that an embedded store may grow to, reserved as address space. Default: 1 TiB. */
    uint64_t max_store_bytes;
    /* Called now and then during builds, verifies and large commits, by one thread at a time.
     * Returning false cancels the call. */
    bool (*progress)(void *context, const sidekey_progress *progress);
    /* Called with what a user should hear of a call that succeeds, such as values that an index
     * build could not decode. */
    void (*notice)(void *context, const char *message);
    void *context;

    /* The rest matter only on HBase. */

    /* How long one call to the cluster is retried, through moves and dead servers. Default: 60 s.
     */
    uint64_t timeout_ms;
    /* A query that neither an index nor a key range serves fails with SIDEKEY_LIMIT once it has
     * read this many rows. Default: 100,000. SIDEKEY_ANY_SCAN allows every scan. */
    uint64_t scan_limit;
    /* The most rows a second that a build or a verify reads. Default: no limit. */
    uint64_t rows_per_second;
    /* CREATE INDEX returns before the build, which is left to sidekey_build(). */
    bool detach_builds;
    /* Every query is run as if it had set `wait`, those in SQL included. */
    bool wait;
} sidekey_options;

#define SIDEKEY_ANY_SCAN UINT64_MAX

/* Opens `store`, which any number of processes may have open. `options` may be NULL.
 *
 *     FOLDER                               an embedded store, created if need be
 *     hbase+zk://HOST:2181,.../hbase       HBase, found through ZooKeeper
 *     hbase+rpc://HOST:16000,...           HBase, found through its masters or region servers
 *     PATH/hbase-site.xml                  HBase, as that file says
 *
 * docs/hbase.md has the settings that may follow an HBase address. */
SIDEKEY_API sidekey_status sidekey_open(sidekey_db **db, const char *store,
                                        const sidekey_options *options, sidekey_error *err);
SIDEKEY_API void sidekey_close(sidekey_db *db);

/* Runs SQL statements, such as CREATE TABLE and CREATE INDEX, and discards their rows. Stops at
 * the first that fails. */
SIDEKEY_API sidekey_status sidekey_exec(sidekey_db *db, const char *statements, sidekey_error *err);

/* ---- Queries --------------------------------------------------------------------------------- */

/* As in SQL, a comparison with NULL holds for no row. */
typedef enum sidekey_operator {
    SIDEKEY_EQ, /* equals any of the values: both = and IN */
    SIDEKEY_NE, /* equals none of the values */
    SIDEKEY_LT, /* these four take one value */
    SIDEKEY_LE,
    SIDEKEY_GT,
    SIDEKEY_GE,
    SIDEKEY_PREFIX,  /* a TEXT or BLOB starts with any of the values, byte for byte */
    SIDEKEY_IS_NULL, /* these two take no value */
    SIDEKEY_NOT_NULL,
    SIDEKEY_MATCH, /* a TEXT has the words of one value, by a search index: see docs/search.md */
} sidekey_operator;

typedef struct sidekey_condition {
    const char *column;
    sidekey_operator op;
    const sidekey_value *values;
    size_t value_count;
} sidekey_condition;

/* NULL sorts below every value, and text by its bytes. */
typedef struct sidekey_order {
    const char *column;
    bool descending;
} sidekey_order;

typedef struct sidekey_query {
    size_t size;
    const char *table;
    const char *const *columns; /* NULL selects every column, in the order declared */
    size_t column_count;
    const sidekey_condition *where; /* all must hold */
    size_t where_count;
    const sidekey_order *order;
    size_t order_count;
    uint64_t limit; /* 0 for no limit */
    /* For paging: "" asks for the first page, and a token from sidekey_position() for the rows
     * after that one. NULL if you need no tokens. */
    const char *after;
    bool timed;      /* measure the times in sidekey_stats */
    bool allow_scan; /* lift the store's scan_limit for this query */
    bool wait;       /* before reading an asynchronous index, do as sidekey_wait() does */
} sidekey_query;

typedef struct sidekey_cursor sidekey_cursor;

/* Plans a query and starts it. The answer is that of a filtered scan of the table, whichever
 * indexes serve it. On the embedded store a cursor reads one snapshot, whose space cannot be
 * reused until it is closed. */
SIDEKEY_API sidekey_status sidekey_select(sidekey_cursor **cursor, sidekey_db *db,
                                          const sidekey_query *query, sidekey_error *err);

/* Sets *row to one value per selected column, or to NULL after the last row. The values live
 * until the next sidekey_next() on this cursor. */
SIDEKEY_API sidekey_status sidekey_next(const sidekey_value **row, sidekey_cursor *cursor,
                                        sidekey_error *err);

/* A URL-safe token for the current row, which lives as long as the row. Passed as `after` to the
 * same query, from any process and at any later time, it continues behind that row, even if
 * indexes came or went in between. It holds the row's key and sort values, unencrypted. */
SIDEKEY_API sidekey_status sidekey_position(const char **token, sidekey_cursor *cursor,
                                            sidekey_error *err);

/* The plan as one line of text, which lives as long as the cursor; NULL if memory ran out. */
SIDEKEY_API const char *sidekey_plan(sidekey_cursor *cursor);

typedef struct sidekey_stats {
    uint64_t rows_returned;
    uint64_t entries_read; /* from indexes */
    uint64_t rows_fetched; /* from the table, by lookup or by scan */
    uint64_t bad_values;   /* cells that did not decode as their type, and read as NULL */
    uint64_t scan_ns;      /* in the scan of the index, or of the table if no index serves */
    uint64_t lookup_ns;    /* in fetching the rows that index entries name */
    uint64_t requests;     /* sent to HBase */
} sidekey_stats;

/* The work done so far; it lives as long as the cursor. */
SIDEKEY_API const sidekey_stats *sidekey_cursor_stats(const sidekey_cursor *cursor);
SIDEKEY_API void sidekey_cursor_close(sidekey_cursor *cursor);

/* A query through an asynchronous index may miss rows that were written lately. This returns once
 * the table's asynchronous indexes hold every write that was acknowledged before the call, and at
 * once if it has none. After `timeout_ms`, or with 0 the store's, it fails with SIDEKEY_UNAVAILABLE
 * and names the likely cause. */
SIDEKEY_API sidekey_status sidekey_wait(sidekey_db *db, const char *table, uint64_t timeout_ms,
                                        sidekey_error *err);

/* ---- Writes ---------------------------------------------------------------------------------- */

typedef enum sidekey_action {
    SIDEKEY_INSERT,  /* add a row; the commit fails with SIDEKEY_EXISTS if its key is taken */
    SIDEKEY_ENSURE,  /* like INSERT, but a row that already has these very values is no error */
    SIDEKEY_IGNORE,  /* like INSERT, but do nothing if the key is taken */
    SIDEKEY_REPLACE, /* add a row or replace it: columns outside the batch become NULL */
    SIDEKEY_UPSERT,  /* add a row or set the batch's columns in it, as an HBase Put does */
    SIDEKEY_UPDATE,  /* set the batch's columns in the row, if there is one */
    SIDEKEY_DELETE,  /* remove the row, if there is one; only the key's values are used */
} sidekey_action;

typedef struct sidekey_batch sidekey_batch;

/* Starts a batch of changes to `columns` of a table; NULL means every column, as declared. They
 * must include the primary key, or key fields that make up all of it. A value for a generated
 * column, or for a key field beside the key, must be NULL or what the row yields anyway.
 *
 * A batch may be of any size: a large one spills to temporary files, and loads much faster than
 * the same rows in small ones. It holds no lock before it commits. */
SIDEKEY_API sidekey_status sidekey_batch_open(sidekey_batch **batch, sidekey_db *db,
                                              const char *table, const char *const *columns,
                                              size_t column_count, sidekey_error *err);

/* Adds a change, with one value per column of the batch. Changes to one row apply in the order
 * added. A value that its column cannot hold fails with a message that starts "column NAME: ",
 * and leaves the batch as it was. `tag` is yours, such as a line number, and must not fall from
 * one change to the next. */
SIDEKEY_API sidekey_status sidekey_batch_add(sidekey_batch *batch, sidekey_action action,
                                             const sidekey_value *values, uint64_t tag,
                                             sidekey_error *err);

/* What a commit does when the table refuses a change, such as an INSERT whose key is taken. */
typedef enum sidekey_on_refusal {
    SIDEKEY_APPLY_NONE,
    SIDEKEY_APPLY_EARLIER, /* apply the changes with a lower tag than the first one refused */
} sidekey_on_refusal;

/* On an HBase table whose indexes the coprocessor maintains, an UPSERT that sets no NULL may be
 * sent as a plain Put, without a read. It then does not count in `replaced`. */
typedef struct sidekey_outcome {
    uint64_t applied;     /* changes that are now durable */
    uint64_t replaced;    /* those of them that overwrote or removed a row */
    uint64_t skipped;     /* changes that had nothing to do, by the rule of their action */
    bool refused;         /* the commit failed because of one change, ... */
    uint64_t refused_tag; /* ... this one */
} sidekey_outcome;

/* Makes the changes and their index entries durable, and empties the batch for reuse, whether or
 * not it succeeds. `outcome` may be NULL, and is filled in on failure too.
 *
 * A row always changes atomically, and queries are exact at every moment. On the embedded store
 * the whole commit is one transaction unless it rewrites more than 96 MiB; a larger one that a
 * crash or a full disk stops has applied some rows, in key order. */
SIDEKEY_API sidekey_status sidekey_batch_commit(sidekey_outcome *outcome, sidekey_batch *batch,
                                                sidekey_on_refusal on_refusal, sidekey_error *err);

/* Discards what was not committed. */
SIDEKEY_API void sidekey_batch_close(sidekey_batch *batch);

/* ---- SQL ------------------------------------------------------------------------------------- */

typedef struct sidekey_sql sidekey_sql;   /* a connection */
typedef struct sidekey_stmt sidekey_stmt; /* a prepared statement */

/* The dialect is SQLite's, with Sidekey's own DDL and EXPLAIN: see docs/sql.md. Each statement
 * commits on its own. A connection and its statements serve one thread at a time. */
SIDEKEY_API sidekey_status sidekey_sql_open(sidekey_sql **sql, sidekey_db *db, sidekey_error *err);
SIDEKEY_API void sidekey_sql_close(sidekey_sql *sql);

/* Makes the running statement fail with SIDEKEY_CANCELLED. Safe in any thread or signal handler. */
SIDEKEY_API void sidekey_interrupt(sidekey_sql *sql);

/* Whether `text` ends with the semicolon of a statement, as a prompt needs to know. */
SIDEKEY_API bool sidekey_complete(const char *text);

/* Prepares the first statement in `text`, and points *rest behind it. *stmt is NULL if there are
 * only blanks and comments. With `rest` NULL, a second statement is an error. */
SIDEKEY_API sidekey_status sidekey_prepare(sidekey_stmt **stmt, const char **rest, sidekey_sql *sql,
                                           const char *text, sidekey_error *err);

/* Rewinds the statement and sets its parameters, from the first. */
SIDEKEY_API sidekey_status sidekey_bind(sidekey_stmt *stmt, const sidekey_value *values,
                                        size_t count, sidekey_error *err);

/* Runs to the next row. *row is as for sidekey_next(); after the last row, or a failure, the
 * statement is rewound. Values are NULL, INTEGER, DOUBLE, TEXT or BLOB: decimals, dates and
 * timestamps come as their exact text, and booleans as 0 or 1. */
SIDEKEY_API sidekey_status sidekey_step(const sidekey_value **row, sidekey_stmt *stmt,
                                        sidekey_error *err);

typedef struct sidekey_result_column {
    const char *name;
    sidekey_kind kind; /* what the values stand for; SIDEKEY_NULL if only they can tell */
} sidekey_result_column;

/* The columns of the result, which live as long as the statement. Returns how many there are:
 * none for a statement that yields no rows. */
SIDEKEY_API size_t sidekey_columns(const sidekey_result_column **columns, const sidekey_stmt *stmt);

/* The rows that the last run of an INSERT, UPDATE or DELETE changed; -1 for other statements. */
SIDEKEY_API int64_t sidekey_changes(const sidekey_stmt *stmt);
SIDEKEY_API void sidekey_stmt_close(sidekey_stmt *stmt);

/* ---- The catalog ----------------------------------------------------------------------------- */

typedef enum sidekey_source {
    SIDEKEY_FROM_KEY,   /* the primary key */
    SIDEKEY_FROM_FIELD, /* a part of the row key */
    SIDEKEY_FROM_CELL,
    SIDEKEY_GENERATED,
} sidekey_source;

typedef struct sidekey_column_info {
    const char *name;
    const char *type; /* as in SQL, such as "DECIMAL(12,2)" */
    sidekey_kind kind;
    sidekey_source source;
} sidekey_column_info;

typedef struct sidekey_journal_cause {
    const char *text; /* as a region server gave it, cut short, with \xHH for unprintable bytes */
    uint64_t entries;
    int64_t latest; /* in epoch milliseconds */
} sidekey_journal_cause;

/* The entries that could not be written to an index with on_failure = 'journal'. They wait for
 * sidekey_verify() with `repair`. */
typedef struct sidekey_journal_info {
    int64_t entries;                     /* -1 if there is no journal, or it was not read */
    bool has_more;                       /* only the first 100,000 are counted */
    const sidekey_journal_cause *causes; /* the latest first */
    size_t cause_count;
} sidekey_journal_info;

/* From here to sidekey_catalog, a count or a share is -1 where it is not known or does not apply,
 * and a time, in epoch milliseconds, is 0. docs/status.md says how each is measured. */

typedef struct sidekey_region_info {
    const char *name;   /* as the HBase shell takes it: a hash */
    const char *start;  /* its first key, with \xHH for unprintable bytes */
    const char *server; /* "HOST:PORT" */
    int64_t bytes, families, store_files;
    int64_t opened_at, reported_at;
    int64_t reads, writes;        /* rows, as its server has counted them */
    double read_rate, write_rate; /* rows a second: see sidekey_examine() */
    bool hot;                     /* it takes far more than its share */
} sidekey_region_info;

/* What HBase reports of a table or an index: its regions in key order, and their sums. */
typedef struct sidekey_load {
    const sidekey_region_info *regions;
    size_t region_count;
    int64_t store_files;
    double read_rate, write_rate;
} sidekey_load;

typedef struct sidekey_build_info {
    int64_t rows;    /* read so far */
    double progress; /* the share of the table's regions that it has finished, if measured */
    bool stalled;    /* it was cancelled, or its builder has gone silent */
} sidekey_build_info;

/* The share of an index's entries that writes left unsettled, in a sample taken at `time`. */
typedef struct sidekey_pending_info {
    double share;
    int64_t sampled, time;
} sidekey_pending_info;

/* The latest verify of an index, by a user or by the daemon. */
typedef struct sidekey_verify_info {
    int64_t time;
    const char *task; /* such as "full verify"; "" if there has been none */
    int64_t faults, repaired;
} sidekey_verify_info;

typedef struct sidekey_index_info {
    const char *name;
    const char *sql;
    /* Only a "ready" index answers queries. Others are "building", "offline", or "outdated": its
     * table was truncated, restored or the like, and it must be built again. */
    const char *state;
    unsigned buckets;
    int64_t entries;         /* -1 if not measured */
    int64_t bytes;           /* likewise */
    const char *detail;      /* on HBase, how far a build has come or why it is outdated; else "" */
    const char *maintenance; /* on HBase, "client", "coprocessor" or "async"; else "" */
    sidekey_journal_info journal; /* read only if measured */
    /* How far an asynchronous index is behind its table, by the daemon's latest beacons. -1 for
     * other indexes, if not measured, or if no beacon has arrived yet. */
    int64_t lag_ms;
    sidekey_build_info build; /* on HBase, while it is building */

    /* The rest are known only if measured. */
    sidekey_pending_info pending;
    double
        amplification; /* its writes for each of its table's; embedded, its entries for each row */
    int64_t last_used; /* by a query, to within ten minutes */
    sidekey_verify_info verified;
    int64_t covered_bytes, cover_budget; /* with cover = 'hot' */
    sidekey_load load;
} sidekey_index_info;

typedef struct sidekey_table_info {
    const char *name;
    const char *sql;
    const sidekey_column_info *columns;
    size_t column_count;
    const sidekey_index_info *indexes;
    size_t index_count;
    int64_t rows;  /* -1 if not measured */
    int64_t bytes; /* likewise */
    sidekey_load load;
} sidekey_table_info;

/* A region server, since it started. The last four come from its web interface. */
typedef struct sidekey_server_info {
    const char *name; /* "HOST:PORT" */
    const char *url;  /* of that interface; "" if it has none */
    int64_t started_at;
    int64_t heap_bytes, max_heap_bytes;
    int64_t cache_reads; /* blocks sought in its cache, ... */
    double cache_hits;   /* ... and the share of those worth caching that were there */
    double gc;           /* the share of its time spent collecting garbage */
    int64_t pauses;      /* of the whole process, for over a second */
} sidekey_server_info;

typedef enum sidekey_level {
    SIDEKEY_NOTE,     /* worth knowing */
    SIDEKEY_WARNING,  /* it costs speed or space */
    SIDEKEY_CRITICAL, /* queries go unserved, or their answers may be wrong or late */
} sidekey_level;

typedef enum sidekey_trouble {
    SIDEKEY_TROUBLE_NOT_READY,
    SIDEKEY_TROUBLE_FAULTS,
    SIDEKEY_TROUBLE_UPKEEP_FAILED,
    SIDEKEY_TROUBLE_JOURNAL,
    SIDEKEY_TROUBLE_FEED_STOPPED,
    SIDEKEY_TROUBLE_LAG,
    SIDEKEY_TROUBLE_PENDING,
    SIDEKEY_TROUBLE_NO_ANSWER,
    SIDEKEY_TROUBLE_UNUSED,
    SIDEKEY_TROUBLE_REDUNDANT,
    SIDEKEY_TROUBLE_TOO_MANY_INDEXES,
    SIDEKEY_TROUBLE_BLOCK_ENCODING,
    SIDEKEY_TROUBLE_REPLICATED,
    SIDEKEY_TROUBLE_HOT_REGION,
    SIDEKEY_TROUBLE_STORE_FILES,
    SIDEKEY_TROUBLE_NO_LOAD,
    SIDEKEY_TROUBLE_CACHE_MISSES,
    SIDEKEY_TROUBLE_GC,
} sidekey_trouble;

/* As words: "critical", "hot_region" and so on. NULL for a value that is none of the above. */
SIDEKEY_API const char *sidekey_level_name(sidekey_level level);
SIDEKEY_API const char *sidekey_trouble_name(sidekey_trouble trouble);

/* A table, an index or a server has at most one for each trouble. */
typedef struct sidekey_warning {
    sidekey_level level;
    sidekey_trouble trouble;
    const char *table, *index, *server; /* what it is about; "" where it does not apply */
    const char *message;
    const char *fix;    /* a statement, command or setting, with its names quoted for ... */
    const char *fix_in; /* ... "sql", "shell", "hbase shell" or the name of a file of settings */
} sidekey_warning;

typedef struct sidekey_catalog {
    const sidekey_table_info *tables; /* by name */
    size_t table_count;
    /* These two are empty unless measured. */
    const sidekey_server_info *servers; /* those with regions of the tables or their indexes */
    size_t server_count;
    const sidekey_warning *warnings; /* the gravest first */
    size_t warning_count;
} sidekey_catalog;

/* Describes one table, or all if `table` is NULL. With `measure`, it is sidekey_examine(). */
SIDEKEY_API sidekey_status sidekey_describe(sidekey_catalog **catalog, sidekey_db *db,
                                            const char *table, bool measure, sidekey_error *err);

/* Also measures them, and warns of what is wrong. It writes nothing. Rates are those since
 * `earlier`, another result of this call; if that is NULL, since each region opened. Samples of
 * pending entries under a minute old are taken over from it. */
SIDEKEY_API sidekey_status sidekey_examine(sidekey_catalog **catalog, sidekey_db *db,
                                           const char *table, const sidekey_catalog *earlier,
                                           sidekey_error *err);
SIDEKEY_API void sidekey_catalog_free(sidekey_catalog *catalog);

/* Finishes an index whose build was stopped or never started, or builds any other afresh. On HBase
 * it goes on from the last checkpoint, and takes over from any other process that is building. */
SIDEKEY_API sidekey_status sidekey_build(sidekey_db *db, const char *index, sidekey_error *err);

/* On HBase, makes whichever process is building the index stop at its next checkpoint, with
 * SIDEKEY_CANCELLED. sidekey_build() resumes it. */
SIDEKEY_API sidekey_status sidekey_cancel_build(sidekey_db *db, const char *index,
                                                sidekey_error *err);

/* Samples up to `rows` rows of an HBase table, 0 for the default, and proposes a CREATE TABLE that
 * adopts it. SQL comments in it say what was seen, and where the bytes allow several readings.
 * Release *statement with free(). */
SIDEKEY_API sidekey_status sidekey_inspect(char **statement, sidekey_db *db,
                                           const char *hbase_table, uint64_t rows,
                                           sidekey_error *err);

/* ---- The coprocessor ------------------------------------------------------------------------- */

/* An installation belongs to one catalog on HBase: see docs/installing.md. */
typedef struct sidekey_install_options {
    size_t size;
    const char *jar; /* the path of sidekey-coprocessor.jar on this machine */
    /* The URI of a folder that all servers can read. Default: the installation's. The jar is copied
     * to a file: or hdfs: URI; for any other, a notice says how to copy it. */
    const char *to;
    bool statically; /* instead, use the class that the servers load from their own settings */
    bool rollback;   /* upgrade: instead, return to what was installed before */
    bool dry_run;    /* report the steps, and change nothing */
    /* Servers not to try, each "HOST" or "HOST,PORT", and then NULL. May be NULL. */
    const char *const *except;
    void (*step)(void *context, const char *step); /* called before each; may be NULL */
    void *context;
} sidekey_install_options;

/* Places the jar, and checks that every region server can run it. From then on, indexes are in
 * `coprocessor` mode by default. Repeating it repeats the check. */
SIDEKEY_API sidekey_status sidekey_install(sidekey_db *db, const sidekey_install_options *options,
                                           sidekey_error *err);

/* Likewise for another jar, and then switches every table to it, with its indexes still ready. If
 * one table fails, the others are switched back. */
SIDEKEY_API sidekey_status sidekey_upgrade(sidekey_db *db, const sidekey_install_options *options,
                                           sidekey_error *err);

/* Takes the indexes in `coprocessor` mode offline, and leaves every table's descriptor as it was
 * found. It deletes no jar. `options` may be NULL. */
SIDEKEY_API sidekey_status sidekey_uninstall(sidekey_db *db, const sidekey_install_options *options,
                                             sidekey_error *err);

/* ---- Checking indexes ------------------------------------------------------------------------ */

typedef enum sidekey_verdict {
    SIDEKEY_SOUND,    /* the entry is what its row yields */
    SIDEKEY_PENDING,  /* a write left it unsettled: harmless, as queries check it against its row */
    SIDEKEY_EXCLUDED, /* the row has no entry, and needs none */
    SIDEKEY_NOT_READY, /* the index does not answer queries, and was not checked */
    SIDEKEY_BAD_VALUE, /* a column does not decode as its type, and reads as NULL */
    SIDEKEY_MISSING,   /* a fault: the row lacks its entry */
    SIDEKEY_ORPHAN,    /* a fault: the entry's row is gone, or yields another entry */
    SIDEKEY_STALE,     /* a fault: the entry's covered values are not the row's */
} sidekey_verdict;

/* The verdict as a word: "sound", "missing" and so on. */
SIDEKEY_API const char *sidekey_verdict_name(sidekey_verdict verdict);

typedef struct sidekey_finding {
    sidekey_verdict verdict;
    const char *subject; /* the index; for a bad value, the column */
    const char *key;     /* the row's key, as sidekey_why() takes it; "" for SIDEKEY_NOT_READY */
    const char *detail;  /* the entry's values, or the bytes that do not decode */
    /* On HBase, when the row or the entry was last written, in epoch
     * milliseconds: they have differed since then or later. 0 if unknown. */
    int64_t since;
} sidekey_finding;

typedef struct sidekey_verify_options {
    size_t size;
    bool repair; /* make faulty and pending entries right */
    /* Called for each fault, bad value and index that is not ready. The finding is borrowed. */
    void (*found)(void *context, const sidekey_finding *finding);
    void *context;
    /* If not 0, check only the rows and entries written since this time, in epoch milliseconds. The
     * embedded store keeps no times, and checks all. */
    int64_t since;
    double sample; /* if not 0, check only about this share of the rows and entries, up to 1 */
} sidekey_verify_options;

typedef struct sidekey_report {
    uint64_t rows;
    uint64_t indexes; /* those checked */
    uint64_t entries;
    uint64_t missing, orphans, stale; /* the table is clean if these three are 0, ... */
    uint64_t
        outdated; /* ... and this: indexes whose table changed behind them. Repair rebuilds them. */
    uint64_t pending;
    uint64_t bad_values;
    uint64_t repaired;  /* faults that are now put right */
    uint64_t journaled; /* entries that waited in journals: no faults. Repair replays them all. */
} sidekey_report;

/* Compares every ready index of a table with its rows, in both directions, while writers go on.
 * Faults are results, not failures. `options` may be NULL. */
SIDEKEY_API sidekey_status sidekey_verify(sidekey_report *report, sidekey_db *db, const char *table,
                                          const sidekey_verify_options *options,
                                          sidekey_error *err);

typedef struct sidekey_row_column {
    const char *name;
    sidekey_value value;
} sidekey_row_column;

typedef struct sidekey_diagnosis {
    bool exists;                       /* whether the table has the row */
    bool clean;                        /* whether no finding is a fault */
    const sidekey_row_column *columns; /* none if the row does not exist */
    size_t column_count;
    const sidekey_finding *findings; /* each bad value, then at least one for each index */
    size_t finding_count;
} sidekey_diagnosis;

/* Sets one row beside its index entries. `key` is the primary key's value as text, in which
 * \xHH stands for any byte, as in the HBase shell. To find entries that point to the row from
 * the wrong place, this reads the indexes whole. */
SIDEKEY_API sidekey_status sidekey_why(sidekey_diagnosis **diagnosis, sidekey_db *db,
                                       const char *table, const char *key, sidekey_error *err);
SIDEKEY_API void sidekey_diagnosis_free(sidekey_diagnosis *diagnosis);

/* Verifies what bears on one condition, written as the WHERE of a partial index is: the entries of
 * the rows that meet it, and the entries that say that their rows do. It leaves search indexes out.
 * `options` may be NULL, and its `since` and `sample` are ignored. Sets *complete unless the search
 * for such rows stopped at the store's scan_limit. */
SIDEKEY_API sidekey_status sidekey_why_where(sidekey_report *report, bool *complete, sidekey_db *db,
                                             const char *table, const char *condition,
                                             const sidekey_verify_options *options,
                                             sidekey_error *err);

/* ---- Secured clusters: see docs/security.md -------------------------------------------------- */

/* One way in which a table of an index differed from its data table. */
typedef struct sidekey_access_change {
    const char *index;
    const char *hbase_table; /* the index's own, its journal or its trail */
    const char *user;        /* or "@GROUP"; NULL if the change is to the encryption */
    /* Rights as the HBase shell spells them, such as "RW", or a cipher; "" for none. */
    const char *before, *after;
    bool exposed; /* it allowed more than the data table does */
} sidekey_access_change;

typedef struct sidekey_access_options {
    size_t size;
    bool dry_run; /* report the changes, and make none */
    void (*changed)(void *context, const sidekey_access_change *change); /* may be NULL */
    void *context;
} sidekey_access_options;

/* Gives the indexes of a table, or with NULL of all, the grants and the encryption that the table
 * has now. That takes the right ADMIN on both. `options` may be NULL. */
SIDEKEY_API sidekey_status sidekey_sync_access(sidekey_db *db, const char *table,
                                               const sidekey_access_options *options,
                                               sidekey_error *err);

typedef enum sidekey_health { SIDEKEY_HEALTHY, SIDEKEY_DOUBTFUL, SIDEKEY_FAULTY } sidekey_health;

typedef struct sidekey_check {
    const char *name;    /* such as "kerberos" or "clock" */
    const char *subject; /* such as a server or a table */
    sidekey_health health;
    const char *detail;
    const char *fix; /* "" if it is healthy */
} sidekey_check;

/* Checks all that working with `store` depends on, and changes nothing. Each check is passed to
 * `found`, borrowed. A store that does not open is such a result, and ends the checks. `options`
 * may be NULL. */
SIDEKEY_API void sidekey_doctor(const char *store, const sidekey_options *options,
                                void (*found)(void *context, const sidekey_check *check),
                                void *context);

#ifdef __cplusplus
}
#endif

#endif
