/* Decimals as Java programs store them: by HBase's Bytes.toBytes(BigDecimal), and by Phoenix. The
 * readers return false for bytes that are no such number. */
#ifndef SK_CORE_BIGDECIMAL_H
#define SK_CORE_BIGDECIMAL_H

#include "base/buf.h"
#include "core/numeral.h"

bool sk_bigdecimal_read(sk_numeral *numeral, sk_slice bytes);
void sk_bigdecimal_write(sk_buf *out, sk_decimal number);

bool sk_phoenix_decimal_read(sk_numeral *numeral, sk_slice bytes);
void sk_phoenix_decimal_write(sk_buf *out, sk_decimal number);

#endif
