/* The facts in a report of sidekey_examine(), each named once. Text, CSV, JSON and the daemon's
 * metrics all come from these lists, and its page from the JSON. */
#ifndef CLI_REPORT_FACTS_H
#define CLI_REPORT_FACTS_H

#include "base/arena.h"
#include "base/buf.h"

/* Each is unknown as sidekey.h says, and text if it is empty. */
typedef enum fact_type { FACT_TEXT, FACT_COUNT, FACT_NUMBER, FACT_TIME, FACT_FLAG } fact_type;

/* For people, a wide list is split into sheets. A fact on none is only for programs. */
enum { SHEET_FIRST = 1, SHEET_SECOND = 2, SHEET_ALL = 3 };

typedef struct fact {
    const char *name;
    fact_type type;
    size_t offset; /* in its record */
    unsigned sheets;
    /* The end of its metric's name, or NULL. Milliseconds become "_seconds". For text, this is ""
     * if it is a label of the record's metrics. */
    const char *metric;
    const char *help;
} fact;

typedef struct fact_list {
    const fact *facts;
    size_t count;
    size_t record_size;
} fact_list;

enum { MOST_FACTS = 32 }; /* in a list */

/* NULL if it is unknown. */
sidekey_value fact_value(const fact *f, const void *record);

/* A line of `status`: a table, an index, or one cause in an index's journal. The other two fill in
 * what applies to them of `index`. */
typedef struct report_line {
    enum { LINE_TABLE, LINE_INDEX, LINE_CAUSE } kind;
    const char *table;
    sidekey_index_info index;
    int64_t buckets;
    const char *troubles; /* the names of those that it is warned of */
} report_line;

typedef struct report_region {
    const char *table, *index;
    sidekey_region_info region;
} report_region;

/* Their records are report_line, report_region and sidekey_server_info. */
extern const fact_list line_facts, region_facts, server_facts;

/* A report, laid out in records. It borrows the catalog. */
typedef struct report {
    const sidekey_catalog *catalog;
    report_line *lines;
    size_t line_count;
    report_region *regions; /* in the order of their lines */
    size_t region_count;
} report;

sk_status report_lay_out(report *r, sk_arena *arena, const sidekey_catalog *catalog, sk_error *err);

bool report_line_is_warned(const report_line *line, const sidekey_warning *warning);

/* Adds an array with an object for each line, which also holds its warnings, its regions and, for a
 * table, the servers of all those. */
void report_add_json(sk_buf *out, const report *r);

#endif
