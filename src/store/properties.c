#include "store/properties.h"

#include <errno.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

enum { MAX_SUBSTITUTIONS = 100, MAX_VALUE = 64 << 10 };

typedef struct sk_property {
    struct sk_property *older;
    const char *name, *value;
} property;

/* A file that is being parsed. */
typedef struct site {
    sk_arena *arena;
    property *newest;
    XML_Parser parser;
    int depth;
    property current;
    sk_buf text;
    const char *objection;
} site;

sk_slice sk_trimmed(sk_slice text)
{
    while (text.size && text.data[0] <= ' ')
        text = sk_slice_skip(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* ---- Parsing --------------------------------------------------------------------------------- */

static void object(site *file, const char *objection)
{
    file->objection = objection;
    XML_StopParser(file->parser, XML_FALSE);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    site *file = context;
    if (file->depth++ == 0 && strcmp(name, "configuration") != 0)
        object(file, "its root is not <configuration>");
    if (strstr(name, ":include")) object(file, "includes are not supported");
    file->text.size = 0;
    if (strcmp(name, "property") != 0) return;
    file->current = (property){0};
    for (; *attributes; attributes += 2) {
        const char *value = sk_arena_str(file->arena, sk_slice_str(attributes[1]));
        if (strcmp(attributes[0], "name") == 0) file->current.name = value;
        if (strcmp(attributes[0], "value") == 0) file->current.value = value;
    }
}

static void add_text(void *context, const char *text, int size)
{
    site *file = context;
    sk_buf_add(&file->text, sk_slice_of(text, (size_t)size));
}

static void end_element(void *context, const char *name)
{
    site *file = context;
    sk_slice text = sk_trimmed(sk_buf_slice(&file->text));
    file->depth--;
    if (strcmp(name, "name") == 0) file->current.name = sk_arena_str(file->arena, text);
    if (strcmp(name, "value") == 0) file->current.value = sk_arena_str(file->arena, text);
    if (strcmp(name, "property") != 0 || !file->current.name || !file->current.value) return;
    property *added = sk_arena_new(file->arena, property, 1);
    if (!added) return;
    *added = (property){file->newest, file->current.name, file->current.value};
    file->newest = added;
}

static sk_status parse_stream(site *file, FILE *stream, sk_error *err)
{
    XML_SetUserData(file->parser, file);
    XML_SetElementHandler(file->parser, start_element, end_element);
    XML_SetCharacterDataHandler(file->parser, add_text);
    for (bool last = false; !last;) {
        char bytes[4096];
        size_t size = fread(bytes, 1, sizeof bytes, stream);
        if (ferror(stream)) return sk_fail_errno(err, errno, "cannot read it");
        last = size < sizeof bytes;
        if (XML_Parse(file->parser, bytes, (int)size, last) == XML_STATUS_OK) continue;
        const char *cause = XML_ErrorString(XML_GetErrorCode(file->parser));
        return sk_fail(err, SIDEKEY_INVALID, "line %lu: %s", XML_GetCurrentLineNumber(file->parser),
                       file->objection ? file->objection : cause);
    }
    return file->arena->failed ? sk_no_memory(err) : sk_buf_check(&file->text, err);
}

sk_status sk_properties_read(sk_properties *properties, const char *path, sk_error *err)
{
    FILE *stream = fopen(path, "re");
    if (!stream) return sk_fail_errno(err, errno, "cannot open it");
    site file = {properties->arena, properties->newest, XML_ParserCreate(NULL)};
    sk_status status = file.parser ? parse_stream(&file, stream, err) : sk_no_memory(err);
    properties->newest = file.newest;
    XML_ParserFree(file.parser);
    sk_buf_free(&file.text);
    fclose(stream);
    return status;
}

/* ---- Values ---------------------------------------------------------------------------------- */

const char *sk_property_raw(const sk_properties *properties, const char *name)
{
    if (strncmp(name, "env.", 4) == 0) return getenv(name + 4);
    for (const property *each = properties->newest; each; each = each->older)
        if (strcmp(each->name, name) == 0) return *each->value ? each->value : NULL;
    return NULL;
}

/* Replaces the variable that starts at `open`. */
static sk_status substitute(const char **value, const sk_properties *properties, const char *open,
                            sk_error *err)
{
    size_t size = strcspn(open + 2, "}");
    const char *name = sk_arena_str(properties->arena, sk_slice_of(open + 2, size));
    if (!name) return sk_no_memory(err);
    const char *inner = open[2 + size] ? sk_property_raw(properties, name) : NULL;
    if (!inner) return sk_fail(err, SIDEKEY_INVALID, "${%s} is not set", name);

    size_t room = strlen(*value) + strlen(inner);
    char *result = sk_arena_alloc(properties->arena, room);
    if (!result) return sk_no_memory(err);
    snprintf(result, room, "%.*s%s%s", (int)(open - *value), *value, inner, open + 3 + size);
    *value = result;
    return SIDEKEY_OK;
}

sk_status sk_property_get(const char **value, const sk_properties *properties, const char *name,
                          const char *fallback, sk_error *err)
{
    const char *raw = sk_property_raw(properties, name), *open;
    *value = raw ? raw : fallback;
    for (int steps = 0; (open = strstr(*value, "${")); steps++) {
        sk_status status = steps < MAX_SUBSTITUTIONS && strlen(*value) < MAX_VALUE
                               ? substitute(value, properties, open, err)
                               : sk_fail(err, SIDEKEY_INVALID, "its variables never end");
        if (!status) continue;
        sk_error_prefix(err, "%s", name);
        return status;
    }
    return SIDEKEY_OK;
}
