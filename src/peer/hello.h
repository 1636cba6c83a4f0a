/* hello.h exchanges the first frame of a connection, in which two nodes that share the secret tell
 * each other who they are. It also decides whether the two may talk.
 *
 * Invariants: Every release starts its hello with its store's format level, so any two releases can
 * refuse each other with a clear message.
 *
 * Threads: These functions keep no state. The rules of the connection apply. */
#pragma once

#include "keys/schema/format.h"
#include "src/base/io/listener.h"
#include "src/peer/connection.h"

struct hello {
    _Atomic uint64_t format; /* The store's format level, as this node has applied it. */
    uint64_t cluster_id;     /* 0 from a node that only asks who is there. */
    uint64_t lineage;        /* The cluster's first id. A recovery changes the id and keeps this. */
    uint64_t node_id;
    char address[ADDRESS_SIZE]; /* Where other nodes reach this one. */
    uint64_t newest_format;     /* The highest format level that its build reads. */
};

/* Fails with ERR_ACCESS_DENIED, and a cause that says why, if the two nodes must not talk. It does
 * no I/O. */
MUST_USE bool hello_check_compatible(const struct hello *own, const struct hello *other,
                                     struct error *err);
/* Reads the other node's hello without sending one or checking compatibility. */
MUST_USE bool hello_receive(struct connection *connection, struct hello *other, struct error *err);
/* Sends this node's hello, reads the other node's, and checks that the two may talk. Both sides
 * call it. */
MUST_USE bool hello_exchange(struct connection *connection, const struct hello *own,
                             struct hello *other, struct error *err);
