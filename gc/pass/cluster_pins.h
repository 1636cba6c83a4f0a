/* cluster_pins.h: what runs on the whole cluster, so that a pass on one node waits for it too.
 * Invariants: A node that does not answer holds nothing back. As with pins, only a slow request
 *             can fail by that, and no data is lost.
 *             A node that has a read but does not say what for keeps all that was queued since. */
#pragma once

#include "gc/pass/collector.h"
#include "keys/records/roster.h"

/* Registers the handlers that answer from this node's pins. */
void cluster_pins_serve(struct collector *collector);

/* The other members on which reads run. */
struct cluster_pins {
    uint64_t oldest_honoured_ts;
    size_t count;
    struct {
        uint64_t id;
        uint64_t since_ts; /* Of its oldest. */
    } nodes[MEMBERS_MAX];
};

/* Ask after a sweep's boundary is set: a later read needs nothing that was queued before that. */
void cluster_pins_find(struct collector *collector, struct cluster_pins *out);
/* False for a version of Talus that can tell only when its oldest read began. */
bool cluster_pins_are_named(struct collector *collector, uint64_t node_id);
/* Takes out of `entries`, which are struct queue_entry in the order of their SHA-256, those that a
 * read on any node may still need. */
void cluster_pins_spare_needed(struct collector *collector, const struct cluster_pins *cluster_pins,
                               GArray *entries);

/* As pins_have_attempt, over every member. */
bool cluster_pins_have_attempt(struct collector *collector, struct slice attempt_scope);
