/* Takes a reader's rows one at a time. Each lives until the next is taken. */
#ifndef SK_STORE_STREAM_H
#define SK_STORE_STREAM_H

#include "store/store.h"

typedef struct sk_stream {
    sk_reader *reader;
    size_t next, count;
    sk_row rows[64];
} sk_stream;

static inline void sk_stream_init(sk_stream *stream, sk_reader *reader)
{
    stream->reader = reader;
    stream->next = stream->count = 0;
}

/* *row is NULL at the end. */
static inline sk_status sk_stream_next(const sk_row **row, sk_stream *stream, sk_error *err)
{
    if (stream->next == stream->count) {
        stream->next = stream->count = 0;
        SK_TRY(sk_read(stream->rows, &stream->count, SK_COUNT(stream->rows), stream->reader, err));
    }
    *row = stream->count ? &stream->rows[stream->next++] : NULL;
    return SIDEKEY_OK;
}

/* The answer for the next key of a get, which is never NULL. */
static inline sk_status sk_stream_answer(const sk_row **row, sk_stream *stream, sk_error *err)
{
    SK_TRY(sk_stream_next(row, stream, err));
    return *row ? SIDEKEY_OK : sk_fail(err, SIDEKEY_CORRUPT, "the store left a get unanswered");
}

#endif
