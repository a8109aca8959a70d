/* What the servers hold: HBase's tables, with one version of each cell.
 *
 * The highest timestamp wins. An erasure leaves a marker, which hides every put at or below it,
 * even one that comes later, until a compaction drops it. Between two puts the later wins a tie.
 * Nothing is freed before the run ends. */
#ifndef SIM_TABLES_H
#define SIM_TABLES_H

#include "store/cluster.h"
#include "world.h"

typedef struct sim_cell {
    struct sim_cell *next;
    sk_cell_name name;
    sk_slice value;
    int64_t time;    /* 0 if it holds no value */
    int64_t expires; /* the first moment at which it is gone; 0 for never */
    int64_t watched; /* the expiry for which an event is scheduled */
    int64_t marker;
} sim_cell;

typedef struct sim_row {
    struct sim_row *next; /* in key order */
    sk_slice key;
    sim_cell *cells; /* by name */
    int64_t marker;  /* on every family */
} sim_row;

typedef struct sim_table {
    struct sim_table *next;
    sim_world *world;
    const char *name;
    uint64_t incarnation;
    bool index;
    const struct sim_job *creator;
    sk_family *families; /* by name */
    size_t family_count;
    const sk_key_range *regions;
    size_t region_count;
    sim_row *rows;
} sim_table;

sim_table *table_create(sim_world *world, const sk_blueprint *blueprint);
void table_truncate(sim_table *table);

/* NULL if it was never written. */
const sim_row *table_row(const sim_table *table, sk_slice key);

/* The first row of the range past the key `after`, which may be NULL. It may have no cells. */
const sim_row *table_next_row(const sim_table *table, sk_key_range range, const sk_slice *after,
                              bool reverse);

/* What a scan with these options shows of `row`, which may be NULL. Leaves out->key alone. */
void table_read(sk_row *out, sk_arena *arena, const sim_row *row, const sk_scan *options);

/* SK_APPLIED or SK_CONDITION_FAILED. The mutation's bytes must last for the run. */
sk_write_outcome table_apply(sim_table *table, const sk_stored_table *shape,
                             const sk_mutation *mutation);

/* Drops the markers that are older than `kept_ms`; with 0, all of them. */
void table_compact(sim_table *table, int64_t kept_ms);

/* Drops the cells whose time has come. Returns whether there were any. */
bool table_expire(sim_table *table);

#endif
