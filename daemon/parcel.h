/* A parcel is a run of changes that owns its bytes: what the sink and the consumer gather, and what
 * a destination takes. */
#ifndef DAEMON_PARCEL_H
#define DAEMON_PARCEL_H

#include "index/feed.h"
#include "store/hbase/wire.h"

/* What the log says of a cell beside its name. Indexing reads none of it. */
typedef struct cell_detail {
    sk_cell_type type;
    int64_t time;
    sk_slice value;        /* empty if it was not kept */
    size_t value_size;     /* as it was written */
    size_t qualifier_size; /* likewise; one that was not kept stands for its whole family */
} cell_detail;

typedef struct change {
    sk_edit edit;
    const cell_detail *details; /* one for each of the edit's cells */
    int64_t time;               /* when it was logged */
    unsigned part, parts;       /* as sk_feed_record_beacons() takes them */
} change;

typedef struct parcel {
    struct parcel *next;
    size_t weight; /* about how much memory it holds */

    /* The sink's. */
    uint64_t connection;
    uint32_t call;
    bool ends_call;
    sk_error outcome;

    sk_arena arena;
    sk_buf changes, names, details;
} parcel;

/* Whether a change may name this table: it is text of a sensible size. */
bool is_table_name(sk_slice name);

/* NULL if memory ran out. */
parcel *parcel_new(void);
/* Frees a whole list, or takes NULL. */
void parcel_free(parcel *p);

/* These copy their bytes. A change starts without cells, and takes those added until the next. */
void parcel_add_change(parcel *p, const change *c);
void parcel_add_cell(parcel *p, sk_cell_name name, cell_detail detail);

/* Ends the adding, and fails if memory ran out during it. Only now do changes point to cells. */
sk_status parcel_seal(parcel *p, sk_error *err);

static inline size_t parcel_count(const parcel *p)
{
    return p->changes.size / sizeof(change);
}

static inline change *parcel_change(const parcel *p, size_t number)
{
    return (change *)p->changes.data + number;
}

/* Adds the sk_edit of every change in a list of parcels. */
sk_status parcels_list_edits(sk_buf *edits, const parcel *parcels, sk_error *err);

/* Where parcels go: to the indexes, or to Kafka. */
typedef struct destination {
    const char *name; /* the same for all daemons that may run side by side */
    size_t lanes;     /* how many deliveries of one table may be under way at once, ... */
    size_t threads;   /* ... and how many in all */
    bool wants_values;
    /* Takes a list, and returns once nothing in it can be lost. After a failure, it comes again. */
    sk_status (*deliver)(void *context, const parcel *parcels, sk_error *err);
    void *context;
} destination;

/* Calls `deliver`, counts that, and logs a failure. */
sk_status destination_deliver(const destination *to, const parcel *parcels, sk_error *err);

#endif
