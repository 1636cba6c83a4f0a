#include "src/iam/access/access.h"

#include "src/iam/access/reused_name.h"

static bool is_caller(const struct access_request *request, struct slice user) {
    return request->user.len && slice_equal(request->user, user);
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
    bool ignores_groups = request->ignores_public || bucket->public_block & IGNORE_PUBLIC_ACLS;
    return bucket->ownership != OWNERSHIP_ENFORCED &&
           acl_permits(acl, request->user, permission, ignores_groups);
}

static bool is_initiator_or_owner(const struct access_request *request) {
    enum subject subject = action_rules[request->action].subject;
    if (subject == SUBJECT_UPLOAD)
        return is_caller(request, request->initiator);
    return subject >= SUBJECT_TAGS && is_caller(request, object_owner(request));
}

static bool is_in_own_account(const struct access_request *request) {
    const struct account_holder *holder = request->identity.holder;
    return !holder || slice_equal(holder->id, request->bucket->owner);
}

static enum access_decision evaluate_named(const struct access_request *request,
                                           const struct request_context *context,
                                           unsigned *mentions) {
    const struct policy *policy = request->policy;
    struct matcher matcher = {user_id_name(request->user), .steps_left = *request->steps_left};
    enum access_decision decision =
        reused_name_applies(policy, matcher.user, &request->traits)
            ? reused_name_evaluate(policy, &matcher, request->action, request->key, context,
                                   mentions)
            : policy_evaluate(policy, &matcher, request->action, request->key, context, mentions);
    *request->steps_left = matcher.steps_left;
    return decision;
}

static enum access_decision evaluate_foreign(const struct access_request *request,
                                             unsigned *mentions) {
    struct request_context of_holder;
    struct request_context context = foreign_context(request->identity.holder, request->user,
                                                     request->request_context, &of_holder);
    return evaluate_named(request, &context, mentions);
}

/* Sets *mentions to the ways in which the policy allows the caller. */
static enum access_decision evaluate_policy(const struct access_request *request,
                                            unsigned *mentions) {
    const struct policy *policy = request->policy;
    const struct account_holder *holder = request->identity.holder;
    *mentions = 0;
    if (!policy)
        return ACCESS_IMPLICIT_DENY;
    enum access_decision decision =
        is_in_own_account(request) ? evaluate_named(request, request->request_context, mentions)
                                   : evaluate_foreign(request, mentions);
    if (holder && reused_name_applies(policy, user_id_name(holder->id), &holder->traits))
        *mentions &= ~(unsigned)MENTION_HOLDER;
    *mentions = reused_name_drop_account(policy, *mentions, user_id_name(request->user),
                                         &request->traits, holder);
    if (request->ignores_public)
        *mentions &= ~(unsigned)MENTION_PUBLIC;
    if (policy->is_public && request->bucket->public_block & RESTRICT_PUBLIC_BUCKETS)
        *mentions = 0;
    return decision;
}

static enum access_decision judge(const struct policy *policy, const struct account_holder *holder,
                                  const void *subject) {
    const struct access_request *request = subject;
    struct matcher matcher = {user_id_name(request->user), .steps_left = *request->steps_left};
    bool is_minio = policy->dialect != DIALECT_AWS && request->minio_context;
    const struct request_context *context =
        is_minio ? request->minio_context : request->request_context;
    struct request_context of_holder;
    if (holder) {
        of_holder = holder_context(holder, context);
        context = &of_holder;
    }
    enum access_decision decision = policy_evaluate_in(policy, request->bucket_name, &matcher,
                                                       request->action, request->key, context);
    *request->steps_left = matcher.steps_left;
    return decision;
}

static enum access_decision refuse(const struct access_request *request, enum policy_kind kind,
                                   enum access_decision decision) {
    if (request->denied_by)
        *request->denied_by = kind;
    return decision;
}

static bool is_on_service(const struct access_request *request) {
    return !request->bucket || action_rules[request->action].subject == SUBJECT_SERVICE;
}

/* A user that the operator has made may list its buckets, and set up one that it is about to
 * own. */
static bool is_allowed_without_bucket(const struct access_request *request) {
    const struct user_traits *traits = &request->traits;
    return request->user.len && !traits->is_confined && !traits->is_member &&
           !(request->action == ACTION_CREATE_BUCKET && traits->cannot_create_buckets);
}

/* Neither a bucket's owner nor its policy has a say in who reads another user's object. */
static bool owner_has_say(const struct access_request *request) {
    return action_rules[request->action].subject != SUBJECT_CONTENTS ||
           slice_equal(object_owner(request), request->bucket->owner);
}

