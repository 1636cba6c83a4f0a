/* ids.h: finds a message by its id.
 * Invariants: A writer's id has a row from the message's commit until its own row is deleted, or
 *             until a message that reuses the id takes the row over. */
#pragma once

#include "src/apps/message/channel.h"

enum {
    MESSAGE_ID_BYTES_MAX = 256
};

/* An id comes back in a header. */
MUST_USE bool message_id_check(struct slice id, struct error *err);
struct slice message_id_key(struct arena *arena, struct slice channel_scope, struct slice id);

struct id_lookup {
    uint64_t position;     /* Of a message that may be gone, or 0. */
    uint64_t versionstamp; /* Of the id's row. */
};

MUST_USE bool message_id_find(struct snapshot *snapshot, const struct channel *channel,
                              struct slice id, struct id_lookup *out, struct error *err);
/* For the transaction that deletes the message's row. `id` may be empty. */
MUST_USE bool message_id_release(struct decision *decision, struct slice channel_scope,
                                 struct slice id, uint64_t position, struct error *err);
