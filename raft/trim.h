/* trim.h: bounds the Raft log with snapshots that are only markers: the state is on disk already.
 * Invariants: libraft stores a marker, and drops the entries before it, only after the state has
 *             been synced up to that marker.
 * Threads:    The Raft loop. */
#pragma once

#include <raft.h>
#include <uv.h>

#include "raft/applier.h"

typedef int snapshot_put_fn(struct raft_io *io, unsigned trailing, struct raft_io_snapshot_put *req,
                            const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done);

struct trim {
    struct raft *raft;
    struct applier *applier;
    uv_loop_t *loop;
    snapshot_put_fn *real_put;

    uint64_t last_index; /* Of the last entry handed to the applier. */
    uint64_t entries;    /* These two count from the last marker. */
    uint64_t bytes;
    uint64_t marked_at_ms;

    /* The marker whose storing waits for the sync. */
    bool syncing;
    uint64_t marker_index;
    uv_work_t work;
    unsigned trailing;
    struct raft_io_snapshot_put *request;
    const struct raft_snapshot *snapshot;
    raft_io_snapshot_put_cb done;
};

void trim_note_entry(struct trim *trim, uint64_t index, size_t bytes);
/* Asks libraft for a snapshot if one is due. */
void trim_poll(struct trim *trim);
/* The bodies of raft_fsm's snapshot and raft_io's snapshot_put. */
int trim_take_marker(struct trim *trim, struct raft_buffer *buffers[], unsigned *count);
int trim_put_marker(struct trim *trim, unsigned trailing, struct raft_io_snapshot_put *request,
                    const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done);
/* The body of raft_fsm's restore. False if the state is behind the marker. */
MUST_USE bool trim_restore_marker(struct trim *trim, struct slice marker, struct error *err);
