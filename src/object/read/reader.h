/* reader.h reads the bytes of one version of an object as they were in a view, whatever happens to
 * the object afterwards. Downloads and copies read through it.
 *
 * Invariants: A reader holds one run of chunkrefs and one chunk at a time. Every byte of an
 * encrypted object is authenticated before it is given out.
 *
 * Threads: One thread at a time may use a reader. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/object/crypto/cipher.h"
#include "src/object/version/head.h"

struct reader;

/* `version` must come from the view and must not be a delete marker, and `cipher` must be unlocked
 * for it. All three must outlive the reader. The reader's range starts as the whole object. */
struct reader *reader_new(const struct read_view *view, const struct head *version,
                          const struct cipher *cipher);
/* Accepts NULL. */
void reader_close(struct reader *reader);
typedef struct reader reader_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reader_t, reader_close)

/* Returns the object's fingerprint, with its checksum unmasked. */
struct fingerprint reader_fingerprint(const struct reader *reader);

struct byte_range {
    uint64_t start;
    uint64_t len;
};

struct part_view {
    struct byte_range range;
    struct fingerprint fingerprint;
    /* 0 if the object is not multipart. The whole object then counts as part 1. */
    size_t part_count;
};

/* `position` counts the object's parts from 1. */
MUST_USE bool reader_find_part(struct reader *reader, uint64_t position, struct part_view *out,
                               struct error *err);
/* The range must lie within the object. */
void reader_seek(struct reader *reader, struct byte_range range);
uint64_t reader_remaining(const struct reader *reader);

/* The next bytes of the range, up to the end of one chunk. */
struct piece {
    size_t len;
    const struct chunkref *whole_chunk; /* Set if the piece is exactly this chunk. */
    struct slice bytes;
};

/* If the piece is a whole chunk, its bytes are read only if `load` is true. The piece is valid
 * until the next call. */
MUST_USE bool reader_next(struct reader *reader, bool load, struct piece *out, struct error *err);
/* Appends whole pieces after the first *filled bytes of `out`, for as long as they fit. A piece
 * always fits in CHUNK_MAX bytes. Afterwards the reader holds no chunk, so that a slow client costs
 * little memory. */
MUST_USE bool reader_fill(struct reader *reader, char *out, size_t room, size_t *filled,
                          struct error *err);
