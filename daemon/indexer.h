/* The destination that keeps the indexes: rows first, and then the beacons that came with them. */
#ifndef DAEMON_INDEXER_H
#define DAEMON_INDEXER_H

#include "parcel.h"

destination indexer_of(sk_feed *feed);

#endif
