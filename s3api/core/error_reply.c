#include "s3api/core/error_reply.h"

#include <inttypes.h>

#include "s3api/core/other_services.h"
#include "s3api/core/routes.h"
#include "s3api/xml/xml_write.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/http/sign/signature_fields.h"
#include "src/http/sign/sigv2.h"

/* Writes an element that repeats text from the request. Text that XML cannot carry is left out,
 * because the client could not parse any of the reply otherwise. */
static void echo(GString *out, const char *name, struct slice text) {
    if (text.len && text.len <= KEY_BYTES_MAX && slice_is_utf8(text) && xml_can_carry(text))
        xml_slice(out, name, text);
}

/* The bucket, key and version that a 404 is about. For a copy these are the source's. A part is
 * absent if it is not certain. */
struct missing {
    struct slice bucket;
    struct slice key;
    struct slice version;
};

static struct missing find_missing(const struct request *request) {
    struct slice query = http_header(request->http, "x-amz-copy-source");
    if (!query.ptr || !request->bucket.name.ptr)
        return (struct missing){request->name.bucket, request->name.key,
                                http_query(request->http, "versionId")};
    struct slice path;
    if (!uri_unescape_plus(request->arena, slice_split(&query, '?'), &path))
        return (struct missing){0};
    slice_take_prefix(&path, "/");
    slice_take_prefix(&query, "versionId=");
    struct slice bucket = slice_split(&path, '/');
    bool may_be_target = http_header(request->http, "if-match").ptr != NULL;
    return (struct missing){bucket, may_be_target ? NO_SLICE : path, query};
}

static void write_condition(const struct request *request, GString *out) {
    static const struct {
        const char *header;
        const char *name;
    } conditions[] = {
        {"if-match", "If-Match"},
        {"if-unmodified-since", "If-Unmodified-Since"},
        {"if-none-match", "If-None-Match"},
        {"if-modified-since", "If-Modified-Since"},
        {"x-amz-copy-source-if-match", "x-amz-copy-source-If-Match"},
        {"x-amz-copy-source-if-unmodified-since", "x-amz-copy-source-If-Unmodified-Since"},
        {"x-amz-copy-source-if-none-match", "x-amz-copy-source-If-None-Match"},
        {"x-amz-copy-source-if-modified-since", "x-amz-copy-source-If-Modified-Since"},
        {"x-amz-if-match-size", "x-amz-if-match-size"},
        {"x-amz-if-match-last-modified-time", "x-amz-if-match-last-modified-time"},
    };
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (http_header(request->http, conditions[i].header).ptr && count++ == 0)
            first = conditions[i].name;
    /* A read can fail only by the first of its conditions. A write can fail by any, so the
     * condition is named only if there is just one. */
    if (count == 1 || (count && http_is_read(request->http)))
        xml_text(out, "Condition", first);
}

static void write_range(const struct request *request, GString *out) {
    if (!http_is_read(request->http))
        return;
    uint64_t size = request->head.manifest.size;
    reply_header(request->exchange, "Content-Range",
                 arena_printf(request->arena, "bytes */%" PRIu64, size));
    echo(out, "RangeRequested", http_header(request->http, "range"));
    xml_number(out, "ActualObjectSize", size);
}

static void write_part_count(const struct request *request, GString *out) {
    const struct manifest *manifest = &request->head.manifest;
    echo(out, "PartNumberRequested", http_query(request->http, "partNumber"));
    xml_number(out, "ActualPartCount",
               manifest->body == BODY_MULTIPART ? manifest->fingerprint.md5_parts : 1);
}

static void write_method(const struct request *request, GString *out) {
    const char *type = request->name.bucket.len ? "BUCKET" : "SERVICE";
    if (request->name.key.len)
        type = head_is_marker(&request->head) ? "DeleteMarker" : "OBJECT";
    echo(out, "Method", request->http->method);
    xml_text(out, "ResourceType", type);
}

static void write_signer(const struct request *request, bool with_signature, GString *out) {
    struct claim v4;
    struct sigv2_claim v2;
    struct error ignored;
    enum scheme scheme = SCHEME_NONE;
    if (!claim_scheme(request->http, &scheme, &ignored))
        return;
    if (scheme == SCHEME_V2 && sigv2_read(request->http, clock_wall_ms(), &v2, &ignored))
        v4 = (struct claim){.access_key = v2.access_key, .signature = v2.signature};
    else if (!claim_read(request->http, "s3", clock_wall_ms(), &v4, &ignored))
        return;
    echo(out, "AWSAccessKeyId", v4.access_key);
    if (with_signature)
        echo(out, "SignatureProvided", v4.signature);
}

/* Clients correct their clocks from these elements. */
static void write_times(const struct request *request, GString *out) {
    struct slice date = http_header(request->http, "x-amz-date");
    echo(out, "RequestTime", date.ptr ? date : http_header(request->http, "date"));
    xml_date(out, "ServerTime", clock_wall_ms());
    xml_number(out, "MaxAllowedSkewMilliseconds", 15 * (uint64_t)MINUTE_MS);
}

