#include "src/http/sign/sigv2.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "src/base/clock.h"
#include "src/base/hash/checksum.h"
#include "src/base/log.h"
#include "src/base/text.h"
#include "src/http/sign/signature_fields.h"

/* The subresources that S3's manual lists for SigV2, and the later ones that its SDKs sign. */
/* clang-format off */
static const char *const classic_subresources[] = {
    "accelerate", "acl", "analytics", "cors", "delete", "inventory", "lifecycle", "location",
    "logging", "metrics", "notification", "object-lock", "partNumber", "policy", "replication",
    "requestPayment", "response-cache-control", "response-content-disposition",
    "response-content-encoding", "response-content-language", "response-content-type",
    "response-expires", "restore", "select", "select-type", "tagging", "torrent", "uploadId",
    "uploads", "versionId", "versioning", "versions", "website", NULL,
};
/* clang-format on */

static bool read_header(const struct http_request *request, struct slice header, uint64_t now_ms,
                        struct sigv2_claim *claim, struct error *err) {
    const char *colon = memrchr(header.ptr, ':', header.len);
    if (colon) {
        claim->access_key = slice_head(header, (size_t)(colon - header.ptr));
        claim->signature = slice_skip(header, claim->access_key.len + 1);
    }
    if (!slice_take_prefix(&claim->access_key, "AWS ") || !claim->signature.len)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The Authorization header is not 'AWS KEY:SIGNATURE'.");
    if (!http_header(request, "x-amz-date").ptr)
        claim->time = http_header(request, "date");
    return claim_header_date(request, now_ms, &claim->signed_at_ms, err);
}

static bool read_query(const struct http_request *request, uint64_t now_ms,
                       struct sigv2_claim *claim, struct error *err) {
    claim->is_presigned = true;
    claim->access_key = http_query(request, "AWSAccessKeyId");
    claim->signature = http_query(request, "Signature");
    claim->time = http_query(request, "Expires");
    if (!claim->access_key.len || !claim->signature.len || !claim->time.len)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "A presigned URL needs AWSAccessKeyId, Expires and Signature.");
    uint64_t expires_seconds;
    if (!slice_to_number(claim->time, 10, &expires_seconds))
        return error_explain(err, ERR_ACCESS_DENIED, "Expires is not in seconds since 1970.");
    return now_ms / SECOND_MS < expires_seconds ||
           error_explain(err, ERR_ACCESS_DENIED, "Request has expired.");
}

bool sigv2_read(const struct http_request *request, uint64_t now_ms, struct sigv2_claim *out,
                struct error *err) {
    *out = (struct sigv2_claim){0};
    struct slice header = http_header(request, "authorization");
    return header.len ? read_header(request, header, now_ms, out, err)
                      : read_query(request, now_ms, out, err);
}

bool sigv2_covers_header(const char *name) {
    return g_str_has_prefix(name, "x-amz-") || g_str_equal(name, "content-md5") ||
           g_str_equal(name, "content-type");
}

/* Appends the part of the string to sign that precedes the path. */
static void append_head(GString *out, const struct http_request *request, struct slice time) {
    g_string_append_printf(out, "%s\n%.*s\n%.*s\n%.*s\n", request->method.ptr,
                           SLICE_ARGS(http_header(request, "content-md5")),
                           SLICE_ARGS(http_header(request, "content-type")), SLICE_ARGS(time));
    for (size_t i = 0; i < request->headers->len; i++) {
        const struct field *header = field_at(request->headers, i);
        if (g_str_has_prefix(header->name.ptr, "x-amz-"))
            g_string_append_printf(out, "%s:%s\n", header->name.ptr, header->value.ptr);
    }
}

static bool is_signed(const struct sigv2_resource *resource, const char *parameter) {
    return g_strv_contains(classic_subresources, parameter) || resource->is_subresource(parameter);
}

/* Values are signed unescaped, so "a=1%26versionId=2" would pass for "a=1&versionId=2". */
static bool hides_subresource(const struct sigv2_resource *resource, struct slice value) {
    slice_split(&value, '&');
    while (value.ptr) {
        struct slice pair = slice_split(&value, '&');
        struct slice name = slice_split(&pair, '=');
        g_autofree char *text = g_strndup(name.ptr, name.len);
        if (is_signed(resource, text))
            return true;
    }
    return false;
}

