/* Reads where a cluster is from an hbase-site.xml.
 *
 * As in Hadoop, a property's last definition counts, and ${name} in a value stands for another
 * property, or with "env." in front for an environment variable. */
#include <errno.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/hbase/address.h"

enum { MAX_SUBSTITUTIONS = 100, MAX_VALUE = 64 << 10 };

typedef struct property {
    struct property *older;
    const char *name, *value;
} property;

typedef struct site {
    sk_arena *arena;
    property *newest;
    /* While parsing: */
    XML_Parser parser;
    int depth;
    property current;
    sk_buf text;
    const char *objection;
} site;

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

static sk_status parse_file(site *file, const char *path, sk_error *err)
{
    FILE *stream = fopen(path, "re");
    if (!stream) return sk_fail_errno(err, errno, "cannot open it");
    file->parser = XML_ParserCreate(NULL);
    sk_status status = file->parser ? parse_stream(file, stream, err) : sk_no_memory(err);
    XML_ParserFree(file->parser);
    sk_buf_free(&file->text);
    fclose(stream);
    return status;
}

/* ---- Values ---------------------------------------------------------------------------------- */

/* NULL if it is not set, or is empty. */
static const char *raw_value(const site *file, const char *name)
{
    if (strncmp(name, "env.", 4) == 0) return getenv(name + 4);
    for (const property *each = file->newest; each; each = each->older)
        if (strcmp(each->name, name) == 0) return *each->value ? each->value : NULL;
    return NULL;
}

/* Replaces the variable that starts at `open`. */
static sk_status substitute(const char **value, const site *file, const char *open, sk_error *err)
{
    size_t size = strcspn(open + 2, "}");
    const char *name = sk_arena_str(file->arena, sk_slice_of(open + 2, size));
    if (!name) return sk_no_memory(err);
    const char *inner = open[2 + size] ? raw_value(file, name) : NULL;
    if (!inner) return sk_fail(err, SIDEKEY_INVALID, "${%s} is not set", name);

    size_t room = strlen(*value) + strlen(inner);
    char *result = sk_arena_alloc(file->arena, room);
    if (!result) return sk_no_memory(err);
    snprintf(result, room, "%.*s%s%s", (int)(open - *value), *value, inner, open + 3 + size);
    *value = result;
    return SIDEKEY_OK;
}

static sk_status get(const char **value, const site *file, const char *name, const char *fallback,
                     sk_error *err)
{
    const char *raw = raw_value(file, name), *open;
    *value = raw ? raw : fallback;
    for (int steps = 0; (open = strstr(*value, "${")); steps++) {
        sk_status status = steps < MAX_SUBSTITUTIONS && strlen(*value) < MAX_VALUE
                               ? substitute(value, file, open, err)
                               : sk_fail(err, SIDEKEY_INVALID, "its variables never end");
        if (!status) continue;
        sk_error_prefix(err, "%s", name);
        return status;
    }
    return SIDEKEY_OK;
}

/* ---- Meaning --------------------------------------------------------------------------------- */

static sk_status refuse_security(const site *file, sk_error *err)
{
    static const struct {
        const char *name, *value, *feature;
    } refused[] = {
        {"hbase.security.authentication", "kerberos", "Kerberos"},
        {"hbase.client.netty.tls.enabled", "true", "TLS"},
        {"hbase.zookeeper.property.client.secure", "true", "TLS to ZooKeeper"},
    };
    for (size_t i = 0; i < SK_COUNT(refused); i++) {
        const char *value;
        SK_TRY(get(&value, file, refused[i].name, "", err));
        if (sk_same_name(value, refused[i].value))
            return sk_fail(err, SIDEKEY_INVALID, "%s is %s, and Sidekey does not support %s",
                           refused[i].name, value, refused[i].feature);
    }
    return SIDEKEY_OK;
}

/* The first of two properties if it is set, and otherwise the second. */
static const char *either(const site *file, const char *first, const char *second)
{
    return raw_value(file, first) ? first : second;
}

static sk_status read_seeds(sk_address *address, const site *file, const char *hosts_name,
                            const char *port_name, unsigned port, sk_error *err)
{
    const char *hosts, *port_text;
    SK_TRY(get(&hosts, file, hosts_name, "localhost", err));
    SK_TRY(get(&port_text, file, port_name, "", err));
    if (*port_text && sk_parse_port(&port, sk_slice_str(port_text), err)) {
        sk_error_prefix(err, "%s", port_name);
        return SIDEKEY_INVALID;
    }
    sk_status status = sk_address_set_seeds(address, file->arena, sk_slice_str(hosts), port, err);
    if (status) sk_error_prefix(err, "%s", hosts_name);
    return status;
}

static sk_status read_zookeeper(sk_address *address, const site *file, sk_error *err)
{
    const char *znode;
    const char *hosts = either(file, "hbase.client.zookeeper.quorum", "hbase.zookeeper.quorum");
    const char *port = "hbase.zookeeper.property.clientPort";
    if (raw_value(file, "hbase.client.zookeeper.quorum"))
        port = either(file, "hbase.client.zookeeper.property.clientPort", port);
    SK_TRY(read_seeds(address, file, hosts, port, SK_ZOOKEEPER_PORT, err));
    SK_TRY(get(&znode, file, "zookeeper.znode.parent", "/hbase", err));
    return sk_address_set_znode(address, file->arena, sk_slice_str(znode), err);
}

sk_status sk_address_read_site(sk_address *address, sk_arena *arena, const char *path,
                               sk_error *err)
{
    site file = {.arena = arena};
    const char *registry;
    SK_TRY(parse_file(&file, path, err));
    SK_TRY(refuse_security(&file, err));
    SK_TRY(get(&registry, &file, "hbase.client.registry.impl", ".ZKConnectionRegistry", err));
    if (strstr(registry, ".ZKConnectionRegistry")) return read_zookeeper(address, &file, err);

    const char *hosts = either(&file, "hbase.masters", "hbase.master.hostname");
    if (strstr(registry, ".RpcConnectionRegistry"))
        hosts = either(&file, "hbase.client.bootstrap.servers", hosts);
    else if (!strstr(registry, ".MasterRegistry"))
        return sk_fail(err, SIDEKEY_INVALID, "Sidekey does not know the registry %s", registry);
    return read_seeds(address, &file, hosts, "hbase.master.port", SK_MASTER_PORT, err);
}
