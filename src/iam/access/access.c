#include "src/iam/access/access.h"

#include "src/iam/access/reused_name.h"

static bool is_caller(const struct question *question, struct slice user) {
    return question->user.len && slice_equal(question->user, user);
}

static bool is_about_policy(enum action action) {
    return action == ACTION_GET_POLICY || action == ACTION_PUT_POLICY ||
           action == ACTION_DELETE_POLICY;
}

static struct slice object_owner(const struct question *question) {
    return question->object ? acl_owner_of(question->bucket, question->object)
                            : question->bucket->owner;
}

/* A grantee cannot pass its access on, nor keep it by an ACL once the grant is withdrawn. */
static bool grant_allows(const struct question *question) {
    enum grant_level needed = action_rules[question->action].grant;
    return needed && question->grant >= needed &&
           !acl_is_shared(question->new_acl, question->bucket->owner);
}

static bool acl_allows(const struct question *question) {
    const struct bucket_record *bucket = question->bucket;
    const struct action_rule *rule = &action_rules[question->action];
    struct slice acl = bucket->acl;
    enum permission permission = rule->permission;
    if (rule->subject == SUBJECT_CONTENTS)
        acl = question->object ? question->object->acl : NO_SLICE;
    /* The tags of a new object are part of writing it. */
    if (question->action == ACTION_PUT_OBJECT_TAGS && !question->object)
        permission = PERMISSION_WRITE;
    return bucket->ownership != OWNERSHIP_ENFORCED &&
           acl_permits(acl, question->user, permission, bucket->public_block & IGNORE_PUBLIC_ACLS);
}

static bool has_made_it(const struct question *question) {
    enum subject subject = action_rules[question->action].subject;
    if (subject == SUBJECT_UPLOAD)
        return is_caller(question, question->initiator);
    return subject >= SUBJECT_TAGS && is_caller(question, object_owner(question));
}

static enum ruling ask_policy(const struct question *question) {
    const struct policy *policy = question->policy;
    if (!policy)
        return RULING_UNSAID;
    struct matcher matcher = {user_id_name(question->user), *question->steps_left};
    enum ruling ruling =
        namesake_is(policy, matcher.user, &question->traits)
            ? namesake_judge(policy, &matcher, question->action, question->key, question->facts)
            : policy_judge(policy, &matcher, question->action, question->key, question->facts);
    *question->steps_left = matcher.steps_left;
    bool is_restricted =
        policy->is_public && question->bucket->public_block & RESTRICT_PUBLIC_BUCKETS;
    return ruling == RULING_ALLOWED && is_restricted ? RULING_UNSAID : ruling;
}

enum ruling access_decide(const struct question *question) {
    if (is_caller(question, SLICE(ROOT_USER)))
        return RULING_ALLOWED;
    enum subject subject = action_rules[question->action].subject;
    if (question->action == ACTION_CREATE_BUCKET && question->traits.cannot_create_buckets)
        return RULING_UNSAID;
    if (subject == SUBJECT_SERVICE)
        return question->user.len ? RULING_ALLOWED : RULING_UNSAID;
    struct slice owner = question->bucket->owner;
    if (is_caller(question, owner) && is_about_policy(question->action))
        return RULING_ALLOWED;
    enum ruling stated = ask_policy(question);
    if (stated == RULING_DENIED || stated == RULING_TOO_COSTLY)
        return stated;
    /* Neither a bucket's owner nor its policy has a say in who reads another user's object. */
    bool owner_has_say = subject != SUBJECT_CONTENTS || slice_equal(object_owner(question), owner);
    bool is_allowed = owner_has_say && (is_caller(question, owner) || stated == RULING_ALLOWED);
    return is_allowed || has_made_it(question) || grant_allows(question) || acl_allows(question)
               ? RULING_ALLOWED
               : RULING_UNSAID;
}

bool access_trusts_writer(const struct bucket_record *bucket, struct slice user) {
    return bucket->ownership == OWNERSHIP_OBJECT_WRITER ||
           acl_allows(&(struct question){ACTION_PUT_OBJECT, user, .bucket = bucket});
}

bool access_is_public(const struct bucket_record *bucket, const struct policy *policy) {
    return (policy && policy->is_public) ||
           (acl_is_public(bucket->acl) && !(bucket->public_block & IGNORE_PUBLIC_ACLS));
}
