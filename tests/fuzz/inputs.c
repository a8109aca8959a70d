/* The definitions that the fuzzer plans against, and the rows and seeds that it starts from. */
#include "fuzz/hook_fuzz.h"

#include "core/note.h"
#include "unit/server/calls.h"

/* Every table has these cells, so that any row bears on any of them. The last two are in none. */
static const char *const QUALIFIERS[] = {"a", "b", "c", "d", "e", "f", "other", "_sk"};

static const struct {
    const char *sql, *more;
    index_spec indexes[8];
    const char *key, *values[6];
} DEFINITIONS[DEFINITION_COUNT] = {
    {"CREATE TABLE t (k BLOB PRIMARY KEY, u TEXT FROM KEY split('_', 0), n BIGINT FROM KEY "
     "split('_', 1) reverse ENCODING padded(4), a TEXT, b INT, c DECIMAL(12,2), d DOUBLE, "
     "e BOOLEAN, f BLOB FROM 'e:f', low TEXT AS (lower(trim(a, ' x')) || u), "
     "part BLOB AS (substr(f, b, 3)), shown TEXT AS (coalesce(d, c, e) || length(a)))",
     NULL,
     {{"CREATE INDEX i ON t (a, b DESC) INCLUDE (c, f)"},
      {"CREATE INDEX j ON t (low)", .more = ",\"skips_nulls\":true,\"journal\":\"j\""},
      {"CREATE INDEX l ON t (n, part) WHERE e AND (b < 0 OR b BETWEEN 5 AND 2000000000)"},
      {"CREATE INDEX m ON t (shown DESC)", "announcing", .more = ",\"buckets\":8"},
      {"CREATE INDEX o ON t (c)", .maintenance = "client"},
      {"CREATE INDEX p ON t (d)", "idle"},
      {"CREATE LOCAL INDEX q ON t (u, a DESC) INCLUDE (b)"}},
     "ann_2400",
     {" Text", "abcd", "\1\2\3\4\5", "?1234567", "\xff", "bytes"}},
    {"CREATE TABLE t (k TEXT PRIMARY KEY, a TEXT, b BIGINT, c DECIMAL, d TIMESTAMP, e DATE "
     "ENCODING date('yyyyMMdd', 'America/New_York'), f REAL FROM 'e:f', city TEXT AS (a ->> "
     "'$.at.city'), last DECIMAL(9,3) AS (a ->> '$.n[#-1]'), whole TEXT AS (a ->> 'at'), "
     "day DATE AS (date(d)), size INT AS (a ->> '$.n[0]')) WITH (encoding = 'text')",
     ",\"ttl_ms\":[9,9,9,9,9,0]",
     {{"CREATE INDEX i ON t (city, day DESC) INCLUDE (whole)"},
      {"CREATE INDEX j ON t (last, size) WHERE b IN (1, 2, 42)"},
      {"CREATE INDEX l ON t (e, c) INCLUDE (f)", .more = ",\"buckets\":4,\"salt\":\"rowkey\""},
      {"CREATE INDEX m ON t (f) WHERE f IS NOT NULL"}},
     "row",
     {"{\"at\": {\"city\": \"\\u00e9\"}, \"n\": [1, 2.5e1]}", "42", "-12.50",
      "2026-03-01 08:00:00.123+08", "20260308", "1.5e3"}},
    {"CREATE TABLE t (k BIGINT PRIMARY KEY, a DECIMAL, b TIMESTAMP, c TIMESTAMP ENCODING "
     "epoch_seconds, d TIMESTAMP ENCODING date('yyyy-M-d H:mm:ss.SSSXXX', 'UTC'), e SMALLINT, "
     "f REAL FROM 'e:f', g TEXT AS (upper(a || b))) WITH (encoding = 'phoenix')",
     NULL,
     {{"CREATE INDEX i ON t (a DESC, b, c, d, e, f)"},
      {"CREATE INDEX j ON t (k DESC) INCLUDE (g)", "building"}},
     "12345678",
     {"\xc1\x0d\x33", "\x80\1\1\1\1\1\1\1", "1234", "2026-3-1 8:00:00.123+08:00", "ab", "abcd"}},
};

void add_definition(sk_buf *record, size_t number)
{
    add_record(record, DEFINITIONS[number].sql, DEFINITIONS[number].more,
               DEFINITIONS[number].indexes);
}

/* ---- Scripts ---------------------------------------------------------------------------------
 *
 *     script = (key size (1) | key | note (1) | cell* | END)*
 *     cell   = part and type (1) | column (1) | timestamp (1) | sequence, TTLs and versions (1)
 *              | size (1) | value */

enum { END = 0xff };

