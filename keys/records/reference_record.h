/* reference_record.h defines the values that track references to chunks: the runs that list an
 * object's chunks, each chunk's count, and the markers that lead the releaser to references. It
 * also defines the inline rows that hold very small objects instead of chunks.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"

enum {
    RUN_CHUNKS_MAX = 64,
    RUN_HOLDERS_MAX = 16,
};

/* How an object's bytes become the bytes that are hashed and stored. These numbers are stored. */
enum chunk_encoding {
    ENCODING_PLAIN = 0,
    ENCODING_SIV = 1,      /* Encrypted. */
    ENCODING_ZSTD_SIV = 2, /* Compressed, then encrypted. */
};

struct chunkref {
    struct sha256 sha;
    uint32_t size; /* The size in the object, before any encoding. */
    enum chunk_encoding encoding;
};

/* A run is one row of FAMILY_CHUNKREF: consecutive chunks of one attempt. Each entry counts as one
 * reference. */
struct run {
    size_t count;
    struct chunkref chunks[RUN_CHUNKS_MAX];
    size_t holder_count;
    uint64_t holders[RUN_HOLDERS_MAX]; /* The nodes that acknowledged the chunks: only a hint. */
};

uint64_t run_size(const struct run *run);
struct slice run_encode(struct arena *arena, const struct run *run);
MUST_USE bool run_decode(struct slice value, struct run *out, struct error *err);

struct slice inline_encode(struct arena *arena, struct slice payload);
MUST_USE bool inline_decode(struct slice value, struct slice *payload, struct error *err);

/* The bytes of an encrypted payload. */
struct sealed {
    enum chunk_encoding encoding;
    struct slice bytes;
};

/* These two handle the inline row of an encrypted object, which inline_decode refuses. */
struct slice sealed_inline_encode(struct arena *arena, struct sealed payload);
MUST_USE bool sealed_inline_decode(struct slice value, struct sealed *payload, struct error *err);

enum {
    SKETCH_KEYS = 2,
    SKETCH_KEY_BYTES = 6,
};

/* What repack has made of a chunk. It is zeroed until repack has examined the chunk. */
struct chunk_home {
    bool is_examined;
    uint64_t stack; /* 0 if the chunk lies in packs. */
    /* The rows of FAMILY_SKETCH that lead to the chunk, so that they can be deleted with it. A key
     * of 0 stands for none. */
    uint64_t generation;
    uint64_t sketch_keys[SKETCH_KEYS];
};

struct slice chunk_home_encode(struct arena *arena, const struct chunk_home *home);
MUST_USE bool chunk_home_decode(struct slice value, struct chunk_home *out, struct error *err);

struct count_record {
    uint64_t count;
    uint64_t queued_ts; /* Names the chunk's queue entry; 0 if it has none. */
    struct chunk_home home;
};

struct slice count_record_encode(struct arena *arena, const struct count_record *record);
MUST_USE bool count_record_decode(struct slice value, struct count_record *out, struct error *err);
/* Returns false if the value is absent or cannot be decoded. */
bool count_record_has_stack(struct slice value);

/* These numbers are stored. */
enum marker_state {
    MARKER_STAGING = 0,   /* A writer is still adding references to this attempt. */
    MARKER_RELEASING = 1, /* This scope is unreachable, so everything in it is to be released. */
    /* This upload is complete, so the parts outside its layout are to be released. */
    MARKER_PRUNING = 2,
};

struct marker {
    enum marker_state state;
    uint64_t refreshed_ts; /* While staging: when the writer last refreshed the marker. */
};

struct slice marker_encode(struct arena *arena, const struct marker *marker);
MUST_USE bool marker_decode(struct slice value, struct marker *out, struct error *err);
