/* identity_load.h gathers the parsed policies that apply to the requests of one access key.
 *
 * Invariants: All of them come from one snapshot. If one cannot be read the request fails, because
 * it may hold a Deny.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/identity.h"
#include "src/iam/users/user_rows.h"

/* `key` must come from the same snapshot. It reads nothing unless that record says that there are
 * policies. *out lives as long as the arena. */
MUST_USE bool identity_load(struct snapshot *snapshot, struct slice access_key,
                            const struct key_record *key, struct arena *arena, struct identity *out,
                            struct error *err);
