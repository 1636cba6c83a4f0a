#include "s3api/auth/request_context.h"

#include <inttypes.h>

#include "keys/records/labels.h"
#include "s3api/core/routes.h"
#include "s3api/object/tags.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/iam/access/pattern.h"
#include "src/iam/sessions/principal.h"

struct header_key {
    enum context_key context_key;
    const char *header;
};

static const struct header_key attribute_headers[] = {
    {CONTEXT_ACL, "x-amz-acl"},
    {CONTEXT_GRANT_READ, "x-amz-grant-read"},
    {CONTEXT_GRANT_WRITE, "x-amz-grant-write"},
    {CONTEXT_GRANT_READ_ACP, "x-amz-grant-read-acp"},
    {CONTEXT_GRANT_WRITE_ACP, "x-amz-grant-write-acp"},
    {CONTEXT_GRANT_FULL_CONTROL, "x-amz-grant-full-control"},
    {CONTEXT_STORAGE_CLASS, LABEL_STORAGE_CLASS},
    {CONTEXT_REDIRECT, LABEL_REDIRECT},
    {CONTEXT_ENCRYPTION, "x-amz-server-side-encryption"},
    {CONTEXT_CUSTOMER_ALGORITHM, "x-amz-server-side-encryption-customer-algorithm"},
    {CONTEXT_KMS_KEY, "x-amz-server-side-encryption-aws-kms-key-id"},
};

static struct slice bool_text(bool value) {
    return slice_of(value ? "true" : "false");
}

static struct slice number_text(struct arena *arena, uint64_t value) {
    return slice_of(arena_printf(arena, "%" PRIu64, value));
}

static struct slice upper_case_header(const struct request *request, const char *name,
                                      struct arena *arena) {
    struct slice value = request_header(request, name);
    if (!value.ptr)
        return NO_SLICE;
    g_autofree char *upper = g_ascii_strup(value.ptr, (gssize)value.len);
    return arena_copy(arena, slice_of(upper));
}

static struct slice address_of(struct exchange *exchange, struct arena *arena) {
    struct slice with_zone = slice_of(exchange_client_address(exchange));
    return with_zone.len ? arena_copy(arena, slice_split(&with_zone, '%')) : NO_SLICE;
}

static void add_signer(const struct request *request, uint64_t now_ms, struct arena *arena,
                       struct slice *values) {
    static const char *const auth_types[] = {[SIGNED_IN_HEADER] = "REST-HEADER",
                                             [SIGNED_IN_QUERY] = "REST-QUERY-STRING",
                                             [SIGNED_IN_FORM] = "POST"};
    const struct caller *caller = &request->caller;
    values[CONTEXT_IS_SERVICE] = bool_text(false);
    values[CONTEXT_VIA_SERVICE] = bool_text(false);
    values[CONTEXT_AUTH_TYPE] = slice_of(auth_types[caller->signing]);
    values[CONTEXT_SIGNATURE_VERSION] = slice_of(caller->is_v2 ? "AWS" : SIGV4_ALGORITHM);
    /* A presigned URL or a form of SigV2 does not say when it was signed, so it gets the greatest
     * possible age. */
    if (caller->signing != SIGNED_IN_HEADER)
        values[CONTEXT_SIGNATURE_AGE] =
            number_text(arena, now_ms - MIN(now_ms, caller->signed_at_ms));
    struct slice hash = request_header(request, "x-amz-content-sha256");
    bool is_hash_signed = caller->signing == SIGNED_IN_HEADER && hash.ptr;
    values[CONTEXT_CONTENT_SHA256] = is_hash_signed ? hash : SLICE(UNSIGNED_PAYLOAD);
}

void context_add_caller(const struct request *request, const struct bucket *bucket,
                        struct arena *arena, struct request_context *out) {
    struct slice *values = out->values;
    struct slice user = request->caller.user;
    uint64_t now_ms = request->objects->wall_ms();
    values[CONTEXT_CURRENT_TIME] = arena_copy(arena, slice_of(date_iso(now_ms).text));
    values[CONTEXT_EPOCH_TIME] = number_text(arena, now_ms / 1000);
    values[CONTEXT_SOURCE_IP] = address_of(request->exchange, arena);
    values[CONTEXT_SECURE_TRANSPORT] = bool_text(request_is_secure(request));
    values[CONTEXT_TLS_VERSION] = slice_of(request->exchange->tls_version);
    values[CONTEXT_REGION] = bucket_region(bucket);
    values[CONTEXT_REFERER] = request_header(request, "referer");
    values[CONTEXT_USER_AGENT] = request_header(request, "user-agent");
    values[CONTEXT_USER_ID] = SLICE(ANONYMOUS_ID);
    values[CONTEXT_PRINCIPAL_ACCOUNT] = SLICE(ANONYMOUS_ID);
    values[CONTEXT_PRINCIPAL_TYPE] = SLICE("Anonymous");
    values[CONTEXT_OWNER] = user_id_name(bucket->record.owner);
    values[CONTEXT_S3_OWNER] = values[CONTEXT_OWNER];
    if (!user.ptr)
        return;
    principal_add_context(&request->caller.principal, arena, out);
    add_signer(request, now_ms, arena, values);
}

void context_add_tags(struct slice tags, struct request_context *out) {
    out->values[CONTEXT_REQUEST_TAG] = tags;
    out->values[CONTEXT_REQUEST_TAG_KEYS] = tags;
}

bool context_copies_tags(const struct request *request) {
    return request->route->handle == handle_copy_object &&
           !slice_is_any_case(request_header(request, "x-amz-tagging-directive"), "REPLACE");
}

