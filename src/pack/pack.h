/* pack.h creates, lists, writes and reads the pack files. A pack is a numbered file that holds a
 * sequence of records (record.h).
 *
 * Invariants: A live record is never rewritten in place, and a pack's number is never used again.
 *
 * Threads: Any thread may call these functions, but a pack has one writer at a time, and a
 * pack_reader one user at a time. */
#pragma once

#include "src/base/error.h"
#include "src/pack/record_batch.h"

char *pack_path(const char *folder, uint32_t pack);
/* The numbers of all packs, as uint64_t, in ascending order. */
MUST_USE bool pack_list(const char *folder, GArray **out, struct error *err);

/* Creates the file durably. */
MUST_USE bool pack_create(const char *folder, uint32_t pack, int *fd, struct error *err);
/* Writes the batch at *offset, and advances *offset past it. It does not sync. */
MUST_USE bool pack_write(int fd, uint32_t pack, uint32_t *offset, struct record_batch *batch,
                         struct error *err);

/* Keeps the last pack that it read open, and owns the bytes of the last record. A zeroed struct is
 * ready for use. */
struct pack_reader {
    uint32_t pack; /* 0 while no file is open. */
    int fd;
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
