#include "src/object/bucket_policy.h"

#include "src/object/settings.h"

bool bucket_read_policy(struct snapshot *snapshot, const struct bucket *bucket, struct arena *arena,
                        const struct policy **out, struct error *err) {
    struct naming_document document;
    *out = NULL;
    if (!bucket_read_naming_document(snapshot, bucket, DOCUMENT_POLICY, arena, &document, err))
        return false;
    if (!document.text.ptr)
        return true;
    const struct policy *parsed;
    struct error fault;
    if (!policy_parse(document.text, bucket->name, arena, &parsed, &fault))
        return error_set(err, ERR_CORRUPT, "read the policy of %.*s: %s", SLICE_ARGS(bucket->name),
                         fault.cause);
    struct policy *policy = arena_new(arena, struct policy, 1);
    *policy = *parsed;
    policy->last_serial = document.last_serial;
    *out = policy;
    return true;
}
