/* damaged_objects.h: finds the objects that have a chunk which no reachable node holds.
 * Invariants: It goes by the nodes' indexes and by damage that reads have met. It reads no chunk.
 */
#pragma once

#include "src/object/objects.h"

struct damaged_object {
    struct slice bucket;
    struct slice key;
    struct version_id version;
    bool is_open_upload;
    uint64_t missing_bytes;
    const char *fault; /* What else is wrong with it, or NULL. */
};

/* In order of bucket and key. The object lasts for the call. */
typedef void damage_visitor(const struct damaged_object *object, void *context);
MUST_USE bool damage_list(const struct objects *objects, damage_visitor *visit, void *context,
                          struct error *err);
