/* Reads the system's time zone files, for the encoding date('pattern', 'zone'). */
#ifndef SK_CATALOG_ZONEINFO_H
#define SK_CATALOG_ZONEINFO_H

#include "base/arena.h"
#include "base/error.h"

/* An sk_zone_reader: the file `zone` under $TZDIR, or else under /usr/share/zoneinfo. */
sk_status sk_zoneinfo_read(sk_slice *tzif, sk_arena *arena, const char *zone, sk_error *err);

#endif
