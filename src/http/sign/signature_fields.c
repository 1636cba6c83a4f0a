#include "src/http/sign/signature_fields.h"

#include "src/base/clock.h"
#include "src/base/date.h"

enum {
    SKEW_MAX_MS = 15 * MINUTE_MS,
    EXPIRES_MAX_SECONDS = 7 * 24 * 60 * 60,
};

static const char *const v2_parameters[] = {"AWSAccessKeyId", "Signature", NULL};
static const char *const v4_parameters[] = {"X-Amz-Algorithm", "X-Amz-Credential",
                                            "X-Amz-Signature", "X-Amz-SignedHeaders", NULL};

static enum error_code malformed(const struct claim *claim) {
    return claim->is_presigned ? ERR_BAD_AUTH_QUERY : ERR_BAD_AUTH_HEADER;
}

static bool read_credential(struct slice credential, const char *service, struct claim *claim,
                            struct error *err) {
    claim->access_key = slice_split(&credential, '/');
    claim->scope = credential;
    struct slice day = slice_split(&credential, '/');
    slice_split(&credential, '/');
    if (!slice_is(slice_split(&credential, '/'), service) || !slice_is(credential, "aws4_request"))
        return error_explain(err, malformed(claim),
                             "The credential is not KEY/DATE/REGION/%s/aws4_request.", service);
    struct date_text signed_at = date_basic(claim->signed_at_ms);
    if (!slice_equal(day, slice_head(slice_of(signed_at.text), strlen("20260102"))))
        return error_explain(err, malformed(claim), "The credential's date is not the request's.");
    return true;
}

bool claim_header_date(const struct http_request *request, uint64_t now_ms, uint64_t *signed_at_ms,
                       struct error *err) {
    struct slice date = http_header(request, "x-amz-date");
    if (!date.ptr)
        date = http_header(request, "date");
    if (!date_parse_basic(date, signed_at_ms) && !date_parse_http(date, signed_at_ms))
        return error_explain(err, ERR_ACCESS_DENIED, "A valid x-amz-date or Date is required.");
    if (*signed_at_ms + SKEW_MAX_MS < now_ms || *signed_at_ms > now_ms + SKEW_MAX_MS)
        return error_explain(err, ERR_CLOCK_SKEW,
                             "The request's date is over 15 minutes off the server's, which is %s.",
                             date_basic(now_ms).text);
    return true;
}

static bool read_header(const struct http_request *request, struct slice parts, const char *service,
                        uint64_t now_ms, struct claim *claim, struct error *err) {
    struct slice credential = NO_SLICE;
    while (parts.ptr) {
        struct slice part = slice_trim(slice_split(&parts, ','));
        if (slice_take_prefix(&part, "Credential="))
            credential = part;
        else if (slice_take_prefix(&part, "SignedHeaders="))
            claim->signed_headers = part;
        else if (slice_take_prefix(&part, "Signature="))
            claim->signature = part;
    }
    if (!credential.len || !claim->signed_headers.len || !claim->signature.len)
        return error_code(err, ERR_BAD_AUTH_HEADER);
    if (!claim->payload_hash.ptr)
        claim->payload_hash = http_header(request, "x-amz-content-sha256");
    if (!claim->payload_hash.ptr && request->body_bytes)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A request with a body needs the header x-amz-content-sha256.");
    if (!claim->payload_hash.ptr)
        claim->payload_hash = SLICE(EMPTY_SHA256);
    return claim_header_date(request, now_ms, &claim->signed_at_ms, err) &&
           read_credential(credential, service, claim, err);
}

static bool read_query_date(const struct http_request *request, uint64_t now_ms,
                            struct claim *claim, struct error *err) {
    uint64_t expires_seconds;
    if (!date_parse_basic(http_query(request, "X-Amz-Date"), &claim->signed_at_ms))
        return error_explain(err, ERR_BAD_AUTH_QUERY, "X-Amz-Date is not like 20260102T030405Z.");
    if (!slice_to_number(http_query(request, "X-Amz-Expires"), 10, &expires_seconds) ||
        expires_seconds > EXPIRES_MAX_SECONDS)
        return error_explain(err, ERR_BAD_AUTH_QUERY, "X-Amz-Expires must be 0 to %d seconds.",
                             EXPIRES_MAX_SECONDS);
    if (claim->signed_at_ms > now_ms + SKEW_MAX_MS)
        return error_explain(err, ERR_ACCESS_DENIED, "Request is not yet valid.");
    if (now_ms >= claim->signed_at_ms + expires_seconds * SECOND_MS)
        return error_explain(err, ERR_ACCESS_DENIED, "Request has expired.");
    return true;
}

