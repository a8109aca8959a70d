#include "core/stamp.h"

enum { WORD = 8, HEADER = 1 + WORD, MAX_TOKENS = 6 };

static size_t token_count(sk_slice stamp)
{
    return stamp.size ? (stamp.size - HEADER) / WORD : 0;
}

static uint64_t token_at(sk_slice stamp, size_t age)
{
    return sk_load_be(stamp.data + HEADER + age * WORD, WORD);
}

bool sk_stamp_is_valid(sk_slice stamp)
{
    return !stamp.size ||
           (stamp.size > HEADER && (stamp.size - HEADER) % WORD == 0 && stamp.data[0] <= 1);
}

bool sk_stamp_is_live(sk_slice stamp)
{
    return stamp.size && stamp.data[0];
}

int64_t sk_stamp_version(sk_slice stamp)
{
    return stamp.size ? (int64_t)sk_load_be(stamp.data + 1, WORD) : 0;
}

uint64_t sk_stamp_token(sk_slice stamp)
{
    return stamp.size ? token_at(stamp, 0) : 0;
}

void sk_stamp_add(sk_buf *out, sk_slice before, bool live, int64_t version, uint64_t token)
{
    sk_buf_add_byte(out, live);
    sk_buf_add_be(out, WORD, (uint64_t)version);
    sk_buf_add_be(out, WORD, token);
    for (size_t i = 0; i < SK_MIN(token_count(before), MAX_TOKENS - 1); i++)
        sk_buf_add_be(out, WORD, token_at(before, i));
}

sk_fate sk_stamp_fate(sk_slice stamp, uint64_t token, uint64_t base)
{
    size_t count = token_count(stamp);
    if (sk_stamp_token(stamp) == base) return SK_UNDECIDED;
    for (size_t age = 0; age < count; age++) {
        if (token_at(stamp, age) == token) return SK_LANDED;
        if (token_at(stamp, age) == base) return SK_BEATEN;
    }
    /* A list that is not full goes back to the row's first stamp. */
    return !base && count < MAX_TOKENS ? SK_BEATEN : SK_FORGOTTEN;
}
