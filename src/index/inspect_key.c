/* A key is cut at a separator that all keys have or, failing that, where the bytes seen at each
 * place change in kind. A wrong cut loses nothing, since the primary key always holds the whole. */
#include "index/inspect_key.h"

#include "core/ascii.h"
#include "core/rowkey_field.h"

enum {
    MOST_PLACES = 256, /* of a key, that are looked at for slices */
    EVIDENCE = 8,      /* the fewest keys from which a byte that never changes means anything */
    LONG_SIZE = 8,
    INT_SIZE = 4,
};

/* What every key has at one place. */
enum {
    DIGIT = 1,
    ZERO_DIGIT = 2,
    NON_DIGIT = 4, /* but printable */
    PRINTABLE = 8,
    SIGN = 16, /* the first byte of a small integer: 00 or FF, or in Phoenix 80 or 7F */
};

typedef struct cutter {
    sk_key_shape *shape;
    sk_arena *arena;
    const sk_slice *keys;
    size_t count;
    size_t width; /* of every key, or 0 */
    uint8_t places[MOST_PLACES];
    size_t place_count; /* that every key has */
    bool overflow;      /* it was cut into too many fields */
} cutter;

static const sk_key_step REVERSE = {.kind = SK_STEP_REVERSE};

static sk_key_step slice_step(size_t offset, size_t length)
{
    return (sk_key_step){.kind = SK_STEP_SLICE, .offset = offset, .length = length};
}

/* ---- Fields ---------------------------------------------------------------------------------- */

/* Fills in a field from its steps. If memory runs out, its values are the keys. */
static void read_field(sk_key_field *field, const cutter *self)
{
    sk_column column = {.steps = field->steps, .step_count = field->step_count};
    sk_slice *items = sk_arena_new(self->arena, sk_slice, self->count);
    for (size_t i = 0; items && i < self->count; i++)
        sk_field_bytes(&items[i], &column, self->keys[i], self->arena);
    field->values = (sk_values){items ? items : self->keys, self->count, .in_key = true};
    field->guess = sk_guess_column(self->arena, &field->values);
}

static sk_key_field field_of(const cutter *self, sk_key_step step)
{
    sk_key_field field = {.steps = {step}, .step_count = 1};
    read_field(&field, self);
    return field;
}

static void add_field(cutter *self, sk_key_field field)
{
    self->overflow |= self->shape->field_count == SK_MOST_FIELDS;
    if (!self->overflow) self->shape->fields[self->shape->field_count++] = field;
}

/* Adds the bytes from `start` to `end`; an `end` of 0 is the end of each key. */
static void add_slice(cutter *self, size_t start, size_t end)
{
    if (!self->overflow) add_field(self, field_of(self, slice_step(start, end ? end - start : 0)));
}

static bool consists_of(const sk_values *values, const char *bytes)
{
    for (const sk_slice *value = values->items; value < values->items + values->count; value++)
        for (size_t i = 0; i < value->size; i++)
            if (!value->data[i] || !strchr(bytes, value->data[i])) return false;
    return true;
}

/* How many different bytes the values have at a place that they all reach. */
static size_t variety(const sk_values *values, size_t place)
{
    bool seen[256] = {0};
    size_t count = 0;
    for (size_t i = 0; i < values->count; i++) {
        count += !seen[values->items[i].data[place]];
        seen[values->items[i].data[place]] = true;
    }
    return count;
}

static bool all_start_with(const sk_values *values, sk_slice prefix)
{
    for (size_t i = 0; i < values->count; i++)
        if (!sk_slice_starts_with(values->items[i], prefix)) return false;
    return true;
}

/* Numbers differ most in their last digit and least in their first. These do the opposite. */
static bool looks_reversed(const sk_key_field *field)
{
    const sk_values *values = &field->values;
    size_t width = sk_common_width(values);
    return width >= 4 && values->count >= EVIDENCE && !sk_reads_times(&field->guess.best) &&
           consists_of(values, "0123456789") && variety(values, width - 1) == 1 &&
           variety(values, 0) >= EVIDENCE / 2;
}

/* A bucket number, or the front of a hash. */
static bool looks_salted(const sk_values *values)
{
    size_t width = sk_common_width(values);
    if (!width)
        return consists_of(values, "0123456789") && values->items[0].size == 1 &&
               values->items[0].data[0] == '0' && values->items[values->count - 1].size <= 2;
    if (consists_of(values, "0123456789")) return width <= 2;
    if (!sk_is_plain_text(values->items[0])) return width == 1;
    return width <= 4 && consists_of(values, "0123456789abcdef") && !consists_of(values, "abcdef");
}

