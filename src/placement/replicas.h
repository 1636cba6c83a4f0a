/* replicas.h defines the handle through which a node reaches the chunks of the whole cluster, and
 * reports which members are down, stalled or full. replica_write.h, replica_read.h, repair.h and
 * scrub.h share it.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"
#include "src/base/mem/disk_reserve.h"
#include "src/base/metrics.h"
#include "src/base/thread/group_commit.h"
#include "src/drive/drive_set.h"
#include "src/extent/extent_store.h"
#include "src/layout/topology.h"
#include "src/pack/chunk_store.h"
#include "src/placement/placement.h"
#include "src/placement/shortfall.h"

/* The caller sets the first five fields. The struct must stay at one address. */
struct replicas {
    struct cluster *cluster;
    struct chunk_store *chunk_store;
    const struct disk_reserve *reserve;
    struct extent_store *extents;
    struct drive_set *drives;

    /* A restore has no roster in its state, and describes its drives by this one. Else NULL. */
    const struct roster *offline_roster;
    struct group_commit small_puts;
    GMutex search_lock; /* These two are chunk_search.h's. */
    struct chunk_search *search;
    /* Even what cannot shrink goes into extents, since it takes less disk there. */
    atomic_bool repacks_everything;
    atomic_bool has_recoding_due; /* Repair has met extents that repack must give a new geometry. */
    struct shortfall shortfall;
    counter_t most_free_bytes; /* These two are landing.c's. */
    counter_t most_free_at_ms;
    counter_t degraded_writes;
    counter_t sent_bytes;
    counter_t fetched_bytes;
    counter_t corrupt_peer_chunks; /* Chunks from a peer that did not match their SHA-256. */
    counter_t missing_reads;
    counter_t reused_bytes;    /* Uploaded bytes that were found in extents. */
    counter_t repair_requests; /* Rises whenever this node is found to lack what it owns. */
};

/* Fails with ERR_DISK_FULL once too few nodes have room for new data. */
MUST_USE bool replicas_require_room(const struct replicas *replicas, struct error *err);
/* The members that are down. */
member_mask replicas_find_down(const struct replicas *replicas, const struct roster *roster);
/* The members whose disks hang. */
member_mask replicas_find_stalled(const struct replicas *replicas, const struct roster *roster);
/* Returns this node's bit, or 0 if this node is not on the roster. */
member_mask replicas_own_bit(const struct replicas *replicas, const struct roster *roster);
/* Returns the drives of that roster as they are now. Free the result with g_free. */
struct topology *replicas_topology(const struct replicas *replicas, const struct roster *roster);
/* Counts a write that has less protection than was asked for, and has every node start a repair. */
void replicas_note_degraded_write(struct replicas *replicas);
/* Lowers the figure of every node's status to what this layout survives. Call it after the commit,
 * and before starting a repair. */
void replicas_note_weak_extent(struct replicas *replicas, const struct shard_layout *layout);
/* Call this often, and before the gauges of shortfall.h are read. */
void replicas_refresh_shortfall(struct replicas *replicas);
/* Has every node start a repair, since a row's shards have changed or are not where they belong. */
void replicas_note_shard_event(struct replicas *replicas);

/* Returns the bytes of this node's chunks in packs, and of its extents. */
uint64_t replicas_stored_bytes(const struct replicas *replicas);
/* Counts the chunks in this node's packs and extents. Where not every member holds every extent, it
 * assumes that this node has an even share. */
uint64_t replicas_count_chunks(const struct replicas *replicas);
