/* bases.h finds the bases of a version: other versions of its bucket that share chunks with it, and
 * that a destination should have. The destination copies those chunks from them.
 *
 * Invariants: Bases come from the version's own bucket and owner, so how long a delivery takes says
 * nothing of what others have stored. The memory does not grow with the versions.
 *
 * Threads: One thread at a time may use a struct bases. */
#pragma once

#include "keys/records/remote/replica_wire.h"
#include "src/replication/send/delivery.h"

/* Sets *out to the version's features. It has none if it is too small to gain by a base. */
MUST_USE bool bases_compute_features(const struct read_view *view, const struct head *version,
                                     struct arena *arena, struct slice *out, struct error *err);

struct base {
    struct slice key;
    struct head head;
};

/* A zeroed struct has no bases. */
struct bases {
    size_t count;
    struct base list[REPLICA_BASES_MAX];
    GArray *chunks;       /* Those of the bases near one stretch of the version, by hash. */
    uint64_t stretch_end; /* Where that stretch ends. */
};
void bases_release(struct bases *bases);
#define AUTO_BASES AUTO(bases_release) struct bases

MUST_USE bool bases_find(const struct delivery *delivery, struct bases *out, struct error *err);

struct base_chunk {
    uint64_t hash;
    uint64_t offset;
    uint32_t size;
    uint32_t base;
};
/* Looks in delivery->bases for the chunk that lies at `position` in the version. *out is NULL if no
 * base has it, and is valid until the next call. Positions must not decrease. */
MUST_USE bool bases_locate(const struct delivery *delivery, const struct chunkref *chunk,
                           uint64_t position, const struct base_chunk **out, struct error *err);
