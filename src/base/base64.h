/* Base64 in the alphabet for URLs, without padding. */
#ifndef SK_BASE_BASE64_H
#define SK_BASE_BASE64_H

#include "base/buf.h"

/* Encodes the buffer's bytes from `start` on, in place. */
void sk_base64_encode(sk_buf *buf, size_t start);

/* Decodes into `room`, which is as long as the text. False for a character outside the alphabet. */
bool sk_base64_decode(sk_slice *bytes, uint8_t *room, const char *text);

#endif
