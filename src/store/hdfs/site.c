/* Finds a file system's name nodes as Hadoop's clients do, from the same settings. */
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/hdfs/hdfs.h"
#include "store/properties.h"

#define LIST_SEPARATORS ", \t\r\n"

typedef struct finder {
    sk_hdfs_site *site;
    sk_arena *arena;
    sk_properties settings;
    const char *scheme; /* of the web servers */
} finder;

static sk_status read_file(finder *self, const char *name, sk_error *err)
{
    const char *folder = secure_getenv("HADOOP_CONF_DIR");
    if (!folder || !*folder) folder = "/etc/hadoop/conf";
    const char *path = sk_arena_printf(self->arena, "%s/%s", folder, name);
    if (!path) return sk_no_memory(err);
    if (access(path, F_OK))
        return sk_fail(err, SIDEKEY_NOT_FOUND,
                       "there is no %s (set HADOOP_CONF_DIR to the folder of Hadoop's settings)",
                       path);
    sk_status status = sk_properties_read(&self->settings, path, err);
    if (status) sk_error_prefix(err, "%s", path);
    return status;
}

/* Sets *value to that of KEY.SUFFIX, or to "". */
static sk_status get_for(const char **value, finder *self, const char *key, const char *suffix,
                         sk_error *err)
{
    const char *name = sk_arena_printf(self->arena, "%s.%s", key, suffix);
    return name ? sk_property_get(value, &self->settings, name, "", err) : sk_no_memory(err);
}

static sk_status test(bool *holds, finder *self, const char *name, const char *wanted,
                      sk_error *err)
{
    const char *value;
    SK_TRY(sk_property_get(&value, &self->settings, name, "", err));
    *holds = sk_same_name(value, wanted);
    return SIDEKEY_OK;
}

/* The length of the host in HOST[:PORT]. */
static int host_size(const char *address)
{
    const char *colon = strrchr(address, ':');
    return (int)(colon && !strchr(colon, ']') ? (size_t)(colon - address) : strlen(address));
}

/* Splits the URI. One that names no file system means the default one. */
static sk_status find_name(finder *self, const char *uri, sk_error *err)
{
    const char *name = uri + strlen(SK_HDFS_SCHEME);
    self->site->folder = name + strcspn(name, "/");
    if (name == self->site->folder) {
        SK_TRY(sk_property_get(&name, &self->settings, "fs.defaultFS", "file:///", err));
        if (strncmp(name, SK_HDFS_SCHEME, strlen(SK_HDFS_SCHEME)) != 0)
            return sk_fail(err, SIDEKEY_INVALID,
                           "fs.defaultFS is %.200s, so name the file system: hdfs://NAME/DIR",
                           name);
        name += strlen(SK_HDFS_SCHEME);
    }
    self->site->name = sk_arena_str(self->arena, sk_slice_of(name, strcspn(name, "/")));
    return self->site->name ? SIDEKEY_OK : sk_no_memory(err);
}

/* `id` follows the names of its settings, if it has its own. A web server that listens everywhere
 * is on the host that takes RPCs. */
static sk_status add_name_node(finder *self, const char *id, sk_error *err)
{
    sk_hdfs_site *site = self->site;
    const char *web, *rpc;
    const char *key = sk_arena_printf(self->arena, "dfs.namenode.%s-address", self->scheme);
    if (!key) return sk_no_memory(err);
    SK_TRY(get_for(&rpc, self, "dfs.namenode.rpc-address", id, err));
    SK_TRY(get_for(&web, self, key, id, err));
    if (!*rpc && site->fails_over)
        return sk_fail(err, SIDEKEY_INVALID, "dfs.namenode.rpc-address.%s is not set", id);
    if (!*web) {
        const char *usual = strcmp(self->scheme, "https") == 0 ? ":9871" : ":9870";
        SK_TRY(sk_property_get(&web, &self->settings, key, usual, err));
        web += host_size(web);
    }
    bool has_host = host_size(web) && strncmp(web, "0.0.0.0:", 8) != 0;
    const char *host = has_host ? web : *rpc ? rpc : site->name;
    site->name_nodes[site->name_node_count++] = sk_arena_printf(
        self->arena, "%s://%.*s%s", self->scheme, host_size(host), host, web + host_size(web));
    return self->arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status find_name_nodes(finder *self, sk_error *err)
{
    sk_hdfs_site *site = self->site;
    const char *ids;
    SK_TRY(get_for(&ids, self, "dfs.ha.namenodes", site->name, err));
    site->name_nodes = sk_arena_new(self->arena, const char *, strlen(ids) + 1);
    if (!site->name_nodes) return sk_no_memory(err);
    while (*(ids += strspn(ids, LIST_SEPARATORS))) {
        int size = (int)strcspn(ids, LIST_SEPARATORS);
        const char *id = sk_arena_printf(self->arena, "%s.%.*s", site->name, size, ids);
        site->fails_over = true;
        SK_TRY(id ? add_name_node(self, id, err) : sk_no_memory(err));
        ids += size;
    }
    return site->fails_over ? SIDEKEY_OK : add_name_node(self, site->name, err);
}

sk_status sk_hdfs_site_read(sk_hdfs_site *site, sk_arena *arena, const char *uri, sk_error *err)
{
    finder self = {site, arena, {arena}};
    const char *policy;
    bool use_names;
    *site = (sk_hdfs_site){0};
    SK_TRY(read_file(&self, "core-site.xml", err));
    SK_TRY(read_file(&self, "hdfs-site.xml", err));
    SK_TRY(test(&site->kerberos, &self, "hadoop.security.authentication", "kerberos", err));
    SK_TRY(test(&use_names, &self, "hadoop.security.token.service.use_ip", "false", err));
    site->tokens_use_ip = !use_names;
    SK_TRY(sk_property_get(&policy, &self.settings, "dfs.http.policy", "HTTP_ONLY", err));
    self.scheme = sk_same_name(policy, "HTTP_ONLY") ? "http" : "https";
    SK_TRY(find_name(&self, uri, err));
    return find_name_nodes(&self, err);
}

/* Java prefers IPv4. */
static sk_status resolve(char address[NI_MAXHOST], sk_error *err)
{
    struct addrinfo *found;
    int code = getaddrinfo(address, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (code) return sk_fail(err, SIDEKEY_IO, "cannot find %s: %s", address, gai_strerror(code));
    getnameinfo(found->ai_addr, found->ai_addrlen, address, NI_MAXHOST, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    return SIDEKEY_OK;
}

sk_status sk_hdfs_token_service(const char **service, sk_arena *arena, const sk_hdfs_site *site,
                                sk_error *err)
{
    char host[NI_MAXHOST];
    const char *port = site->name + host_size(site->name);
    snprintf(host, sizeof host, "%.*s", host_size(site->name), site->name);
    if (!site->fails_over && site->tokens_use_ip) SK_TRY(resolve(host, err));
    *service = site->fails_over ? sk_arena_printf(arena, "ha-hdfs:%s", host)
                                : sk_arena_printf(arena, "%s%s", host, *port ? port : ":8020");
    return *service ? SIDEKEY_OK : sk_no_memory(err);
}
