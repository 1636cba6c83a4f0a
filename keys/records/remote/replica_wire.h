/* replica_wire.h defines what one Talus sends another to replicate a version: the header that
 * describes the version, and the pieces that make up its bytes. docs/formats.md has the calls.
 *
 * Invariants: The decoders accept any bytes, and bound every size. Decoded slices borrow from the
 * input.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"

/* In the answer to a probe, it has the bucket's identity. In a call, it has the identity that the
 * sender expects. */
#define REPLICA_BUCKET_HEADER "x-amz-talus-bucket"
#define REPLICA_VERSION_HEADER "x-amz-talus-version"
/* In an answer: "stored" or "absent"; or, if the bucket had the version already, "present" or, with
 * other tags, "outdated". */
#define REPLICA_RESULT_HEADER "x-amz-talus-result"

enum {
    /* A base is a version that the receiver has already, and from which it copies pieces. */
    REPLICA_BASES_MAX = 8,
    REPLICA_KEY_BYTES_MAX = 1024,
    PIECE_BYTES_MAX = 128 * KIB,
    PIECE_FRAME_BYTES_MAX = PIECE_BYTES_MAX + 64,
    PIECE_LENGTH_BYTES = 4, /* Each frame follows its length. */
};
/* As much as 10,000 parts of 5 GiB hold. */
#define REPLICA_BYTES_MAX (50000 * GIB)

struct replica_version {
    struct version_id id;
    uint64_t modified_ms;
    uint64_t size;
    struct checksum md5; /* The ETag. It is zeroed in a delete marker. */
    uint16_t md5_parts;
    bool lists_ms; /* As in struct manifest. */
};
/* The text is in base64. */
const char *replica_version_format(struct arena *arena, const struct replica_version *version);
MUST_USE bool replica_version_parse(struct slice text, struct arena *arena,
                                    struct replica_version *out, struct error *err);

/* These numbers are sent. */
enum piece_kind {
    PIECE_PLAIN = 0,
    PIECE_ZSTD = 1,
    PIECE_COPY = 2,
    PIECE_BASE = 3, /* It has no bytes, and names the next base. */
};

struct wire_piece {
    enum piece_kind kind;
    size_t size;
    struct sha256 sha;
    struct slice bytes; /* As they are sent, or the key of a base. */
    size_t base;        /* For a copy: which base, and where in it. */
    uint64_t offset;
    struct version_id base_id;
};
/* Appends the piece's length and frame. */
void wire_piece_put(GString *out, const struct wire_piece *piece);
/* Returns how many bytes the length and frame at the start of `bytes` take, as far as `bytes`
 * tell. */
size_t wire_piece_span(struct slice bytes);
/* `bytes` are one length and its frame. */
MUST_USE bool wire_piece_decode(struct slice bytes, struct wire_piece *out, struct error *err);
