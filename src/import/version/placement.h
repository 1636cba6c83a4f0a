/* placement.h chooses where an imported version goes among the others of its key.
 *
 * Invariants: It goes below every version that was written to Talus itself, below the one that the
 * source lists before it, and above the imported ones that remain. Within those bounds its sequence
 * follows its time. So the source's order holds also where its times are equal or run backwards.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/import/version/ledger.h"

/* The ceiling of the first version that the source lists for a key. */
#define NO_CEILING UINT64_MAX

struct bounds {
    uint64_t upper;    /* The sequence must be below this. */
    bool is_below_own; /* `upper` is that of a version of Talus's own. */
    bool has_lower;
    uint64_t lower; /* The sequence of the highest imported version below `upper`. */
    uint64_t lower_ms;
};

/* `ceiling` is the sequence of the version that the source lists before this one. */
MUST_USE bool placement_find_bounds(struct snapshot *snapshot, const struct bucket *bucket,
                                    const struct source_entry *entry, uint64_t ceiling,
                                    struct arena *arena, struct bounds *out, struct error *err);
/* Sets the place of *id. Returns false if the bounds leave no room, so that the order may be wrong.
 */
bool placement_choose(const struct bounds *bounds, uint64_t modified_ms, struct version_id *id);
