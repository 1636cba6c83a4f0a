#include "src/import/source/settings.h"

#include <jansson.h>

#include "s3api/bucket/cors_rules.h"
#include "s3api/bucket/website_xml.h"
#include "s3api/object/object_lock.h"
#include "s3api/object/tags.h"

void source_setting_lose(struct source_setting *setting, const char *reason) {
    if (setting->loss_count < SETTING_LOSSES_MAX)
        setting->losses[setting->loss_count++] = reason;
    else
        setting->losses[SETTING_LOSSES_MAX - 1] = "More of this setting is left out.";
}

static bool parse_versioning(struct slice text, struct slice bucket G_GNUC_UNUSED,
                             struct arena *arena, struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "VersioningConfiguration", arena, &root, err))
        return false;
    struct slice status = xml_value(root, "Status");
    if (slice_is(status, "Enabled"))
        out->record.versioning = VERSIONING_ENABLED;
    if (slice_is(status, "Suspended"))
        out->record.versioning = VERSIONING_SUSPENDED;
    if (xml_count(root, "ExcludedPrefixes") || slice_is(xml_value(root, "ExcludeFolders"), "true"))
        source_setting_lose(out, "Talus cannot exclude prefixes or folders from versioning, and "
                                 "will keep versions of all keys.");
    if (slice_is(xml_value(root, "MfaDelete"), "Enabled"))
        source_setting_lose(out, "Talus has no MFA delete.");
    return true;
}

static bool parse_lock(struct slice text, struct slice bucket G_GNUC_UNUSED, struct arena *arena,
                       struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "ObjectLockConfiguration", arena, &root, err))
        return false;
    const struct xml_node *rule = xml_find(root->first_child, "Rule");
    out->record.has_lock = slice_is(xml_value(root, "ObjectLockEnabled"), "Enabled");
    return !rule || object_lock_read_rule(rule, &out->record.retention, err);
}

/* The master key stands in for a key of a KMS. */
static bool parse_encryption(struct slice text, struct slice bucket G_GNUC_UNUSED,
                             struct arena *arena, struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "ServerSideEncryptionConfiguration", arena, &root, err))
        return false;
    xml_for_each(rule, root, "Rule") {
        if (xml_count(rule, "ApplyServerSideEncryptionByDefault"))
            out->record.encryption = ENCRYPTION_MASTER;
    }
    return true;
}

static bool parse_public_block(struct slice text, struct slice bucket G_GNUC_UNUSED,
                               struct arena *arena, struct source_setting *out, struct error *err) {
    static const struct {
        const char *name;
        unsigned bit;
    } switches[] = {
        {"BlockPublicAcls", BLOCK_PUBLIC_ACLS},
        {"IgnorePublicAcls", IGNORE_PUBLIC_ACLS},
        {"BlockPublicPolicy", BLOCK_PUBLIC_POLICY},
        {"RestrictPublicBuckets", RESTRICT_PUBLIC_BUCKETS},
    };
    const struct xml_node *root;
    if (!xml_parse(text, "PublicAccessBlockConfiguration", arena, &root, err))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (slice_is_any_case(xml_value(root, switches[i].name), "true"))
            out->record.public_block |= PUBLIC_BLOCK_IS_SET | switches[i].bit;
    return true;
}

static bool parse_cors(struct slice text, struct slice bucket G_GNUC_UNUSED, struct arena *arena,
                       struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    return xml_parse(text, "CORSConfiguration", arena, &root, err) &&
           (!root->first_child || cors_rules_parse(text, arena, &out->document, err));
}

static bool parse_website(struct slice text, struct slice bucket G_GNUC_UNUSED, struct arena *arena,
                          struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    struct website site;
    if (!xml_parse(text, "WebsiteConfiguration", arena, &root, err))
        return false;
    if (!root->first_child)
        return true;
    if (!website_xml_parse(text, arena, &site, err))
        return false;
    out->document = website_encode(arena, &site);
    return true;
}

static bool parse_tags(struct slice text, struct slice bucket G_GNUC_UNUSED, struct arena *arena,
                       struct source_setting *out, struct error *err) {
    return tags_parse_document(text, BUCKET_TAGS_MAX, arena, &out->document, err);
}

static const struct {
    const char *name;
    const char *subresource;
    setting_parse_fn *parse;
} settings[SETTING_KINDS] = {
    [SETTING_VERSIONING] = {"versioning", "versioning", parse_versioning},
    [SETTING_LOCK] = {"object lock", "object-lock", parse_lock},
    [SETTING_ENCRYPTION] = {"default encryption", "encryption", parse_encryption},
    [SETTING_PUBLIC_BLOCK] = {"public access block", "publicAccessBlock", parse_public_block},
    [SETTING_POLICY] = {"policy", "policy", source_parse_policy},
    [SETTING_CORS] = {"CORS configuration", "cors", parse_cors},
    [SETTING_TAGS] = {"set of tags", "tagging", parse_tags},
    [SETTING_LIFECYCLE] = {"lifecycle configuration", "lifecycle", source_parse_lifecycle},
    [SETTING_QUOTA] = {.name = "quota"},
    [SETTING_WEBSITE] = {"website configuration", "website", parse_website},
};

