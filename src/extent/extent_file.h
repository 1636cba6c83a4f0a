/* extent_file.h writes, checks and unlinks the files of shards on one drive. All but the last three
 * functions are the bodies of a drive's jobs, which extent_store.h starts. `id` is a file's id.
 *
 * Invariants: A file gets its name only after it has been synced and read back from the disk. Its
 * bytes never change, and its stamp only rises. An error that says nothing of a file, such as a
 * lack of descriptors, never makes it count as damaged or absent.
 *
 * Threads: Any thread may call these functions. They block on the disk. */
#pragma once

#include "src/drive/drive.h"
#include "src/extent/extent_label.h"

/* Counts the drive's files anew, and removes the unfinished ones that are older than this. */
MUST_USE bool extent_files_take_stock(struct drive *drive, time_t drafts_until, struct error *err);
/* Lists the ids as uint64_t, in ascending order. */
MUST_USE bool extent_files_list(const char *folder, GArray **out, struct error *err);

/* Replaces any file of this id. */
MUST_USE bool extent_file_write(struct drive *drive, const struct extent_label *label,
                                struct slice shard, struct error *err);
/* Durably raises the stamp, and mends a damaged label. Sets *is_held to whether the file exists. */
MUST_USE bool extent_file_restamp(struct drive *drive, const struct extent_label *label,
                                  bool *is_held, struct error *err);
/* Unlinks the file if its stamp is below the fence. Sets *kept_ts to the stamp of a file that
 * stays, and else to UINT64_MAX. If its label cannot be read, the time of its last change stands in
 * for the stamp, as an age before `now_ts`. */
MUST_USE bool extent_file_unlink_below(struct drive *drive, uint64_t id, uint64_t fence_ts,
                                       uint64_t now_ts, uint64_t *kept_ts, struct error *err);

struct extent_file_info {
    bool exists;
    bool is_complete;          /* It has an intact label, and the length that this gives. */
    struct extent_label label; /* Zeroed if it is damaged. */
    uint32_t shard_size; /* What is left of the shard, if the file is cut or its label lost. */
};
MUST_USE bool extent_file_inspect(const char *folder, uint64_t id, struct extent_file_info *out,
                                  struct error *err);
/* Reads all of the file from the disk. Sets *is_intact to whether it has this label, this CRC and
 * the right CRC for each block. */
MUST_USE bool extent_file_check(const char *folder, const struct extent_label *label, uint32_t crc,
                                bool *is_intact, struct error *err);
/* The same for an open file, which may be read from the page cache. */
MUST_USE bool extent_file_matches(int fd, const struct extent_label *label, uint32_t crc,
                                  bool *is_intact, struct error *err);
/* Makes the next read of the file go to the disk. */
void extent_file_drop_cache(const char *folder, uint64_t id);

/* These three are for a folder that no node uses. Opening fails with ERR_CORRUPT if the file is
 * missing. The offset is in the shard, and what is cut off or cannot be read comes as zeros. */
MUST_USE bool extent_file_open(const char *folder, uint64_t id, int *fd, struct error *err);
void extent_file_read(int fd, uint32_t offset, char *out, size_t len);
MUST_USE bool extent_file_remove(struct drive *drive, uint64_t id, struct error *err);
