/* acceptor.h accepts connections for the peer server, and holds each one without a thread until its
 * first byte arrives.
 *
 * Invariants: When the acceptor is full, it closes the connection that has been silent for longest.
 * A real node sends as soon as it is connected, so no number of silent connections can keep it out.
 *
 * Threads: One thread at a time may use an acceptor. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ACCEPTOR_CONNECTIONS_MAX = 256,
    ACCEPTOR_PATIENCE_MS = 5000,
};

struct arrival {
    int fd; /* Non-blocking. */
    char host[INET6_ADDRSTRLEN];
    uint64_t accepted_ms;
};

/* The caller sets the listening socket, and zeroes the rest. */
struct acceptor {
    int listen_fd;
    size_t count;
    struct arrival silent[ACCEPTOR_CONNECTIONS_MAX]; /* The oldest first. */
};

/* Waits for one event. Returns true if a connection has become readable, and hands that connection
 * over in *out. After any other event it returns false, and the caller calls again. */
bool acceptor_next(struct acceptor *acceptor, struct arrival *out);
/* Closes the connections that are still silent. The listening socket stays open. */
void acceptor_release(struct acceptor *acceptor);
