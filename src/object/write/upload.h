/* upload.h creates, finds and aborts multipart uploads, and stores and lists their parts.
 * complete.h turns an upload into an object.
 *
 * Invariants: Every part that commits changes the upload's tally row. So by checking that one row,
 * a completion knows that no part has changed.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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

/* Fills in the record's initiation time. */
MUST_USE bool upload_create(const struct objects *objects, struct object_name name,
                            struct upload_record record, struct upload_id *out, struct error *err);
MUST_USE bool upload_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                          struct upload_id id, struct arena *arena, struct upload *out,
                          struct error *err);
/* Like upload_find, but the transaction commits only if the upload stays open. Sets out->bucket
 * even if there is no such upload. */
MUST_USE bool upload_require(struct decision *decision, const struct upload_name *name,
                             struct upload *out, struct error *err);
/* Deletes the rows that mark the upload as open, and leaves its parts. Sets *usage to the change
 * to the bucket's usage, for the caller's change_notice. */
MUST_USE bool upload_close(struct decision *decision, const struct upload *upload,
                           struct counters *usage, struct error *err);
/* Closes the upload of this key and releases its parts. It runs the projectors. */
MUST_USE bool upload_discard(const struct objects *objects, struct decision *decision,
                             const struct upload *upload, struct slice key, struct error *err);
MUST_USE bool upload_abort(const struct objects *objects, struct upload_name name,
                           struct error *err);

/* Like cipher_unlock, but a wrong customer's key gives ERR_INVALID_REQUEST, as it does in S3 for an
 * upload. */
MUST_USE bool upload_unlock(const struct keyring *keys, const struct encryption *stored,
                            struct cipher *out, struct error *err);
/* Like upload_unlock, for an operation that reads no bytes. It checks a customer's key if one is
 * given, but demands one only if `uses_checksums`. Use *out only for cipher_mask and
 * cipher_unmask. */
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

/* Begins an attempt at one part. The upload, the key and the cipher must outlive the attempt. */
MUST_USE bool part_begin(const struct objects *objects, const struct upload *upload,
                         struct slice key, uint16_t number, const struct cipher *cipher,
                         uint64_t expected_bytes, struct attempt **out, struct error *err);
/* A publish_attempt_fn. Its context is a struct part_record with the digests of the plain bytes. It
 * fills in the record's other fields, and leaves the digests unmasked. */
MUST_USE bool part_publish(struct decision *decision, const struct attempt_result *result,
                           void *context, struct error *err);
