/* cluster_pins.h asks the other members about their pins (gc/pins/pins.h), so that a pass on one
 * node also waits for the reads and uploads that run on other nodes.
 *
 * Invariants: A node that does not answer holds nothing back. As with local pins, that can only
 * make a slow request fail, and no data is lost. If a node reports a read but does not say which
 * chunks it needs, every chunk queued since the read began is kept.
 *
 * Threads: Any thread may call these functions. They block while they call other nodes. */
#pragma once

#include "gc/pass/collector.h"
#include "keys/records/roster.h"

/* Registers the handlers that answer from this node's pins. */
void cluster_pins_serve(struct collector *collector);

/* The other members on which reads run. */
struct cluster_pins {
    /* Reads that began before this are ignored. */
    uint64_t oldest_honoured_ts;
    size_t count;
    struct {
        uint64_t id;
        uint64_t since_ts; /* When the node's oldest read began. */
    } nodes[MEMBERS_MAX];
};

/* Call this after a sweep's boundary is set. A read that begins later needs no chunk that was
 * queued before the boundary. */
void cluster_pins_find(struct collector *collector, struct cluster_pins *out);
/* Returns whether the node can say what its reads need. An older version of Talus can tell only
 * when its oldest read began. */
bool cluster_pins_has_details(struct collector *collector, uint64_t node_id);
/* Removes from `entries` the chunks that a read on any node may still need. `entries` holds struct
 * queue_entry, sorted by SHA-256. */
void cluster_pins_spare_needed(struct collector *collector, const struct cluster_pins *pins,
                               GArray *entries);

/* Like pins_have_attempt, but it asks every member. */
bool cluster_pins_have_attempt(struct collector *collector, struct slice attempt_scope);
