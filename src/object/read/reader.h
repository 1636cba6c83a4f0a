/* reader.h: reads an object as it was at one moment, whatever happens to it afterwards.
 * Invariants: It holds one run of chunkrefs and one chunk at a time.
 *             Every byte of an encrypted object is authenticated before it is given out.
 * Threads:    One at a time. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/object/crypto/cipher.h"
#include "src/object/version/head.h"

struct reader;

/* The version must be an object, from that view, and unlocked by the cipher. All three must outlive
 * the reader. It is positioned at the whole object. */
struct reader *reader_new(const struct view *view, const struct head *version,
                          const struct cipher *cipher);
/* Accepts NULL. */
void reader_close(struct reader *reader);
typedef struct reader reader_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reader_t, reader_close)

/* The object's, with its checksum unmasked. */
struct fingerprint reader_fingerprint(const struct reader *reader);

struct byte_range {
    uint64_t start;
    uint64_t len;
};

struct part_view {
    struct byte_range range;
    struct fingerprint fingerprint;
    size_t part_count; /* 0 if the object has no parts; it is then its own first. */
};

/* `position` counts the object's parts from 1. */
MUST_USE bool reader_find_part(struct reader *reader, uint64_t position, struct part_view *out,
                               struct error *err);
/* The range must lie within the object. */
void reader_seek(struct reader *reader, struct byte_range range);
uint64_t reader_remaining(const struct reader *reader);

/* What is next in the range, up to the end of one chunk. */
struct piece {
    size_t len;
    const struct chunkref *whole_chunk; /* Set if the piece is exactly this chunk. */
    struct slice bytes;
};

/* Leaves the bytes of a whole chunk absent unless `load`. The piece lasts until the next call. */
MUST_USE bool reader_next(struct reader *reader, bool load, struct piece *out, struct error *err);
/* Adds whole pieces after the *filled bytes of `out`, while they fit. One always fits in CHUNK_MAX.
 * Afterwards it holds no chunk, so that a slow client costs little memory. */
MUST_USE bool reader_fill(struct reader *reader, char *out, size_t room, size_t *filled,
                          struct error *err);
