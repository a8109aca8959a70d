#include "shape.h"

static const int64_t FIRST_TIME_MS = 1700000000000;
static const uint64_t STRIDE = 1000000007; /* a prime, so its multiples visit every row */

/* A bijection that scatters its input. */
static uint64_t mix(uint64_t n)
{
    for (int round = 0; round < 3; round++) {
        n = (n + 1) * 0x9E3779B97F4A7C15;
        n ^= n >> 31;
    }
    return n;
}

uint64_t shape_number(const shape *s, size_t column, uint64_t row)
{
    uint64_t owner = row % s->owners, noise = mix(row * MAX_COLUMNS + column);
    uint64_t prefix = (owner << 32) / s->owners;
    switch (column) {
    case KEY: return s->clustered ? prefix << 32 | row : noise;
    case OWNER: return s->keyed_by_owner ? prefix : owner;
    case STATE: return noise % s->states;
    case TIME: return row;
    default: return s->kinds[column] == SIDEKEY_TEXT ? noise : noise % 1000000;
    }
}

sidekey_value shape_value(char text[MAX_WIDTH], const shape *s, size_t column, uint64_t number)
{
    size_t width = s->widths[column];
    switch (s->kinds[column]) {
    case SIDEKEY_INTEGER: return sidekey_integer((int64_t)number);
    case SIDEKEY_DECIMAL: return sidekey_scaled((int64_t)number, 2);
    case SIDEKEY_TIMESTAMP: return sidekey_timestamp(FIRST_TIME_MS + (int64_t)number * 1000);
    default:
        for (size_t i = 0; i < width; i++)
            text[width - 1 - i] = "0123456789abcdef"[number >> (i % 16 * 4) & 15];
        return sidekey_text_n(text, width);
    }
}

question shape_question(const shape *s, operation kind, uint64_t serial)
{
    uint64_t noise = mix(serial), other = mix(noise);
    if (kind == PAGE || kind == RANGE) {
        uint64_t first = noise % (s->owners / s->block / 2) * 2 * s->block;
        return (question){kind, 0, first + (kind == PAGE ? other % s->block : 0), first + s->block};
    }
    if (s->keyed_by_owner)
        return (question){kind, other % s->states, noise % s->owners, s->rows / 2};
    uint64_t wanted = kind == LOOKUP_PAGE ? PAGE_ROWS * 5 : s->block * (s->rows / s->owners);
    uint64_t span = wanted * s->states, from = noise % (s->rows / 2 - span + 1);
    return (question){kind, other % s->states, from, from + span};
}

/* The rows that may be written, from the middle of the table on. A quarter of `rows` exist. */
static uint64_t writable_row(const shape *s, uint64_t place)
{
    uint64_t pairs = s->rows / s->block / 2;
    return ((pairs / 2 + place / s->block) * 2 + 1) * s->block + place % s->block;
}

change shape_change(const shape *s, operation kind, uint64_t serial)
{
    uint64_t existing = s->rows / 4;
    if (kind == INSERT || kind == BATCH) {
        uint64_t row = writable_row(s, existing + serial);
        return (change){row, STATE, shape_number(s, STATE, row)};
    }
    if (kind == UPDATE_HOT)
        return (change){writable_row(s, serial % 2), STATE, serial / 2 % s->states};
    uint64_t row = writable_row(s, serial % existing * STRIDE % existing);
    if (kind == UPDATE_NOTE) return (change){row, NOTE, mix(serial)};
    return (change){row, STATE, (shape_number(s, STATE, row) + 1 + serial / existing) % s->states};
}
