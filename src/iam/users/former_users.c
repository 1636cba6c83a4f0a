#include "src/iam/users/former_users.h"

#include "keys/schema/format.h"
#include "src/iam/access/reused_name.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/user_rows.h"

struct search {
    struct snapshot *snapshot;
    struct slice name;
    struct error *err;
    bool is_found;
    bool has_failed;
    size_t rows;
    uint64_t upgrade_versionstamp; /* Of the row that ended format 1, or UINT64_MAX. */
};

static bool should_continue(const struct search *search) {
    return !search->is_found && !search->has_failed;
}

/* Looks for objects in the folder that the resource gives to the name. Only rows with a
 * versionstamp below `end_versionstamp` count. */
static void search_folder(struct search *search, const struct bucket *bucket,
                          struct pattern resource, uint64_t end_versionstamp) {
    static const enum family families[] = {FAMILY_MANIFEST, FAMILY_VERSION};
    AUTO_ARENA arena = {0};
    struct slice folder = pattern_start_for(&arena, resource, search->name);
    bool is_in_bucket = slice_equal(slice_split(&folder, '/'), bucket->name) && folder.len;
    for (size_t i = 0; is_in_bucket && i < G_N_ELEMENTS(families) && should_continue(search); i++) {
        g_autoptr(scan_t) scan = rows_scan(search->snapshot, &arena, families[i],
                                           scope_object_prefix(&arena, bucket->scope, folder));
        struct row row;
        for (struct slice key; should_continue(search) && row_next(scan, &key, &row);)
            search->is_found =
                row.versionstamp < end_versionstamp || ++search->rows > TRACE_ROWS_MAX;
        search->has_failed = !scan_status(scan, search->err);
    }
}

static bool search_folders(const struct bucket *bucket, void *context) {
    struct search *search = context;
    AUTO_ARENA arena = {0};
    const struct policy *policy;
    search->has_failed =
        !bucket_read_policy(search->snapshot, bucket, &arena, &policy, search->err);
    for (size_t i = 0; policy && i < policy->count; i++) {
        const struct resources *resources = &policy->statements[i].resources;
        uint64_t end_versionstamp = policy->last_serial ? search->upgrade_versionstamp : UINT64_MAX;
        for (size_t j = 0; j < resources->count; j++)
            search_folder(search, bucket, resources->patterns[j], end_versionstamp);
    }
    return should_continue(search);
}

bool user_name_was_used(struct decision *decision, struct slice name, bool *out,
                        struct error *err) {
    struct row former;
    struct row format;
    if (!decision_read(decision, former_user_key(decision->arena, name), &former, err) ||
        !row_get(decision->snapshot, FORMAT_KEY, decision->arena, &format, err))
        return false;
    struct search search = {decision->snapshot, name, err, .is_found = former.value.ptr != NULL};
    search.upgrade_versionstamp = format.value.ptr ? format.versionstamp : UINT64_MAX;
    if (should_continue(&search) && !bucket_list(decision->snapshot, search_folders, &search, err))
        return false;
    *out = search.is_found;
    return !search.has_failed;
}

static bool acl_mentions(struct slice stored, struct slice name) {
    struct acl acl;
    acl_decode(stored, NO_SLICE, &acl);
    for (size_t i = 0; i < acl.count; i++)
        if (slice_equal(acl.entries[i].user, name))
            return true;
    return false;
}

static bool search_settings(const struct bucket *bucket, void *context) {
    struct search *search = context;
    AUTO_ARENA arena = {0};
    const struct policy *policy;
    search->has_failed =
        !bucket_read_policy(search->snapshot, bucket, &arena, &policy, search->err);
    search->is_found = acl_mentions(bucket->record.acl, search->name) ||
                       (policy && policy_names_user(policy, search->name));
    return should_continue(search);
}

static bool attributes_mention(const struct attributes *attributes, struct slice name) {
    return slice_equal(attributes->owner, name) || acl_mentions(attributes->acl, name);
}

static void search_row(struct search *search, enum family family, struct slice value) {
    if (family == FAMILY_UPLOAD) {
        struct upload_record upload = {0};
        search->has_failed = !upload_record_decode(value, &upload, search->err);
        search->is_found = slice_equal(upload.initiator, search->name) ||
                           attributes_mention(&upload.attributes, search->name);
        return;
    }
    struct manifest manifest = {0};
    search->has_failed = !manifest_decode(value, &manifest, search->err);
    search->is_found = attributes_mention(&manifest.attributes, search->name);
}

static void search_family(struct search *search, enum family family) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(search->snapshot, &arena, family, NO_SLICE);
    struct row row;
    for (struct slice key; should_continue(search) && row_next(scan, &key, &row);) {
        search_row(search, family, row.value);
        search->is_found = search->is_found || ++search->rows > TRACE_ROWS_MAX;
    }
    search->has_failed = search->has_failed || !scan_status(scan, search->err);
}

bool user_name_is_mentioned(struct snapshot *snapshot, struct slice name, bool *out,
                            struct error *err) {
    struct search search = {snapshot, name, .err = err};
    if (!bucket_list(snapshot, search_settings, &search, err))
        return false;
    search_family(&search, FAMILY_UPLOAD);
    search_family(&search, FAMILY_MANIFEST);
    search_family(&search, FAMILY_VERSION);
    *out = search.is_found;
    return !search.has_failed;
}
