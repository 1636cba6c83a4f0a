/* object_record.h defines the values that describe objects and multipart uploads: the manifest of a
 * version, the records of an open upload and its parts, and the layout of a completed upload.
 *
 * Invariants: Decoded slices borrow from the value.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/bucket_record.h"
#include "keys/schema/key.h"

/* The digests by which a client can compare an object or a part. */
struct fingerprint {
    /* If md5_parts is not 0, the MD5 of the parts' MD5s. It may be sealed: see etag_seal.h. */
    struct checksum md5;
    uint16_t md5_parts;
    /* If checksum_parts is not 0, the checksum of the parts' checksums. */
    struct checksum checksum;
    uint16_t checksum_parts;
};

/* These numbers are stored. */
enum body_kind {
    BODY_INLINE = 0,    /* One inline row, or none for an empty object. */
    BODY_CHUNKS = 1,    /* The chunkrefs of part 0, attempt 0. */
    BODY_MULTIPART = 2, /* The attempts that the layout row names. */
    BODY_DELETE_MARKER = 3,
};

/* What made a version, as far as replication cares. These numbers are stored. */
enum provenance {
    PROVENANCE_CLIENT = 0,
    PROVENANCE_REPLICA = 1,
    PROVENANCE_LIFECYCLE = 2, /* A delete marker that a lifecycle rule has added. */
};

struct manifest {
    uint64_t size;
    uint64_t modified_ms;
    struct fingerprint fingerprint;
    enum body_kind body;
    struct upload_id upload; /* Every row of the body is in this upload's scope. */
    struct version_id version;
    struct attributes attributes;
    /* The rest is zeroed before format level 2. receipts.h describes the two lists. */
    enum provenance provenance;
    struct slice receipts;
    struct slice features;
    bool lists_ms;       /* An import has brought the time, so listings do not cut it to seconds. */
    uint64_t arrived_ms; /* When a replica was stored here, by this store's clock. Else 0. */
};

struct slice manifest_encode(struct arena *arena, const struct manifest *manifest);
MUST_USE bool manifest_decode(struct slice value, struct manifest *out, struct error *err);

struct upload_record {
    uint64_t initiated_ms;
    enum checksum_kind checksum_kind;
    bool composite; /* If false, the checksum covers the whole object's bytes. */
    struct slice initiator;
    struct attributes attributes;
};

struct slice upload_record_encode(struct arena *arena, const struct upload_record *record);
MUST_USE bool upload_record_decode(struct slice value, struct upload_record *out,
                                   struct error *err);

struct part_record {
    uint64_t attempt;
    uint64_t size;
    uint64_t modified_ms;
    struct fingerprint fingerprint;
    /* From format level 2 on: a CRC that the client did not ask for, from which an upload that
     * names no algorithm gets its checksum. Encryption masks it whenever it masks
     * fingerprint.checksum. */
    struct checksum fallback;
};

struct slice part_record_encode(struct arena *arena, const struct part_record *record);
MUST_USE bool part_record_decode(struct slice value, struct part_record *out, struct error *err);

/* A layout lists the parts of a completed multipart upload. Its entries have a fixed width, so a
 * read can search the list without decoding all of it. */
struct layout {
    struct slice entries;
    size_t count;
};

struct layout_part {
    uint16_t number;
    uint64_t attempt;
    uint64_t start; /* Offsets in the object. */
    uint64_t end;
};

/* Each part starts where the one before it ends. */
struct slice layout_encode(struct arena *arena, const struct layout_part *parts, size_t count);
MUST_USE bool layout_decode(struct slice value, struct layout *out, struct error *err);
struct layout_part layout_at(const struct layout *layout, size_t index);
/* Returns the part that holds the byte at `offset`, or the last part if none does. */
struct layout_part layout_find_offset(const struct layout *layout, uint64_t offset);
bool layout_has_number(const struct layout *layout, uint16_t number);
