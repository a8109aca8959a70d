/* The one table that every run uses, its indexes, and what a change to a row should do. None of
 * this calls the product. */
#ifndef SIM_MODEL_H
#define SIM_MODEL_H

#include "tables.h"

/* Few rows and few values, so that races are common. */
enum { ROW_COUNT = 6, VALUE_COUNT = 3 };

/* Every column but the key is a BIGINT. */
typedef enum model_column {
    COLUMN_A, /* these two are indexed */
    COLUMN_B,
    COLUMN_C, /* covered */
    COLUMN_N, /* a counter */
    COLUMN_U, /* in no index, and in a family of its own */
    COLUMN_COUNT,
} model_column;

enum { NONE = -1 }; /* NULL, which sorts lowest */

extern const char *const ROW_KEYS[ROW_COUNT];
extern const char *const COLUMN_NAMES[COLUMN_COUNT];
extern const char CREATE_TABLE[];

/* The table as other programs know it, with one more cell that Sidekey is not told of. */
extern const sk_stored_table MODEL_TABLE;

/* ROW_COUNT if there is no such row. */
size_t model_row_number(sk_slice key);

typedef struct model_index {
    const char *name;
    const char *definition;
    unsigned keys; /* a bit for each column */
} model_index;

enum { INDEX_COUNT = 6 };
extern const model_index INDEXES[INDEX_COUNT];

typedef struct model_row {
    bool exists;
    int64_t values[COLUMN_COUNT];
} model_row;

model_row model_read(const sim_table *table, size_t row);
bool model_equal(const model_row *a, const model_row *b);
/* Whether the two agree on these columns, a bit for each. */
bool model_agree(const model_row *a, const model_row *b, unsigned columns);
const char *model_show(sim_world *world, const model_row *row);
sidekey_value model_value(int64_t value);

typedef struct model_change {
    bool made; /* else the job leaves this row alone */
    sidekey_action action;
    unsigned columns; /* that it sets to `values` */
    int64_t values[COLUMN_COUNT];
    bool increments; /* n = n + 1 */
    bool filtered;   /* it applies only to a row whose a is `where_a` */
    int64_t where_a;
} model_change;

bool model_refuses(const model_change *change, const model_row *row);
/* A change that is refused or has nothing to do leaves the row as it was. */
model_row model_apply(const model_change *change, const model_row *row);

#endif
