/* hello.h: how two nodes that share the secret tell each other who they are.
 * Invariants: Every release starts its hello with its store's format level, so any two can part
 *             politely. */
#pragma once

#include "keys/schema/format.h"
#include "src/base/io/listener.h"
#include "src/peer/connection.h"

struct hello {
    _Atomic uint64_t format; /* The store's level, as far as the node has applied it. */
    uint64_t cluster_id;     /* 0 from a node that only asks who is there. */
    uint64_t lineage;        /* The cluster's first id. A recovery changes the id and keeps this. */
    uint64_t node_id;
    char address[ADDRESS_SIZE]; /* Where the others reach it. */
    uint64_t newest_format;     /* The last level that its build reads. */
};

/* Pure. Fails with ERR_ACCESS_DENIED, and a cause that says why the two must not talk. */
MUST_USE bool hello_judge(const struct hello *own, const struct hello *other, struct error *err);
/* Only listens. */
MUST_USE bool hello_receive(struct connection *connection, struct hello *other, struct error *err);
/* Both sides send theirs, and then judge the other's. */
MUST_USE bool hello_exchange(struct connection *connection, const struct hello *own,
                             struct hello *other, struct error *err);
