/* outbox.h queues the notices for one peer and sends them in order. A notice is a message that gets
 * no answer, such as one of Raft's.
 *
 * Invariants: Posting never waits. The queue is bounded, and is dropped if the peer goes down.
 *
 * Threads: Any thread may post. Each outbox sends from a thread of its own. */
#pragma once

#include "src/peer/peer.h"

struct outbox;

struct outbox *outbox_new(struct peer *peer);
/* Call peer_stop first. */
void outbox_free(struct outbox *outbox);
/* Returns false if the notice will certainly not arrive. A queued notice may still be lost. */
bool outbox_post(struct outbox *outbox, enum frame_kind kind, struct slice body);
