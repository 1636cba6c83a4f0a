/* survival.h works out how many more failures the whole store survives without losing data. That is
 * the least of what its extents, its landing packs and its metadata survive.
 *
 * Invariants: Where the reports leave doubt, the worse case counts. A data folder counts as a
 * drive, since it holds a copy of the metadata.
 *
 * Threads: This function is pure, so any thread may call it. */
#pragma once

#include "src/layout/protection.h"

#define NO_PACKS SIZE_MAX

/* A member that holds data: one that is active or draining. */
struct survival_node {
    uint64_t zone;
    bool is_up;
    bool is_voter;
    bool has_metadata; /* It follows the log, and is not copying the state. */
    /* It is down, and the others have since fetched all that they own in its place. */
    bool is_replaced;
    /* It may lack a chunk that it owns, or knows of an owner that does. */
    bool is_repairing;
    bool is_filling;        /* It has joined, and has yet to fetch its share. */
    size_t pack_copies;     /* The drives that hold its least protected pack, or NO_PACKS. */
    size_t metadata_copies; /* On its drives. */
};

struct survival_view {
    const struct topology *topology;
    bool knows_extents;
    struct protection extents;
    size_t owners; /* How many nodes keep each chunk that has landed. */
    size_t node_count;
    struct survival_node nodes[MEMBERS_MAX];
};

enum survival_limit {
    LIMIT_NONE,
    LIMIT_DRIVES, /* Too few are in service for new data. */
    LIMIT_EXTENTS,
    LIMIT_PACKS,
    LIMIT_METADATA,
};

struct survival {
    bool is_known;              /* Otherwise `survived` is only an upper bound. */
    struct protection survived; /* No figure is below 0. */
    struct protection promised;
    enum survival_limit limit; /* What keeps it furthest below the promise. */
    size_t parity;
    size_t nodes;
    size_t zones;
    /* How many more voters may fail before it stops serving, or -1 if it has stopped. */
    int spare_voters;
};

struct survival survival_of(const struct survival_view *view);
