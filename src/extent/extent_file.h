/* extent_file.h writes, reads and unlinks the files of extents. A file is a short label and then
 * the extent's body, a run of stacks. Offsets here are in the body.
 *
 * Invariants: A file gets its name only after it has been synced and read back from the disk. Its
 * body never changes, and its stamp only rises.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/extent/extent_store.h"

#define EXTENT_ID_FORMAT "%016" PRIx64
#define EXTENT_SUFFIX "extent"

struct extent_label {
    uint64_t id;
    uint64_t generation; /* Of its bucket. */
    uint64_t written_at_ts;
};

/* For extent_store_open: counts the files, and removes the unfinished ones. */
MUST_USE bool extent_files_take_stock(struct extent_store *store, struct error *err);
/* Lists the ids as uint64_t, in ascending order. */
MUST_USE bool extent_files_list(const struct extent_store *store, GArray **out, struct error *err);

/* Replaces any file of this id, and clears its marks of damage. */
MUST_USE bool extent_file_write(struct extent_store *store, const struct extent_label *label,
                                struct slice body, struct error *err);
/* Durably raises the stamp, and mends a damaged label. Sets *is_held to whether the file exists. */
MUST_USE bool extent_file_restamp(struct extent_store *store, const struct extent_label *label,
                                  bool *is_held, struct error *err);
/* Unlinks the file if its stamp is below the fence. Sets *kept_ts to the stamp of a file that
 * stays, and else to UINT64_MAX. A damaged label is given the stamp `now_ts`, since its own is
 * unknown. */
MUST_USE bool extent_file_unlink_below(struct extent_store *store, uint64_t id, uint64_t fence_ts,
                                       uint64_t now_ts, uint64_t *kept_ts, struct error *err);
/* Unlinks the file whatever its label says. That is only for a folder that no node uses. */
MUST_USE bool extent_file_remove(struct extent_store *store, uint64_t id, struct error *err);

/* Returns the size of the body, or 0 if there is no such file. */
uint64_t extent_file_size(const struct extent_store *store, uint64_t id);
/* Fails with ERR_CORRUPT if the file is missing. The caller closes *fd. */
MUST_USE bool extent_file_open(const struct extent_store *store, uint64_t id, int *fd,
                               struct error *err);
/* Returns false if the label is damaged or cannot be read. */
MUST_USE bool extent_file_read_label(int fd, uint64_t id, struct extent_label *out);
/* Gives zeros for what is cut off or cannot be read, so that a bad sector costs only the layers in
 * it. Their CRCs then fail. */
void extent_file_read(int fd, uint32_t offset, char *out, size_t len);
/* Makes the next read of these bytes go to the disk. */
void extent_file_drop_cache(int fd, uint32_t offset, size_t len);
