#include "src/iam/access/access.h"

#include "src/iam/access/reused_name.h"

static bool is_caller(const struct access_request *access_request, struct slice user) {
    return access_request->user.len && slice_equal(access_request->user, user);
}

static bool is_about_policy(enum action action) {
    return action == ACTION_GET_POLICY || action == ACTION_PUT_POLICY ||
           action == ACTION_DELETE_POLICY;
}

static struct slice object_owner(const struct access_request *access_request) {
    return access_request->object ? acl_owner_of(access_request->bucket, access_request->object)
                                  : access_request->bucket->owner;
}

/* A grantee cannot pass its access on, nor keep it by an ACL once the grant is withdrawn. */
static bool grant_allows(const struct access_request *access_request) {
    enum grant_level needed = action_rules[access_request->action].grant;
    return needed && access_request->grant >= needed &&
           !acl_is_shared(access_request->new_acl, access_request->bucket->owner);
}

static bool acl_allows(const struct access_request *access_request) {
    const struct bucket_record *bucket = access_request->bucket;
    const struct action_rule *rule = &action_rules[access_request->action];
    struct slice acl = bucket->acl;
    enum permission permission = rule->permission;
    if (rule->subject == SUBJECT_CONTENTS)
        acl = access_request->object ? access_request->object->acl : NO_SLICE;
    /* The tags of a new object are part of writing it. */
    if (access_request->action == ACTION_PUT_OBJECT_TAGS && !access_request->object)
        permission = PERMISSION_WRITE;
    return bucket->ownership != OWNERSHIP_ENFORCED &&
           acl_permits(acl, access_request->user, permission,
                       bucket->public_block & IGNORE_PUBLIC_ACLS);
}

static bool has_made_it(const struct access_request *access_request) {
    enum subject subject = action_rules[access_request->action].subject;
    if (subject == SUBJECT_UPLOAD)
        return is_caller(access_request, access_request->initiator);
    return subject >= SUBJECT_TAGS && is_caller(access_request, object_owner(access_request));
}

static enum access_decision ask_policy(const struct access_request *access_request) {
    const struct policy *policy = access_request->policy;
    if (!policy)
        return ACCESS_IMPLICIT_DENY;
    struct matcher matcher = {user_id_name(access_request->user), *access_request->steps_left};
    enum access_decision access_decision =
        reused_name_applies(policy, matcher.user, &access_request->traits)
            ? reused_name_judge(policy, &matcher, access_request->action, access_request->key,
                                access_request->request_context)
            : policy_judge(policy, &matcher, access_request->action, access_request->key,
                           access_request->request_context);
    *access_request->steps_left = matcher.steps_left;
    bool is_restricted =
        policy->is_public && access_request->bucket->public_block & RESTRICT_PUBLIC_BUCKETS;
    return access_decision == ACCESS_ALLOW && is_restricted ? ACCESS_IMPLICIT_DENY
                                                            : access_decision;
}

enum access_decision access_decide(const struct access_request *access_request) {
    if (is_caller(access_request, SLICE(ROOT_USER)))
        return ACCESS_ALLOW;
    enum subject subject = action_rules[access_request->action].subject;
    if (access_request->action == ACTION_CREATE_BUCKET &&
        access_request->traits.cannot_create_buckets)
        return ACCESS_IMPLICIT_DENY;
    if (subject == SUBJECT_SERVICE)
        return access_request->user.len ? ACCESS_ALLOW : ACCESS_IMPLICIT_DENY;
    struct slice owner = access_request->bucket->owner;
    if (is_caller(access_request, owner) && is_about_policy(access_request->action))
        return ACCESS_ALLOW;
    enum access_decision stated = ask_policy(access_request);
    if (stated == ACCESS_EXPLICIT_DENY || stated == ACCESS_TOO_COSTLY)
        return stated;
    /* Neither a bucket's owner nor its policy has a say in who reads another user's object. */
    bool owner_has_say =
        subject != SUBJECT_CONTENTS || slice_equal(object_owner(access_request), owner);
    bool is_allowed = owner_has_say && (is_caller(access_request, owner) || stated == ACCESS_ALLOW);
    return is_allowed || has_made_it(access_request) || grant_allows(access_request) ||
                   acl_allows(access_request)
               ? ACCESS_ALLOW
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
