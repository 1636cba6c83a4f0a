/* acceptor.h: accepts connections, and keeps each without a thread until it sends its first byte.
 * Invariants: When it is full, the one that has been silent for longest is closed. A node speaks
 *             as soon as it is connected, so no number of silent connections keeps it out.
 * Threads:    One at a time. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ACCEPTOR_CONNECTIONS_MAX = 256,
    ACCEPTOR_PATIENCE_MS = 5000,
};

struct arrival {
    int fd; /* It does not block. */
    char host[INET6_ADDRSTRLEN];
    uint64_t accepted_ms;
};

/* The caller sets the listening socket, and zeroes the rest. */
struct acceptor {
    int listen_fd;
    size_t count;
    struct arrival silent[ACCEPTOR_CONNECTIONS_MAX]; /* The oldest first. */
};

/* Waits until something happens. If a connection has spoken, it is true and hands that over. */
bool acceptor_next(struct acceptor *acceptor, struct arrival *out);
/* Closes all but the listening socket. */
void acceptor_release(struct acceptor *acceptor);
