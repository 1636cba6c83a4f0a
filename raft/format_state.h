/* format_state.h: the format level as one node knows it, and what it tells its peers of that.
 * Invariants: The node's folder is marked with a level before the node acts on it, so an older
 *             binary refuses the folder.
 * Threads:    Any. */
#pragma once

#include "keys/schema/format.h"
#include "src/peer/peers.h"
#include "src/store/store.h"

struct format_settings {
    enum format_level marked; /* What the folder is marked with at the start. */
    bool is_held;             /* This node keeps the store at its present level. */
    /* Marks the folder durably. NULL on a node that writes nothing. */
    bool (*mark)(void *context, enum format_level level, struct error *err);
    void *context;
};

struct format_state {
    struct format_settings settings;
    struct peers *peers;
    GMutex lock; /* Guards settings.marked. */
    _Atomic enum format_level level;
};

/* Takes the level from the state. Fails if this build cannot read that level. */
MUST_USE bool format_state_load(struct format_state *state, struct snapshot *snapshot,
                                struct error *err);
/* Does nothing if the folder is marked with that level or a later one. */
MUST_USE bool format_state_mark(struct format_state *state, enum format_level level,
                                struct error *err);
