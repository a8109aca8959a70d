/* Chance, the text of scripts, and reports of failure.
 *
 * A script marks a difference between the sides as OPEN sidekey BAR native CLOSE, where the first
 * part may be PARAMETER and the number of a value. Marks do not nest. */
#include "property.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPEN = 0x1c, BAR, CLOSE, PARAMETER };

/* SplitMix64. */
size_t below(world *w, size_t bound)
{
    uint64_t bits = w->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bound ? (bits ^ bits >> 31) % bound : 0;
}

bool chance(world *w, unsigned percent)
{
    return below(w, 100) < percent;
}

void *allocate(world *w, size_t size)
{
    void *memory = sk_arena_calloc(&w->scratch, 1, size + 1);
    if (!memory) report(w, "out of memory");
    return memory;
}

const char *format(world *w, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments);
    va_end(arguments);
    char *text = allocate(w, size);
    va_start(arguments, pattern);
    vsnprintf(text, size + 1, pattern, arguments);
    va_end(arguments);
    return text;
}

const char *keep(world *w, const char *text)
{
    const char *kept = sk_arena_str(&w->lasting, sk_slice_str(text));
    if (!kept) report(w, "out of memory");
    return kept;
}

const char *listed(world *w, const char *list, const char *separator, const char *item)
{
    return *list ? format(w, "%s%s%s", list, separator, item) : item;
}

const char *either(world *w, const char *sidekey, const char *native)
{
    return format(w, "%c%s%c%s%c", OPEN, sidekey, BAR, native, CLOSE);
}

const char *parameter(world *w, sidekey_value value, const char *native)
{
    if (w->parameter_count == MAX_PARAMETERS) report(w, "a step has too many parameters");
    w->parameters[w->parameter_count] = value;
    return either(w, format(w, "%c%zu", PARAMETER, w->parameter_count++), native);
}

const statement *render(world *w, side on, const char *script)
{
    statement *made = allocate(w, sizeof *made);
    sk_buf text = {0};
    for (const char *at = script; *at; at++) {
        if (*at == OPEN && on == NATIVE) {
            at = strchr(at, BAR);
        } else if (*at == BAR) {
            at = strchr(at, CLOSE);
        } else if (*at == PARAMETER) {
            made->values[made->value_count++] = w->parameters[strtoul(at + 1, NULL, 10)];
            sk_buf_printf(&text, w->postgres ? "$%zu" : "?%zu", made->value_count);
            at = strchr(at, CLOSE);
        } else if (*at == '@') {
            sk_buf_add_str(&text, w->tables[on]);
        } else if (*at != OPEN && *at != CLOSE) {
            sk_buf_add_byte(&text, (uint8_t)*at);
        }
    }
    made->text = format(w, "%s", sk_buf_str(&text));
    sk_buf_free(&text);
    return made;
}

/* Equal values show alike, whichever side they come from, and unequal ones do not. */
const char *show_value(world *w, const sidekey_value *value)
{
    if (value->kind == SIDEKEY_NULL) return "NULL";
    if (value->kind == SIDEKEY_DOUBLE) return format(w, "%.17gd", value->as.real);
    if (value->kind == SIDEKEY_INTEGER || value->kind == SIDEKEY_BOOLEAN)
        return format(w, "%" PRId64, value->as.integer);

    char buffer[SIDEKEY_FORMAT_SIZE];
    sidekey_bytes bytes = sidekey_format(buffer, value);
    char *text = allocate(w, 4 * bytes.size + 3);
    char *end = stpcpy(text, value->kind == SIDEKEY_BLOB ? "b'" : "'");
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte >= ' ' && byte < 0x7f && byte != '\\' && byte != '\'')
            *end++ = (char)byte;
        else
            end += sprintf(end, "\\x%02x", byte);
    }
    *end = '\'';
    return text;
}

void announce(world *w, const char *doing)
{
    w->doing = doing;
    if (w->trace) printf("%s\n", doing);
}

void report(world *w, const char *pattern, ...)
{
    fflush(stdout);
    fprintf(stderr, "FAILED with SIDEKEY_SEED=%" PRIu64 "; SIDEKEY_TRACE=1 shows every step\n%s;\n",
            w->seed, w->definition ? w->definition : "");
    for (size_t i = 0; i < w->index_count; i++)
        fprintf(stderr, "%s;\n", w->indexes[i].sql);
    fprintf(stderr, "%s\n", w->doing ? w->doing : "");
    va_list arguments;
    va_start(arguments, pattern);
    vfprintf(stderr, pattern, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abandon();
}

void require(world *w, sidekey_status status, const sidekey_error *err)
{
    if (status) report(w, "%s", err->message);
}
