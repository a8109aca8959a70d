/* What the parts of the HBase store share. From the bottom up:
 *
 *     wire, fault          frames and cells; what each exception means
 *     security/            Kerberos and TLS, as bytes in and bytes out
 *     channel, link        one socket; a session's connections and calls
 *     address, site        where the cluster is said to be
 *     zookeeper, registry  where its master and hbase:meta are now
 *     regions, meta        where any region is: the cache, and the lookups that fill it
 *     scanner, multi       ranges of rows, and lists of them, through every retry
 *     relay                a long range, by several scanners at once
 *     scan, get, mutate    the store's calls, with `unpack` turning cells into rows
 *     comb, race           a get as scans, and the choice between the two
 *     girth                whether a get names its cells
 *     hfile, bulk_load     rows as files, and their way to the servers
 *
 * Looking up a region is itself a scan, of hbase:meta, whose own place the registry knows. */
#ifndef SK_STORE_HBASE_INTERNAL_H
#define SK_STORE_HBASE_INTERNAL_H

#include "store/hbase/address.h"
#include "store/hbase/link.h"
#include "store/hbase/regions.h"
#include "store/hbase/timing.h"

#define SK_META_TABLE "hbase:meta"

typedef struct sk_hbase_session sk_hbase_session;

typedef struct sk_hbase {
    sk_store base;
    sk_arena arena; /* for what never changes */
    sk_address address;
    sk_security security;
    const char *user; /* NULL with Kerberos */
    uint64_t timeout_ms;
    uint64_t seed;
    atomic_uint_fast64_t draws;
    atomic_size_t good_seed; /* the one of the address's seeds to ask first */
    sk_region_cache regions;
    struct sk_admin *admin;
    atomic_uint policy;                      /* as the master last told it, ... */
    atomic_uint_fast64_t policy_asked_at_ms; /* ... 0 if it never has */

    pthread_mutex_t lock;        /* guards the rest */
    char master[SK_SERVER_NAME]; /* empty if it is not known */
    sk_hbase_session *idle;      /* ended sessions, with their connections open */
    size_t idle_count;
} sk_hbase;

/* How large gets from one table have fared. */
typedef struct sk_race {
    uint64_t table;         /* a hash of its name */
    uint64_t ns_per_key[2]; /* by Gets and by a comb; 0 until tried */
    uint64_t streak_ns;     /* spent in the faster since the slower had a turn */
    size_t row_bytes;
} sk_race;

/* How large the rows of one table have been. */
typedef struct sk_girth {
    uint64_t table; /* a hash of its name */
    size_t gets, largest_row;
} sk_girth;

struct sk_hbase_session {
    sk_session base;
    sk_hbase *store;
    sk_link link;
    size_t scanners;  /* that are open, and share its memory */
    sk_arena scratch; /* holds a message while it is made or read; never across a wait */
    sk_race race;
    sk_girth girth;
    sk_hbase_session *next_idle;
};

typedef struct sk_hbase_reader {
    sk_reader base;
    sk_status (*read)(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                      sk_error *err);
    void (*close)(sk_reader *reader);
} sk_hbase_reader;

static inline sk_hbase_session *sk_hbase_session_of(sk_session *session)
{
    return (sk_hbase_session *)session;
}

static inline bool sk_is_meta(const char *table)
{
    return strcmp(table, SK_META_TABLE) == 0;
}

uint64_t sk_hbase_random(sk_store *store);

/* ---- retry.c --------------------------------------------------------------------------------- */

/* How long one attempt waits for a silent server: a share of the timeout, so that others follow. */
uint64_t sk_patience_ms(const sk_hbase *store);

/* A request to a region's server, counted in the session unless it is for hbase:meta. */
sk_request sk_region_request(sk_hbase_session *session, const sk_region *region, const char *method,
                             const ProtobufCMessage *message);

typedef struct sk_retry {
    uint64_t deadline;
    unsigned failures;
} sk_retry;

/* Takes the failure in *err. Returns SIDEKEY_OK, after a pause, if another attempt should follow,
 * and otherwise that failure. */
sk_status sk_retry_pause(sk_retry *retry, sk_hbase_session *session, sk_error *err);

/* False once the deadline has passed, or the store is cancelled. */
bool sk_may_wait(const sk_hbase_session *session, uint64_t deadline);

/* Puts the table in front of a failure, and says so if it was time that ran out. */
sk_status sk_table_failure(const sk_hbase *store, const char *table, sk_status status,
                           sk_error *err);

/* ---- registry.c ------------------------------------------------------------------------------ */

typedef enum sk_role { SK_ROLE_META, SK_ROLE_MASTER } sk_role;

/* Asks the seeds in turn, until one answers. *server is empty if none has the role now. */
sk_status sk_registry_find(char server[SK_SERVER_NAME], sk_hbase_session *session, sk_role role,
                           uint64_t deadline, sk_error *err);

/* Makes one call to any server, waits for it, and decodes its answer into the arena. */
sk_status sk_call_server(sk_master_call *call, sk_arena *arena, sk_hbase_session *session,
                         const char *server, const char *service, uint64_t deadline, sk_error *err);

/* ---- meta.c ---------------------------------------------------------------------------------- */

/* Sets *region, for the caller to release. Looks it up if it is not cached, and fails with
 * SIDEKEY_UNAVAILABLE if it has no server just now, or if hbase:meta had none until the deadline.
 */
sk_status sk_locate(sk_region **region, sk_hbase_session *session, const sk_spot *spot,
                    uint64_t deadline, sk_error *err);

/* Caches that hbase:meta is at a server, and returns it as sk_region_new() does. */
sk_region *sk_place_meta(sk_hbase *store, const char *server);

sk_status sk_hbase_identify(uint64_t *incarnations, sk_session *session, const char *const *tables,
                            size_t count, sk_error *err);

/* ---- scan.c, get.c and mutate.c -------------------------------------------------------------- */

sk_status sk_hbase_scan(sk_reader **out, sk_session *session, const sk_scan *scan, sk_error *err);
sk_status sk_hbase_peek(const sk_raw_cell **cells, size_t *count, sk_arena *arena,
                        sk_session *session, const char *table, sk_key_range range, bool reverse,
                        size_t rows, size_t bytes, sk_error *err);
sk_status sk_hbase_get(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err);
sk_status sk_hbase_mutate(sk_session *session, const sk_write *writes, size_t count, sk_error *err);

/* ---- read_point.c ---------------------------------------------------------------------------- */

sk_status sk_hbase_read_point(uint64_t *sequence, sk_buf *end, sk_session *session,
                              const char *table, sk_slice key, sk_error *err);

/* ---- comb.c and race.c ----------------------------------------------------------------------- */

/* For a get with neither history nor a question. *out is NULL if its keys do not suit a comb. */
sk_status sk_hbase_comb(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err);
sk_status sk_hbase_get_fastest(sk_reader **out, sk_session *session, const sk_get *get,
                               sk_error *err);

/* ---- bulk_load.c ----------------------------------------------------------------------------- */

sk_status sk_hbase_bulk_load(sk_session *session, const sk_bulk_load *load, sk_error *err);

#endif
