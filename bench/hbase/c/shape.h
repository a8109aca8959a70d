/* The rows of a table, and what the numbered operations of each workload ask for. All of it is a
 * pure function of those numbers, and java/Shape.java computes the same. driver/shapes.py explains
 * the columns, and why writes never change what a read returns. */
#ifndef BENCH_SHAPE_H
#define BENCH_SHAPE_H

#include "sidekey.h"

enum { KEY, OWNER, STATE, TIME, AMOUNT, NOTE, MAX_COLUMNS = 16 };
enum { MAX_WIDTH = 256, PAGE_ROWS = 20, BATCH_ROWS = 500 };

typedef struct shape {
    uint64_t rows, owners, states;
    uint64_t block; /* owners in a covered range */
    bool clustered, keyed_by_owner;
    size_t column_count;
    const char *names[MAX_COLUMNS];
    sidekey_kind kinds[MAX_COLUMNS];
    size_t widths[MAX_COLUMNS];
} shape;

/* The first four are reads. */
typedef enum operation {
    PAGE,
    RANGE,
    LOOKUP_PAGE,
    LOOKUP_RANGE,
    INSERT,
    BATCH,
    UPDATE,
    UPDATE_HOT,
    UPDATE_NOTE,
    OPERATION_COUNT
} operation;
enum { READ_COUNT = INSERT };

/* A PAGE is of the owner `from`, and a RANGE of the owners from there to before `to`. Lookups are
 * of the rows between those two that are in `state` and, in a table keyed by owner, that have
 * the owner of the row `from`. */
typedef struct question {
    operation kind;
    uint64_t state, from, to;
} question;

/* A row that is written, and the number that one of its columns then holds. */
typedef struct change {
    uint64_t row;
    size_t column;
    uint64_t number;
} change;

uint64_t shape_number(const shape *s, size_t column, uint64_t row);

/* The value that stands for `number` in a column. Text is written to `text`. */
sidekey_value shape_value(char text[MAX_WIDTH], const shape *s, size_t column, uint64_t number);

question shape_question(const shape *s, operation kind, uint64_t serial);
change shape_change(const shape *s, operation kind, uint64_t serial);

#endif
