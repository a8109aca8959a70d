#include "store/hbase/address.h"

#include <stdio.h>

#include "store/hbase/channel.h"
#include "store/hbase/hbase.h"

#define DEFAULT_SPACE "default"

enum { MAX_HOST = 255, MAX_PORT = 65535, MAX_LEASE_MS = 60 * 60 * 1000, MAX_TABLE_NAME = 1024 };

/* ---- Text ------------------------------------------------------------------------------------ */

/* Takes what precedes the separator, or everything, and drops the separator. */
static sk_slice take_until(sk_slice *text, char separator)
{
    const uint8_t *found = text->size ? memchr(text->data, separator, text->size) : NULL;
    sk_slice head = sk_slice_head(*text, found ? (size_t)(found - text->data) : text->size);
    *text = sk_slice_skip(*text, head.size + (found != NULL));
    return head;
}

static bool take_prefix(sk_slice *text, const char *prefix)
{
    if (!sk_slice_starts_with(*text, sk_slice_str(prefix))) return false;
    *text = sk_slice_skip(*text, strlen(prefix));
    return true;
}

static bool is(sk_slice text, const char *word)
{
    return sk_slice_equal(text, sk_slice_str(word));
}

/* Whether it is one or more letters, digits, underscores and `others`. Which letters there are
 * beyond ASCII is left to the servers. */
static bool is_word(sk_slice text, const char *others)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = sk_ascii_lower(text.data[i]);
        bool plain = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
        if (!plain && byte < 0x80 && !strchr(others, byte)) return false;
    }
    return text.size;
}

/* The number from 1 to `most` that the text is, or else 0. */
static unsigned positive_number(sk_slice text, unsigned most)
{
    unsigned number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') return 0;
        number = number * 10 + (unsigned)(text.data[i] - '0');
        if (number > most) return 0;
    }
    return number;
}

/* ---- Servers --------------------------------------------------------------------------------- */

sk_status sk_parse_port(unsigned *port, sk_slice text, sk_error *err)
{
    *port = positive_number(text, MAX_PORT);
    if (*port) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "the port \"%.*s\" is not a number from 1 to %d",
                   SK_PRINT(text), MAX_PORT);
}

static sk_status parse_seed(const char **seed, sk_arena *arena, sk_slice text, unsigned port,
                            sk_error *err)
{
    if (!text.size) return sk_fail(err, SIDEKEY_INVALID, "a host is missing");
    const uint8_t *colon = memrchr(text.data, ':', text.size);
    sk_slice host = text;
    if (colon && text.data[text.size - 1] != ']') {
        host.size = (size_t)(colon - text.data);
        SK_TRY(sk_parse_port(&port, sk_slice_skip(text, host.size + 1), err));
    }
    bool bracketed = host.size > 2 && host.data[0] == '[' && host.data[host.size - 1] == ']';
    bool valid =
        bracketed ? is_word(sk_slice_of(host.data + 1, host.size - 2), ":.%") : is_word(host, ".-");
    if (!valid || host.size > MAX_HOST)
        return sk_fail(err, SIDEKEY_INVALID, "\"%.*s\" is not a host name", SK_PRINT(host));

    char name[SK_SERVER_NAME];
    snprintf(name, sizeof name, "%.*s:%u", SK_PRINT(host), port);
    *seed = sk_arena_str(arena, sk_slice_str(name));
    return *seed ? SIDEKEY_OK : sk_no_memory(err);
}

sk_status sk_address_set_seeds(sk_address *address, sk_arena *arena, sk_slice list,
                               unsigned default_port, sk_error *err)
{
    address->seeds = sk_arena_new(arena, const char *, list.size / 2 + 1);
    address->seed_count = 0;
    if (!address->seeds) return sk_no_memory(err);
    do {
        sk_slice text = sk_trimmed(take_until(&list, ','));
        SK_TRY(parse_seed(&address->seeds[address->seed_count++], arena, text, default_port, err));
    } while (list.size);
    return SIDEKEY_OK;
}

sk_status sk_address_set_znode(sk_address *address, sk_arena *arena, sk_slice znode, sk_error *err)
{
    if (!sk_slice_starts_with(znode, sk_slice_str("/")) || memmem(znode.data, znode.size, "//", 2))
        return sk_fail(err, SIDEKEY_INVALID, "\"%.*s\" is not a znode's path", SK_PRINT(znode));
    if (znode.data[znode.size - 1] == '/') znode.size--;
    address->znode = sk_arena_str(arena, znode);
    return address->znode ? SIDEKEY_OK : sk_no_memory(err);
}

/* ---- Addresses ------------------------------------------------------------------------------- */

/* Takes HOST[:PORT][,...][/ZNODE]. */
static sk_status parse_zookeeper(sk_address *address, sk_arena *arena, sk_slice text, sk_error *err)
{
    SK_TRY(sk_address_set_seeds(address, arena, take_until(&text, '/'), SK_ZOOKEEPER_PORT, err));
    sk_slice znode = text.size ? sk_slice_of(text.data - 1, text.size + 1) : sk_slice_str("/hbase");
    return sk_address_set_znode(address, arena, znode, err);
}

static sk_status set_quorum(sk_address *address, sk_arena *arena, const sk_address *zookeeper,
                            sk_error *err)
{
    address->quorum = zookeeper->seeds[0];
    address->quorum_znode = zookeeper->znode;
    for (size_t i = 1; address->quorum && i < zookeeper->seed_count; i++)
        address->quorum = sk_arena_printf(arena, "%s,%s", address->quorum, zookeeper->seeds[i]);
    return address->quorum ? SIDEKEY_OK : sk_no_memory(err);
}

