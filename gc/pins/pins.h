/* pins.h: the reads and uploads that run on this node, so that collection waits for them.
 * Invariants: Safety never rests on a pin. Without one, a slow request fails with an error.
 *             What a read's pin holds only ever shrinks.
 * Threads:    Any. */
#pragma once

#include "src/store/store.h"

/* Zeroed, it is ready. */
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

/* Belongs to the request, and must not move while it is held. Zeroed, it is not held. */
struct pin {
    struct pins *pins;
    GQueue *list;
    GList link;
    uint64_t since_ts;
    uint64_t began_ms;
    struct pinned_range range; /* Without a snapshot until it is narrowed. */
    _Atomic uint64_t position; /* The bytes before it have been read. */
    struct slice scope;
};

/* Take it before the snapshot: all that the snapshot references is queued after `since_ts`. It
 * holds all of that until it is narrowed. */
void pin_read(struct pin *pin, struct pins *pins, uint64_t since_ts);
/* Borrows the snapshot and the scope until the release. */
void pin_narrow(struct pin *pin, struct pinned_range range);
/* Of its range, the read now lacks only that many bytes at the end. */
void pin_advance(struct pin *pin, uint64_t remaining_bytes);
/* Borrows the scope. */
void pin_attempt(struct pin *pin, struct pins *pins, struct slice attempt_scope);
void pin_release(struct pin *pin);

/* The `since_ts` of the oldest read that began at or after `oldest_honoured_ts`, or UINT64_MAX. */
uint64_t pins_oldest_read(struct pins *pins, uint64_t oldest_honoured_ts);
bool pins_have_attempt(struct pins *pins, struct slice attempt_scope);

/* A copy of a read's pin, which outlasts the read. */
struct pinned_read {
    uint64_t since_ts;
    uint64_t began_ms;
    struct pinned_range range; /* What is left of it. Without a snapshot, it may read anything. */
};

/* Of struct pinned_read, the oldest first: those that began in [from_ts, to_ts] and may still read
 * a chunk. */
GArray *pins_list_reads(struct pins *pins, uint64_t from_ts, uint64_t to_ts);
