/* roll_call.h lets an empty --founder learn whether the other nodes of --join are empty too. An
 * empty node answers nobody, but keeps asking its hosts who is there, so the founder only listens.
 *
 * Invariants: A node counts as empty only if it has said so itself during this roll call. Silence
 * proves nothing.
 *
 * Threads: Only the thread that starts the node calls this, before peers_listen. */
#pragma once

#include "src/node/peer_settings.h"
#include "src/peer/peers.h"

enum roll_call {
    ROLL_ALL_EMPTY,
    ROLL_HAS_STORE,  /* A caller is a member, or has the chunks of a store. */
    ROLL_INCOMPLETE, /* *reason names a host that has not called, or is too old to tell. */
};

/* Takes a few seconds for each host at most. */
enum roll_call roll_call_take(struct peers *peers, int listener_fd,
                              const struct peer_settings *settings, struct error *reason);
