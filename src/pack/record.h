/* record.h: the self-describing records that pack files are made of.
 * Invariants: A header's CRC covers the record's place too, so a copy of a pack that a user has
 *             stored as an object is not taken for records. */
#pragma once

#include "src/base/hash/checksum.h"

#define RECORD_MAGIC SLICE("TPK\x01")

enum {
    RECORD_HEADER_SIZE = 64,
    /* Leaves a chunk room to grow by its encoding. */
    RECORD_PAYLOAD_MAX = 132 * KIB,
};

/* Where a record is, header included. A length of 0 means nowhere. */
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
/* Leaves the payload as it is. */
MUST_USE bool record_parse_header(struct slice header, uint32_t pack, uint32_t offset,
                                  struct record *out);
/* Reads the record at the start of `bytes`, which lie at that place. Checks both CRCs. */
MUST_USE bool record_parse(struct slice bytes, uint32_t pack, uint32_t offset, struct record *out);
/* The same, where what follows the header lies elsewhere in memory. */
MUST_USE bool record_parse_apart(struct slice header, struct slice rest, uint32_t pack,
                                 uint32_t offset, struct record *out);
/* The chunk's bytes: the payload itself, or `room`, which holds chunk_size. Absent if damaged. */
struct slice record_chunk(const struct record *record, char *room);
/* Whether those bytes have the record's SHA-256. */
bool record_is_genuine(const struct record *record);
