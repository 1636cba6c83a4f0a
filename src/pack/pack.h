/* pack.h: the files in the packs folder.
 * Invariants: A record is never rewritten in place, and a pack's number is never used again. */
#pragma once

#include "src/base/error.h"
#include "src/pack/record_batch.h"

char *pack_path(const char *folder, uint32_t pack);
/* The numbers of all packs, as uint64_t, in ascending order. */
MUST_USE bool pack_list(const char *folder, GArray **out, struct error *err);

/* Creates the file durably. */
MUST_USE bool pack_create(const char *folder, uint32_t pack, int *fd, struct error *err);
/* Places the parcel at *offset, and moves that past it. It does not sync. */
MUST_USE bool pack_write(int fd, uint32_t pack, uint32_t *offset, struct record_batch *record_batch,
                         struct error *err);

/* Keeps the last pack open and owns the bytes of the last record. Zeroed, it is ready. */
struct pack_reader {
    uint32_t pack; /* 0 while no file is open. */
    int fd;
    char *buffer;
    size_t buffer_size;
    /* Set by the caller, or NULL: a payload of exactly this size is read to there instead. */
    char *target;
    size_t target_size;
};

/* Frees the bytes, and keeps the pack open. */
void pack_reader_trim(struct pack_reader *reader);
void pack_reader_release(struct pack_reader *reader);
#define AUTO_PACK_READER AUTO(pack_reader_release) struct pack_reader
/* Fails with ERR_CORRUPT unless an intact record of that chunk is there. */
MUST_USE bool pack_read(struct pack_reader *reader, const char *folder,
                        struct pack_range pack_range, const struct sha256 *sha, struct record *out,
                        struct error *err);
