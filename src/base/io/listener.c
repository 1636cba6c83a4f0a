#include "src/base/io/listener.h"

#include <sys/socket.h>

#include "src/base/io/file.h"

bool address_split(const char *address, char **host, int *port, struct error *err) {
    g_autofree char *uri = g_strconcat("tcp://", address, NULL);
    if (strchr(address, '/') || strlen(address) >= ADDRESS_SIZE ||
        !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, host, port, NULL) || !(*host)[0] ||
        *port < 0)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "'%s' is not HOST:PORT, such as 127.0.0.1:9000 or [::]:9000", address);
    return true;
}

bool address_resolve(const char *address, struct addrinfo **out, struct error *err) {
    g_autofree char *host = NULL;
    int port = -1;
    if (!address_split(address, &host, &port, err))
        return false;
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, service, &hints, out);
    if (status != 0)
        return error_set(err, ERR_INVALID_ARGUMENT, "resolve %s: %s", host, gai_strerror(status));
    return true;
}

static bool name_socket(int fd, struct listener *out) {
    struct sockaddr_storage bound = {0};
    socklen_t len = sizeof bound;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &len) != 0 ||
        getnameinfo((struct sockaddr *)&bound, len, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    g_snprintf(out->address, sizeof out->address, bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
               host, port);
    return true;
}

bool listener_open(const char *address, struct listener *out, struct error *err) {
    g_autoptr(addrinfo_t) found = NULL;
    if (!address_resolve(address, &found, err))
        return false;
    AUTO_FD fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int enabled = 1;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        !name_socket(fd, out))
        return error_errno(err, "listen on %s", address);
    out->fd = g_steal_fd(&fd);
    return true;
}
