/* A validating JSON scanner that builds nothing and allocates nothing.
 *
 * One pass checks the document and follows the path. Only a step that counts from the end of an
 * array reads that array a second time. As in SQLite, the first of two equal keys wins, a zero
 * byte ends the document or a string, and bytes above ASCII are not checked. */
#include "core/json.h"

#include "core/ascii.h"
#include "core/limits.h"

/* JSON has fewer blanks than ASCII. */
static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

/* ---- Paths ----------------------------------------------------------------------------------- */

/* These two read a step from behind its . or [ and return what follows, or NULL. */
static const char *parse_member(sk_json_step *step, const char *at)
{
    bool quoted = *at == '"';
    size_t size = strcspn(at + quoted, quoted ? "\"" : ".[");
    if (quoted ? at[1 + size] != '"' : size == 0) return NULL;
    *step = (sk_json_step){.kind = SK_JSON_MEMBER, .key = sk_slice_of(at + quoted, size)};
    return at + size + (quoted ? 2 : 0);
}

static const char *parse_element(sk_json_step *step, const char *at)
{
    *step = (sk_json_step){.kind = *at == '#' ? SK_JSON_FROM_END : SK_JSON_ELEMENT};
    if (*at == '#') {
        if (at[1] == ']') return at + 2;
        if (at[1] != '-') return NULL;
        at += 2;
    }
    if (!sk_ascii_is_digit((uint8_t)*at)) return NULL;
    for (; sk_ascii_is_digit((uint8_t)*at) && step->index <= INT32_MAX; at++)
        step->index = step->index * 10 + (size_t)(*at - '0');
    return *at == ']' ? at + 1 : NULL;
}

sk_status sk_json_path_parse(sk_json_path *path, sk_arena *arena, const char *text, sk_error *err)
{
    sk_json_step *steps = sk_arena_new(arena, sk_json_step, SK_MIN(strlen(text), SK_MAX_DEPTH));
    if (!steps) return sk_no_memory(err);
    *path = (sk_json_path){steps, 0};
    const char *at = *text == '$' ? text + 1 : NULL;
    while (at && (*at == '.' || *at == '[')) {
        if (path->count == SK_MAX_DEPTH)
            return sk_fail(err, SIDEKEY_LIMIT, "a JSON path may have at most %d steps",
                           SK_MAX_DEPTH);
        sk_json_step *step = &steps[path->count++];
        at = *at == '.' ? parse_member(step, at + 1) : parse_element(step, at + 1);
    }
    if (at && !*at) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "a JSON path is $ and then steps such as .key, .\"key\", [0] or [#-1]");
}

/* ---- Scanning -------------------------------------------------------------------------------- */

typedef struct scanner {
    const uint8_t *at, *end;
    const sk_json_step *path_end;
    sk_slice found;
    unsigned depth;
} scanner;

static uint8_t peek(const scanner *s)
{
    return s->at < s->end ? *s->at : 0;
}

static bool take(scanner *s, int c)
{
    if (peek(s) != c) return false;
    s->at++;
    return true;
}

static void skip_blanks(scanner *s)
{
    while (is_blank(peek(s)))
        s->at++;
}

static bool take_symbol(scanner *s, int c)
{
    skip_blanks(s);
    return take(s, c);
}

static bool take_digits(scanner *s)
{
    const uint8_t *start = s->at;
    while (sk_ascii_is_digit(peek(s)))
        s->at++;
    return s->at > start;
}

static bool take_word(scanner *s, const char *word)
{
    while (*word && take(s, *word))
        word++;
    return !*word;
}

static bool take_number(scanner *s)
{
    take(s, '-');
    if (!take(s, '0') && !take_digits(s)) return false;
    if (take(s, '.') && !take_digits(s)) return false;
    if (!take(s, 'e') && !take(s, 'E')) return true;
    if (!take(s, '+')) take(s, '-');
    return take_digits(s);
}

/* The code of the \uXXXX at `at`, or -1 if that is not what is there. */
static int32_t unicode_escape(const uint8_t *at, const uint8_t *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t code = 0;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;
        if (!sk_ascii_is_digit(at[i]) && (letter < 'a' || letter > 'f')) return -1;
        code = code * 16 + (sk_ascii_is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return code;
}

/* What a backslash and this letter stand for, or 0. */
static uint8_t short_escape(uint8_t letter)
{
    switch (letter) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return letter == '"' || letter == '\\' || letter == '/' ? letter : 0;
    }
}

static bool take_string(scanner *s)
{
    if (!take(s, '"')) return false;
    const uint8_t *at = s->at, *end = s->end;
    for (; at < end && *at != '"'; at++) {
        if (*at < ' ') return false;
        if (*at != '\\') continue;
        if (unicode_escape(at, end) < 0 && (end - at < 2 || !short_escape(at[1]))) return false;
        at++;
    }
    s->at = at;
    return take(s, '"');
}

