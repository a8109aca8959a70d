/* Finds the definition of a table that the log names. Any number of threads may share a directory.
 */
#ifndef SK_INDEX_DIRECTORY_H
#define SK_INDEX_DIRECTORY_H

#include <pthread.h>

#include "catalog/db.h"

/* The tables that had an asynchronous index when the catalog was last listed. */
typedef struct sk_directory {
    sidekey_db *db;
    pthread_mutex_t lock; /* guards the rest, and is never held across a call to the store */
    sk_buf pairs;         /* each table's name in the log and in the catalog, both terminated */
    uint64_t listed_at;
} sk_directory;

void sk_directory_init(sk_directory *directory, sidekey_db *db);
void sk_directory_free(sk_directory *directory);

/* Opens a view of the table, as fresh as its lease demands, or leaves it closed if the catalog has
 * no such table with an asynchronous index. Only a listing can tell that: it makes one unless
 * *listed is set, and then sets it. */
sk_status sk_directory_open(sk_view *view, bool *listed, sk_directory *directory,
                            sk_slice logged_name, sk_error *err);

/* Adds each table's name in the log, sized, from a listing at most a few seconds old. */
sk_status sk_directory_list(sk_buf *names, sk_directory *directory, sk_error *err);

#endif
