#include "src/iam/access/access.h"

#include "src/iam/access/reused_name.h"

static bool is_caller(const struct access_request *request, struct slice user) {
    return request->user.len && slice_equal(request->user, user);
}

/* Whether the result is a refusal that nothing else can outweigh. */
static bool is_final(enum access_decision decision) {
    return decision == ACCESS_EXPLICIT_DENY || decision == ACCESS_TOO_COSTLY;
}

static bool is_about_policy(enum action action) {
    return action == ACTION_GET_POLICY || action == ACTION_PUT_POLICY ||
           action == ACTION_DELETE_POLICY;
}

static struct slice object_owner(const struct access_request *request) {
    return request->object ? acl_owner_of(request->bucket, request->object)
                           : request->bucket->owner;
}

/* A grant does not allow storing an ACL that names anyone but the bucket's owner. The grantee could
 * otherwise pass its access on, or keep it after the grant is withdrawn. */
static bool grant_allows(const struct access_request *request) {
    enum grant_level needed = action_rules[request->action].grant;
    return needed && request->grant >= needed &&
           !acl_is_shared(request->new_acl, request->bucket->owner);
}

static bool acl_allows(const struct access_request *request) {
    const struct bucket_record *bucket = request->bucket;
    const struct action_rule *rule = &action_rules[request->action];
    struct slice acl = bucket->acl;
    enum permission permission = rule->permission;
    if (rule->subject == SUBJECT_CONTENTS)
        acl = request->object ? request->object->acl : NO_SLICE;
    /* The tags of a new object are part of writing it. */
    if (request->action == ACTION_PUT_OBJECT_TAGS && !request->object)
        permission = PERMISSION_WRITE;
    return bucket->ownership != OWNERSHIP_ENFORCED &&
           acl_permits(acl, request->user, permission, bucket->public_block & IGNORE_PUBLIC_ACLS);
}

static bool is_initiator_or_owner(const struct access_request *request) {
    enum subject subject = action_rules[request->action].subject;
    if (subject == SUBJECT_UPLOAD)
        return is_caller(request, request->initiator);
    return subject >= SUBJECT_TAGS && is_caller(request, object_owner(request));
}

static enum access_decision evaluate_policy(const struct access_request *request) {
    const struct policy *policy = request->policy;
    if (!policy)
        return ACCESS_IMPLICIT_DENY;
    struct matcher matcher = {user_id_name(request->user), *request->steps_left};
    enum access_decision decision =
        reused_name_applies(policy, matcher.user, &request->traits)
            ? reused_name_evaluate(policy, &matcher, request->action, request->key,
                                   request->request_context)
            : policy_evaluate(policy, &matcher, request->action, request->key,
                              request->request_context);
    *request->steps_left = matcher.steps_left;
    bool is_restricted =
        policy->is_public && request->bucket->public_block & RESTRICT_PUBLIC_BUCKETS;
    return decision == ACCESS_ALLOW && is_restricted ? ACCESS_IMPLICIT_DENY : decision;
}

static enum access_decision evaluate_all(const struct access_request *request,
                                         const struct policy *const *policies, size_t count) {
    enum access_decision decision = ACCESS_IMPLICIT_DENY;
    for (size_t i = 0; i < count && !is_final(decision); i++) {
        struct matcher matcher = {user_id_name(request->user), *request->steps_left};
        bool is_minio = policies[i]->dialect != DIALECT_AWS && request->minio_context;
        enum access_decision next = policy_evaluate_in(
            policies[i], request->bucket_name, &matcher, request->action, request->key,
            is_minio ? request->minio_context : request->request_context);
        *request->steps_left = matcher.steps_left;
        decision = next == ACCESS_IMPLICIT_DENY ? decision : next;
    }
    return decision;
}

static enum access_decision denied_by(const struct access_request *request, enum policy_kind kind,
                                      enum access_decision decision) {
    if (request->denied_by)
        *request->denied_by = kind;
    return decision;
}

/* A user may list its buckets, and set up one that it is about to own. */
static bool is_allowed_without_bucket(const struct access_request *request) {
    return request->user.len && !request->traits.is_confined &&
           !(request->action == ACTION_CREATE_BUCKET && request->traits.cannot_create_buckets);
}

static bool is_allowed_by_bucket(const struct access_request *request, bool policy_allows) {
    struct slice owner = request->bucket->owner;
    /* Neither a bucket's owner nor its policy has a say in who reads another user's object. */
    bool owner_has_say = action_rules[request->action].subject != SUBJECT_CONTENTS ||
                         slice_equal(object_owner(request), owner);
    if ((owner_has_say && is_caller(request, owner)) || grant_allows(request))
        return true;
    return !request->traits.is_confined && ((owner_has_say && policy_allows) ||
                                            is_initiator_or_owner(request) || acl_allows(request));
}

enum access_decision access_decide(const struct access_request *request) {
    if (is_caller(request, SLICE(ROOT_USER)))
        return ACCESS_ALLOW;
    const struct identity *identity = &request->identity;
    enum access_decision by_identity = evaluate_all(request, identity->policies, identity->count);
    if (is_final(by_identity))
        return denied_by(request, POLICY_OF_IDENTITY, by_identity);
    enum access_decision by_key =
        identity->key_policy ? evaluate_all(request, &identity->key_policy, 1) : ACCESS_ALLOW;
    if (is_final(by_key))
        return denied_by(request, POLICY_OF_KEY, by_key);
    if (!request->bucket || action_rules[request->action].subject == SUBJECT_SERVICE)
        return by_identity == ACCESS_ALLOW || is_allowed_without_bucket(request)
                   ? by_key
                   : ACCESS_IMPLICIT_DENY;
    if (is_caller(request, request->bucket->owner) && is_about_policy(request->action))
        return by_key;
    enum access_decision by_bucket = evaluate_policy(request);
    if (is_final(by_bucket))
        return denied_by(request, POLICY_OF_BUCKET, by_bucket);
    return by_identity == ACCESS_ALLOW || is_allowed_by_bucket(request, by_bucket == ACCESS_ALLOW)
               ? by_key
               : ACCESS_IMPLICIT_DENY;
}

bool access_trusts_writer(const struct bucket_record *bucket, struct slice user) {
    return bucket->ownership == OWNERSHIP_OBJECT_WRITER ||
           acl_allows(&(struct access_request){ACTION_PUT_OBJECT, user, .bucket = bucket});
}

bool access_is_public(const struct bucket_record *bucket, const struct policy *policy) {
    return (policy && policy->is_public) ||
           (acl_is_public(bucket->acl) && !(bucket->public_block & IGNORE_PUBLIC_ACLS));
}
