#include "src/iam/entities/policy_versions.h"

#include <inttypes.h>

#include "keys/schema/name_list.h"

struct slice policy_version_id(struct arena *arena, const struct policy_record *version) {
    return slice_of(arena_printf(arena, "v%" PRIu64, version->version + 1));
}

static struct holder holder_of(const struct entity *policy) {
    return (struct holder){HOLDER_VERSION, policy->name};
}

static bool is_default_id(struct arena *arena, const struct entity *policy, struct slice id) {
    return slice_equal(id, policy_version_id(arena, &policy->policy));
}

bool policy_version_read(struct decision *decision, const struct entity *policy, struct slice id,
                         struct policy_record *out, struct error *err) {
    *out = policy->policy;
    if (!is_default_id(decision->arena, policy, id) &&
        !policy_read(decision, holder_of(policy), id, out, err))
        return false;
    return out->text.ptr || error_explain(err, ERR_NO_SUCH_USER, "The policy has no such version.");
}

static void set_aside(struct decision *decision, struct entity *policy,
                      const struct policy_record *version) {
    struct arena *arena = decision->arena;
    struct slice id = policy_version_id(arena, version);
    struct policy_record row = {.updated_ms = version->updated_ms,
                                .dialect = version->dialect,
                                .text = version->text,
                                .version = version->version};
    txn_set(decision->txn, policy_row_key(arena, holder_of(policy), id),
            policy_record_encode(arena, &row));
    policy->policy.other_versions = name_list_set(arena, policy->policy.other_versions, id, true);
}

static void drop(struct decision *decision, struct entity *policy, struct slice id) {
    txn_delete(decision->txn, policy_row_key(decision->arena, holder_of(policy), id));
    policy->policy.other_versions =
        name_list_set(decision->arena, policy->policy.other_versions, id, false);
}

static void make_default(struct decision *decision, struct entity *policy,
                         const struct policy_record *version) {
    struct policy_record *record = &policy->policy;
    set_aside(decision, policy, record);
    record->version = version->version;
    record->updated_ms = version->updated_ms;
    record->dialect = version->dialect;
    record->text = version->text;
}

bool policy_version_add(struct decision *decision, struct entity *policy,
                        struct policy_record *version, bool is_default, struct error *err) {
    const struct policy *parsed;
    if (!policy_record_parse(version, decision->arena, &parsed, err))
        return false;
    if (name_list_count(policy->policy.other_versions) + 1 >= POLICY_VERSIONS_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS,
                             "A policy has at most %d versions. Delete one first.",
                             POLICY_VERSIONS_MAX);
    version->version = ++policy->policy.last_version;
    if (is_default)
        make_default(decision, policy, version);
    else
        set_aside(decision, policy, version);
    return entity_write(decision, policy, err);
}

bool policy_version_choose(struct decision *decision, struct entity *policy, struct slice id,
                           struct error *err) {
    struct policy_record version;
    if (is_default_id(decision->arena, policy, id))
        return true;
    if (!policy_version_read(decision, policy, id, &version, err))
        return false;
    drop(decision, policy, id);
    make_default(decision, policy, &version);
    return entity_write(decision, policy, err);
}

bool policy_version_remove(struct decision *decision, struct entity *policy, struct slice id,
                           struct error *err) {
    struct policy_record version;
    if (is_default_id(decision->arena, policy, id))
        return error_explain(err, ERR_USER_IN_USE,
                             "The default version goes only with its policy.");
    if (!policy_version_read(decision, policy, id, &version, err))
        return false;
    drop(decision, policy, id);
    return entity_write(decision, policy, err);
}
