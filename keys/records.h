/* records.h: the values that describe buckets, objects and multipart uploads.
 * Invariants: Decoded slices borrow from the value. */
#pragma once

#include "keys/key.h"
#include "keys/value.h"

struct bucket_record {
    uint64_t generation;
    uint64_t created_ms;
    struct slice owner;
    struct slice location;
};

struct slice bucket_record_encode(struct arena *arena, const struct bucket_record *record);
MUST_USE bool bucket_record_decode(struct slice value, struct bucket_record *out,
                                   struct error *err);

/* The counters of a usage row. */
enum usage_field {
    USAGE_OBJECTS,
    USAGE_BYTES,
};

/* What a client can compare an object or a part by. */
struct fingerprint {
    struct checksum md5; /* With md5_parts, the MD5 of the parts' MD5s. */
    uint16_t md5_parts;
    struct checksum checksum; /* With checksum_parts, the checksum of the parts' checksums. */
    uint16_t checksum_parts;
};

/* These numbers are stored. */
enum body_kind {
    BODY_INLINE = 0,    /* One inline row, or none for an empty object. */
    BODY_CHUNKS = 1,    /* The chunkrefs of part 0, attempt 0. */
    BODY_MULTIPART = 2, /* The attempts that the layout row names. */
};

struct manifest {
    uint64_t size;
    uint64_t modified_ms;
    struct fingerprint fingerprint;
    enum body_kind body;
    struct upload_id upload; /* Every row of the body is in this upload's scope. */
    struct slice headers;    /* A header list. */
};

struct slice manifest_encode(struct arena *arena, const struct manifest *manifest);
MUST_USE bool manifest_decode(struct slice value, struct manifest *out, struct error *err);

/* A header list holds the content headers and metadata that are stored with an object. */
void header_list_add(GString *list, struct slice name, struct slice value);
/* False at the end of the list. */
bool header_list_next(struct slice *list, struct slice *name, struct slice *value);

struct upload_record {
    uint64_t initiated_ms;
    enum checksum_kind checksum_kind;
    bool composite; /* Else the checksum covers the whole object's bytes. */
    struct slice headers;
};

struct slice upload_record_encode(struct arena *arena, const struct upload_record *record);
MUST_USE bool upload_record_decode(struct slice value, struct upload_record *out,
                                   struct error *err);

struct part_record {
    uint64_t attempt;
    uint64_t size;
    uint64_t modified_ms;
    struct fingerprint fingerprint;
};

struct slice part_record_encode(struct arena *arena, const struct part_record *record);
MUST_USE bool part_record_decode(struct slice value, struct part_record *out, struct error *err);

/* A layout has entries of one width, so a read searches it without decoding it. */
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
/* The part that holds a byte; the last one if none does. */
struct layout_part layout_find_offset(const struct layout *layout, uint64_t offset);
bool layout_has_number(const struct layout *layout, uint16_t number);
