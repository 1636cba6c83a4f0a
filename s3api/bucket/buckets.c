/* buckets.c holds the handlers of ListBuckets, CreateBucket, HeadBucket, DeleteBucket and
 * GetBucketLocation. */
#include "s3api/auth/acl.h"
#include "s3api/auth/authorize_service.h"
#include "s3api/auth/target.h"
#include "s3api/core/body.h"
#include "s3api/core/handlers.h"
#include "s3api/core/service.h"
#include "s3api/object/tags.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/users/public_bucket.h"

enum {
    LOCATION_BYTES_MAX = 63
};

struct bucket_page {
    struct request *request;
    struct error *err;
    bool has_failed;
    GString *out;
    struct slice prefix;
    struct slice region;
    struct slice after;
    uint64_t remaining;
    GString *last;
    bool truncated;
};

static bool write_bucket(const struct bucket *bucket, void *context) {
    struct bucket_page *page = context;
    if (slice_compare(bucket->name, page->after) <= 0 ||
        !slice_starts_with(bucket->name, page->prefix) ||
        (page->region.len && !slice_equal(page->region, bucket_region(bucket))))
        return true;
    bool is_shown = false;
    page->has_failed = !authorize_listed_bucket(page->request, bucket, &is_shown, page->err);
    if (!is_shown)
        return !page->has_failed;
    page->truncated = page->remaining == 0;
    if (page->truncated)
        return false;
    page->remaining--;
    g_string_truncate(page->last, 0);
    slice_append(page->last, bucket->name);
    xml_open(page->out, "Bucket");
    xml_slice(page->out, "Name", bucket->name);
    xml_date(page->out, "CreationDate", bucket->record.created_ms);
    xml_slice(page->out, "BucketRegion", bucket_region(bucket));
    /* The console marks public buckets, also for a user, who has no admin commands. */
    if (page->request->service->is_for_console)
        xml_bool(page->out, "IsPublic", bucket_is_open(page->request->view.snapshot, bucket));
    xml_close(page->out, "Bucket");
    return true;
}

bool handle_list_buckets(struct request *request, struct error *err) {
    g_autoptr(GString) last = g_string_new(NULL);
    struct bucket_page page = {
        .request = request,
        .err = err,
        .out = reply_xml(request, "ListAllMyBucketsResult"),
        .prefix = http_query(request->http, "prefix"),
        .region = http_query(request->http, "bucket-region"),
        .after = http_query(request->http, "continuation-token"),
        .last = last,
    };
    if (!request_number(request, "max-buckets", BUCKETS_MAX, &page.remaining, err))
        return false;
    if (page.remaining < 1 || page.remaining > BUCKETS_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "max-buckets must be 1 to %d.",
                             BUCKETS_MAX);
    xml_user(page.out, "Owner", request->caller.user);
    xml_open(page.out, "Buckets");
    if (!bucket_list(request->view.snapshot, write_bucket, &page, err) || page.has_failed)
        return false;
    bool is_filtered = page.prefix.len || page.region.len || page.after.len;
    if (!last->len && !is_filtered && !authorize_service(request, ACTION_LIST_ALL_BUCKETS, err))
        return false;
    xml_close(page.out, "Buckets");
    if (page.truncated)
        xml_slice(page.out, "ContinuationToken", slice_of_string(last));
    if (page.prefix.ptr)
        xml_slice(page.out, "Prefix", page.prefix);
    xml_close(page.out, "ListAllMyBucketsResult");
    return true;
}

static bool read_tags(struct request *request, const struct xml_node *root, struct slice *out,
                      struct error *err) {
    const struct xml_node *tags = xml_find(root->first_child, "Tags");
    return !tags || (xml_require_shape(tags, "Tag*", err) &&
                     tags_parse_children(tags, BUCKET_TAGS_MAX, request->arena, out, err));
}

static bool read_configuration(struct request *request, struct slice *location, struct slice *tags,
                               struct error *err) {
    if (slice_trim(slice_of_string(request->document)).len == 0)
        return true;
    const struct xml_node *root;
    if (!body_parse(request, "CreateBucketConfiguration", &root, err) ||
        !xml_require_shape(root, "LocationConstraint Location Bucket Tags", err))
        return false;
    for (const struct xml_node *child = root->first_child; child; child = child->next)
        if (child->first_child && !g_str_equal(child->name, "Tags"))
            return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support <%s>.",
                                 child->name);
    *location = xml_value(root, "LocationConstraint");
    for (size_t i = 0; i < location->len; i++)
        if (!g_ascii_isprint(location->ptr[i]) || i == LOCATION_BYTES_MAX)
            return error_code(err, ERR_INVALID_LOCATION);
    return read_tags(request, root, tags, err);
}

