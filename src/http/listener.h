/* listener.h: a listening TCP socket, from an address as people write it. */
#pragma once

#include <netdb.h>

#include "src/base/error.h"

struct listener {
    int fd;
    char address[INET6_ADDRSTRLEN + sizeof "[]:65535"]; /* Numeric, with the port it really got. */
};

/* `address` is HOST:PORT or [IPV6]:PORT. Port 0 takes any that is free. */
MUST_USE bool listener_open(const char *address, struct listener *out, struct error *err);
