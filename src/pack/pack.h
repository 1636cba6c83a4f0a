/* pack.h names, lists and reads the pack files. A pack is a numbered file that holds a
 * sequence of records (record.h).
 *
 * Invariants: A live record is never rewritten in place, and a pack's number is never used again.
 *
 * Threads: Any thread may call these functions, but a pack_reader has one user at a time. */
#pragma once

#include "src/base/error.h"
#include "src/drive/drive.h"
#include "src/pack/record.h"

char *pack_name(uint32_t pack);
char *pack_path(const char *folder, uint32_t pack);
/* The numbers of all packs, as uint64_t, in ascending order. */
MUST_USE bool pack_list(const char *folder, GArray **out, struct error *err);

/* Keeps the last pack that it read open, and owns the bytes of the last record. A zeroed struct is
 * ready for use. */
struct pack_reader {
    uint32_t pack; /* 0 while no file is open. */
    struct open_file *file;
    char *buffer;
    size_t buffer_size;
    /* An optional buffer of the caller's. A payload of exactly `target_size` bytes is read into it
     * instead of into `buffer`. */
    char *target;
    size_t target_size;
};

/* Frees the reader's buffer, and keeps the pack open. */
void pack_reader_trim(struct pack_reader *reader);
void pack_reader_release(struct pack_reader *reader);
#define AUTO_PACK_READER AUTO(pack_reader_release) struct pack_reader
/* Fails with ERR_CORRUPT unless `range` holds an intact record of that chunk. */
MUST_USE bool pack_read(struct pack_reader *reader, const char *folder, struct pack_range range,
                        const struct sha256 *sha, struct record *out, struct error *err);
/* As pack_read, from a drive that may hang or be away. With `skips_cache` it reads the disk. */
MUST_USE bool pack_read_on(struct pack_reader *reader, struct drive *drive, bool skips_cache,
                           struct pack_range range, const struct sha256 *sha, struct record *out,
                           struct error *err);
