/* Finds the header of a CSV or TSV file, and with it the dialect. */
#ifndef CLI_LOAD_HEADER_H
#define CLI_LOAD_HEADER_H

#include "load/csv.h"
#include "load/loader.h"

/* Consumes what lies above the header, and leaves the header, still unconsumed, in `record`. */
sk_status header_find(csv_dialect *dialect, csv_record *record, loader *l, sk_error *err);

#endif