static bool append_subresources(GString *out, const struct http_request *request,
                                const struct sigv2_resource *resource, struct error *err) {
    for (size_t i = 0; i < request->query->len; i++) {
        const struct field *field = field_at(request->query, i);
        if (!is_signed(resource, field->name.ptr))
            continue;
        if (hides_subresource(resource, field->value))
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "This value of %s can be signed only with " SIGV4_ALGORITHM ".",
                                 field->name.ptr);
        g_string_append_c(out, out->len ? '&' : '?');
        slice_append(out, field->name);
        if (field->value.len)
            g_string_append_c(out, '=');
        slice_append(out, field->value);
    }
    return true;
}

static struct slice path_as_sent(struct arena *arena, const struct http_request *request,
                                 const struct sigv2_resource *resource) {
    GString *path = g_string_new(NULL);
    if (resource->is_bucket_in_host) {
        g_string_append_c(path, '/');
        uri_append_escaped(path, resource->bucket, NULL);
    }
    slice_append(path, request->raw_path);
    return arena_take(arena, path);
}

/* boto3 signs "/bucket/" where it sends "/bucket", and browsers change escapes. */
static struct slice canonical_path(struct arena *arena, const struct sigv2_resource *resource) {
    GString *path = g_string_new("/");
    uri_append_escaped(path, resource->bucket, NULL);
    if (resource->bucket.len || resource->key.len)
        g_string_append_c(path, '/');
    uri_append_escaped(path, resource->key, "/");
    return arena_take(arena, path);
}

static bool is_signature_of(struct arena *arena, struct slice signature, struct slice secret_key,
                            struct slice text) {
    uint8_t mac[SHA_DIGEST_LENGTH];
    if (!HMAC(EVP_sha1(), secret_key.ptr, (int)secret_key.len, (const uint8_t *)text.ptr, text.len,
              mac, NULL))
        log_fatal("OpenSSL cannot compute an HMAC");
    struct slice given;
    return base64_decode(arena, signature, &given) && given.len == sizeof mac &&
           CRYPTO_memcmp(given.ptr, mac, sizeof mac) == 0;
}

static bool refuse_signature(const struct http_request *request,
                             const struct sigv2_resource *resource, struct error *err) {
    for (size_t i = 0; i < request->query->len; i++) {
        const char *name = field_at(request->query, i)->name.ptr;
        if (is_signed(resource, name) && !g_strv_contains(classic_subresources, name))
            return error_explain(err, ERR_BAD_SIGNATURE,
                                 "The signature is wrong, or leaves out ?%s, as most clients' "
                                 "Signature Version 2 does. Please use " SIGV4_ALGORITHM ".",
                                 name);
    }
    return error_explain(err, ERR_BAD_SIGNATURE,
                         "The signature is wrong. Check the secret key, and that Content-Type, "
                         "Content-MD5 and the x-amz-* headers are sent as they were signed.");
}

bool sigv2_verify(const struct http_request *request, const struct sigv2_claim *claim,
                  const struct sigv2_resource *resource, struct slice secret_key,
                  struct error *err) {
    g_autoptr(GString) head = g_string_sized_new(256);
    g_autoptr(GString) tail = g_string_new(NULL);
    append_head(head, request, claim->time);
    if (!append_subresources(tail, request, resource, err))
        return false;
    /* The signature may cover either form of the path, since both name the same object. */
    AUTO_ARENA arena = {0};
    struct slice paths[] = {path_as_sent(&arena, request, resource),
                            canonical_path(&arena, resource)};
    /* If a + in the path was read as a space, the path as sent is not tried. A client that signed
     * it that way meant a plus sign, and would reach the wrong key. */
    for (size_t i = http_has_plus_for_space(request) ? 1 : 0; i < G_N_ELEMENTS(paths); i++) {
        struct slice text = arena_join(&arena, slice_of_string(head), paths[i]);
        text = arena_join(&arena, text, slice_of_string(tail));
        if (is_signature_of(&arena, claim->signature, secret_key, text))
            return true;
    }
    return refuse_signature(request, resource, err);
}
