/* probe.h finds out whether a destination takes versions, and whether it is a bucket of Talus.
 *
 * Invariants: A probe sends only GETs, which any other server takes for a listing or a setting. A
 * destination that has been one Talus bucket is never taken for another, or for another server.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "src/remote/client.h"
#include "src/replication/queue/settings.h"

struct bucket_identity {
    char text[32 + 1]; /* Hex digits. */
};
/* Tells this bucket from every other that has had its name, in any store. */
struct bucket_identity probe_identity_of(const struct objects *objects,
                                         const struct bucket *bucket);

/* What is known of a destination. */
struct probe {
    bool is_open;   /* It takes versions. If not, `trouble` says why. */
    bool is_silent; /* No answer came. */
    bool is_talus;
    bool is_versioned; /* It is known to keep the versions that a PUT replaces. */
    struct bucket_identity identity;
    struct error trouble;
};

void probe_run(const struct objects *objects, struct remote_link *link,
               const struct replicated_bucket *source, size_t destination, struct probe *out);