static void add_until(const struct request *request, uint64_t until_ms, struct arena *arena,
                      struct request_context *out) {
    uint64_t left_ms = until_ms - MIN(until_ms, request->objects->wall_ms());
    out->values[CONTEXT_LOCK_UNTIL] = arena_copy(arena, slice_of(date_iso(until_ms).text));
    out->values[CONTEXT_LOCK_DAYS] = number_text(arena, (left_ms + DAY_MS - 1) / DAY_MS);
}

static void add_tags_and_lock(const struct request *request, const struct attributes *attributes,
                              struct arena *arena, struct request_context *out) {
    const struct lock *lock = &attributes->lock;
    context_add_tags(attributes->tags, out);
    if (lock->hold)
        out->values[CONTEXT_LEGAL_HOLD] = slice_of(lock->hold == HOLD_ON ? "ON" : "OFF");
    if (!lock->mode)
        return;
    out->values[CONTEXT_LOCK_MODE] =
        slice_of(lock->mode == LOCK_GOVERNANCE ? "GOVERNANCE" : "COMPLIANCE");
    add_until(request, lock->until_ms, arena, out);
}

/* The first access check runs before these headers are validated. A malformed header is no error
 * here, because attributes_read refuses it later. */
static void add_new_object(const struct request *request, struct arena *arena,
                           struct request_context *out) {
    struct slice tags = request->attributes.tags;
    struct error ignored;
    if (!context_copies_tags(request) &&
        (tags.len ||
         tags_parse_header(request_header(request, "x-amz-tagging"), arena, &tags, &ignored)))
        context_add_tags(tags, out);
    out->values[CONTEXT_LOCK_MODE] = upper_case_header(request, "x-amz-object-lock-mode", arena);
    out->values[CONTEXT_LEGAL_HOLD] =
        upper_case_header(request, "x-amz-object-lock-legal-hold", arena);
    uint64_t until_ms;
    if (date_parse_iso(request_header(request, "x-amz-object-lock-retain-until-date"), &until_ms))
        add_until(request, until_ms, arena, out);
}

static void add_upload(const struct request *request, const struct attributes *attributes,
                       struct arena *arena, struct request_context *out) {
    struct acl acl;
    acl_decode(attributes->acl, NO_SLICE, &acl);
    for (size_t i = 0; i < G_N_ELEMENTS(attribute_headers); i++)
        out->values[attribute_headers[i].context_key] =
            pair_list_find(acl.headers, slice_of(attribute_headers[i].header));
    /* An upload does not remember whether it named the default class. */
    struct slice storage_class = label_storage_class(attributes);
    if (slice_is(storage_class, STANDARD_CLASS))
        out->pending |= CONTEXT_BIT(CONTEXT_STORAGE_CLASS);
    out->values[CONTEXT_STORAGE_CLASS] = storage_class;
    out->values[CONTEXT_REDIRECT] = label_redirect(attributes);
    if (attributes->encryption.kind == ENCRYPTION_MASTER)
        out->values[CONTEXT_ENCRYPTION] = SLICE("AES256");
    if (attributes->encryption.kind == ENCRYPTION_CUSTOMER)
        out->values[CONTEXT_CUSTOMER_ALGORITHM] = SLICE("AES256");
    add_tags_and_lock(request, attributes, arena, out);
}

static void add_copy(const struct request *request, struct arena *arena,
                     struct request_context *out) {
    struct slice source;
    if (!uri_unescape_plus(arena, http_header(request->http, "x-amz-copy-source"), &source))
        return;
    slice_take_prefix(&source, "/");
    out->values[CONTEXT_COPY_SOURCE] = source;
    out->values[CONTEXT_METADATA_DIRECTIVE] =
        upper_case_header(request, "x-amz-metadata-directive", arena);
}

bool context_drop_source_version(struct request_context *context) {
    struct slice *source = &context->values[CONTEXT_COPY_SOURCE];
    const char *query =
        source->ptr ? g_strrstr_len(source->ptr, (gssize)source->len, "?versionId=") : NULL;
    if (query)
        source->len = (size_t)(query - source->ptr);
    return query != NULL;
}

static bool creates_object(const struct route *route) {
    return route->handle == handle_complete_upload || !route->shape.subresource[0];
}

void context_add_operation(const struct request *request, const struct upload_record *upload,
                           struct arena *arena, struct request_context *out) {
    const struct route *route = request->route;
    if (route->shape.target == ON_BUCKET && http_is_read(request->http)) {
        out->values[CONTEXT_PREFIX] = http_query(request->http, "prefix");
        out->values[CONTEXT_DELIMITER] = http_query(request->http, "delimiter");
        out->values[CONTEXT_MAX_KEYS] = http_query(request->http, "max-keys");
    }
    /* Policies require If-Match or If-None-Match in order to prevent blind overwrites. A write with
     * a * in If-Match, or with an If-None-Match other than *, is still blind, so it does not set
     * the key. */
    struct slice if_match = request_header(request, "if-match");
    struct slice if_none_match = request_header(request, "if-none-match");
    bool is_write = route->action == ACTION_PUT_OBJECT;
    if (!is_write || !if_match.ptr || !memchr(if_match.ptr, '*', if_match.len))
        out->values[CONTEXT_IF_MATCH] = if_match;
    if (!is_write || slice_is(if_none_match, "*"))
        out->values[CONTEXT_IF_NONE_MATCH] = if_none_match;
    if (is_write)
        out->values[CONTEXT_CREATES_OBJECT] = bool_text(creates_object(route));
    if (route->shape.copies)
        add_copy(request, arena, out);
    if (upload) {
        add_upload(request, &upload->attributes, arena, out);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(attribute_headers); i++)
        out->values[attribute_headers[i].context_key] =
            request_header(request, attribute_headers[i].header);
    if (is_write)
        add_new_object(request, arena, out);
    else
        add_tags_and_lock(request, &request->attributes, arena, out);
}