static uint8_t next_byte(sk_slice *script)
{
    uint64_t byte;
    return sk_take_be(&byte, script, 1) ? (uint8_t)byte : END;
}

static sk_slice next_bytes(sk_slice *script)
{
    uint8_t size = next_byte(script);
    sk_slice bytes = sk_slice_head(*script, size);
    *script = sk_slice_skip(*script, bytes.size);
    return bytes;
}

static void add_scripted_cell(sk_buf *parts, uint8_t head, sk_slice *script)
{
    static const uint8_t PARTS[] = {STORED_PART, WRITTEN_PART, OTHER_PART, STORED_PART};
    static const uint8_t TYPES[] = {PUT, DELETE, DELETE_COLUMN, DELETE_FAMILY,
                                    DELETE_FAMILY_VERSION};
    static const int64_t TTLS[] = {0, 3, 9, INT64_MAX};
    size_t part = PARTS[head % 4], column = next_byte(script) % SK_COUNT(QUALIFIERS);
    int64_t time = next_byte(script);
    uint8_t rest = next_byte(script);
    add_family(&parts[part], column == 5 ? "e" : "d", rest & 3, TTLS[rest >> 2 & 3]);
    add_cell(&parts[part], TYPES[head / 4 % SK_COUNT(TYPES)], time == END ? INT64_MAX : time,
             part == WRITTEN_PART ? WRITTEN : rest >> 6, TTLS[rest >> 4 & 3], QUALIFIERS[column],
             next_bytes(script));
}

static void add_scripted_note(sk_buf *note, uint8_t kind, sk_slice key)
{
    if (kind == SK_NOTE_WRITE || kind == SK_NOTE_REPAIR || kind == SK_NOTE_LOAD)
        sk_buf_add_byte(note, kind);
    if (kind == SK_NOTE_WRITE) sk_buf_add_be(note, 8, sk_guard_of(false, (sk_slice){0}, 0));
    if (kind != SK_NOTE_REPAIR) return;
    sk_buf_add_be(note, 8, 77);
    for (uint64_t id = FIRST_INDEX_ID; id < FIRST_INDEX_ID + 6; id++) {
        sk_buf_add_be(note, 8, id);
        sk_buf_add_sized32(note, key);
    }
}

void add_scripted_rows(sk_buf *rows, sk_slice script)
{
    while (script.size) {
        sk_buf parts[PART_COUNT] = {0};
        sk_slice key = next_bytes(&script);
        add_scripted_note(&parts[NOTE_PART], next_byte(&script), key);
        for (uint8_t head; (head = next_byte(&script)) != END;)
            add_scripted_cell(parts, head, &script);
        add_row(rows, key, parts);
    }
}

static const uint8_t NOTES[] = {0, SK_NOTE_WRITE, SK_NOTE_REPAIR, SK_NOTE_LOAD};
enum { SCRIPT_COUNT = 4 * SK_COUNT(NOTES) * DEFINITION_COUNT };

void add_script(sk_buf *script, size_t number)
{
    size_t definition = number % DEFINITION_COUNT, variant = number / DEFINITION_COUNT;
    size_t twist = variant / SK_COUNT(NOTES);
    sk_buf_add_sized(script, sk_slice_str(DEFINITIONS[definition].key));
    sk_buf_add_byte(script, NOTES[variant % SK_COUNT(NOTES)]);
    for (size_t i = 0; i < 12; i++) {
        bool again = i >= 6;
        uint8_t head[] = {again ? 1 + 4 * (twist * i % 5) : i % 2, i % 6, 20 + twist * i % 7,
                          1 + 4 * twist * i};
        sk_buf_add(script, sk_slice_of(head, sizeof head));
        sk_buf_add_sized(script,
                         sk_slice_str(DEFINITIONS[definition].values[(i + again * twist) % 6]));
    }
    sk_buf_add_byte(script, END);
}

bool add_seed(sk_buf *input, size_t number)
{
    if (number < DEFINITION_COUNT) {
        sk_buf_add_byte(input, FUZZ_RECORD);
        sk_buf_add_byte(input, UINT8_MAX);
        add_definition(input, number);
        return true;
    }
    number -= DEFINITION_COUNT;
    if (number / 2 >= SCRIPT_COUNT) return false;
    sk_buf script = {0};
    add_script(&script, number / 2);
    sk_buf_add_byte(input, number % 2 ? FUZZ_ROWS : FUZZ_SCRIPT);
    sk_buf_add_byte(input, number / 2 % DEFINITION_COUNT);
    (number % 2 ? add_scripted_rows : sk_buf_add)(input, sk_buf_slice(&script));
    sk_buf_free(&script);
    return true;
}
