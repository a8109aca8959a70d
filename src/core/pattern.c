/* Compiling SimpleDateFormat patterns, and reading and writing times by them. Only letters whose
 * meaning depends on neither a locale nor today's date are taken. */
#include "core/pattern.h"

#include <stdlib.h>

#include "core/ascii.h"
#include "core/calendar.h"

/* The fields come first, in falling significance. */
typedef enum role { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MILLISECOND, OFFSET, LITERAL } role;

typedef struct sk_pattern_part {
    role role;
    char letter;  /* for a literal, its one byte */
    size_t count; /* how often the letter is repeated */
} part;

static const char field_letters[] = "yMdHmsS";
static const uint8_t field_digits[] = {4, 2, 2, 2, 2, 2, 3}; /* of the greatest value */

enum { MOST_REPEATS = 9 };

/* ---- Compiling ------------------------------------------------------------------------------- */

/* Why a run of letters is refused, or NULL if it is not. */
static const char *objection(char letter, size_t count)
{
    if (letter == 'y' && count < 3) return "Java takes its century from today's date; use yyyy";
    if (letter == 'M' && count > 2) return "names of months depend on a locale; use MM";
    if (letter == 'Y') return "it is the week-based year; the calendar year is yyyy";
    if (letter == 'D') return "it is the day of the year; the day of the month is dd";
    if (letter == 'h') return "it is the hour from 1 to 12; the hour of the day is HH";
    if (!strchr(field_letters, letter) && letter != 'X' && letter != 'Z')
        return "the letters are y M d H m s S X Z, and other text goes in single quotes";
    return count > (letter == 'X' ? 3 : MOST_REPEATS) ? "it is too long" : NULL;
}

static sk_status take_letters(part *out, const char **source, sk_error *err)
{
    const char *run = *source;
    while (**source == *run)
        ++*source;
    size_t count = (size_t)(*source - run);
    const char *why = objection(*run, count);
    if (why)
        return sk_fail(err, SIDEKEY_INVALID, "%.*s is not supported: %s", (int)count, run, why);
    const char *field = strchr(field_letters, *run);
    *out = (part){field ? (role)(field - field_letters) : OFFSET, *run, count};
    return SIDEKEY_OK;
}

static sk_status split(part *parts, size_t *count, const char *source, sk_error *err)
{
    bool quoted = false;
    while (*source) {
        if (source[0] == '\'' && source[1] != '\'') {
            quoted = !quoted;
            source++;
        } else if (!quoted && sk_ascii_is_letter((uint8_t)*source)) {
            SK_TRY(take_letters(&parts[(*count)++], &source, err));
        } else {
            parts[(*count)++] = (part){LITERAL, *source, 1};
            source += *source == '\'' ? 2 : 1;
        }
    }
    return quoted ? sk_fail(err, SIDEKEY_INVALID, "a quote is not closed") : SIDEKEY_OK;
}

/* The bytes that a part writes, or 0 if that varies. */
static size_t width_of(const part *p)
{
    if (p->role == LITERAL) return 1;
    if (p->role == OFFSET) return p->letter == 'Z' ? strlen("+0800") : 0;
    return p->count >= field_digits[p->role] ? p->count : 0;
}

static bool starts_with_digit(const part *p)
{
    return p->role < OFFSET || (p->role == LITERAL && sk_ascii_is_digit((uint8_t)p->letter));
}

static sk_status check_parts(const part *parts, size_t count, sk_error *err)
{
    bool seen[LITERAL] = {false}, any_field = false;
    for (const part *p = parts; p < parts + count; p++) {
        if (p->role == LITERAL) continue;
        if (seen[p->role]) return sk_fail(err, SIDEKEY_INVALID, "%c comes twice", p->letter);
        seen[p->role] = true;
        if (p->role == OFFSET) continue;
        any_field = true;
        if (!width_of(p) && p + 1 < parts + count && starts_with_digit(p + 1))
            return sk_fail(err, SIDEKEY_INVALID,
                           "%c would run into the digits behind it: write it %d times", p->letter,
                           field_digits[p->role]);
    }
    return any_field ? SIDEKEY_OK : sk_fail(err, SIDEKEY_INVALID, "it has no field, such as yyyy");
}

static void describe(sk_pattern *pattern)
{
    bool fixed = true, falling = true;
    unsigned next = YEAR;
    for (size_t i = 0; i < pattern->part_count; i++) {
        const part *p = &pattern->parts[i];
        pattern->width += width_of(p);
        pattern->has_offset |= p->role == OFFSET;
        fixed &= width_of(p) > 0;
        if (p->role != LITERAL) falling &= p->role == next++;
    }
    if (!fixed) pattern->width = 0;
    pattern->ordered = fixed && falling && !pattern->has_offset;
}