static void find_role(sk_key_field *field, const cutter *self, bool leads)
{
    const sk_values *values = &field->values;
    size_t width = sk_common_width(values);
    if (width && values->count >= EVIDENCE && all_start_with(values, values->items[0])) {
        field->role = SK_ROLE_CONSTANT;
    } else if ((width == LONG_SIZE && all_start_with(values, sk_slice_str("\x7f\xff\xfe"))) ||
               (width == 19 && all_start_with(values, sk_slice_str("922337")))) {
        field->role = SK_ROLE_COUNTDOWN;
        sk_encoding encoding = width == LONG_SIZE ? SK_ENCODING_BINARY : SK_ENCODING_PADDED;
        sk_codec codec = {{SK_BIGINT}, encoding, (unsigned)width};
        bool fits = true;
        for (size_t i = 0; i < values->count; i++)
            fits = fits && sk_codec_decode(&(sk_value){0}, &codec, values->items[i]);
        if (fits) field->guess = (sk_guess){.best.codec = codec};
    } else if (leads && values->count >= EVIDENCE && looks_salted(values)) {
        field->role = SK_ROLE_SALT;
    } else if (looks_reversed(field)) {
        field->role = SK_ROLE_REVERSED;
        field->steps[field->step_count++] = REVERSE;
        read_field(field, self);
    }
}

/* ---- Separators ------------------------------------------------------------------------------ */

/* The parts that a separator cuts a key into; 0 unless all of them are plain text. */
static size_t count_parts(sk_slice key, sk_slice separator)
{
    for (size_t parts = 1;; parts++) {
        size_t size = sk_find_separator(key, separator);
        if (!sk_is_plain_text(sk_slice_head(key, size))) return 0;
        if (size == key.size) return parts;
        key = sk_slice_skip(key, size + separator.size);
    }
}

static bool cut_at(cutter *self, sk_slice separator)
{
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < self->count && least > 1; i++) {
        size_t parts = count_parts(self->keys[i], separator);
        least = SK_MIN(least, parts);
        most = SK_MAX(most, parts);
    }
    if (least < 2 || least > SK_MOST_FIELDS) return false;
    /* Where counts differ, the last field probably holds the separator, and no step can read it. */
    for (size_t part = 0; part < least - (least != most); part++)
        add_field(self, field_of(self, (sk_key_step){SK_STEP_SPLIT, 0, 0, separator, part}));
    return true;
}

static bool cut_at_separator(cutter *self)
{
    /* Those that values themselves often hold come last. */
    static const char *const SEPARATORS[] = {"\x01", "\x1f", "||", "|",  "##", "#", "^", "~",
                                             "__",   "_",    ";",  "::", ",",  ":", "/", "-"};
    if (!(self->places[0] & SIGN) && cut_at(self, sk_slice_of("", 1))) return true;
    for (size_t i = 0; i < SK_COUNT(SEPARATORS); i++)
        if (cut_at(self, sk_slice_str(SEPARATORS[i]))) return true;
    return false;
}

/* ---- Slices ---------------------------------------------------------------------------------- */

static uint8_t kind_of(uint8_t byte)
{
    if (sk_ascii_is_digit(byte)) return PRINTABLE | DIGIT | (byte == '0' ? ZERO_DIGIT : 0);
    if (byte >= ' ' && byte < 0x7f) return PRINTABLE | NON_DIGIT;
    return byte == 0 || byte == 0xff || byte == 0x7f || byte == 0x80 ? SIGN : 0;
}

static void survey_places(cutter *self)
{
    self->place_count = MOST_PLACES;
    memset(self->places, 0xff, sizeof self->places);
    for (const sk_slice *key = self->keys; key < self->keys + self->count; key++) {
        self->place_count = SK_MIN(self->place_count, key->size);
        for (size_t i = 0; i < self->place_count; i++)
            self->places[i] &= kind_of(key->data[i]);
    }
}

/* The end of the places from `start` that are of a kind or, if not `wanted`, that are not. */
static size_t run_end(const cutter *self, size_t start, uint8_t kind, bool wanted)
{
    while (start < self->place_count && (bool)(self->places[start] & kind) == wanted)
        start++;
    return start;
}

static bool is_time(const cutter *self, size_t start, size_t size)
{
    sk_key_field field = field_of(self, slice_step(start, size));
    return sk_reads_times(&field.guess.best);
}

/* Where the first field ends in a run of digits. Padding shows as zeros that never change: at the
 * front of a number or, if it is reversed, at the back, where it ends at a round width. */