static bool read_query(const struct http_request *request, const char *service, uint64_t now_ms,
                       struct claim *claim, struct error *err) {
    claim->is_presigned = true;
    claim->signed_headers = http_query(request, "X-Amz-SignedHeaders");
    claim->signature = http_query(request, "X-Amz-Signature");
    if (!slice_is(http_query(request, "X-Amz-Algorithm"), SIGV4_ALGORITHM) ||
        !claim->signed_headers.len || !claim->signature.len)
        return error_explain(err, ERR_BAD_AUTH_QUERY,
                             "A presigned URL needs X-Amz-Algorithm=" SIGV4_ALGORITHM
                             ", X-Amz-Credential, X-Amz-Date, X-Amz-Expires, X-Amz-SignedHeaders "
                             "and X-Amz-Signature.");
    if (!claim->payload_hash.ptr)
        claim->payload_hash = http_query(request, "X-Amz-Content-Sha256");
    if (!claim->payload_hash.ptr && strstr(claim->signed_headers.ptr, "x-amz-content-sha256"))
        claim->payload_hash = http_header(request, "x-amz-content-sha256");
    if (!claim->payload_hash.ptr)
        claim->payload_hash = SLICE(UNSIGNED_PAYLOAD);
    return read_query_date(request, now_ms, claim, err) &&
           read_credential(http_query(request, "X-Amz-Credential"), service, claim, err);
}

/* Names match in any case, so that a signed URL whose case was changed on its way is not taken for
 * an unsigned one. */
static bool has_parameter(const struct http_request *request, const char *const *names) {
    for (size_t i = 0; i < request->query->len; i++)
        for (const char *const *name = names; *name; name++)
            if (slice_is_any_case(field_at(request->query, i)->name, *name))
                return true;
    return false;
}

bool claim_demand_v4(struct error *err) {
    return error_explain(err, ERR_INVALID_REQUEST,
                         "The authorization mechanism you have provided is not supported. "
                         "Please use " SIGV4_ALGORITHM " (in boto3, signature_version='s3v4').");
}

static bool read_header_scheme(struct slice header, enum scheme *out, struct error *err) {
    if (!header.len)
        return error_explain(err, ERR_ACCESS_DENIED, "The Authorization header is empty.");
    struct slice name = slice_split(&header, ' ');
    *out = slice_is(name, "AWS") ? SCHEME_V2 : SCHEME_V4;
    if (*out == SCHEME_V2 || slice_is(name, SIGV4_ALGORITHM))
        return true;
    if (slice_starts_with(name, SLICE("AWS4-")))
        return claim_demand_v4(err);
    return error_explain(err, ERR_INVALID_ARGUMENT,
                         "Unsupported Authorization type. Please use " SIGV4_ALGORITHM ".");
}

bool claim_scheme(const struct http_request *request, enum scheme *out, struct error *err) {
    struct slice header = http_header(request, "authorization");
    bool has_v2_query = has_parameter(request, v2_parameters);
    bool has_v4_query = has_parameter(request, v4_parameters);
    if ((header.len > 0) + has_v2_query + has_v4_query > 1)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A request has one signature, in its header or in its query.");
    *out = SCHEME_NONE;
    if (has_v2_query)
        *out = SCHEME_V2;
    if (has_v4_query)
        *out = SCHEME_V4;
    return *out != SCHEME_NONE || !header.ptr || read_header_scheme(header, out, err);
}

bool claim_read(const struct http_request *request, const char *service, uint64_t now_ms,
                struct claim *out, struct error *err) {
    return claim_read_for_body(request, service, NO_SLICE, now_ms, out, err);
}

bool claim_read_for_body(const struct http_request *request, const char *service,
                         struct slice payload_hash, uint64_t now_ms, struct claim *out,
                         struct error *err) {
    *out = (struct claim){.payload_hash = payload_hash};
    enum scheme scheme;
    if (!claim_scheme(request, &scheme, err))
        return false;
    if (scheme == SCHEME_NONE)
        return error_explain(err, ERR_ACCESS_DENIED, "The request is not signed.");
    if (scheme == SCHEME_V2)
        return claim_demand_v4(err);
    struct slice header = http_header(request, "authorization");
    if (slice_take_prefix(&header, SIGV4_ALGORITHM))
        return read_header(request, header, service, now_ms, out, err);
    return read_query(request, service, now_ms, out, err);
}
