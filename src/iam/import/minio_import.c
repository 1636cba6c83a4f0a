/* This file holds the import of policies, groups and users. */
#include "src/iam/import/minio_run.h"

static bool import_policies(struct minio_run *run) {
    const char *name;
    json_t *document;
    json_object_foreach(json_object_get(run->files, EXPORT_POLICIES), name, document) {
        if (!import_store(run, ENTRY_POLICY, name,
                          json_pack("{so}", "document", import_policy_text(document))))
            return false;
    }
    return true;
}

/* Appends the policies of a mapping to `out`. If one has not come, it refuses their holder and
 * returns false. `mapping` may be NULL. */
static bool gather_policies(struct minio_run *run, enum entry_kind kind, const char *holder,
                            const json_t *mapping, json_t *out) {
    g_auto(GStrv) names = g_strsplit(mapping ? import_text(mapping, "policy") : "", ",", -1);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        if (!import_find(run, EXPORT_POLICIES, *name)) {
            g_autofree char *note = g_strdup_printf(
                "Its policy %s is not in the export, and has no effect at MinIO either.", *name);
            import_remark(run, "notes", kind == ENTRY_USER ? "user" : "group", holder, note);
            continue;
        }
        if (!import_has_come(run, ENTRY_POLICY, *name)) {
            import_refuse(run, kind, holder, "Its policy %s did not come.", *name);
            return false;
        }
        json_object_set_new(run->used_policies, *name, json_true());
        json_array_append_new(out, json_string(*name));
    }
    return true;
}

static void note_members(struct minio_run *run, const char *group, const json_t *members) {
    for (size_t i = 0; i < json_array_size(members); i++) {
        const char *user = json_string_value(json_array_get(members, i));
        if (!import_find(run, EXPORT_USERS, user)) {
            g_autofree char *note = g_strdup_printf("Its member %s is no user.", user);
            import_remark(run, "notes", "group", group, note);
            continue;
        }
        if (!json_object_get(run->memberships, user))
            json_object_set_new(run->memberships, user, json_object());
        json_object_set_new(json_object_get(run->memberships, user), group, json_true());
    }
}

static bool import_groups(struct minio_run *run) {
    const char *name;
    json_t *group;
    json_object_foreach(json_object_get(run->files, EXPORT_GROUPS), name, group) {
        note_members(run, name, json_object_get(group, "members"));
        json_auto_t *policies = json_array();
        const json_t *mapping = import_find(run, EXPORT_GROUP_MAPPINGS, name);
        if (gather_policies(run, ENTRY_GROUP, name, mapping, policies) &&
            !import_store(run, ENTRY_GROUP, name, json_pack("{sO}", "policies", policies)))
            return false;
    }
    return true;
}

static bool is_enabled(const json_t *entry) {
    return g_str_equal(import_text(entry, "status"), "enabled");
}

static bool import_user(struct minio_run *run, const char *name, const json_t *user) {
    json_auto_t *groups = json_array();
    const char *disabled_group = NULL;
    const char *group;
    json_t *value;
    json_object_foreach(json_object_get(run->memberships, name), group, value) {
        if (!import_has_come(run, ENTRY_GROUP, group))
            return import_refuse(run, ENTRY_USER, name, "Its group %s did not come.", group);
        if (!is_enabled(import_find(run, EXPORT_GROUPS, group)))
            disabled_group = group;
        json_array_append_new(groups, json_string(group));
    }
    /* MinIO falls back on the mapping of a user's sessions. */
    const json_t *mapping = import_find(run, EXPORT_USER_MAPPINGS, name);
    if (!mapping)
        mapping = import_find(run, EXPORT_SESSION_MAPPINGS, name);
    json_auto_t *policies = json_array();
    if (!gather_policies(run, ENTRY_USER, name, mapping, policies))
        return true;
    if (disabled_group) {
        g_autofree char *note = g_strdup_printf(
            "It is disabled, since MinIO refuses everything to a member of a disabled group: %s.",
            disabled_group);
        import_remark(run, "notes", "user", name, note);
    }
    return import_store(run, ENTRY_USER, name,
                        json_pack("{ss sb sO sO}", "secret_key", import_text(user, "secretKey"),
                                  "enabled", is_enabled(user) && !disabled_group, "groups", groups,
                                  "policies", policies));
}

static bool import_users(struct minio_run *run) {
    const char *name;
    json_t *user;
    json_object_foreach(json_object_get(run->files, EXPORT_USERS), name, user) {
        if (!import_user(run, name, user))
            return false;
    }
    return true;
}

static void refuse_outside_mappings(struct minio_run *run, const char *file, const char *holders,
                                    enum entry_kind kind) {
    const char *name;
    json_t *mapping;
    json_object_foreach(json_object_get(run->files, file), name, mapping) {
        if (*import_text(mapping, "policy") && !import_find(run, holders, name))
            import_refuse(run, kind, name,
                          "It has policies at MinIO, but lives elsewhere, as in LDAP or OpenID.");
    }
}

static void report_the_rest(struct minio_run *run) {
    refuse_outside_mappings(run, EXPORT_USER_MAPPINGS, EXPORT_USERS, ENTRY_USER);
    refuse_outside_mappings(run, EXPORT_SESSION_MAPPINGS, EXPORT_USERS, ENTRY_USER);
    refuse_outside_mappings(run, EXPORT_GROUP_MAPPINGS, EXPORT_GROUPS, ENTRY_GROUP);
    const char *name;
    json_t *value;
    json_object_foreach(run->files, name, value) {
        if (json_is_null(value))
            import_remark(run, "not_imported", "file", name, "Talus does not know this file.");
    }
    json_object_foreach(json_object_get(run->files, EXPORT_POLICIES), name, value) {
        if (import_has_come(run, ENTRY_POLICY, name))
            import_review_policy(run, name, value, DIALECT_MINIO);
    }
}

bool minio_import(json_t *files, const struct import_target *target, json_t **report,
                  bool *is_whole, struct error *err) {
    AUTO(minio_run_close) struct minio_run run = {files, target, .err = err};
    minio_run_open(&run);
    *report = json_incref(run.report);
    if (!import_policies(&run) || !import_groups(&run) || !import_users(&run) ||
        !import_service_accounts(&run))
        return false;
    report_the_rest(&run);
    *is_whole = !json_array_size(json_object_get(run.report, "not_imported")) &&
                !json_array_size(json_object_get(run.report, "narrowed"));
    return true;
}
