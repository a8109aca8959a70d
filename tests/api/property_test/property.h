/* The property test: whatever the schema, the indexes and the writes before it, a query gives the
 * same answer on an indexed table, on its twin without indexes, and on native SQLite.
 *
 * All three are driven by one text, a *script*: SQL in which @ stands for the table, and in which
 * either() marks what Sidekey and SQLite spell differently. Native SQLite holds times as their
 * text, and decimals as their text under a collation of this test's own.
 *
 * With $SIDEKEY_TEST_POSTGRES, Sidekey's SQL runs through that server, and in its dialect. */
#ifndef PROPERTY_H
#define PROPERTY_H

#include <sqlite3.h>

#include "base/arena.h"
#include "base/buf.h"
#include "sidekey.h"

enum {
    MAX_COLUMNS = 16,
    MAX_KEYS = 200,
    MAX_INDEXES = 6,
    MAX_CONDITIONS = 8,
    MAX_LIST = 5,
    MAX_PARAMETERS = 512,
};

/* A value, as an SQL literal that native SQLite holds as Sidekey should, followed by other
 * spellings that Sidekey should take for the same, each behind " ~ ". */
typedef struct sample {
    int tier; /* the types of this tier and above can store it */
    const char *spellings;
} sample;

enum { UNSTORABLE = 9 };

typedef struct family {
    sidekey_kind kind;
    const char *native_type;
    const sample *samples;
    size_t sample_count;
} family;

typedef struct type {
    const char *name;
    const char *encoding;
    const family *family;
    int tier;
} type;

typedef struct column {
    const char *name;
    const type *type;
    sidekey_source source;
    sample pool[MAX_KEYS]; /* what is written to it: few values, so that they collide */
    size_t pool_size;      /* for the key and its fields, places correspond */
} column;

typedef struct condition {
    size_t column;
    sidekey_operator op;
    sample values[MAX_LIST];
    size_t value_count;
} condition;

typedef struct sort_key {
    size_t column;
    bool descending;
    bool nulls_high; /* as only PostgreSQL can ask */
} sort_key;

typedef struct index_model {
    const char *name, *sql;
    sort_key keys[MAX_COLUMNS];
    size_t key_count;
    size_t covered[MAX_COLUMNS], covered_count;
    condition where;
    bool partial;
    bool salted, salted_by_key;
    bool hot, local;
} index_model;

/* What the plans should have included by the end of a run. */
typedef enum feature {
    COVERED_READ,
    LOOKUP,
    INTERSECTION,
    KEY_RANGE,
    BACKWARD_SCAN,
    PARTIAL_INDEX,
    HOT_COVER, /* only on HBase */
    LOCAL_INDEX,
    SALTED_BY_COLUMN,
    SALTED_BY_KEY,
    PAGE_ACROSS_INDEXES,
    FEATURE_COUNT,
} feature;

typedef enum side { INDEXED, TWIN, NATIVE } side;

/* One seed's tables, and all that is known of them. */
typedef struct world {
    uint64_t seed, random;
    sk_arena lasting, scratch; /* for the seed, and for one step */
    sidekey_db *db;
    sidekey_sql *sql;
    sqlite3 *native;
    struct pg_conn *postgres; /* NULL unless SQL goes through it */
    const char *tables[3];    /* by side */
    const char *definition;
    column columns[MAX_COLUMNS]; /* the key, then any fields, cells and generated columns */
    size_t column_count;
    index_model indexes[MAX_INDEXES];
    size_t index_count, indexes_made;
    sidekey_value parameters[MAX_PARAMETERS]; /* those that this step's scripts refer to */
    size_t parameter_count;
    const char *doing; /* for the report of a failure */
    bool trace, on_hbase, coprocessed;
    bool takes_local;   /* the store can have local indexes */
    unsigned churn;     /* the percentage of paged queries that see an index come or go */
    uint64_t *features; /* counts, across seeds */
} world;

/* Rows as text. Those of native SQLite have ranks, which are equal where the order leaves a tie. */
typedef struct answer {
    sk_buf rows; /* of ranked_row */
} answer;

/* ---- script.c: chance, text and failure ------------------------------------------------------ */

size_t below(world *w, size_t bound);
bool chance(world *w, unsigned percent);
#define PICK(w, array) ((array)[below(w, SK_COUNT(array))])

