/* world.h is one simulated store: what is true of its drives and files, and what its rows say.
 *
 * Invariants: A drive keeps its place in the array when it is gone, and its id is never used again.
 *
 * Threads: One thread uses a world. */
#pragma once

#include "tests/simulator/simulator.h"

enum {
    WORLD_NODE_DRIVES_MAX = 12,
    WORLD_ZONES_MAX = 8,
    WORLD_PARITY_MAX = 4,
    WORLD_PAST_TOPOLOGIES = 4,
    /* Every number of data shards divides it. */
    WORLD_EXTENT_SIZE = 840,
};

struct world_drive {
    size_t node; /* Both count from 0. */
    size_t zone;
    uint64_t weight;
    uint64_t used;
    bool is_up;
    bool is_out;
    bool is_draining;
    bool is_gone;
    bool is_stuffed; /* Something other than shards has filled it. */
};

struct world_extent {
    uint64_t id;
    struct shard_layout row; /* The count is 0 if no drive took it. */
    /* By drive: bit i is set if it has a sound file of shard i. Every copy is shard 0. */
    uint16_t files[ROSTER_DRIVES_MAX];
};

struct world {
    const struct decisions *decisions;
    struct outcome *outcome;
    GRand *random;
    size_t parity;
    uint64_t first_id;
    double capacity_per_weight;
    size_t zone_count;
    size_t node_count;
    size_t node_zones[MEMBERS_MAX];
    size_t drive_count;
    struct world_drive drives[ROSTER_DRIVES_MAX];
    size_t extent_count;
    struct world_extent *extents;
    struct topology *topology; /* NULL if a change has outdated it. */
    struct topology *past[WORLD_PAST_TOPOLOGIES];
    struct shard_layout subject; /* The row that is being checked, for the report. */
    GArray *errands;             /* See healers.c. */
};

/* Its extents are not written yet. */
struct world *world_new(const struct decisions *decisions, uint32_t seed, struct outcome *outcome);
void world_free(struct world *world);

size_t world_below(struct world *world, size_t limit);
uint64_t world_new_id(struct world *world);
/* Both do nothing if there is no room for another. */
void world_add_drive(struct world *world, size_t node);
void world_add_node(struct world *world, size_t drives);

static inline size_t world_index(const struct world *world, uint64_t drive_id) {
    return drive_id - world->first_id;
}

static inline const struct world_drive *world_drive(const struct world *world, uint64_t id) {
    return &world->drives[world_index(world, id)];
}

static inline uint16_t world_file_bit(const struct shard_layout *row, size_t position) {
    return (uint16_t)(row->data_shards == 1 ? 1 : 1 << position);
}

bool world_is_full(const struct world *world, const struct world_drive *drive);

/* The result lasts until world_changed is called. */
const struct topology *world_topology(struct world *world);
void world_changed(struct world *world);
/* Replaces one of the past topologies by the present one. */
void world_remember(struct world *world);

/* Gives the extent a new row, and removes the files that it no longer names. */
void world_set_row(struct world *world, struct world_extent *extent,
                   const struct shard_layout *row);

/* Unless it holds, the rule becomes the violation, if that is the first. */
void world_require(struct world *world, bool holds, const char *rule);
bool world_has_failed(const struct world *world);
