/* holders.c holds the handlers on the policies that a user, a group or a role has: inline ones,
 * attached ones, and its permissions boundary. */
#include "keys/schema/name_list.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/users/identity_policies.h"
#include "src/iam/users/user_names.h"

/* Sets *name to the inline policy's name as it is stored, if the holder has it in any case. */
static bool open_inline(struct call *call, struct entity *holder, struct slice *name,
                        struct error *err) {
    if (!parameter_require(&call->parameters, "PolicyName", name, err) ||
        !call_open(call, holder, err))
        return false;
    struct slice names = entity_fields(holder).policies->inlined;
    if (name_list_has(names, *name))
        return true;
    for (struct slice other; name_list_next(&names, &other);) {
        if (slice_is_any_case(other, name->ptr)) {
            *name = other;
            break;
        }
    }
    return true;
}

bool iam_put_inline(struct call *call, struct error *err) {
    struct entity holder;
    struct slice name;
    struct policy_record wanted = {.updated_ms = call->request->objects->wall_ms()};
    return parameter_require(&call->parameters, "PolicyDocument", &wanted.text, err) &&
           open_inline(call, &holder, &name, err) &&
           user_check_iam_name(name, LABEL_BYTES_MAX, err) &&
           entity_put_inline(call->decision, &holder, name, wanted, err);
}

bool iam_get_inline(struct call *call, struct error *err) {
    struct entity holder;
    struct slice name;
    struct policy_record record;
    if (!open_inline(call, &holder, &name, err) ||
        !policy_find(call->decision->snapshot, entity_as_holder(&holder), name, call->arena,
                     &record, err))
        return false;
    describe_name_element(call, &holder);
    xml_slice(call->out, "PolicyName", name);
    describe_document(call->out, "PolicyDocument", record.text);
    return true;
}

bool iam_delete_inline(struct call *call, struct error *err) {
    struct entity holder;
    struct slice name;
    return open_inline(call, &holder, &name, err) &&
           entity_delete_inline(call->decision, &holder, name, err);
}

static bool write_name(struct call *call, struct slice name, const void *context G_GNUC_UNUSED,
                       struct error *err G_GNUC_UNUSED) {
    xml_append_escaped(call->out, name);
    return true;
}

bool iam_list_inline(struct call *call, struct error *err) {
    struct entity holder;
    struct page page;
    return call_open(call, &holder, err) &&
           page_pick(call, page_names(call, entity_fields(&holder).policies->inlined), NULL, NULL,
                     &page, err) &&
           page_write(call, "PolicyNames", &page, write_name, NULL, err);
}

/* The condition key gets the policy's own ARN, however the caller has spelt it. */
static bool open_with_policy(struct call *call, const char *parameter, enum context_key key,
                             struct entity *holder, struct entity *policy, struct error *err) {
    struct slice arn;
    if (!parameter_require(&call->parameters, parameter, &arn, err) ||
        !call_find_arn(call, ENTITY_POLICY, arn, policy, err))
        return false;
    call->context.values[key] = entity_own_arn(call->arena, policy);
    return call_open(call, holder, err) && entity_require(policy, err);
}

bool iam_attach(struct call *call, struct error *err) {
    struct entity holder;
    struct entity policy;
    return open_with_policy(call, "PolicyArn", CONTEXT_POLICY_ARN, &holder, &policy, err) &&
           entity_attach(call->decision, &holder, policy.name, true, err);
}

bool iam_detach(struct call *call, struct error *err) {
    struct entity holder;
    struct entity policy;
    if (!open_with_policy(call, "PolicyArn", CONTEXT_POLICY_ARN, &holder, &policy, err))
        return false;
    if (!name_list_has(entity_fields(&holder).policies->attached, policy.name))
        return error_explain(err, ERR_NO_SUCH_USER, "The policy is not attached.");
    return entity_attach(call->decision, &holder, policy.name, false, err);
}

static bool has_path(struct call *call, struct slice name, const void *context G_GNUC_UNUSED,
                     bool *out, struct error *err) {
    struct entity policy;
    if (!entity_read(call->decision, ENTITY_POLICY, name, &policy, err))
        return false;
    *out = page_has_path(call, policy.policy.profile.path);
    return true;
}

static bool write_attached(struct call *call, struct slice name, const void *context G_GNUC_UNUSED,
                           struct error *err) {
    struct entity policy;
    if (!entity_read(call->decision, ENTITY_POLICY, name, &policy, err))
        return false;
    describe_name_element(call, &policy);
    xml_slice(call->out, "PolicyArn", entity_own_arn(call->arena, &policy));
    return true;
}

bool iam_list_attached(struct call *call, struct error *err) {
    struct entity holder;
    struct page page;
    return call_open(call, &holder, err) &&
           page_pick(call, page_names(call, entity_fields(&holder).policies->attached), has_path,
                     NULL, &page, err) &&
           page_write(call, "AttachedPolicies", &page, write_attached, NULL, err);
}

bool iam_put_boundary(struct call *call, struct error *err) {
    struct entity holder;
    struct entity policy;
    return open_with_policy(call, "PermissionsBoundary", CONTEXT_BOUNDARY, &holder, &policy, err) &&
           entity_set_boundary(call->decision, &holder, policy.name, err);
}

bool iam_delete_boundary(struct call *call, struct error *err) {
    struct entity holder;
    return call_open(call, &holder, err) &&
           entity_set_boundary(call->decision, &holder, NO_SLICE, err);
}