const char *source_setting_name(enum setting_kind kind) {
    return settings[kind].name;
}

/* *out is empty if there is no such setting. A server that does not know the subresource may take
 * the request for a listing. */
static bool fetch(struct remote_link *link, struct slice bucket, const char *subresource,
                  struct arena *arena, struct slice *out, struct error *err) {
    struct source_request request = {
        .bucket = bucket, .query = source_pairs_with(arena, NO_SLICE, subresource, SLICE(""))};
    struct remote_reply reply;
    *out = NO_SLICE;
    if (!source_ask(link, &request, arena, &reply, err))
        return reply.status == 501 || reply.status == 405 ||
               (reply.status == 404 && !slice_is(reply.code, "NoSuchBucket"));
    const struct xml_node *root;
    struct error ignored;
    if (!xml_parse(reply.body, "ListBucketResult", arena, &root, &ignored))
        *out = slice_trim(reply.body);
    return true;
}

/* This is MinIO's admin API, whose path has the shape of an object's. Older releases call the size
 * "quota". */
static bool read_quota(struct remote_link *link, struct slice bucket, struct arena *arena,
                       struct source_setting *out, struct error *err) {
    struct source_request request = {.bucket = SLICE("minio"),
                                     .key = SLICE("admin/v3/get-bucket-quota"),
                                     .query = source_pairs_with(arena, NO_SLICE, "bucket", bucket)};
    struct remote_reply reply;
    if (!source_ask(link, &request, arena, &reply, err)) {
        out->is_unknown = true;
        out->is_hidden =
            reply.status == 403 &&
            slice_starts_with(pair_list_find(reply.headers, SLICE("server")), SLICE("MinIO"));
        return err->code != ERR_UNAVAILABLE && err->code != ERR_SLOW_DOWN;
    }
    json_auto_t *quota = json_loadb(reply.body.ptr, reply.body.len, 0, NULL);
    json_int_t size = json_integer_value(json_object_get(quota, "size"));
    if (size <= 0)
        size = json_integer_value(json_object_get(quota, "quota"));
    out->is_unknown = !json_is_object(quota);
    out->record.quota_bytes = (uint64_t)MAX(size, 0);
    return true;
}

bool source_read_setting(struct remote_link *link, struct slice bucket, enum setting_kind kind,
                         struct arena *arena, struct source_setting *out, struct error *err) {
    struct slice text;
    *out = (struct source_setting){0};
    if (kind == SETTING_QUOTA)
        return read_quota(link, bucket, arena, out, err);
    return fetch(link, bucket, settings[kind].subresource, arena, &text, err) &&
           (!text.len || settings[kind].parse(text, bucket, arena, out, err));
}

static bool has_children(const struct xml_node *root) {
    return root->first_child;
}

static bool has_logging(const struct xml_node *root) {
    const struct xml_node *logging = xml_find(root->first_child, "LoggingEnabled");
    return logging && xml_value(logging, "TargetBucket").len;
}

/* A private bucket has one grant, which is its owner's. */
static bool has_grants(const struct xml_node *root) {
    const struct xml_node *list = xml_find(root->first_child, "AccessControlList");
    return list && xml_count(list, "Grant") > 1;
}

static bool has_uploads(const struct xml_node *root) {
    return xml_count(root, "Upload");
}

static const struct {
    const char *subresource;
    const char *root;
    bool (*is_set)(const struct xml_node *root);
    const char *loss;
} lacking[LACKING_KINDS] = {
    {"notification", "NotificationConfiguration", has_children,
     "Its notification rules name targets of the source, and do not come."},
    {"replication", "ReplicationConfiguration", has_children,
     "Its replication rules name targets of the source, and do not come."},
    {"logging", "BucketLoggingStatus", has_logging, "Its access logging does not come."},
    {"acl", "AccessControlPolicy", has_grants, "The grants of its ACL do not come."},
    {"uploads", "ListMultipartUploadsResult", has_uploads,
     "It has unfinished multipart uploads, which come only once they are complete."},
};

bool source_lacking_is_harmless(size_t kind) {
    return lacking[kind].is_set == has_uploads;
}

static bool find_lacking(struct remote_link *link, struct slice bucket, size_t kind,
                         const char **loss, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice text;
    const struct xml_node *root;
    if (!fetch(link, bucket, lacking[kind].subresource, &arena, &text, err))
        return false;
    if (text.len && xml_parse(text, lacking[kind].root, &arena, &root, err) &&
        lacking[kind].is_set(root))
        *loss = lacking[kind].loss;
    return true;
}

bool source_find_lacking(struct remote_link *link, struct slice bucket, size_t kind,
                         const char **loss, struct error *err) {
    *loss = NULL;
    return find_lacking(link, bucket, kind, loss, err) ||
           (err->code != ERR_UNAVAILABLE && err->code != ERR_SLOW_DOWN);
}
