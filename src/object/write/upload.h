/* upload.h: open multipart uploads and their parts.
 * Invariants: Every part that commits changes the upload's tally row, so that one check tells
 *             Complete that no part has changed. */
#pragma once

#include "src/object/write/attempt.h"

enum {
    PARTS_MAX = 10000
};

struct upload_name {
    struct object_name object;
    struct upload_id id;
};

struct upload {
    struct bucket bucket;
    struct upload_id id;
    struct slice scope;
    struct upload_record record;
};

/* Sets the record's time. */
MUST_USE bool upload_create(const struct objects *objects, struct object_name name,
                            struct upload_record record, struct upload_id *out, struct error *err);
MUST_USE bool upload_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                          struct upload_id id, struct arena *arena, struct upload *out,
                          struct error *err);
/* The commit depends on the upload's staying open. Sets the bucket even if there is no upload. */
MUST_USE bool upload_require(struct decision *decision, const struct upload_name *name,
                             struct upload *out, struct error *err);
/* Deletes the rows that make it open, and leaves its parts. */
void upload_close(struct decision *decision, const struct upload *upload);
MUST_USE bool upload_abort(const struct objects *objects, struct upload_name name,
                           struct error *err);

/* As cipher_unlock, but it fails as S3 does for an upload. */
MUST_USE bool upload_unlock(const struct keyring *keys, const struct encryption *stored,
                            struct cipher *out, struct error *err);
/* For a call that reads no bytes. It checks a customer's key that is given, and demands one only
 * if it `uses_checksums`. *out is then fit for cipher_mask and cipher_unmask alone. */
MUST_USE bool upload_unlock_checksums(const struct keyring *keys, const struct encryption *stored,
                                      bool uses_checksums, struct cipher *out, struct error *err);

struct listed_part {
    uint16_t number;
    struct part_record record;
};

/* Appends up to `limit` struct listed_part with numbers above `after`. Their digests are
 * unmasked with the cipher. */
MUST_USE bool upload_read_parts(struct snapshot *snapshot, const struct upload *upload,
                                const struct cipher *cipher, uint16_t after, size_t limit,
                                GArray *out, struct error *err);

/* The upload, the key and the upload's cipher must outlive the attempt. */
MUST_USE bool part_begin(const struct objects *objects, const struct upload *upload,
                         struct slice key, uint16_t number, const struct cipher *cipher,
                         uint64_t expected_bytes, struct attempt **out, struct error *err);
/* A publish_attempt_fn. Its context is a struct part_record with the digests of the plain
 * bytes, which it leaves as it is. */
MUST_USE bool part_publish(struct decision *decision, const struct attempt_result *result,
                           void *context, struct error *err);
