#include "store/hbase/relay.h"

#include <stdlib.h>

enum {
    PIECE_ROWS = 2048,
    MOST_SCANNERS = 12, /* of the session: with so many, the rest of a piece is read as it is */
    PLACES = 3,         /* of a key, after what the bounds share, that place the middle */
};

typedef struct sk_piece {
    struct sk_piece *next;
    sk_scanner *scanner;
    sk_key_range range;
    uint8_t bounds[];
} piece;

/* ---- The middle of a range ------------------------------------------------------------------- */

static const char HEX[] = "0123456789abcdef";

static bool is_hex_at(sk_slice key, size_t at)
{
    return at < key.size && key.data[at] && strchr(HEX, key.data[at]);
}

/* The start of a key, as a number in base 16 or 256. */
static uint32_t number_of(sk_slice key, bool hex)
{
    uint32_t number = 0;
    for (size_t at = 0; at < PLACES; at++) {
        uint32_t byte = at < key.size ? key.data[at] : 0, digit = 0;
        while (hex && digit < 15 && (uint8_t)HEX[digit] < byte)
            digit++;
        number = hex ? number << 4 | digit : number << 8 | byte;
    }
    return number;
}

/* Adds a guess, which may even lie outside. Keys that are spelt in digits use few of a byte's
 * values, so they are halved as numerals. */
static void add_middle(sk_buf *out, sk_key_range range)
{
    size_t shared = 0;
    while (shared < SK_MIN(range.start.size, range.end.size) &&
           range.start.data[shared] == range.end.data[shared])
        shared++;
    bool hex = is_hex_at(range.start, shared) && is_hex_at(range.end, shared);
    uint32_t low = number_of(sk_slice_skip(range.start, shared), hex),
             high = range.end.size ? number_of(sk_slice_skip(range.end, shared), hex) : 0xffffff,
             middle = (low + high) / 2;
    sk_buf_add(out, sk_slice_head(range.start, shared));
    for (unsigned place = PLACES; place-- > 0;)
        sk_buf_add_byte(out, hex ? (uint8_t)HEX[middle >> 4 * place & 15]
                                 : (uint8_t)(middle >> 8 * place));
}

static bool lies_inside(sk_slice key, sk_key_range range)
{
    return sk_slice_compare(key, range.start) > 0 &&
           (!range.end.size || sk_slice_compare(key, range.end) < 0);
}

/* ---- Pieces ---------------------------------------------------------------------------------- */

/* Starts on a range below all the other pieces: on its first `rows`, or with 0 on all of it. */
static sk_status push(sk_relay *relay, sk_key_range range, size_t rows, sk_error *err)
{
    piece *own = malloc(sizeof *own + range.start.size + range.end.size);
    if (!own) return sk_no_memory(err);
    uint8_t *end = own->bounds + range.start.size;
    *own = (piece){relay->pieces, NULL, {{own->bounds, range.start.size}, {end, range.end.size}}};
    if (range.start.size) memcpy(own->bounds, range.start.data, range.start.size);
    if (range.end.size) memcpy(end, range.end.data, range.end.size);
    relay->pieces = own;

    sk_scanner_spec spec = relay->spec;
    spec.scan.ranges = &own->range;
    spec.scan.expected = rows;
    return sk_scanner_open(&own->scanner, relay->session, &spec, err);
}

static void drop_spent(sk_relay *relay)
{
    if (relay->spent) sk_scanner_close(relay->spent->scanner);
    free(relay->spent);
    relay->spent = NULL;
}

static void spend_first(sk_relay *relay)
{
    drop_spent(relay);
    relay->spent = relay->pieces;
    relay->pieces = relay->spent->next;
}

static sk_status divide(sk_relay *relay, sk_key_range rest, sk_error *err)
{
    sk_buf guess = {0};
    add_middle(&guess, rest);
    sk_slice middle = sk_buf_slice(&guess);
    bool halves =
        !guess.failed && relay->session->scanners < MOST_SCANNERS && lies_inside(middle, rest);
    sk_status status = SIDEKEY_OK;
    if (halves) {
        status = push(relay, (sk_key_range){middle, rest.end}, PIECE_ROWS, err);
        rest.end = middle;
    }
    if (!status) status = push(relay, rest, halves ? PIECE_ROWS : 0, err);
    sk_buf_free(&guess);
    return status;
}

/* ---- The interface --------------------------------------------------------------------------- */

bool sk_relay_suits(const sk_scan *scan)
{
    return scan->range_count == 1 && !scan->expected && !scan->reverse && !scan->bulk &&
           !(scan->sample > 0) && !scan->question.size;
}

sk_status sk_relay_open(sk_relay *relay, sk_hbase_session *session, const sk_scanner_spec *spec,
                        sk_error *err)
{
    *relay = (sk_relay){session, *spec};
    return push(relay, spec->scan.ranges[0], PIECE_ROWS, err);
}

sk_status sk_relay_next(sk_slice *cells, sk_relay *relay, sk_error *err)
{
    drop_spent(relay);
    for (*cells = (sk_slice){0}; relay->pieces && !cells->size;) {
        piece *first = relay->pieces;
        SK_TRY(sk_scanner_next(cells, first->scanner, err));
        if (cells->size && !sk_scanner_has_paused(first->scanner)) break;
        spend_first(relay);
        sk_buf start = {0};
        bool goes_on = cells->size && sk_scanner_add_position(&start, first->scanner);
        sk_status status = sk_buf_check(&start, err);
        if (!status && goes_on)
            status = divide(relay, (sk_key_range){sk_buf_slice(&start), first->range.end}, err);
        sk_buf_free(&start);
        SK_TRY(status);
    }
    return SIDEKEY_OK;
}

void sk_relay_close(sk_relay *relay)
{
    while (relay->pieces)
        spend_first(relay);
    drop_spent(relay);
}
