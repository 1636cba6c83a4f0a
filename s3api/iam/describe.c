#include "s3api/iam/describe.h"

#include "keys/schema/name_list.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"
#include "src/iam/entities/policy_versions.h"
#include "src/iam/users/builtin_policies.h"

static const struct {
    const char *whole;
    const char *name;
    const char *id;
} elements[ENTITY_KINDS] = {
    [ENTITY_USER] = {"User", "UserName", "UserId"},
    [ENTITY_GROUP] = {"Group", "GroupName", "GroupId"},
    [ENTITY_ROLE] = {"Role", "RoleName", "RoleId"},
    [ENTITY_POLICY] = {"Policy", "PolicyName", "PolicyId"},
};

struct slice describe_name(const struct entity *entity) {
    struct slice name = entity->name;
    if (entity->kind == ENTITY_POLICY && slice_take_prefix(&name, BUILTIN_PREFIX))
        return name;
    return account_local_name(name);
}

static struct slice id_of(struct call *call, struct entity *entity) {
    /* This is what aws:userid is for such a user. */
    if (entity->kind == ENTITY_USER && !entity->user.traits.is_member)
        return entity->name;
    if (entity->kind == ENTITY_POLICY && policy_is_builtin(entity->name))
        return arena_join(call->arena, SLICE("ANPA"), describe_name(entity));
    struct entity_fields fields = entity_fields(entity);
    return entity_unique_id(call->arena, entity->kind, *fields.serial, fields.profile);
}

void describe_name_element(struct call *call, const struct entity *entity) {
    xml_slice(call->out, elements[entity->kind].name, describe_name(entity));
}

void describe_id_element(struct call *call, struct entity *entity) {
    xml_slice(call->out, elements[entity->kind].id, id_of(call, entity));
}

void describe_document(GString *out, const char *element, struct slice text) {
    xml_open(out, element);
    uri_append_escaped(out, text, NULL);
    xml_close(out, element);
}

void describe_tags(GString *out, struct slice tags) {
    if (!tags.len)
        return;
    xml_open(out, "Tags");
    struct slice key;
    struct slice value;
    while (pair_list_next(&tags, &key, &value)) {
        xml_open(out, "member");
        xml_slice(out, "Key", key);
        xml_slice(out, "Value", value);
        xml_close(out, "member");
    }
    xml_close(out, "Tags");
}

static void describe_policy(struct call *call, const struct policy_record *policy) {
    xml_slice(call->out, "DefaultVersionId", policy_version_id(call->arena, policy));
    xml_number(call->out, "AttachmentCount", policy->attachments);
    xml_number(call->out, "PermissionsBoundaryUsageCount", policy->boundaries);
    xml_bool(call->out, "IsAttachable", true);
    xml_date(call->out, "UpdateDate", policy->updated_ms);
}

static bool describe_boundary(struct call *call, struct slice name, struct error *err) {
    struct entity boundary;
    if (!name.len)
        return true;
    if (!entity_read(call->decision, ENTITY_POLICY, name, &boundary, err))
        return false;
    xml_open(call->out, "PermissionsBoundary");
    xml_text(call->out, "PermissionsBoundaryType", "Policy");
    xml_slice(call->out, "PermissionsBoundaryArn", entity_own_arn(call->arena, &boundary));
    xml_close(call->out, "PermissionsBoundary");
    return true;
}

static bool describe_role_use(struct call *call, struct slice name, struct error *err) {
    struct last_use use;
    if (!last_use_find(call->decision->snapshot, LAST_USE_OF_ROLE, name, &use, err))
        return false;
    xml_open(call->out, "RoleLastUsed");
    if (use.at_ms)
        xml_date(call->out, "LastUsedDate", use.at_ms);
    xml_close(call->out, "RoleLastUsed");
    return true;
}

bool describe_entity(struct call *call, struct entity *entity, bool is_listed, struct error *err) {
    if (!directory_localize(call->decision->snapshot, call->account, entity, err))
        return false;
    GString *out = call->out;
    struct entity_fields fields = entity_fields(entity);
    const struct profile *profile = fields.profile;
    xml_slice(out, "Path", profile->path.len ? profile->path : SLICE("/"));
    describe_name_element(call, entity);
    describe_id_element(call, entity);
    xml_slice(out, "Arn", entity_own_arn(call->arena, entity));
    xml_date(out, "CreateDate", *fields.created_ms);
    if (profile->description.len)
        xml_slice(out, "Description", profile->description);
    if (entity->kind == ENTITY_POLICY)
        describe_policy(call, &entity->policy);
    if (entity->kind == ENTITY_ROLE) {
        describe_document(out, "AssumeRolePolicyDocument", entity->role.trust);
        xml_number(out, "MaxSessionDuration", entity->role.session_seconds_max);
    }
    if (is_listed)
        return true;
    describe_tags(out, profile->tags);
    return (!fields.policies || describe_boundary(call, fields.policies->boundary, err)) &&
           (entity->kind != ENTITY_ROLE || describe_role_use(call, entity->name, err));
}

bool describe_whole(struct call *call, struct entity *entity, struct error *err) {
    xml_open(call->out, elements[entity->kind].whole);
    if (!describe_entity(call, entity, false, err))
        return false;
    xml_close(call->out, elements[entity->kind].whole);
    return true;
}

bool describe_listed(struct call *call, struct slice name, const void *kind, struct error *err) {
    AUTO_ARENA scratch = {0};
    struct entity entity;
    return entity_get(call->decision->snapshot, *(const enum entity_kind *)kind, name, &scratch,
                      &entity, err) &&
           describe_entity(call, &entity, true, err);
}
