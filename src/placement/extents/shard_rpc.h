/* shard_rpc.h does one thing to one shard, on a drive of this node or of another: it anchors the
 * shard, reads part of it, or has it checked. It also implements the other node's side.
 *
 * Invariants: The answering node consults no row, so it may lag behind the log. A shard that
 * arrives is checked against its CRC, and the caller checks what it reads. ERR_CORRUPT means that
 * the drive lacks the file, and any other error says nothing of it.
 *
 * Threads: Any thread may make calls, but one thread at a time uses each struct. Every call that is
 * begun must be ended. The handlers run on the threads of the peer connections. */
#pragma once

#include "src/drive/drive_read.h"
#include "src/extent/shard_jobs.h"
#include "src/peer/call.h"
#include "src/placement/extents/shard_site.h"

enum {
    SHARD_READ_BYTES_MAX = MIB /* Bounds the memory of a call. */
};

/* Registers the handlers. */
void shard_rpc_serve(struct replicas *replicas);

/* A zeroed struct is ready for use. */
struct shard_delivery {
    struct shard_anchor local;
    struct call call;
    bool has_failed;
    struct error failure;
};

/* Writes the shard durably. If `shard` is absent, it only raises the stamp of the file that is
 * there. `crc` is the shard's. */
void shard_rpc_begin_anchor(struct replicas *replicas, struct shard_delivery *delivery,
                            struct shard_site site, const struct extent_label *label,
                            struct slice shard, uint32_t crc);
/* Sets *is_held to whether the drive now has the file. */
MUST_USE bool shard_rpc_end_anchor(struct shard_delivery *delivery, bool *is_held,
                                   struct error *err);

/* The caller sets the ranges, which are in the file. */
struct shard_fetch {
    struct drive_read read;
    struct replicas *replicas;
    struct call call;
    bool has_failed;
    struct error failure;
};

void shard_rpc_begin_fetch(struct replicas *replicas, struct shard_fetch *fetch,
                           struct shard_site site, uint64_t file);
MUST_USE bool shard_rpc_end_fetch(struct shard_fetch *fetch, struct error *err);

/* Has the drive's node check the blocks that hold these bytes of the shard by their CRCs. With a
 * `len` of 0 it reads all of the file from the disk, and checks it against `crc`. If it finds
 * damage, it starts a repair. A failure counts as no. */
bool shard_rpc_is_intact(struct replicas *replicas, struct shard_site site,
                         const struct extent_label *label, uint32_t crc, uint32_t offset,
                         uint32_t len);
/* Makes the extent a suspect on this node and on the drive's, so that its shards are checked. */
void shard_rpc_report(struct replicas *replicas, struct shard_site site, uint64_t extent);

struct found_shard {
    uint64_t drive;
    size_t index;
    bool seems_whole; /* Its label and length are right, and its node knows of no damage. */
};

/* Appends a struct found_shard for each file of the extent on that node's drives. Returns false if
 * the node, or one of its drives, could not be asked. */
bool shard_rpc_find(struct replicas *replicas, uint64_t node, uint64_t extent, GArray *out);