sk_status sk_pattern_compile(sk_pattern *pattern, sk_arena *arena, const char *source,
                             sk_error *err)
{
    size_t size = strlen(source), count = 0;
    if (size > SK_MAX_PATTERN)
        return sk_fail(err, SIDEKEY_LIMIT, "it is longer than %d bytes", SK_MAX_PATTERN);
    part *parts = sk_arena_new(arena, part, size + 1);
    const char *copy = sk_arena_str(arena, sk_slice_of(source, size));
    if (!parts || !copy) return sk_no_memory(err);
    SK_TRY(split(parts, &count, source, err));
    SK_TRY(check_parts(parts, count, err));
    *pattern = (sk_pattern){.source = copy, .parts = parts, .part_count = count};
    describe(pattern);
    return SIDEKEY_OK;
}

/* ---- Reading and writing --------------------------------------------------------------------- */

static bool take_part(int fields[LITERAL], sk_slice *in, const part *p)
{
    if (p->role == LITERAL) return sk_take_char(in, (uint8_t)p->letter);
    if (p->role == OFFSET) return sk_take_offset(&fields[OFFSET], in);
    return sk_take_digits(&fields[p->role], in, p->count, SK_MAX(p->count, field_digits[p->role]));
}

bool sk_pattern_read(int64_t *timestamp, const sk_pattern *pattern, const sk_zone *zone,
                     sk_slice text)
{
    int fields[LITERAL] = {[YEAR] = 1970, [MONTH] = 1, [DAY] = 1};
    for (size_t i = 0; i < pattern->part_count; i++)
        if (!take_part(fields, &text, &pattern->parts[i])) return false;
    sk_civil civil = {fields[YEAR],   fields[MONTH],  fields[DAY],        fields[HOUR],
                      fields[MINUTE], fields[SECOND], fields[MILLISECOND]};
    if (text.size || !sk_civil_is_valid(&civil)) return false;
    int64_t local = sk_civil_to_timestamp(&civil);
    *timestamp = pattern->has_offset ? local - fields[OFFSET] * 1000 : sk_zone_resolve(zone, local);
    return *timestamp >= SK_MIN_TIMESTAMP && *timestamp <= SK_MAX_TIMESTAMP;
}

/* X is +08, XX is +0800 and XXX is +08:00, and each is Z for UTC. Z is always like +0800. */
static char *put_offset(char *out, const part *p, int minutes)
{
    bool iso = p->letter == 'X';
    if (iso && !minutes) {
        *out = 'Z';
        return out + 1;
    }
    *out++ = minutes < 0 ? '-' : '+';
    out = sk_put_fixed(out, (uint64_t)abs(minutes / 60), 2);
    if (iso && p->count == 1) return out;
    if (iso && p->count == 3) *out++ = ':';
    return sk_put_fixed(out, (uint64_t)abs(minutes % 60), 2);
}

sk_slice sk_pattern_write(char text[SK_PATTERN_TEXT_SIZE], const sk_pattern *pattern,
                          const sk_zone *zone, int64_t timestamp)
{
    int32_t offset = sk_zone_offset(zone, timestamp);
    sk_civil civil = sk_civil_of(timestamp + offset);
    const int fields[] = {civil.year,   civil.month,  civil.day,        civil.hour,
                          civil.minute, civil.second, civil.millisecond};
    char *out = text;
    for (const part *p = pattern->parts; p < pattern->parts + pattern->part_count; p++) {
        if (p->role == LITERAL)
            *out++ = p->letter;
        else if (p->role == OFFSET)
            out = put_offset(out, p, offset / 60000);
        else
            out = sk_put_signed(out, fields[p->role], p->count);
    }
    return sk_slice_of(text, (size_t)(out - text));
}

bool sk_pattern_reread(int64_t *reread, const sk_pattern *pattern, const sk_zone *zone,
                       int64_t timestamp)
{
    char text[SK_PATTERN_TEXT_SIZE];
    return sk_pattern_read(reread, pattern, zone, sk_pattern_write(text, pattern, zone, timestamp));
}

bool sk_pattern_floor(int64_t *floor, const sk_pattern *pattern, const sk_zone *zone,
                      int64_t timestamp)
{
    if (!sk_pattern_reread(floor, pattern, zone, timestamp)) return false;
    if (*floor <= timestamp) return true;
    /* The clocks are about to go back, and this text means the second time round. Search for the
     * last moment before the hours that repeat; no zone has repeated more than a day. */
    int64_t low = timestamp - 2 * SK_MS_PER_DAY, high = timestamp;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (sk_pattern_reread(floor, pattern, zone, middle) && *floor <= timestamp)
            low = middle;
        else
            high = middle;
    }
    return sk_pattern_reread(floor, pattern, zone, low) && *floor <= timestamp;
}