static sk_status set_login(sk_address *address, sk_arena *arena, sk_slice key, sk_slice value,
                           sk_error *err)
{
    sk_kerberos_settings *kerberos = &address->security.kerberos;
    if (!kerberos->enabled)
        return sk_fail(err, SIDEKEY_INVALID,
                       "%.*s goes only with an hbase-site.xml that asks for Kerberos",
                       SK_PRINT(key));
    const char *text = value.size ? sk_arena_str(arena, value) : NULL;
    *(is(key, "keytab") ? &kerberos->keytab : &kerberos->principal) = text;
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status parse_setting(sk_address *address, sk_arena *arena, sk_slice value, sk_error *err)
{
    sk_slice key = take_until(&value, '=');
    if (is(key, "namespace")) {
        if (!is_word(value, ""))
            return sk_fail(err, SIDEKEY_INVALID, "a namespace is letters, digits and underscores");
        address->space = sk_arena_str(arena, value);
        return address->space ? SIDEKEY_OK : sk_no_memory(err);
    }
    if (is(key, "maintenance")) {
        address->maintenance = is(value, "client")        ? SK_MAINTENANCE_CLIENT
                               : is(value, "coprocessor") ? SK_MAINTENANCE_COPROCESSOR
                               : is(value, "async")       ? SK_MAINTENANCE_ASYNC
                                                          : SK_MAINTENANCE_DEFAULT;
        if (address->maintenance) return SIDEKEY_OK;
        return sk_fail(err, SIDEKEY_INVALID, "maintenance is client, coprocessor or async");
    }
    if (is(key, "zookeeper")) {
        sk_address zookeeper = {0};
        SK_TRY(parse_zookeeper(&zookeeper, arena, value, err));
        return set_quorum(address, arena, &zookeeper, err);
    }
    if (is(key, "keytab") || is(key, "principal"))
        return set_login(address, arena, key, value, err);
    if (is(key, "lease_ms")) {
        address->lease_ms = positive_number(value, MAX_LEASE_MS);
        if (address->lease_ms) return SIDEKEY_OK;
        return sk_fail(err, SIDEKEY_INVALID, "lease_ms is a number from 1 to %d", MAX_LEASE_MS);
    }
    return sk_fail(err, SIDEKEY_INVALID,
                   "unknown setting \"%.*s\": there are namespace, maintenance, lease_ms, "
                   "zookeeper, keytab and principal",
                   SK_PRINT(key));
}

static bool is_site_file(sk_slice place)
{
    return place.size >= 4 && is(sk_slice_skip(place, place.size - 4), ".xml");
}

static sk_status parse_place(sk_address *address, sk_arena *arena, sk_slice place, sk_error *err)
{
    if (take_prefix(&place, "hbase+zk://")) return parse_zookeeper(address, arena, place, err);
    if (take_prefix(&place, "hbase+rpc://")) {
        SK_TRY(sk_address_set_seeds(address, arena, take_until(&place, '/'), SK_MASTER_PORT, err));
        return place.size ? sk_fail(err, SIDEKEY_INVALID, "only hbase+zk:// takes a path")
                          : SIDEKEY_OK;
    }
    if (!is_site_file(place))
        return sk_fail(err, SIDEKEY_INVALID,
                       "expected hbase+zk://HOST:PORT/ZNODE, hbase+rpc://HOST:PORT or the path of "
                       "an hbase-site.xml");
    const char *path = sk_arena_str(arena, place);
    return path ? sk_address_read_site(address, arena, path, err) : sk_no_memory(err);
}

sk_status sk_address_parse(sk_address *address, sk_arena *arena, const char *text, sk_error *err)
{
    sk_slice settings = sk_slice_str(text), place = take_until(&settings, '?');
    *address = (sk_address){.space = DEFAULT_SPACE};
    sk_status status = parse_place(address, arena, place, err);
    if (!status && address->znode) status = set_quorum(address, arena, address, err);
    while (!status && settings.size)
        status = parse_setting(address, arena, take_until(&settings, '&'), err);
    if (status) sk_error_prefix(err, "%.200s", text);
    return status;
}

/* A mistyped scheme is an address too, so that it is refused instead of being made a folder. */
bool sk_is_hbase_address(const char *address)
{
    sk_slice rest = sk_slice_str(address), place = take_until(&rest, '?');
    sk_slice after = place, scheme = take_until(&after, ':');
    bool is_uri = is_word(scheme, "+-") && sk_slice_starts_with(after, sk_slice_str("//"));
    return is_uri || is_site_file(place) || take_prefix(&place, "hbase+");
}

/* ---- Tables ---------------------------------------------------------------------------------- */

sk_status sk_table_name_parse(sk_table_name *name, sk_arena *arena, const char *space,
                              const char *table, sk_error *err)
{
    const char *colon = strchr(table, ':');
    sk_slice in = colon ? sk_slice_of(table, (size_t)(colon - table)) : sk_slice_str(space);
    sk_slice qualifier = sk_slice_str(colon ? colon + 1 : table);
    if (!is_word(in, "") || !is_word(qualifier, ".-") || strchr(".-", qualifier.data[0]) ||
        in.size + qualifier.size > MAX_TABLE_NAME)
        return sk_fail(err, SIDEKEY_INVALID,
                       "HBase cannot name a table \"%.200s\": a name is letters, digits and _ . -, "
                       "and does not start with . or -",
                       table);

    char *both = sk_arena_alloc(arena, in.size + qualifier.size + 2);
    name->space = sk_arena_str(arena, in);
    if (!both || !name->space) return sk_no_memory(err);
    memcpy(both, in.data, in.size);
    both[in.size] = ':';
    name->qualifier = memcpy(both + in.size + 1, qualifier.data, qualifier.size + 1);
    name->full = is(in, DEFAULT_SPACE) ? name->qualifier : both;
    return SIDEKEY_OK;
}