static size_t number_end(const cutter *self, size_t start, size_t end)
{
    static const size_t TIME_SIZES[] = {17, 14, 13, 8};
    for (size_t i = 0; i < SK_COUNT(TIME_SIZES); i++) {
        size_t size = TIME_SIZES[i];
        if (size > end - start) continue;
        if (is_time(self, start, size)) return start + size;
        if (is_time(self, end - size, size)) return number_end(self, start, end - size);
    }
    if (self->count < EVIDENCE) return end;
    for (size_t zeros = run_end(self, start, ZERO_DIGIT, true); zeros < end;) {
        zeros = run_end(self, zeros, ZERO_DIGIT, false);
        size_t after = run_end(self, zeros, ZERO_DIGIT, true), width = after - start;
        if (after >= end) break;
        bool reversed = !(self->places[start] & ZERO_DIGIT) &&
                        (width == 10 || width == 16 || width == 19 || width == 20);
        if (after - zeros >= 3) return reversed ? after : zeros;
        zeros = after;
    }
    return end;
}

/* Where the field at `start` of a text key ends; `start` if the rest is one field. */
static size_t text_field_end(const cutter *self, size_t start)
{
    if (self->places[start] & DIGIT)
        return number_end(self, start, run_end(self, start, DIGIT, true));
    size_t end = run_end(self, start, NON_DIGIT, true);
    return end < self->place_count && self->places[end] & DIGIT ? end : start;
}

/* Likewise in a binary key, where an integer shows by its first byte. Its second half starts like
 * another only while the first half is empty. */
static size_t binary_field_end(const cutter *self, size_t start)
{
    size_t room = self->place_count - start, half = start + INT_SIZE;
    if (!(self->places[start] & SIGN) || room < INT_SIZE) {
        size_t end = run_end(self, start + 1, SIGN, false);
        if (end < self->place_count) return end;
        bool salt =
            !start && !(self->places[0] & PRINTABLE) && run_end(self, 1, PRINTABLE, true) == end;
        return salt ? 1 : start;
    }
    if (room < LONG_SIZE || run_end(self, half, PRINTABLE, true) >= start + LONG_SIZE) return half;
    bool two = self->places[half] & SIGN && run_end(self, start, SIGN, true) < half;
    return two ? half : start + LONG_SIZE;
}

static void cut_into_slices(cutter *self, bool text)
{
    for (size_t start = 0, end; !self->overflow; start = end) {
        end = start == self->place_count ? start
              : text                     ? text_field_end(self, start)
                                         : binary_field_end(self, start);
        bool ragged = text && end == self->place_count && !self->width;
        if (end == start || ragged) {
            add_slice(self, start, 0);
            return;
        }
        add_slice(self, start, end);
        if (end == self->width) return;
    }
}

/* Text of any length and then a long, which only counting from the back can find. */
static bool cut_before_long(cutter *self)
{
    if (self->width || self->place_count <= LONG_SIZE) return false;
    sk_key_field head = {{REVERSE, slice_step(LONG_SIZE, 0), REVERSE}, 3};
    sk_key_field tail = {{REVERSE, slice_step(0, LONG_SIZE), REVERSE}, 3};
    read_field(&head, self);
    read_field(&tail, self);
    for (size_t i = 0; i < self->count; i++)
        if (!tail.values.items[i].size || kind_of(tail.values.items[i].data[0]) != SIGN)
            return false;
    if (head.guess.best.codec.type.id == SK_BLOB) return false;
    add_field(self, head);
    add_field(self, tail);
    return true;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void cut(cutter *self)
{
    const sk_key_field *whole = &self->shape->whole;
    bool uuids = self->width == 36 && consists_of(&whole->values, "0123456789abcdefABCDEF-") &&
                 self->keys[0].data[8] == '-';
    if (uuids || sk_reads_times(&whole->guess.best) || cut_at_separator(self)) return;
    bool text = true;
    for (size_t i = 0; i < self->count; i++)
        text = text && sk_is_plain_text(self->keys[i]);
    if (text || !cut_before_long(self)) cut_into_slices(self, text);
    if (self->overflow || self->shape->field_count == 1) self->shape->field_count = 0;
}

void sk_guess_key(sk_key_shape *shape, sk_arena *arena, const sk_slice *keys, size_t count)
{
    *shape = (sk_key_shape){0};
    cutter self = {.shape = shape, .arena = arena, .keys = keys, .count = count};
    sk_key_field *whole = &shape->whole;
    read_field(whole, &self);
    self.width = sk_common_width(&whole->values);
    survey_places(&self);
    cut(&self);
    if (!shape->field_count && looks_reversed(whole)) shape->fields[shape->field_count++] = *whole;
    if (!shape->field_count) return;

    for (size_t i = 0; i < shape->field_count; i++)
        find_role(&shape->fields[i], &self, i == 0);
    /* A key of several fields is no number, even if it is all digits. */
    sk_type_id id = SK_TEXT;
    for (size_t i = 0; i < count; i++)
        if (!sk_is_plain_text(keys[i])) id = SK_BLOB;
    whole->guess = (sk_guess){.best.codec.type.id = id};
}
