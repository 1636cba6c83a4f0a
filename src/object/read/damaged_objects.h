/* damaged_objects.h finds the objects that have a chunk which no reachable node holds, for the
 * admin listener's damage report.
 *
 * Invariants: It reads no chunk. It relies on the nodes' indexes, and on the damage that earlier
 * reads have found.
 *
 * Threads: This module keeps no state, so any thread may call it. A call waits for other nodes. */
#pragma once

#include "src/object/objects.h"

struct damaged_object {
    struct slice bucket;
    struct slice key;
    struct version_id version;
    bool is_open_upload;
    uint64_t missing_bytes;
    const char *fault; /* What else is wrong with the object, or NULL. */
};

/* Is called in order of bucket and key. `object` is valid only during the call. */
typedef void damage_visitor(const struct damaged_object *object, void *context);
MUST_USE bool damage_list(const struct objects *objects, damage_visitor *visit, void *context,
                          struct error *err);
