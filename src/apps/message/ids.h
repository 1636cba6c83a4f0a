/* ids.h finds a message by its id. An id that the writer chose has a row, which holds the message's
 * position. Any other id is generated from the position, and needs no row.
 *
 * Invariants: The row of a writer's id exists from the message's commit until the message's row is
 * deleted, or until a newer message that reuses the id takes the row over.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/apps/message/channel.h"

enum {
    MESSAGE_ID_BYTES_MAX = 256
};

/* Fails unless the id can be sent in an HTTP header, which is how readers get it. */
MUST_USE bool message_id_check(struct slice id, struct error *err);
struct slice message_id_key(struct arena *arena, struct slice channel_scope, struct slice id);

struct id_lookup {
    uint64_t position;     /* 0 if the id is unknown. The message may have been removed. */
    uint64_t versionstamp; /* Of the id's row. */
};

MUST_USE bool message_id_find(struct snapshot *snapshot, const struct channel *channel,
                              struct slice id, struct id_lookup *out, struct error *err);
/* Deletes the id's row if it still points to `position`. Call this in the transaction that deletes
 * the message's row. `id` may be empty. */
MUST_USE bool message_id_release(struct decision *decision, struct slice channel_scope,
                                 struct slice id, uint64_t position, struct error *err);
