/* claims.h keeps two near-copies from being sent at the same time. The second can then use the
 * first as a base, as it would have if it had been written later.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/base/slice.h"

/* A zeroed struct is ready for use. */
struct claims {
    GMutex lock;
    GCond released;
    GQueue held;
};

/* A claim must stay at one address until it is released. */
struct version_claim {
    struct slice bucket_scope;
    struct slice features;
    struct claims *claims;
    GList link;
};

/* Waits briefly while a similar version is claimed. Returns false if it still is. */
bool claim_take(struct claims *claims, struct version_claim *claim);
/* Accepts a claim that was not taken. */
void claim_release(struct version_claim *claim);
#define AUTO_CLAIM AUTO(claim_release) struct version_claim