/* Memory and text that last for the step, unless kept. */
void *allocate(world *w, size_t size);
const char *format(world *w, const char *pattern, ...) SK_PRINTF(2, 3);
const char *keep(world *w, const char *text);
const char *listed(world *w, const char *list, const char *separator, const char *item);
const char *either(world *w, const char *sidekey, const char *native);
const char *parameter(world *w, sidekey_value value, const char *native);

/* A script as one side's SQL, and the values of its parameters. */
typedef struct statement {
    const char *text;
    sidekey_value values[MAX_PARAMETERS];
    size_t value_count;
} statement;

const statement *render(world *w, side on, const char *script);
const char *show_value(world *w, const sidekey_value *value);
void announce(world *w, const char *doing);
_Noreturn void report(world *w, const char *pattern, ...) SK_PRINTF(2, 3);
void require(world *w, sidekey_status status, const sidekey_error *err);
_Noreturn void abandon(void); /* fails the test */

/* ---- samples.c: types and values ------------------------------------------------------------- */

const type *any_type(world *w);
const type *type_named(const char *name);
extern const sample NULL_SAMPLE;
extern const type DOCUMENT_TYPE; /* TEXT that holds JSON */

const char *native_literal(world *w, sample value);
const char *any_literal(world *w, sample value);

/* A sample in any of its spellings: for the C API, and for a script. */
sidekey_value api_value(world *w, const column *of, sample value);
const char *constant(world *w, const column *of, sample value);

/* A value to write to a cell, and one to compare a column with. */
sample value_for(world *w, const column *of);
sample probe_for(world *w, const column *of);

/* ---- answers.c: running scripts -------------------------------------------------------------- */

void open_native(world *w);
sidekey_value evaluate(world *w, const char *expression);

/* Runs a script that changes rows. Returns how many, or -1 if a key was taken. */
int64_t change(world *w, side on, const char *script);

void add_row(world *w, answer *to, const sidekey_value *values, size_t count, int64_t rank);
size_t row_count(const answer *of);

/* On native SQLite, the last column is the rank. With `token`, it is a cursor, and the last row's
 * is stored there. */
void ask(world *w, answer *to, side on, const char *script, const char **token);

/* Checks that `got` is `limit` rows of `expected` from `offset` on, and empties it. */
void check_answer(world *w, answer *got, const answer *expected, size_t offset, size_t limit);

/* ---- postgres.c: Sidekey's side through PostgreSQL ------------------------------------------- */

/* Connects to a schema of its own, with a server for the store. */
struct pg_conn *open_postgres(const char *address, const char *store);
void close_postgres(struct pg_conn *connection);
void import_tables(world *w);

/* Whether the way to Sidekey has the value: any, but for PostgreSQL. */
bool can_say(world *w, const column *of, sample value);

/* constant() in PostgreSQL's dialect. */
const char *postgres_constant(world *w, const column *of, sample value);

/* A test, never NULL, for whether a column that is not NULL starts with the value. It has no marks.
 */
const char *postgres_prefix(world *w, const char *name, const column *of, sample value);

int64_t change_postgres(world *w, const statement *s);
void ask_postgres(world *w, answer *to, const statement *s, const char **token);

/* ---- The steps: schema.c, conditions.c, writes.c, queries.c, reports.c and hot.c ------------- */

void create_tables(world *w);
void drop_tables(world *w);
void create_index(world *w);
void create_or_drop_index(world *w);
size_t any_column(world *w);

condition any_condition(world *w, size_t on);
condition equality(world *w, size_t on);
condition range(world *w, size_t on);

/* `plain` for SQLite, native or Sidekey's, and `postgres` for PostgreSQL. */
const char *dialect(world *w, const char *plain, const char *postgres);

/* For an index, and for a query. */
const char *sort_script(world *w, sort_key key);
const char *order_script(world *w, sort_key key);

/* A condition other than a prefix, on a name and with a list of values already spelt. */
const char *test_script(world *w, const char *name, const condition *c, const char *values);

/* `table` is a qualifier with its dot, or "". */
const char *condition_script(world *w, const char *table, const condition *c);
const char *predicate_script(world *w, const char *table, unsigned depth);

void fill_tables(world *w);
void write_rows(world *w);
void query_rows(world *w);
void query_report(world *w);
void compare_tables(world *w);
void move_covers(world *w);

#endif
