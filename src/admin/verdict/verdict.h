/* verdict.h says in one line whether the store is serving, and how many failures it survives. The
 * command line and the console both show this text, and neither judges for itself.
 *
 * Invariants: The store counts as serving only if this node takes both reads and writes now. The
 * text starts with "The store is serving" then, and only then.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include <jansson.h>

#include "src/layout/survival.h"

enum tone {
    TONE_GOOD,
    TONE_WARN,
    TONE_BAD,
    TONES
};
extern const char *const tone_names[TONES];

enum node_phase {
    PHASE_READY,
    PHASE_STARTING, /* It refuses requests. */
    PHASE_SETTLING, /* It serves, but does not call itself ready yet. */
    PHASE_READ_ONLY,
    PHASE_STOPPING,
};

enum write_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_DISK_FULL,  /* On the only node. */
    OBSTACLE_NODES_FULL, /* Too few of those that are up have room. */
    OBSTACLE_NO_DRIVES,  /* Too few nodes have a drive in service. */
};

/* A zeroed view is that of a node on which all is well. */
struct verdict_view {
    enum node_phase phase;
    const char *damaged_store; /* Its name, or NULL. */
    bool is_rebuilding;
    bool lacks_quorum;
    bool is_behind; /* The majority answers, but this node has not caught up with it. */
    size_t nodes;
    size_t nodes_down;
    enum write_obstacle obstacle;
    bool has_unreadable_data;
    bool lacks_master_key;
    bool is_paused;
    struct survival survival;
    enum tone worst_todo;
};

/* Returns the object {"serving", "tone", "text"}. */
json_t *verdict_decide(const struct verdict_view *view);
