/* Column types, and values of them: converting, comparing and printing.
 *
 * A value is *canonical* for a type when it has the type's kind and fits it: integers are in
 * range, text is valid UTF-8, dates and timestamps lie in the years 0000 to 9999, a double is
 * neither NaN nor -0, a REAL is the double nearest to its float's shortest decimal form (0.1, not
 * 0.10000000149), a DECIMAL(p,s) has scale s, and a plain DECIMAL has no trailing zeros. Equal
 * canonical values are therefore identical, whether they came from a row or from an index. */
#ifndef SK_CORE_VALUE_H
#define SK_CORE_VALUE_H

#include "base/buf.h"

typedef sidekey_value sk_value;

typedef enum sk_type_id {
    SK_TEXT,
    SK_BLOB,
    SK_BOOLEAN,
    SK_SMALLINT,
    SK_INT,
    SK_BIGINT,
    SK_REAL,
    SK_DOUBLE,
    SK_DECIMAL,
    SK_DATE,
    SK_TIMESTAMP,
} sk_type_id;

typedef struct sk_type {
    sk_type_id id;
    uint8_t precision; /* DECIMAL: 1 to 38, or 0 for any number of up to 38 digits */
    uint8_t scale;
} sk_type;

sidekey_kind sk_type_kind(sk_type type);

enum { SK_TYPE_NAME_SIZE = 24 };

/* The type as SQL spells it, such as "DECIMAL(12,2)". Returns `name`. */
const char *sk_type_name(char name[SK_TYPE_NAME_SIZE], sk_type type);

static inline bool sk_is_null(const sk_value *value)
{
    return value->kind == SIDEKEY_NULL;
}

/* Makes `in` canonical for `type`, or fails with SIDEKEY_INVALID and a message that shows the
 * value, if that would lose anything; only REAL and DOUBLE round. NULL stays NULL. Text is parsed;
 * an integer is epoch milliseconds to a TIMESTAMP; a double below 1e13 counts as its 15 significant
 * digits to a DECIMAL; any value is its printed form to TEXT or BLOB. *out may borrow `in` or
 * `buffer`. */
sk_status sk_value_convert(sk_value *out, char buffer[SIDEKEY_FORMAT_SIZE], const sk_value *in,
                           sk_type type, sk_error *err);

/* sk_value_convert() from text, for a caller that needs no message. */
bool sk_value_parse(sk_value *out, sk_slice text, sk_type type);

/* Where a constant lies among the canonical values of a type. */
typedef enum sk_place {
    SK_AT,         /* it equals *out */
    SK_JUST_ABOVE, /* it is above *out and below the next value, as 2.5 is for 2 */
    SK_JUST_BELOW, /* it is below *out and above the value before */
} sk_place;

/* Like sk_value_convert(), for a constant that a column is compared with, which need not fit: 2.5
 * or 1e30 for an INT, noon for a DATE, invalid UTF-8 for TEXT. *out has the type's kind, and a
 * DECIMAL(p,s) scale s; past the type's range it may be any value that keeps *place true. Fails
 * only if the constant cannot be read as that sort of value at all. `in` is not NULL. */
sk_status sk_value_locate(sk_value *out, sk_place *place, char buffer[SIDEKEY_FORMAT_SIZE],
                          const sk_value *in, sk_type type, sk_error *err);

/* Orders two values of one kind; either may be NULL, which is lowest. */
int sk_value_compare(const sk_value *a, const sk_value *b);

/* Adds the value as a message should show it: NULL, 12.50, 'text'. Long values are cut short. */
void sk_value_show(sk_buf *out, const sk_value *value);

enum { SK_SHOWN_SIZE = 96 };

/* The same without allocating. Returns `shown`. */
const char *sk_value_shown(char shown[SK_SHOWN_SIZE], const sk_value *value);

/* Adds bytes as the HBase shell shows them, but leaves printable UTF-8 as it is: \xHH stands for
 * any other byte, and for a backslash. sk_unescape() is the inverse. */
void sk_escape(sk_buf *out, sk_slice bytes);
void sk_unescape(sk_buf *out, sk_slice text);

bool sk_is_utf8(sk_slice bytes);

#endif
