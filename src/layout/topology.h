/* topology.h describes all the drives of a store at one moment: where each is, how large, and in
 * what state. Every decision in src/layout/ is made from this and a row alone.
 *
 * Invariants: A drive that the topology lacks is gone for good.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include <glib.h>

#include "keys/records/roster.h"

struct topology_drive {
    uint64_t id;
    uint64_t node;
    uint64_t zone;    /* The same number for the same name. Nodes without a zone share 0. */
    uint64_t weight;  /* At least 1. */
    bool is_up;       /* It and its node are in service, so what it holds counts. */
    bool is_full;     /* It keeps what it has, and takes nothing new. */
    bool is_draining; /* It, or its node, is to give up what it holds. */
    bool is_out;      /* It has been down for so long that others are to take its place. */
    bool is_failing;  /* It is not up, since it takes no writes, but it can still be read. */
};

struct topology {
    size_t parity; /* How many drives may fail. */
    size_t count;
    struct topology_drive drives[];
};

/* What a node says of itself now. The masks are by slot, and slot 0 is the built-in drive. */
struct node_report {
    bool is_up;
    uint64_t drives_down;
    uint64_t drives_full;
    uint64_t drives_failing;
};

/* `reports` has an entry for each member. Free the result with g_free. A member that has drives of
 * its own has its built-in drive too, as a draining one. */
struct topology *topology_new(const struct roster *roster, const struct node_report *reports);

/* Returns NULL if there is no such drive. */
const struct topology_drive *topology_find(const struct topology *topology, uint64_t id);
/* Returns a copy in which the failing drives are up and draining, or NULL if there are none. An
 * extent that cannot be read without them is healed by that. */
struct topology *topology_evacuating(const struct topology *topology);
bool topology_drive_takes_data(const struct topology_drive *drive);

/* Returns on how many of its drives a node must put each chunk that lands on it, so that the chunk
 * has one more copy than the parity. That is 1 while enough nodes are up. A node with fewer drives
 * uses all that it has. */
size_t topology_pack_copies(const struct topology *topology);
