/* pins.h tracks the reads and uploads that are running on this node, so that collection waits for
 * them. Each request registers a pin, which exists only in memory.
 *
 * Invariants: The safety of stored data never depends on a pin. Without its pin, a slow request
 * fails with an error. The set of chunks that a read pins only ever shrinks.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/store/store.h"

/* A zeroed struct is ready for use. */
struct pins {
    GMutex lock;
    GQueue reads;
    GQueue attempts;
};

/* Some bytes of one version of an object. */
struct pinned_range {
    struct snapshot *snapshot; /* Has the version's rows. */
    struct slice upload_scope;
    bool is_multipart;
    uint64_t start;
    uint64_t end;
};

/* A pin belongs to its request, and must stay at one address until it is released. A zeroed pin is
 * not registered. */
struct pin {
    struct pins *pins;
    GQueue *list;
    GList link;
    uint64_t since_ts;
    uint64_t began_ms;
    struct pinned_range range; /* Has no snapshot until pin_narrow. */
    _Atomic uint64_t position; /* The bytes before this offset have been read. */
    struct slice scope;
};

/* Pins a read. Call it before taking the read's snapshot, so that any chunk which the snapshot
 * references can only be queued after `since_ts`. All such chunks are pinned until pin_narrow. */
void pin_read(struct pin *pin, struct pins *pins, uint64_t since_ts);
/* Limits the pin to the chunks of `range`. Borrows the snapshot and the scope until pin_release. */
void pin_narrow(struct pin *pin, struct pinned_range range);
/* Records that only the last `remaining_bytes` of the range are still to be read. */
void pin_advance(struct pin *pin, uint64_t remaining_bytes);
/* Pins a running attempt, so that the releaser does not take it for abandoned. Borrows the
 * scope. */
void pin_attempt(struct pin *pin, struct pins *pins, struct slice attempt_scope);
void pin_release(struct pin *pin);

/* The `since_ts` of the oldest read that began at or after `oldest_honoured_ts`, or UINT64_MAX. */
uint64_t pins_oldest_read(struct pins *pins, uint64_t oldest_honoured_ts);
bool pins_have_attempt(struct pins *pins, struct slice attempt_scope);

/* A copy of a read's pin, which outlasts the read. */
struct pinned_read {
    uint64_t since_ts;
    uint64_t began_ms;
    /* The part still to be read. If it has no snapshot, the read may need any chunk. */
    struct pinned_range range;
};

/* Returns an array of struct pinned_read, the oldest first. It lists the reads that began in
 * [from_ts, to_ts] and may still read a chunk. */
GArray *pins_list_reads(struct pins *pins, uint64_t from_ts, uint64_t to_ts);