/* In the functions below, `step` is what is left of the path, or NULL for a value off it. */
static bool take_value(scanner *s, const sk_json_step *step);

static bool take_members(scanner *s, const sk_json_step *step)
{
    bool seeking = step && step->kind == SK_JSON_MEMBER;
    if (take_symbol(s, '}')) return true;
    do {
        skip_blanks(s);
        const uint8_t *key = s->at;
        if (!take_string(s)) return false;
        bool match =
            seeking && sk_slice_equal(step->key, sk_slice_of(key + 1, (size_t)(s->at - key - 2)));
        if (match) seeking = false;
        if (!take_symbol(s, ':') || !take_value(s, match ? step + 1 : NULL)) return false;
    } while (take_symbol(s, ','));
    return take(s, '}');
}

/* Follows `then` into element number `wanted`, and counts the elements. */
static bool take_elements(size_t *count, scanner *s, size_t wanted, const sk_json_step *then)
{
    *count = 0;
    if (take_symbol(s, ']')) return true;
    do {
        if (!take_value(s, *count == wanted ? then : NULL)) return false;
        ++*count;
    } while (take_symbol(s, ','));
    return take(s, ']');
}

static bool take_array(scanner *s, const sk_json_step *step)
{
    const uint8_t *start = s->at;
    size_t count;
    if (step && step->kind == SK_JSON_ELEMENT)
        return take_elements(&count, s, step->index, step + 1);
    if (!take_elements(&count, s, 0, NULL)) return false;
    if (!step || step->kind != SK_JSON_FROM_END || step->index > count) return true;
    s->at = start;
    return take_elements(&count, s, count - step->index, step + 1);
}

static bool take_container(scanner *s, const sk_json_step *step)
{
    if (++s->depth > SK_MAX_JSON_DEPTH) return false;
    bool valid = *s->at++ == '{' ? take_members(s, step) : take_array(s, step);
    s->depth--;
    return valid;
}

static bool take_value(scanner *s, const sk_json_step *step)
{
    skip_blanks(s);
    const uint8_t *start = s->at;
    bool arrived = step == s->path_end, valid;
    switch (peek(s)) {
    case '{':
    case '[': valid = take_container(s, arrived ? NULL : step); break;
    case '"': valid = take_string(s); break;
    case 't': valid = take_word(s, "true"); break;
    case 'f': valid = take_word(s, "false"); break;
    case 'n': valid = take_word(s, "null"); break;
    default: valid = take_number(s);
    }
    if (arrived) s->found = sk_slice_of(start, (size_t)(s->at - start));
    return valid;
}

bool sk_json_find(sk_slice *found, sk_slice document, sk_json_path path)
{
    *found = (sk_slice){0};
    if (!document.size) return false;
    scanner s = {.at = document.data,
                 .end = document.data + document.size,
                 .path_end = path.steps + path.count};
    if (!take_value(&s, path.steps)) return false;
    skip_blanks(&s);
    if (peek(&s)) return false;
    *found = s.found;
    return true;
}

/* ---- Reading what was found ------------------------------------------------------------------ */

static size_t put_utf8(uint8_t *out, int32_t code)
{
    static const uint8_t LEAD[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = more; i > 0; i--, code >>= 6)
        out[i] = (uint8_t)(0x80 | (code & 0x3f));
    out[0] = (uint8_t)(LEAD[more] | code);
    return more + 1;
}

/* Reads a \uXXXX, or two that are a surrogate pair. */
static int32_t take_code_point(const uint8_t **at, const uint8_t *end)
{
    int32_t high = unicode_escape(*at, end);
    *at += 6;
    int32_t low = high >= 0xd800 && high < 0xdc00 ? unicode_escape(*at, end) : -1;
    if (low < 0xdc00 || low >= 0xe000) return high;
    *at += 6;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

size_t sk_json_unquote(uint8_t *out, sk_slice string)
{
    size_t size = 0;
    for (const uint8_t *at = string.data + 1, *end = string.data + string.size - 1; at < end;) {
        if (*at != '\\') {
            out[size++] = *at++;
        } else if (at[1] != 'u') {
            out[size++] = short_escape(at[1]);
            at += 2;
        } else {
            int32_t code = take_code_point(&at, end);
            if (code == 0) break;
            size += put_utf8(out + size, code);
        }
    }
    return size;
}

size_t sk_json_minify(uint8_t *out, sk_slice value)
{
    size_t size = 0;
    bool in_string = false;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t c = value.data[i];
        if (in_string || !is_blank(c)) out[size++] = c;
        if (c == '\\') out[size++] = value.data[++i];
        if (c == '"') in_string = !in_string;
    }
    return size;
}
