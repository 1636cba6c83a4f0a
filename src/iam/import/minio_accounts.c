/* This file holds the import of service accounts, each of which becomes an added key of its parent.
 */
#include "src/base/date.h"
#include "src/iam/import/minio_run.h"

/* Root's rights in Talus cannot be narrowed, and include `talus admin`. So the service accounts of
 * MinIO's root go to an ordinary user, which has this policy and no key of its own. */
#define ROOT_POLICY "minio-root"
#define ROOT_POLICY_TEXT \
    "{\"Statement\":[{\"Action\":[\"s3:*\"],\"Effect\":\"Allow\",\"Resource\":[\"arn:aws:s3:::*" \
    "\"]}]," \
    "\"Version\":\"2012-10-17\"}"

/* The name is MinIO's where Talus allows it, because ${aws:username} stands for it. */
static const char *stand_in_name(const char *root) {
    return g_ascii_strcasecmp(root, "root") ? root : "minio-root";
}

static bool is_of_root(const struct minio_run *run, const json_t *account) {
    const char *parent = import_text(account, "parent");
    return g_strcmp0(parent, run->target->root) == 0 && !import_find(run, EXPORT_USERS, parent);
}

static bool import_stand_in(struct minio_run *run, bool *has_come) {
    const char *name = stand_in_name(run->target->root);
    if (import_find(run, EXPORT_POLICIES, ROOT_POLICY) || import_find(run, EXPORT_USERS, name))
        return import_refuse(run, ENTRY_USER, name,
                             "MinIO's root needs this name and the policy name " ROOT_POLICY
                             ", and the export uses one of them.");
    if (!import_store(run, ENTRY_POLICY, ROOT_POLICY,
                      json_pack("{ss}", "document", ROOT_POLICY_TEXT)))
        return false;
    if (!import_has_come(run, ENTRY_POLICY, ROOT_POLICY))
        return true;
    if (!import_store(
            run, ENTRY_USER, name,
            json_pack("{sb s[] s[s]}", "enabled", true, "groups", "policies", ROOT_POLICY)))
        return false;
    *has_come = import_has_come(run, ENTRY_USER, name);
    if (*has_come)
        import_remark(run, "notes", "user", name,
                      "It holds the service accounts of MinIO's root, with all rights in S3 and "
                      "none beyond.");
    return true;
}

static bool has_outside_claims(const json_t *claims) {
    static const char *const names[] = {"ldapUser", "ldapUsername", "sub",
                                        "iss",      "roleArn",      "policy"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (json_object_get(claims, names[i]))
            return true;
    return false;
}

/* Returns why the account's rights do not follow from its parent's, or NULL if they do. */
static const char *find_obstacle(const struct minio_run *run, const json_t *account) {
    const char *parent = import_text(account, "parent");
    const json_t *claims = json_object_get(account, "claims");
    const char *mode = import_text(claims, "sa-policy");
    if (has_outside_claims(claims))
        return "Its parent signs in by LDAP or OpenID.";
    if (g_strcmp0(import_text(claims, "parent"), parent) || !mode)
        return "Its claims are incomplete, so MinIO refuses it too.";
    if (!g_str_equal(mode, "inherited-policy") &&
        !json_is_object(json_object_get(account, "sessionPolicy")))
        return "It has a policy of its own, which the export lacks.";
    const json_t *groups = json_object_get(account, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!json_object_get(json_object_get(run->memberships, parent),
                             json_string_value(json_array_get(groups, i))))
            return "It is in a group that its parent is not in.";
    return NULL;
}

/* Returns NULL if the account has just its parent's rights. MinIO takes a blank policy for none,
 * and only the claim tells that from an empty list of statements, which allows nothing. */
static const json_t *own_policy(const json_t *account) {
    const json_t *claims = json_object_get(account, "claims");
    json_auto_t *enforced =
        json_loads(import_text(claims, "sessionPolicy-extracted") ?: "", 0, NULL);
    json_auto_t *blank = json_pack("{ss sn}", "Version", "", "Statement");
    bool inherits = g_str_equal(import_text(claims, "sa-policy"), "inherited-policy") ||
                    json_equal(enforced, blank);
    return inherits ? NULL : json_object_get(account, "sessionPolicy");
}

static json_t *describe(const json_t *account) {
    const char *name = import_text(account, "name") ?: "";
    const char *text = import_text(account, "description") ?: "";
    return json_sprintf("%s%s%s", name, *name && *text ? ": " : "", text);
}

static bool import_account(struct minio_run *run, const char *name, const json_t *account,
                           const char *user) {
    const char *obstacle = find_obstacle(run, account);
    if (obstacle)
        return import_refuse(run, ENTRY_KEY, name, "%s", obstacle);
    /* For an account that never expires, MinIO writes the start of 1970 or of the year 1. */
    const json_t *expiry = json_object_get(account, "expiration");
    uint64_t expires_ms = 0;
    if (expiry && !json_is_null(expiry) &&
        !date_parse_iso(slice_of(json_string_value(expiry) ?: ""), &expires_ms))
        return import_refuse(run, ENTRY_KEY, name, "Its expiration is not a date.");
    const char *status = import_text(account, "status");
    bool is_enabled = g_strv_contains((const char *[]){"on", "enabled", "", NULL}, status);
    const json_t *policy = own_policy(account);
    json_t *entry =
        json_pack("{ss ss sb so ss* so*}", "user", user, "secret_key",
                  import_text(account, "secretKey"), "enabled", is_enabled, "description",
                  describe(account), "expires", expires_ms ? json_string_value(expiry) : NULL,
                  "document", policy ? import_policy_text(policy) : NULL);
    if (!import_store(run, ENTRY_KEY, name, entry))
        return false;
    if (policy && import_has_come(run, ENTRY_KEY, name))
        import_review_policy(run, name, policy, DIALECT_MINIO_KEY);
    return true;
}

static bool refuse_orphan(struct minio_run *run, const char *name, const json_t *account) {
    const char *parent = import_text(account, "parent");
    if (has_outside_claims(json_object_get(account, "claims")))
        return import_refuse(run, ENTRY_KEY, name, "%s", find_obstacle(run, account));
    if (import_find(run, EXPORT_USERS, parent) || is_of_root(run, account))
        return import_refuse(run, ENTRY_KEY, name, "Its user %s did not come.", parent);
    return import_refuse(run, ENTRY_KEY, name,
                         "Its parent %s is no user. If that is MinIO's root, name it with "
                         "--minio-root.",
                         parent);
}

bool import_service_accounts(struct minio_run *run) {
    json_t *accounts = json_object_get(run->files, EXPORT_ACCOUNTS);
    const char *name;
    json_t *account;
    bool needs_stand_in = false;
    json_object_foreach(accounts, name, account) {
        needs_stand_in |= is_of_root(run, account) && !find_obstacle(run, account);
    }
    bool has_stand_in = false;
    if (needs_stand_in && !import_stand_in(run, &has_stand_in))
        return false;
    json_object_foreach(accounts, name, account) {
        const char *parent = import_text(account, "parent");
        const char *user = NULL;
        if (is_of_root(run, account))
            user = has_stand_in ? stand_in_name(parent) : NULL;
        else if (import_find(run, EXPORT_USERS, parent) && import_has_come(run, ENTRY_USER, parent))
            user = parent;
        if (!(user ? import_account(run, name, account, user) : refuse_orphan(run, name, account)))
            return false;
    }
    return true;
}
