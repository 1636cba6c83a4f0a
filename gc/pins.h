/* pins.h: the reads and uploads that run on this node, so that collection waits for them.
 * Invariants: Safety never rests on a pin. Without one, a slow request fails with an error.
 * Threads:    Any. */
#pragma once

#include "src/base/slice.h"

/* Zeroed, it is ready. */
struct pins {
    GMutex lock;
    GQueue reads;
    GQueue attempts;
};

/* Belongs to the request, and must not move while it is held. Zeroed, it is not held. */
struct pin {
    struct pins *pins;
    GQueue *list;
    GList link;
    uint64_t since_ts;
    struct slice scope;
};

/* Take it before the snapshot: all that the snapshot references is queued after `since_ts`. */
void pin_read(struct pin *pin, struct pins *pins, uint64_t since_ts);
/* Borrows the scope. */
void pin_attempt(struct pin *pin, struct pins *pins, struct slice attempt_scope);
void pin_release(struct pin *pin);

/* Lowers a sweep's boundary to the oldest read that began at or after `oldest_honoured_ts`. */
uint64_t pins_limit_boundary(struct pins *pins, uint64_t boundary_ts, uint64_t oldest_honoured_ts);
bool pins_have_attempt(struct pins *pins, struct slice attempt_scope);
