/* policies.c holds the handlers on the versions of a managed policy, and on who has it. */
#include "keys/schema/name_list.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/entities/policy_versions.h"

static void describe_version(struct call *call, const struct entity *policy,
                             const struct policy_record *version) {
    xml_slice(call->out, "VersionId", policy_version_id(call->arena, version));
    xml_bool(call->out, "IsDefaultVersion", version->version == policy->policy.version);
    xml_date(call->out, "CreateDate", version->updated_ms);
}

bool iam_create_version(struct call *call, struct error *err) {
    struct entity policy;
    struct policy_record version = {.updated_ms = call->request->objects->wall_ms()};
    bool is_default = false;
    if (!parameter_require(&call->parameters, "PolicyDocument", &version.text, err) ||
        !parameter_bool(&call->parameters, "SetAsDefault", &is_default, err) ||
        !call_open(call, &policy, err) ||
        !policy_version_add(call->decision, &policy, &version, is_default, err))
        return false;
    xml_open(call->out, "PolicyVersion");
    describe_version(call, &policy, &version);
    xml_close(call->out, "PolicyVersion");
    return true;
}

static bool open_version(struct call *call, struct entity *policy, struct slice *id,
                         struct error *err) {
    return parameter_require(&call->parameters, "VersionId", id, err) &&
           call_open(call, policy, err);
}

bool iam_get_version(struct call *call, struct error *err) {
    struct entity policy;
    struct slice id;
    struct policy_record version;
    if (!open_version(call, &policy, &id, err) ||
        !policy_version_read(call->decision, &policy, id, &version, err))
        return false;
    xml_open(call->out, "PolicyVersion");
    describe_document(call->out, "Document", version.text);
    describe_version(call, &policy, &version);
    xml_close(call->out, "PolicyVersion");
    return true;
}

bool iam_delete_version(struct call *call, struct error *err) {
    struct entity policy;
    struct slice id;
    return open_version(call, &policy, &id, err) &&
           policy_version_remove(call->decision, &policy, id, err);
}

bool iam_set_default_version(struct call *call, struct error *err) {
    struct entity policy;
    struct slice id;
    return open_version(call, &policy, &id, err) &&
           policy_version_choose(call->decision, &policy, id, err);
}

static bool write_version(struct call *call, struct slice id, const void *policy,
                          struct error *err) {
    struct policy_record version;
    if (!policy_version_read(call->decision, policy, id, &version, err))
        return false;
    describe_version(call, policy, &version);
    return true;
}

bool iam_list_versions(struct call *call, struct error *err) {
    struct entity policy;
    if (!call_open(call, &policy, err))
        return false;
    struct slice ids = name_list_set(call->arena, policy.policy.other_versions,
                                     policy_version_id(call->arena, &policy.policy), true);
    struct page page;
    return page_pick(call, page_names(call, ids), NULL, NULL, &page, err) &&
           page_write(call, "Versions", &page, write_version, &policy, err);
}

static const struct {
    const char *filter;
    const char *list;
} holder_terms[] = {
    [ENTITY_USER] = {"User", "PolicyUsers"},
    [ENTITY_GROUP] = {"Group", "PolicyGroups"},
    [ENTITY_ROLE] = {"Role", "PolicyRoles"},
};

/* One page covers all three kinds, so each name follows the digit of its kind. */
static bool get_holder(struct call *call, struct slice entry, struct arena *arena,
                       struct entity *out, struct error *err) {
    return entity_get(call->decision->snapshot, entry.ptr[0] - '0', slice_skip(entry, 1), arena,
                      out, err);
}

static bool has_policy(struct call *call, struct slice entry, const void *context, bool *out,
                       struct error *err) {
    const struct entity *policy = context;
    AUTO_ARENA scratch = {0};
    struct entity holder;
    if (!get_holder(call, entry, &scratch, &holder, err))
        return false;
    struct entity_fields fields = entity_fields(&holder);
    struct slice usage = parameter(&call->parameters, "PolicyUsageFilter");
    bool is_attached = name_list_has(fields.policies->attached, policy->name);
    bool is_boundary = slice_equal(fields.policies->boundary, policy->name);
    *out = page_has_path(call, fields.profile->path) &&
           ((is_attached && !slice_is(usage, "PermissionsBoundary")) ||
            (is_boundary && !slice_is(usage, "PermissionsPolicy")));
    return true;
}

static bool add_holders(struct call *call, enum entity_kind kind, GArray *entries,
                        struct error *err) {
    struct slice filter = parameter(&call->parameters, "EntityFilter");
    GArray *names;
    if (filter.ptr && !slice_is(filter, holder_terms[kind].filter))
        return true;
    if (!entity_list(call->decision->snapshot, kind, call->account.id, call->arena, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        struct slice name = g_array_index(names, struct slice, i);
        struct slice entry = slice_of(arena_printf(call->arena, "%d%.*s", kind, SLICE_ARGS(name)));
        g_array_append_val(entries, entry);
    }
    return true;
}

static bool write_holders(struct call *call, enum entity_kind kind, const struct page *page,
                          struct error *err) {
    xml_open(call->out, holder_terms[kind].list);
    for (size_t i = 0; i < page->names->len; i++) {
        AUTO_ARENA scratch = {0};
        struct entity holder;
        if (!get_holder(call, g_array_index(page->names, struct slice, i), &scratch, &holder, err))
            return false;
        if (holder.kind != kind)
            continue;
        xml_open(call->out, "member");
        describe_name_element(call, &holder);
        describe_id_element(call, &holder);
        xml_close(call->out, "member");
    }
    xml_close(call->out, holder_terms[kind].list);
    return true;
}

bool iam_list_holders(struct call *call, struct error *err) {
    struct entity policy;
    if (!call_open(call, &policy, err))
        return false;
    GArray *entries = page_names(call, NO_SLICE);
    for (enum entity_kind kind = ENTITY_USER; kind <= ENTITY_ROLE; kind++)
        if (!add_holders(call, kind, entries, err))
            return false;
    struct page page;
    if (!page_pick(call, entries, has_policy, &policy, &page, err))
        return false;
    for (enum entity_kind kind = ENTITY_USER; kind <= ENTITY_ROLE; kind++)
        if (!write_holders(call, kind, &page, err))
            return false;
    page_write_end(call, &page);
    return true;
}
