#include "s3api/body.h"
#include "s3api/handlers.h"
#include "s3api/xml_write.h"

enum {
    LOCATION_BYTES_MAX = 63
};

static struct slice region_of(const struct bucket *bucket) {
    return bucket->record.location.len ? bucket->record.location : SLICE("us-east-1");
}

struct bucket_page {
    GString *out;
    struct slice prefix;
    struct slice region;
    struct slice after;
    uint64_t room;
    GString *last;
    bool truncated;
};

static bool write_bucket(const struct bucket *bucket, void *context) {
    struct bucket_page *page = context;
    if (slice_compare(bucket->name, page->after) <= 0 ||
        !slice_starts_with(bucket->name, page->prefix) ||
        (page->region.len && !slice_equal(page->region, region_of(bucket))))
        return true;
    page->truncated = page->room == 0;
    if (page->truncated)
        return false;
    page->room--;
    g_string_truncate(page->last, 0);
    slice_append(page->last, bucket->name);
    xml_open(page->out, "Bucket");
    xml_slice(page->out, "Name", bucket->name);
    xml_date(page->out, "CreationDate", bucket->record.created_ms);
    xml_slice(page->out, "BucketRegion", region_of(bucket));
    xml_close(page->out, "Bucket");
    return true;
}

bool handle_list_buckets(struct request *request, struct error *err) {
    g_autoptr(GString) last = g_string_new(NULL);
    struct bucket_page page = {
        .out = reply_xml(request, "ListAllMyBucketsResult"),
        .prefix = http_query(request->http, "prefix"),
        .region = http_query(request->http, "bucket-region"),
        .after = http_query(request->http, "continuation-token"),
        .last = last,
    };
    if (!request_number(request, "max-buckets", BUCKETS_MAX, &page.room, err))
        return false;
    if (page.room < 1 || page.room > BUCKETS_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "max-buckets must be 1 to %d.",
                             BUCKETS_MAX);
    xml_user(page.out, "Owner", request->user);
    xml_open(page.out, "Buckets");
    if (!bucket_list(request->objects, write_bucket, &page, err))
        return false;
    xml_close(page.out, "Buckets");
    if (page.truncated)
        xml_slice(page.out, "ContinuationToken", slice_of_string(last));
    if (page.prefix.ptr)
        xml_slice(page.out, "Prefix", page.prefix);
    xml_close(page.out, "ListAllMyBucketsResult");
    return true;
}

static bool read_location(struct request *request, struct slice *out, struct error *err) {
    *out = NO_SLICE;
    if (slice_trim(slice_of_string(request->document)).len == 0)
        return true;
    const struct xml_node *root;
    if (!body_parse(request, "CreateBucketConfiguration", &root, err))
        return false;
    for (const struct xml_node *child = root->first_child; child; child = child->next)
        if (child->first_child)
            return error_explain(err, ERR_NOT_IMPLEMENTED, "Talus does not support <%s>.",
                                 child->name);
    *out = xml_value(root, "LocationConstraint");
    for (size_t i = 0; i < out->len; i++)
        if (!g_ascii_isprint(out->ptr[i]) || i == LOCATION_BYTES_MAX)
            return error_code(err, ERR_INVALID_LOCATION);
    return true;
}

/* In its default region alone, S3 lets an owner create a bucket again, which changes nothing. */
static bool is_harmless_repeat(struct request *request, struct slice location) {
    struct bucket bucket;
    struct error ignored;
    return !location.len &&
           bucket_read(request->objects, request->name.bucket, request->arena, &bucket, &ignored) &&
           !bucket.record.location.len;
}

bool handle_create_bucket(struct request *request, struct error *err) {
    struct slice location;
    if (!read_location(request, &location, err))
        return false;
    if (!bucket_create(request->objects, request->name.bucket, request->user, location, err) &&
        !(err->code == ERR_BUCKET_EXISTS && is_harmless_repeat(request, location)))
        return false;
    reply_header(request->exchange, "Location",
                 arena_join(request->arena, SLICE("/"), request->name.bucket).ptr);
    return reply_status(request, 200);
}

bool handle_head_bucket(struct request *request, struct error *err) {
    struct bucket bucket;
    if (!bucket_read(request->objects, request->name.bucket, request->arena, &bucket, err))
        return false;
    reply_header(request->exchange, "x-amz-bucket-region",
                 arena_copy(request->arena, region_of(&bucket)).ptr);
    return reply_status(request, 200);
}

bool handle_delete_bucket(struct request *request, struct error *err) {
    return bucket_delete(request->objects, request->name.bucket, false, err) &&
           reply_status(request, 204);
}

bool handle_get_bucket_location(struct request *request, struct error *err) {
    struct bucket bucket;
    if (!bucket_read(request->objects, request->name.bucket, request->arena, &bucket, err))
        return false;
    GString *out = reply_xml(request, "LocationConstraint");
    xml_append_escaped(out, bucket.record.location);
    xml_close(out, "LocationConstraint");
    return true;
}

/* Clients ask before they delete or sync. The empty answer means "never enabled". */
bool handle_get_bucket_versioning(struct request *request, struct error *err) {
    struct bucket bucket;
    if (!bucket_read(request->objects, request->name.bucket, request->arena, &bucket, err))
        return false;
    xml_close(reply_xml(request, "VersioningConfiguration"), "VersioningConfiguration");
    return true;
}