static void write_sizes(const struct request *request, GString *out) {
    uint64_t size = request->payload.size;
    if (size == LENGTH_UNKNOWN || size <= ATTEMPT_BYTES_MAX)
        return;
    xml_number(out, "ProposedSize", size);
    xml_number(out, "MaxSizeAllowed", ATTEMPT_BYTES_MAX);
}

static void write_details(const struct request *request, enum error_code code, GString *out) {
    const struct http_request *http = request->http;
    switch (code) {
    case ERR_NO_SUCH_BUCKET:
        echo(out, "BucketName", find_missing(request).bucket);
        break;
    case ERR_NO_SUCH_KEY:
        echo(out, "Key", find_missing(request).key);
        break;
    case ERR_NO_SUCH_VERSION:
        echo(out, "Key", find_missing(request).key);
        echo(out, "VersionId", find_missing(request).version);
        break;
    case ERR_NO_SUCH_UPLOAD:
    case ERR_INVALID_PART:
    case ERR_INVALID_PART_ORDER:
        echo(out, "UploadId", http_query(http, "uploadId"));
        break;
    case ERR_PRECONDITION:
        write_condition(request, out);
        break;
    case ERR_INVALID_RANGE:
        write_range(request, out);
        break;
    case ERR_INVALID_PART_NUMBER:
        write_part_count(request, out);
        break;
    case ERR_METHOD_NOT_ALLOWED:
        write_method(request, out);
        break;
    case ERR_BAD_ACCESS_KEY:
    case ERR_BAD_SIGNATURE:
        write_signer(request, code == ERR_BAD_SIGNATURE, out);
        break;
    case ERR_CLOCK_SKEW:
        write_times(request, out);
        break;
    case ERR_TOO_LARGE:
        write_sizes(request, out);
        break;
    case ERR_KEY_TOO_LONG:
        if (request->name.key.len > KEY_BYTES_MAX)
            xml_number(out, "Size", request->name.key.len);
        xml_number(out, "MaxSizeAllowed", KEY_BYTES_MAX);
        break;
    case ERR_INVALID_CLASS:
        echo(out, "StorageClassRequested", http_header(http, "x-amz-storage-class"));
        break;
    case ERR_INVALID_DIGEST:
        echo(out, "Content-MD5", http_header(http, "content-md5"));
        break;
    case ERR_SHA256_MISMATCH:
        echo(out, "ClientComputedContentSHA256", http_header(http, "x-amz-content-sha256"));
        break;
    default:
        break;
    }
}

/* Whether the error is about the bucket itself: a setting that the bucket lacks, a conflict with
 * its state, or an invalid name. */
static bool is_about_bucket(const struct request *request, const struct error *err) {
    unsigned status = error_status(err);
    return !request->name.key.len && err->code != ERR_NO_SUCH_BUCKET &&
           (status == 404 || status == 409 || err->code == ERR_INVALID_BUCKET_NAME);
}

static void write_error(struct exchange *exchange, const struct request *request,
                        const struct error *err, GString *out) {
    g_autoptr(GString) resource = g_string_new(NULL);
    if (exchange->request.path.ptr)
        uri_append_escaped(resource, exchange->request.path, "/");
    xml_begin_bare(out, "Error");
    xml_text(out, "Code", error_name(err));
    xml_text(out, "Message", error_message(err));
    if (request)
        write_details(request, err->code, out);
    if (request && is_about_bucket(request, err))
        echo(out, "BucketName", request->name.bucket);
    xml_slice(out, "Resource", slice_of_string(resource));
    xml_text(out, "RequestId", exchange->id);
    /* An operator needs only the request's id, but clients' parsers expect a HostId too. */
    xml_text(out, "HostId", exchange->id);
    xml_close(out, "Error");
}

static void write_wrapped_error(const struct exchange *exchange, const struct error *err,
                                GString *out) {
    xml_begin_bare(out, "ErrorResponse");
    xml_open(out, "Error");
    xml_text(out, "Type", "Sender");
    xml_text(out, "Code", error_name(err));
    xml_text(out, "Message", error_message(err));
    xml_close(out, "Error");
    xml_text(out, "RequestId", exchange->id);
    xml_close(out, "ErrorResponse");
}

void error_reply(struct exchange *exchange, const struct request *request,
                 const struct error *err) {
    exchange->reply.status = error_status(err);
    reply_header(exchange, "x-amz-request-id", exchange->id);
    reply_header(exchange, "Content-Type", "application/xml");
    bool is_unserved = err->code == ERR_NOT_IMPLEMENTED || err->code == ERR_METHOD_NOT_ALLOWED;
    if (request && is_unserved && other_services_wrap_errors(request)) {
        /* Clients of the AWS services that speak JSON look for the error code in this header. */
        reply_header(exchange, "x-amzn-ErrorType", error_name(err));
        write_wrapped_error(exchange, err, exchange->reply.body);
    } else {
        write_error(exchange, request, err, exchange->reply.body);
    }
}
