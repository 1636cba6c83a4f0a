/* remote_record.h defines the row that describes a remote: another S3 server, and the keys to it.
 *
 * Invariants: Decoded slices borrow from the value.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

struct remote_record {
    uint64_t serial; /* Tells the remote from an earlier one of the same name. */
    uint64_t created_ms;
    struct slice url; /* The scheme and the authority, without a slash at the end. */
    struct slice region;
    struct slice access_key;
    struct slice secret_key;
    struct slice authority; /* Certificates in PEM, or empty for the system's. */
};

struct slice remote_record_encode(struct arena *arena, const struct remote_record *record);
MUST_USE bool remote_record_decode(struct slice value, struct remote_record *out,
                                   struct error *err);
