#include "sink/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/hbase/address.h"

#define LOOPBACK "127.0.0.1"

/* Leaves the port 0 if there is none. A bare number is a port on loopback. */
static sk_status parse_endpoint(endpoint *e, sk_arena *arena, const char *text, sk_error *err)
{
    bool is_port = *text && !text[strspn(text, "0123456789")];
    text = sk_arena_printf(arena, "%s%s", is_port ? LOOPBACK ":" : "", text);
    if (!text) return sk_no_memory(err);
    sk_slice whole = sk_slice_str(text);
    if (whole.size > 2 && strcmp(text + whole.size - 2, ":0") == 0) whole.size -= 2;
    sk_address parsed;
    SK_TRY(sk_address_set_seeds(&parsed, arena, whole, 0, err));
    if (parsed.seed_count > 1) return sk_fail(err, SIDEKEY_INVALID, "give one address only");

    const char *name = parsed.seeds[0], *colon = strrchr(name, ':');
    int brackets = name[0] == '[';
    e->host = sk_arena_printf(arena, "%.*s", (int)(colon - name) - 2 * brackets, name + brackets);
    e->port = (unsigned)strtoul(colon + 1, NULL, 10);
    return e->host ? SIDEKEY_OK : sk_no_memory(err);
}

/* Returns 0 or an errno value. */
static int bind_to(int *fd, const struct addrinfo *address)
{
    const int on = 1;
    *fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0) return errno;
    setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    return bind(*fd, address->ai_addr, address->ai_addrlen) ? errno : 0;
}

/* Of a name's addresses, Java tries the first of IPv4. */
static const struct addrinfo *choose(const struct addrinfo *addresses)
{
    for (const struct addrinfo *each = addresses; each; each = each->ai_next)
        if (each->ai_family == AF_INET) return each;
    return addresses;
}

static sk_status listen_at(int *fd, sk_arena *arena, endpoint at, sk_error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *addresses;
    int code = getaddrinfo(at.host, sk_arena_printf(arena, "%u", at.port), &hints, &addresses);
    if (code) return sk_fail(err, SIDEKEY_INVALID, "cannot find the host: %s", gai_strerror(code));
    int failure = bind_to(fd, choose(addresses));
    if (!failure && listen(*fd, SOMAXCONN)) failure = errno;
    freeaddrinfo(addresses);
    return failure ? sk_fail_errno(err, failure, "cannot listen there") : SIDEKEY_OK;
}

/* Fills in what was not given, from where the socket turned out to be. */
static sk_status complete(listener *l, sk_arena *arena, sk_error *err)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV];
    if (getsockname(l->socket, (struct sockaddr *)&bound, &size) ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return sk_fail(err, SIDEKEY_IO, "cannot tell where the socket is");
    if (!l->advertised.port) l->advertised.port = (unsigned)strtoul(port, NULL, 10);
    if (l->advertised.host) return SIDEKEY_OK;

    l->is_private = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
    bool is_wildcard = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
    if (is_wildcard && gethostname(host, sizeof host - 1))
        return sk_fail_errno(err, errno, "cannot tell this host's name: pass --advertise");
    l->advertised.host = sk_arena_str(arena, sk_slice_str(host));
    return l->advertised.host ? SIDEKEY_OK : sk_no_memory(err);
}

static sk_status open_at(listener *l, sk_arena *arena, const char *option, const char *address,
                         sk_error *err)
{
    endpoint at;
    if (parse_endpoint(&at, arena, address, err) || listen_at(&l->socket, arena, at, err)) {
        sk_error_prefix(err, "%s %s", option, address);
        return err->status;
    }
    return complete(l, arena, err);
}

sk_status listener_open_for(listener *l, sk_arena *arena, const char *option, const char *address,
                            sk_error *err)
{
    *l = (listener){.socket = -1};
    return open_at(l, arena, option, address, err);
}

sk_status listener_open(listener *l, sk_arena *arena, const char *address, const char *advertised,
                        sk_error *err)
{
    *l = (listener){.socket = -1};
    if (advertised && parse_endpoint(&l->advertised, arena, advertised, err)) {
        sk_error_prefix(err, "--advertise %s", advertised);
        return err->status;
    }
    return open_at(l, arena, "--listen", address ? address : LOOPBACK, err);
}

/* A socket can be bound only to this host's addresses. */
bool may_be_this_host(const char *host)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses;
    if (getaddrinfo(host, NULL, &hints, &addresses)) return true;
    int fd, failure = bind_to(&fd, choose(addresses));
    if (fd >= 0) close(fd);
    freeaddrinfo(addresses);
    return failure != EADDRNOTAVAIL;
}
