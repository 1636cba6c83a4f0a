/* policy.c holds the handlers that get, put and delete a bucket's policy, and
 * GetBucketPolicyStatus. Policies are parsed and evaluated in src/iam/access/. */
#include "raft/membership/upgrade.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/access/access.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/public_bucket.h"
#include "src/object/bucket_settings.h"

bool handle_get_policy(struct request *request, struct error *err) {
    struct slice text;
    if (!bucket_read_document(request->view.snapshot, &request->bucket, DOCUMENT_POLICY,
                              request->arena, &text, err))
        return false;
    if (!text.ptr)
        return error_code(err, ERR_NO_SUCH_POLICY);
    reply_header(request->exchange, "Content-Type", "application/json");
    slice_append(request->exchange->reply.body, text);
    return reply_status(request, 200);
}

struct new_policy {
    struct slice text;
    const struct policy *parsed;
};

static bool set_policy(struct decision *decision, struct bucket *bucket, void *context,
                       struct error *err) {
    const struct new_policy *policy = context;
    if (policy->parsed->is_public && bucket->record.public_block & BLOCK_PUBLIC_POLICY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "The policy is public, and the bucket has BlockPublicPolicy.");
    return bucket_set_policy(decision, bucket, policy->text, policy->parsed, err);
}

bool handle_put_policy(struct request *request, struct error *err) {
    struct new_policy policy = {.text = slice_of_string(request->document)};
    if (!policy_parse(policy.text, request->bucket.name, request->arena, &policy.parsed, err))
        return false;
    if (policy.parsed->needs_format_2 &&
        !upgrade_require(request->objects->cluster, FORMAT_2,
                         "A condition key, variable or role in this policy", err))
        return false;
    return bucket_edit(request->objects, &request->bucket, set_policy, &policy, err) &&
           reply_status(request, 204);
}

bool handle_delete_policy(struct request *request, struct error *err) {
    return bucket_put_document(request->objects, &request->bucket, DOCUMENT_POLICY, NO_SLICE,
                               err) &&
           reply_status(request, 204);
}

bool handle_get_policy_status(struct request *request, struct error *err) {
    const struct policy *policy;
    if (!bucket_read_policy(request->view.snapshot, &request->bucket, request->arena, &policy, err))
        return false;
    /* S3 calls a policy public even while a block holds it back. The console marks what is open. */
    bool is_public = request->service->is_for_console
                         ? bucket_is_open(request->view.snapshot, &request->bucket)
                         : access_is_public(&request->bucket.record, policy);
    GString *out = reply_xml(request, "PolicyStatus");
    xml_bool(out, "IsPublic", is_public);
    xml_close(out, "PolicyStatus");
    return true;
}
