/* record.h defines the self-describing records that pack files are made of. A record is a header of
 * fixed size and a payload, each with a CRC of its own.
 *
 * Invariants: A header's CRC also covers the record's pack number and offset. If a user stores a
 * copy of a pack as an object, its bytes are therefore not mistaken for records.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/hash/checksum.h"

#define RECORD_MAGIC SLICE("TPK\x01")

enum {
    RECORD_HEADER_SIZE = 64,
    /* Leaves a chunk room to grow by its encoding. */
    RECORD_PAYLOAD_MAX = 132 * KIB,
};

/* Where a record lies, header included. A length of 0 means that there is no record. */
struct pack_range {
    uint32_t pack;
    uint32_t offset;
    uint32_t length;
};

static inline bool pack_range_equal(struct pack_range a, struct pack_range b) {
    return a.pack == b.pack && a.offset == b.offset && a.length == b.length;
}

/* These numbers are stored. */
enum record_kind {
    RECORD_PLAIN = 0,   /* A chunk's bytes. */
    RECORD_ZSTD = 1,    /* A chunk's bytes, compressed. */
    RECORD_RESTAMP = 2, /* The SHA-256s of chunks whose written_at rises to this record's. */
};

struct record {
    enum record_kind kind;
    uint32_t chunk_size;
    uint64_t written_at_ts;
    struct sha256 sha;
    uint32_t payload_crc;
    struct slice payload;
    struct pack_range pack_range;
};

/* Sets the payload and its CRC. */
void record_set_payload(struct record *record, struct slice payload);
void record_write_header(const struct record *record, char out[RECORD_HEADER_SIZE]);
/* Parses and checks only the header, and leaves out->payload as it is. */
MUST_USE bool record_parse_header(struct slice header, uint32_t pack, uint32_t offset,
                                  struct record *out);
/* Parses the record at the start of `bytes`, which were read from that pack and offset. Checks both
 * CRCs. */
MUST_USE bool record_parse(struct slice bytes, uint32_t pack, uint32_t offset, struct record *out);
/* Like record_parse, but the header and the bytes after it are in separate buffers. */
MUST_USE bool record_parse_apart(struct slice header, struct slice rest, uint32_t pack,
                                 uint32_t offset, struct record *out);
/* Returns the chunk's bytes: either the payload itself, or the payload decompressed into `buffer`,
 * which must hold chunk_size bytes. Returns an absent slice if the record is damaged. */
struct slice record_chunk(const struct record *record, char *buffer);
/* Returns whether the chunk's bytes hash to the SHA-256 in the record's header. */
bool record_matches_sha(const struct record *record);
