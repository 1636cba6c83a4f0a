/* session_record.h defines a session of STS. No row holds one: its token does, sealed.
 *
 * Invariants: Decoded slices borrow from the value. What a session lacks is empty.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct session {
    uint64_t issued_ms;
    uint64_t expires_ms;
    uint64_t provider_serial;
    uint64_t role_serial;
    struct slice access_key;
    /* A session begins either with a lasting key of a user, or with a provider's token. */
    struct slice source_key;
    struct slice source_user;  /* The user's id. */
    struct slice provider;     /* Its stored name. */
    struct slice role;         /* Its stored name. Without a role, the session acts as its user. */
    struct slice name;         /* The RoleSessionName. */
    struct slice policy;       /* The text of the session's own policy. */
    struct slice policy_names; /* A name list of the managed policies that also narrow it. */
    struct slice tags;         /* A pair list. */
    struct slice claims;       /* A pair list of the web token's claims, by their bare names. */
};

struct slice session_encode(struct arena *arena, const struct session *session);
MUST_USE bool session_decode(struct slice value, struct session *out, struct error *err);
