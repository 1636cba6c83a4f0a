/* settings.h changes the limits of the audit trail, and the channel that it goes to.
 *
 * Invariants: A channel gets every entry from the one that chose it to the one that ended that.
 *
 * Threads: Any thread may call this. It blocks until the change has committed. */
#pragma once

#include "src/object/objects.h"

/* What is NULL stays as it is. */
struct trail_change {
    const uint64_t *max_bytes;
    const uint64_t *max_age_ms; /* 0 for no limit. */
    const char *channel;        /* Empty for none. */
};

MUST_USE bool trail_settings_change(const struct objects *objects, struct trail_change change,
                                    struct error *err);
