/* format_state.h tracks the format level as this node knows it, marks the data folder with that
 * level, and reports both to the peers.
 *
 * Invariants: The node's folder is marked with a level before the node acts on that level, so an
 * older binary refuses the folder.
 *
 * Threads: Any thread may call these functions. */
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

/* Reads the level from the snapshot, and marks the folder with it. Fails if this build cannot read
 * that level. */
MUST_USE bool format_state_load(struct format_state *state, struct snapshot *snapshot,
                                struct error *err);
/* Does nothing if the folder is marked with that level or a later one. */
MUST_USE bool format_state_mark(struct format_state *state, enum format_level level,
                                struct error *err);
