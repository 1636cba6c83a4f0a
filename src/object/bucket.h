/* bucket.h creates, finds, lists and deletes buckets, and adds up their usage.
 *
 * Invariants: A write checks its bucket's record and changes the bucket's usage row, and a delete
 * without `force` checks that row. So if a PUT races a DeleteBucket, one of the two fails. No
 * generation is given out twice, so a new bucket never sees the rows of an earlier bucket of the
 * same name.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

enum {
    BUCKETS_MAX = 10000
};

struct bucket {
    struct slice name;
    struct bucket_record record;
    struct slice scope;
    uint64_t versionstamp; /* Of the bucket's record. Every change of a setting raises it. */
};

bool bucket_name_is_valid(struct slice name);
struct slice bucket_region(const struct bucket *bucket);
struct slice bucket_record_key(struct arena *arena, struct slice name);

MUST_USE bool bucket_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                          struct bucket *out, struct error *err);
/* Like bucket_find, but the transaction commits only if the bucket's record stays unchanged. Fails
 * with ERR_NO_SUCH_BUCKET if the bucket is not of `generation`; 0 accepts any generation. */
MUST_USE bool bucket_require(struct decision *decision, struct slice name, uint64_t generation,
                             struct bucket *out, struct error *err);

/* Fills in the record's generation and creation time. `tags` is a pair list, or absent. If the name
 * is taken, fails with ERR_BUCKET_EXISTS, or with ERR_BUCKET_TAKEN if another user owns that
 * bucket. */
MUST_USE bool bucket_create(const struct objects *objects, struct slice name,
                            struct bucket_record record, struct slice tags, struct error *err);
/* The same within the caller's transaction. The caller sets the name, which must be valid, and the
 * record with its creation time. This fills in the generation and the scope. */
MUST_USE bool bucket_add(struct decision *decision, struct bucket *bucket, struct slice tags,
                         struct error *err);
/* Takes one transaction however much the bucket holds, because the releaser clears the rows
 * afterwards. Even `force` does not delete a bucket that has a locked object. */
MUST_USE bool bucket_delete(const struct objects *objects, struct slice name, uint64_t generation,
                            bool force, struct error *err);

/* Is called for each bucket, in order of name. `bucket` is valid only during the call. Returning
 * false ends the listing. */
typedef bool bucket_visitor(const struct bucket *bucket, void *context);
MUST_USE bool bucket_list(struct snapshot *snapshot, bucket_visitor *visit, void *context,
                          struct error *err);

/* Makes the commit depend on the owner's record, so that a user who is deleted concurrently is not
 * left with a bucket or a quota. Fails with ERR_BAD_ACCESS_KEY if no user has that id. */
MUST_USE bool bucket_confirm_owner(struct decision *decision, struct slice owner,
                                   struct error *err);

/* The fields are those of enum usage_field. */
MUST_USE bool bucket_read_usage(struct snapshot *snapshot, const struct bucket *bucket,
                                struct counters *out, struct error *err);

struct usage {
    uint64_t buckets;
    uint64_t objects;
    uint64_t bytes;
    uint64_t versions;
};

/* Reads this node's own state, which may lag, so that usage can be reported without a quorum. */
MUST_USE bool bucket_total_usage(const struct objects *objects, struct usage *out,
                                 struct error *err);

/* Deletes a bucket by force, but fails with ERR_PRECONDITION if it has more objects, versions or
 * bytes than `most`. It checks the bucket's usage row, so a write that races it either counts
 * against the bound or fails. */
MUST_USE bool bucket_delete_within(const struct objects *objects, struct slice name,
                                   const struct usage *most, struct error *err);
