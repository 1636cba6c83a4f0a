#include "src/iam/users/public_bucket.h"

#include "src/iam/access/access.h"
#include "src/iam/users/bucket_policy.h"

bool bucket_is_open(struct snapshot *snapshot, const struct bucket *bucket) {
    AUTO_ARENA arena = {0};
    const struct policy *policy = NULL;
    struct error ignored;
    bool is_restricted = bucket->record.public_block & RESTRICT_PUBLIC_BUCKETS;
    if (!is_restricted && !bucket_read_policy(snapshot, bucket, &arena, &policy, &ignored))
        return true;
    return access_is_public(&bucket->record, policy);
}