static bool read_lock_switch(const struct request *request, struct bucket_record *out,
                             struct error *err) {
    struct slice value = request_header(request, "x-amz-bucket-object-lock-enabled");
    out->has_lock = slice_is_any_case(value, "true");
    out->versioning = out->has_lock ? VERSIONING_ENABLED : VERSIONING_NEVER;
    return out->has_lock || !value.ptr || slice_is_any_case(value, "false") ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "x-amz-bucket-object-lock-enabled is true or false.");
}

/* S3 lets an owner create an existing bucket again, but only in the default region. In Talus the
 * repeat changes nothing, so it succeeds only if the request asks for nothing that the bucket
 * lacks. */
static bool is_harmless_repeat(struct request *request, const struct bucket_record *wanted) {
    const struct bucket_record *found = &request->bucket.record;
    struct error ignored;
    read_view_close(&request->view);
    return target_find_bucket(request, &ignored) && request->bucket.name.ptr &&
           slice_equal(found->owner, wanted->owner) && !wanted->location.len &&
           !found->location.len && slice_equal(found->acl, wanted->acl) &&
           (!wanted->has_lock || found->has_lock) &&
           (!wanted->ownership || wanted->ownership == found->ownership);
}

/* Clients such as rclone create a bucket before they write, and carry on if they are told that it
 * exists. A user who may not create buckets is therefore told so too, unless it has only
 * what policies give it. */
static bool create(struct request *request, struct bucket_record *record, struct slice tags,
                   struct error *err) {
    if (authorize_creation(request, record, tags.len > 0, err))
        return bucket_create(request->objects, request->name.bucket, *record, tags, err);
    bool is_own = slice_equal(request->bucket.record.owner, record->owner);
    const struct user_traits *traits = &request->caller.principal.traits;
    return request->bucket.name.ptr && !traits->is_confined && !traits->is_member &&
           error_code(err, is_own ? ERR_BUCKET_EXISTS : ERR_BUCKET_TAKEN);
}

/* As the owner, a confined user or a member would have rights that no policy gave it. */
static struct slice owner_for(const struct principal *creator) {
    const struct account_holder *holder = creator->identity.holder;
    const struct user_traits *traits = holder ? &holder->traits : &creator->traits;
    if (traits->is_confined || traits->is_member)
        return SLICE(ROOT_USER);
    return holder ? holder->id : creator->id;
}

bool handle_create_bucket(struct request *request, struct error *err) {
    struct bucket_record record = {.owner = owner_for(&request->caller.principal)};
    struct slice tags = NO_SLICE;
    if (!read_configuration(request, &record.location, &tags, err) ||
        !read_lock_switch(request, &record, err) || !target_find_bucket(request, err) ||
        !acl_read_for_bucket(request, &record, err))
        return false;
    if (!create(request, &record, tags, err) &&
        !(err->code == ERR_BUCKET_EXISTS && !tags.len && is_harmless_repeat(request, &record)))
        return false;
    reply_header(request->exchange, "Location",
                 arena_join(request->arena, SLICE("/"), request->name.bucket).ptr);
    return reply_status(request, 200);
}

bool handle_head_bucket(struct request *request, struct error *err G_GNUC_UNUSED) {
    reply_header(request->exchange, "x-amz-bucket-region",
                 arena_copy(request->arena, bucket_region(&request->bucket)).ptr);
    return reply_status(request, 200);
}

bool handle_delete_bucket(struct request *request, struct error *err) {
    return bucket_delete(request->objects, request->name.bucket, request->name.generation, false,
                         err) &&
           reply_status(request, 204);
}

bool handle_get_bucket_location(struct request *request, struct error *err G_GNUC_UNUSED) {
    GString *out = reply_xml(request, "LocationConstraint");
    xml_append_escaped(out, request->bucket.record.location);
    xml_close(out, "LocationConstraint");
    return true;
}