static bool is_allowed_by_operator(const struct access_request *request) {
    return !is_on_service(request) &&
           ((owner_has_say(request) && is_caller(request, request->bucket->owner)) ||
            grant_allows(request));
}

/* Whether the caller is allowed by anything but its own policies. */
static bool is_allowed_by_resource(const struct access_request *request, bool policy_allows) {
    if (is_on_service(request))
        return is_allowed_without_bucket(request);
    return is_allowed_by_operator(request) ||
           (!request->traits.is_confined &&
            ((owner_has_say(request) && policy_allows) || is_initiator_or_owner(request) ||
             acl_allows(request)));
}

static bool holder_may(const struct access_request *request, const struct standing *standing,
                       unsigned mentions) {
    const struct account_holder *holder = request->identity.holder;
    struct access_request as_holder = *request;
    as_holder.user = holder->id;
    as_holder.traits = holder->traits;
    as_holder.traits.is_confined |= request->traits.is_confined;
    as_holder.grant = request->holder_grant;
    /* An upload that a member has begun is its account's. */
    if (is_caller(request, request->initiator))
        as_holder.initiator = holder->id;
    return standing->holder_is_allowed || is_allowed_by_resource(&as_holder, mentions != 0);
}

/* Decides for a member of another account than root's. In its holder's buckets, either its own
 * policies or the bucket's may allow it. Elsewhere both its own policies and the bucket must. */
static enum access_decision decide_for_member(const struct access_request *request,
                                              const struct standing *standing, unsigned mentions) {
    if (is_allowed_by_operator(request))
        return standing_conclude(standing, 0, false, request->denied_by);
    bool is_at_home = !is_on_service(request) && is_in_own_account(request);
    if (!standing->is_allowed &&
        !(is_at_home && is_allowed_by_resource(request, mentions & MENTIONS_DIRECT)))
        return refuse(request, POLICY_OF_IDENTITY, ACCESS_IMPLICIT_DENY);
    if (!holder_may(request, standing, mentions))
        return refuse(request, POLICY_OF_HOLDER, ACCESS_IMPLICIT_DENY);
    bool is_role = request->request_context->aliases.session.ptr != NULL;
    return standing_conclude(standing, is_at_home ? mentions : 0, is_role, request->denied_by);
}

/* As at AWS, only a bucket of the caller's own account can outweigh its boundary or its session's
 * policies. Otherwise any user could, and an owner could lift its own. */
static bool may_outweigh_limits(const struct access_request *request) {
    return slice_is(request->bucket->owner, ROOT_USER) && !request->traits.account &&
           !request->traits.is_confined && owner_has_say(request);
}

enum access_decision access_decide(const struct access_request *request) {
    if (is_caller(request, SLICE(ROOT_USER)))
        return ACCESS_ALLOW;
    struct standing standing = identity_weigh(&request->identity, judge, request);
    if (standing.refusal != ACCESS_ALLOW)
        return refuse(request, standing.refused_by, standing.refusal);
    unsigned mentions = 0;
    bool is_owner_at_policy = !is_on_service(request) && is_about_policy(request->action) &&
                              is_caller(request, request->bucket->owner);
    if (!is_on_service(request) && !is_owner_at_policy) {
        enum access_decision by_bucket = evaluate_policy(request, &mentions);
        if (access_is_final(by_bucket))
            return refuse(request, POLICY_OF_BUCKET, by_bucket);
    }
    if (request->identity.holder)
        return decide_for_member(request, &standing, mentions);
    if (!standing.is_allowed && !is_allowed_by_resource(request, mentions & MENTIONS_DIRECT))
        return refuse(request, POLICY_OF_IDENTITY, ACCESS_IMPLICIT_DENY);
    bool is_named = mentions && may_outweigh_limits(request);
    bool is_role = is_named && request->request_context->aliases.session.ptr;
    return standing_conclude(&standing, is_named ? mentions : 0, is_role, request->denied_by);
}

bool access_trusts_writer(const struct bucket_record *bucket, struct slice user) {
    return bucket->ownership == OWNERSHIP_OBJECT_WRITER ||
           acl_allows(&(struct access_request){ACTION_PUT_OBJECT, user, .bucket = bucket});
}

bool access_is_object_public(const struct bucket_record *bucket, const struct attributes *object) {
    return bucket->ownership != OWNERSHIP_ENFORCED &&
           !(bucket->public_block & IGNORE_PUBLIC_ACLS) && acl_is_public(object->acl);
}

bool access_is_public(const struct bucket_record *bucket, const struct policy *policy) {
    return (policy && policy->is_public) ||
           (acl_is_public(bucket->acl) && !(bucket->public_block & IGNORE_PUBLIC_ACLS));
}
