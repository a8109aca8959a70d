/* The feed: what `sidekey serve` calls to keep a catalog's asynchronous indexes in step.
 *
 * HBase ships its log to the daemon, as to a replication peer. An *edit* from there is only a hint
 * to read a row again, so duplicates, reordering and forgeries cost time and nothing else. A
 * *beacon* is an edit that Sidekey wrote itself, to learn when all before it have been indexed.
 * docs/protocol.md has the reasoning.
 *
 * Threads: any number may share a feed, and make any of these calls at once, but for closing it.
 * Each call blocks, and may be repeated after any failure. */
#ifndef SK_INDEX_FEED_H
#define SK_INDEX_FEED_H

#include "catalog/db.h"

typedef struct sk_feed sk_feed;

/* Fails with SIDEKEY_INVALID unless `db` is on HBase. The catalog need not exist yet. */
sk_status sk_feed_open(sk_feed **feed, sidekey_db *db, sk_error *err);
void sk_feed_close(sk_feed *feed);

/* Where HBase looks for the daemons. Each table has a peer of its own, and all lead here. */
typedef struct sk_feed_address {
    const char *quorum; /* ZooKeeper, as "HOST:PORT,HOST:PORT" */
    const char *znode;  /* the parent of `hbaseid` and `rs`; neither it nor its own need exist */
} sk_feed_address;

sk_status sk_feed_locate(sk_feed_address *address, sk_arena *arena, sk_feed *feed, sk_error *err);

/* What one entry of the log did to one row. */
typedef struct sk_edit {
    sk_slice table; /* as in the log: "namespace:name" or, in the default namespace, "name" */
    sk_slice row;
    uint64_t sequence; /* the entry's log_sequence_number; 0 if it is known to be visible */
    /* The cells put or deleted. An empty qualifier stands for the whole family, as it does in a
     * family's delete marker. No cells at all stand for any. */
    const sk_cell_name *cells;
    size_t cell_count;
} sk_edit;

/* Returns once readers of the table see the edits, which can reach the daemon before that. */
sk_status sk_feed_await_visible(sk_feed *feed, const sk_edit *edits, size_t count, sk_error *err);

/* Returns once the edits are visible and every asynchronous index holds their rows. They may be of
 * any tables, in any order. Beacons, and edits that concern no index, are passed over. It takes
 * some 50 bytes for each edit, and works through their rows a few thousand at a time. */
sk_status sk_feed_index(sk_feed *feed, const sk_edit *edits, size_t count, sk_error *err);

/* For when edits were lost: returns once every asynchronous index is outdated, and readers know. */
sk_status sk_feed_cut(sk_feed *feed, sk_error *err);

/* A beacon is an edit of one cell, and all that it says is in its row and that cell's name. */
bool sk_edit_is_beacon(const sk_edit *edit);

/* Records the arrival of those of the edits that are beacons. Call it only once all that came
 * before them is indexed. Where the feed is divided, as among Kafka's partitions, each of the
 * `parts` must carry every beacon, and these came by number `part`, from 0. Otherwise pass 0 and 1.
 */
sk_status sk_feed_record_beacons(sk_feed *feed, const sk_edit *edits, size_t count, unsigned part,
                                 unsigned parts, sk_error *err);

enum { SK_FEED_TICK_MS = 500 };

/* Call this every SK_FEED_TICK_MS. It sends the beacons that measure lag, and that keep HBase's log
 * readers from backing off, into every table that has an asynchronous index by now. */
sk_status sk_feed_tick(sk_feed *feed, sk_error *err);

#endif
