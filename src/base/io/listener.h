/* listener.h parses and resolves HOST:PORT addresses, and opens TCP sockets that listen on them.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <glib.h>
#include <netdb.h>

#include "src/base/error.h"

enum {
    ADDRESS_SIZE = 264 /* The longest host name, a port and a NUL. */
};

typedef struct addrinfo addrinfo_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo_t, freeaddrinfo)

/* `address` is HOST:PORT or [IPV6]:PORT. The caller frees *host, after a failure too. */
MUST_USE bool address_split(const char *address, char **host, int *port, struct error *err);
MUST_USE bool address_resolve(const char *address, struct addrinfo **out, struct error *err);

struct listener {
    int fd;
    char address[INET6_ADDRSTRLEN + sizeof "[]:65535"]; /* Numeric, with the port it really got. */
};

/* With port 0, the kernel picks a free port. */
MUST_USE bool listener_open(const char *address, struct listener *out, struct error *err);
