/* A request's line and headers. */
#include "s3api/auth/presigned_headers.h"
#include "s3api/core/routes.h"
#include "s3api/object/range.h"
#include "src/base/date.h"
#include "src/http/parameters.h"
#include "src/http/sign/payload.h"
#include "src/http/sign/sigv2.h"
#include "src/http/trusted_proxies.h"
#include "tests/fuzz/fuzz.h"

#define NOW_MS ((uint64_t)1767323045000) /* 2026-01-02T03:04:05Z */
#define CREDENTIAL "key/20260102/us-east-1/s3/aws4_request"

/* The input is a target, and then a header a line. libmicrohttpd hands on no NUL. */
static bool read_request(struct slice input, struct http_request *request, struct error *err) {
    input = slice_split(&input, '\0');
    request->method = SLICE("PUT");
    struct slice target = slice_split(&input, '\n');
    while (input.ptr) {
        struct slice value = slice_split(&input, '\n');
        struct slice name = slice_split(&value, ':');
        http_add_header(request, name, value.ptr ? value : SLICE(""));
    }
    return http_finish_headers(request, err) && http_parse_target(request, target, err);
}

FUZZ_TARGET(target, SAMPLE("/b/k%2F%00+?uploadId=1&partNumber=2&x-amz-meta-a=%C3%A9&x-id=Put"),
            SAMPLE("http://host/b?list-type=2&prefix=a+b&&=\nContent-Length:3"),
            SAMPLE("/b/k?tagging&versionId=null\nTransfer-Encoding:chunked\nA:1\na:2")) {
    AUTO(http_request_release) struct http_request request;
    http_request_init(&request);
    struct error err;
    const struct route *route;
    if (!read_request(input, &request, &err) || !presigned_headers_move(&request, &err) ||
        !route_find(&request, ON_OBJECT, &route, &err)) {
        fuzz_check_error(&err);
        return;
    }
    g_assert(slice_is_utf8(request.path));
    for (size_t i = 0; i < request.headers->len; i++)
        g_assert(http_is_header_value(field_at(request.headers, i)->value));
}

static bool is_subresource(const char *parameter) {
    return g_str_equal(parameter, "retention");
}

static bool verify(struct http_request *request, struct error *err) {
    enum scheme scheme;
    if (!claim_scheme(request, &scheme, err))
        return false;
    if (scheme != SCHEME_V2) {
        struct signature_chain chain;
        return sigv4_verify(request, &(struct credentials){"key", "secret"}, "s3", NOW_MS, &chain,
                            err);
    }
    struct sigv2_claim claim;
    struct sigv2_resource resource = {SLICE("b"), SLICE("k"), false, is_subresource};
    return sigv2_read(request, NOW_MS, &claim, err) && presigned_headers_move_v2(request, err) &&
           sigv2_verify(request, &claim, &resource, SLICE("secret"), err);
}

/* No sample is rightly signed, and no mutation will be. */
FUZZ_TARGET(authorization,
            SAMPLE("/b/k?a=1\nHost:h\nx-amz-date:20260102T030405Z\nAuthorization:AWS4-HMAC-SHA256 "
                   "Credential=" CREDENTIAL
                   ", SignedHeaders=host;x-amz-date, Signature=" EMPTY_SHA256),
            SAMPLE("/b/k?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=" CREDENTIAL
                   "&X-Amz-Date=20260102T030405Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host"
                   "&X-Amz-Signature=" EMPTY_SHA256 "\nHost:h"),
            SAMPLE("/b/k?acl\nDate:Fri, 02 Jan 2026 03:04:05 GMT\nx-amz-meta-a:1\n"
                   "Authorization:AWS key:AAAAAAAAAAAAAAAAAAAAAAAAAAA="),
            SAMPLE("/b/k?AWSAccessKeyId=key&Expires=1767323099&x-amz-acl=private&retention"
                   "&Signature=AAAAAAAAAAAAAAAAAAAAAAAAAAA%3D")) {
    AUTO(http_request_release) struct http_request request;
    http_request_init(&request);
    struct error err;
    bool is_accepted = read_request(input, &request, &err) && verify(&request, &err);
    g_assert(!is_accepted);
    fuzz_check_error(&err);
}

FUZZ_TARGET(ranges,
            SAMPLE("\x05"
                   "bytes=0-3"),
            SAMPLE("\0bytes=-1"),
            SAMPLE("\xff"
                   "bytes=18446744073709551614-18446744073709551615"),
            SAMPLE("\x09"
                   "bytes=2-,4-5")) {
    uint64_t size = input.len ? (uint8_t)input.ptr[0] : 0;
    struct slice header = slice_skip(input, 1);
    struct byte_range range;
    if (range_resolve(header, size, &range) == RANGE_PART)
        g_assert(range.len > 0 && range.start < size && range.len <= size - range.start);
    if (range_parse_closed(header, &range))
        g_assert(range.len > 0 && range.start + (range.len - 1) >= range.start);
}

FUZZ_TARGET(header_values, SAMPLE("Fri, 02 Jan 2026 03:04:05 GMT"), SAMPLE("20260102T030405Z"),
            SAMPLE("9999-12-31T23:59:59.999-01:00"),
            SAMPLE("form-data; name=\"a\\\"\"; filename=b")) {
    uint64_t unix_ms;
    if (date_parse_http(input, &unix_ms) || date_parse_basic(input, &unix_ms) ||
        date_parse_iso(input, &unix_ms))
        g_assert(date_iso(unix_ms).text[0] && date_http(unix_ms).text[0]);
    struct slice value;
    if (parameters_find(input, "name", arena, &value))
        g_assert(value.len <= input.len);
}

FUZZ_TARGET(forwarded_for, SAMPLE("x, 192.0.2.1:80,[::ffff:10.0.0.2]:1, fe80::1%a,10.0.0.3")) {
    static const struct sockaddr_storage peer = {.ss_family = AF_INET6};
    struct trusted_proxies proxies;
    struct error err;
    if (!trusted_proxies_parse(SLICE("::,10.0.0.0/8,fe80::/10"), arena, &proxies, &err))
        g_assert_not_reached();
    struct exchange *exchange = exchange_new(NULL);
    exchange->client = (const struct sockaddr *)&peer;
    http_add_header(&exchange->request, SLICE("x-forwarded-for"), input);
    if (http_finish_headers(&exchange->request, &err) &&
        trusted_proxies_find_client(&proxies, exchange, &err))
        g_assert(!exchange->bypasses_proxies && *exchange_client_address(exchange));
    else
        fuzz_check_error(&err);
    exchange_free(exchange);
}
