/* role_record.h defines the rows of roles, and of the OpenID providers whose tokens can assume
 * them.
 *
 * Invariants: Decoded slices borrow from the value.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/user_record.h"

struct role_record {
    uint64_t serial;
    uint64_t created_ms;
    uint64_t session_seconds_max;
    struct slice trust;          /* The text of the trust policy. */
    uint64_t trust_last_serial;  /* The last serial that had been given out when it was put. */
    struct slice account_holder; /* The name of its account's holder. Empty in root's account. */
    struct policy_set policies;
    struct profile profile;
};

struct slice role_record_encode(struct arena *arena, const struct role_record *record);
MUST_USE bool role_record_decode(struct slice value, struct role_record *out, struct error *err);

enum {
    THUMBPRINT_DIGITS = 40
};

struct provider_record {
    uint64_t serial;
    uint64_t created_ms;
    struct slice url;
    struct slice client_ids;  /* A name list. */
    struct slice thumbprints; /* Their hex digits, one after another in the order given. */
    struct profile profile;
};

struct slice provider_record_encode(struct arena *arena, const struct provider_record *record);
MUST_USE bool provider_record_decode(struct slice value, struct provider_record *out,
                                     struct error *err);
