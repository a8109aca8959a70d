/* The library has the last word on whether a semicolon ends a statement. Asking it about those in
 * strings and comments too would take quadratic time, so they are skipped here. */
#include "sql/script.h"

#include "console/text.h"

static const size_t UNCLOSED = SIZE_MAX;

/* The offset behind the first `closer` at or after `from`. */
static size_t behind(sk_slice script, size_t from, const char *closer)
{
    size_t size = strlen(closer);
    const uint8_t *found = memmem(script.data + from, script.size - from, closer, size);
    return found ? (size_t)(found - script.data) + size : UNCLOSED;
}

/* The offset behind the comment at `at`, or `at` itself if none starts there. */
static size_t skip_comment(sk_slice script, size_t at)
{
    if (at + 1 == script.size) return at;
    uint8_t first = script.data[at], second = script.data[at + 1];
    if (first == '-' && second == '-') return behind(script, at + 2, "\n");
    if (first == '/' && second == '*') return behind(script, at + 2, "*/");
    return at;
}

/* The offset behind the next semicolon. A doubled quote is two strings side by side. */
static size_t skip_to_semicolon(sk_slice script, size_t at)
{
    while (at < script.size) {
        switch (script.data[at]) {
        case ';': return at + 1;
        case '\'': at = behind(script, at + 1, "'"); break;
        case '"': at = behind(script, at + 1, "\""); break;
        case '`': at = behind(script, at + 1, "`"); break;
        case '[': at = behind(script, at + 1, "]"); break;
        case '-':
        case '/': {
            size_t end = skip_comment(script, at);
            at = SK_MAX(end, at + 1);
            break;
        }
        default: at++;
        }
    }
    return UNCLOSED;
}

/* Sets `start` and `end` behind whole blanks and comments; returns whether one is left open. */
static bool skip_filler(piece *next, sk_slice script)
{
    size_t at = 0, end = 0;
    while (at < script.size) {
        end = is_blank(script.data[at]) ? at + 1 : skip_comment(script, at);
        if (end == at || end == UNCLOSED) break;
        at = end;
    }
    next->start = next->end = at;
    return end == UNCLOSED;
}

/* Extends the copy up to `end`. */
static sk_status copy_to(piece *next, sk_slice script, size_t end, sk_error *err)
{
    size_t from = next->start + next->text.size;
    sk_slice more = sk_slice_of(script.data + from, end - from);
    if (memchr(more.data, 0, more.size))
        return sk_fail(err, SIDEKEY_INVALID, "the statement holds a zero byte");
    sk_buf_add(&next->text, more);
    sk_buf_str(&next->text);
    return sk_buf_check(&next->text, err);
}

static sk_status find_end(size_t *end, piece *next, sk_slice script, sk_error *err)
{
    if (next->kind == PIECE_COMMAND) {
        *end = behind(script, next->start, "\n");
        return SIDEKEY_OK;
    }
    for (*end = next->start; (*end = skip_to_semicolon(script, *end)) != UNCLOSED;) {
        SK_TRY(copy_to(next, script, *end, err));
        if (sidekey_complete(sk_buf_str(&next->text))) break;
    }
    return SIDEKEY_OK;
}

sk_status script_next(piece *next, sk_slice script, bool ended, sk_error *err)
{
    sk_buf_clear(&next->text);
    bool in_comment = skip_filler(next, script);
    if (in_comment || next->start == script.size) {
        next->kind = in_comment && !ended ? PIECE_UNFINISHED : PIECE_NONE;
        return SIDEKEY_OK;
    }
    next->kind = script.data[next->start] == '.' ? PIECE_COMMAND : PIECE_STATEMENT;
    size_t end;
    SK_TRY(find_end(&end, next, script, err));
    if (end == UNCLOSED && !ended) {
        next->kind = PIECE_UNFINISHED;
        return SIDEKEY_OK;
    }
    next->end = SK_MIN(end, script.size);
    return copy_to(next, script, next->end, err);
}
