/* bucket.h: buckets and their usage.
 * Invariants: A write checks its bucket's record and changes its usage row, and a delete checks
 *             that row, so of a racing PUT and DeleteBucket one fails.
 *             No generation is given out twice, so a new bucket never sees an old one's rows. */
#pragma once

#include "src/object/objects.h"

enum {
    BUCKETS_MAX = 10000
};

struct bucket {
    struct slice name;
    struct bucket_record record;
    struct slice scope;
    uint64_t versionstamp; /* Of its record, which every change of a setting writes. */
};

bool bucket_name_is_valid(struct slice name);
struct slice bucket_region(const struct bucket *bucket);
struct slice bucket_record_key(struct arena *arena, struct slice name);

MUST_USE bool bucket_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                          struct bucket *out, struct error *err);
/* The same, and the commit depends on the bucket's staying as it is. Fails with
 * ERR_NO_SUCH_BUCKET if it is not of that generation, which is 0 for any. */
MUST_USE bool bucket_require(struct decision *decision, struct slice name, uint64_t generation,
                             struct bucket *out, struct error *err);

/* Sets the record's generation and time. The tags are a pair list, or absent. If the name is taken,
 * it fails with ERR_BUCKET_EXISTS or, for another owner's, with ERR_BUCKET_TAKEN. */
MUST_USE bool bucket_create(const struct objects *objects, struct slice name,
                            struct bucket_record record, struct slice tags, struct error *err);
/* One transaction, whatever the bucket holds: the releaser clears it afterwards. Even `force`
 * does not delete one with a locked object. */
MUST_USE bool bucket_delete(const struct objects *objects, struct slice name, uint64_t generation,
                            bool force, struct error *err);

/* In order of name. The bucket lasts for the call. Returning false ends the listing. */
typedef bool bucket_visitor(const struct bucket *bucket, void *context);
MUST_USE bool bucket_list(struct snapshot *snapshot, bucket_visitor *visit, void *context,
                          struct error *err);

struct usage {
    uint64_t buckets;
    uint64_t objects;
    uint64_t bytes;
    uint64_t versions;
};

/* As this node has applied it, so that it can be reported without a quorum. */
MUST_USE bool bucket_total_usage(const struct objects *objects, struct usage *out,
                                 struct error *err);
