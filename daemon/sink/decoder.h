/* Turns what a region server sends on one connection into parcels. It knows no sockets.
 *
 * A call may be as large as any entry of the log, so it is never held whole. Its list of entries
 * is; its cells are read as they pass, and values that nobody wants are skipped. What has gathered
 * can be taken at any time. store/hbase/wire.h draws the frames. */
#ifndef DAEMON_SINK_DECODER_H
#define DAEMON_SINK_DECODER_H

#include "parcel.h"

enum {
    MAX_KEPT_KEY = 64 << 10,   /* of a cell; a longer one loses its qualifier */
    MAX_KEPT_VALUE = 64 << 10, /* a longer one is only measured */
    CHANGE_WEIGHT = 128 << 10, /* a row's further cells start another change */
};

typedef struct decoder decoder;

/* NULL if memory ran out. */
decoder *decoder_new(bool keeps_values);
void decoder_free(decoder *d);

/* Consumes *in up to the end of a call, and then sets *call_ended. After a failure the stream is
 * beyond repair. */
sk_status decoder_feed(bool *call_ended, decoder *d, sk_slice *in, sk_error *err);

/* Hands over the changes of the current call that have not been taken yet, perhaps none. */
sk_status decoder_take(parcel **p, decoder *d, sk_error *err);

/* The weight of those changes, and of all that the decoder holds. */
size_t decoder_gathered(const decoder *d);
size_t decoder_weight(const decoder *d);

#endif
