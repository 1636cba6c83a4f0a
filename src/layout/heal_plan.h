/* heal_plan.h decides the next step that brings one extent's shards to where they belong: after
 * damage, a loss, a drain or a new drive.
 *
 * Invariants: No step lowers any figure of the extent's protection below the lesser of what it was
 * and what is promised. No move gives a node or zone more shards than its loss allows. Nothing is
 * moved for a drive that is down but not out, and nothing is recoded while such a drive narrows the
 * geometry, unless the extent would otherwise stay unprotected. With a topology that stays the
 * same, the steps come to an end, however its drives fill up and empty.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/layout/topology.h"

enum heal_action {
    HEAL_NOTHING, /* It is where it belongs, or nothing better is possible now. */
    HEAL_WAIT,    /* A drive that it needs is down, and may come back. */
    /* The node of each move's drive copies or rebuilds that shard, and commits the move. The nodes
     * do so independently, and in any order. */
    HEAL_PLACE,
    HEAL_DROP,   /* The one move names a surplus copy, and the drive of a copy that stays. */
    HEAL_RECODE, /* It needs another geometry, so repack writes it anew by shard_plan_new. */
    HEAL_LOST,   /* Too few shards count, even with those on drives that are down or out. */
};

/* Shard `position` is to lie on `drive`, which may be the one that has it damaged. With one data
 * shard, a position at or beyond the layout's count adds a copy. */
struct heal_move {
    size_t position;
    uint64_t drive;
};

struct heal_step {
    enum heal_action action;
    /* It restores protection or empties a draining drive, and does not only balance or save. */
    bool is_needed;
    size_t count;
    struct heal_move moves[SHARDS_MAX];
};

struct heal_step heal_plan_next(const struct topology *topology, uint64_t extent,
                                const struct shard_layout *layout);

/* Both are called when a step commits, on the row and the topology of that moment, since other
 * nodes may have changed either. They return false, and leave the layout as it is, if the change
 * would now break an invariant. A placed shard keeps its CRC, and is no longer damaged. */
bool heal_plan_apply_move(const struct topology *topology, struct shard_layout *layout,
                          struct heal_move move);
/* `drive` is that of the surplus copy. The later copies move up by one position. */
bool heal_plan_apply_drop(const struct topology *topology, struct shard_layout *layout,
                          uint64_t drive);

/* Is called likewise when an extent with the layout `fresh` is to replace one with `old`. Returns
 * whether it survives all that the old one would with its drives back, up to what is promised. */
bool heal_plan_may_replace(const struct topology *topology, const struct shard_layout *old,
                           const struct shard_layout *fresh);
