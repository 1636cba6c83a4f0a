/* shard_jobs.h runs the functions of extent_file.h on a drive, as calls that survive a hang.
 *
 * Invariants: A file is reported absent or damaged only if its drive was there at the time.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/drive/drive_set.h"
#include "src/extent/extent_file.h"

struct shard_anchor {
    struct drive_call *call;
    struct anchor_job *job;
};

/* Writes the shard, if the drive then keeps `spare_bytes` free. If `shard` is absent, it only
 * raises the stamp of the file that is there. Every anchor that is begun must be ended. */
void shard_anchor_begin(struct shard_anchor *anchor, struct drive *drive,
                        const struct extent_label *label, struct slice shard, uint64_t spare_bytes);
/* Sets *is_held to whether the drive now has the file. */
MUST_USE bool shard_anchor_end(struct shard_anchor *anchor, bool *is_held, struct error *err);

/* These do what the functions of extent_file.h with the same ending do. */
MUST_USE bool shard_job_check(struct drive *drive, const struct extent_label *label, uint32_t crc,
                              bool *is_intact, struct error *err);
MUST_USE bool shard_job_unlink_below(struct drive *drive, uint64_t id, uint64_t fence_ts,
                                     uint64_t now_ts, uint64_t *kept_ts, struct error *err);
void shard_job_drop_cache(struct drive *drive, uint64_t id);
MUST_USE bool shard_job_list(struct drive *drive, GArray **out, struct error *err);
/* Works on all those drives at once. Only a failure of the built-in drive makes it fail. */
MUST_USE bool shard_job_take_stock(struct drive_set *set, drive_mask drives, time_t drafts_until,
                                   struct error *err);

struct local_shard {
    struct drive *drive;
    uint64_t id;
    struct extent_file_info info;
};

/* Appends a struct local_shard for each file of the extent on any drive of the set. Returns false
 * if some drive could not be searched, and then says why. */
bool shard_job_find(const struct drive_set *set, uint64_t extent, GArray *out, struct error *err);
/* Returns the first of those files that has a label, or else the first. The list is not empty. */
const struct local_shard *local_shards_best(const GArray *files);
