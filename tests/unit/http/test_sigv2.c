/* The signatures here are the worked examples of Amazon S3's developer guide. */
#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/http/sign/sigv2.h"
#include "tests/unit/support/request_text.h"
#include "tests/unit/support/unit.h"

#define SECRET_KEY SLICE("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")
#define DATE(time) "Date: Tue, 27 Mar 2007 " time " +0000\n"
#define SIGNED(signature) "Authorization: AWS example:" signature
#define PUPPY_HEADERS DATE("19:36:42") SIGNED("bWq2s1WEIj+Ydj0vQ697zp+IXMU=")
#define PUPPY_MS ((uint64_t)1175024202000)

static bool is_retention(const char *parameter) {
    return g_str_equal(parameter, "retention");
}

/* clang-format off */
static const struct example {
    const char *why;
    bool is_genuine;
    const char *method, *bucket, *target, *headers;
} examples[] = {
    {"a read", true, "GET", "johnsmith", "/photos/puppy.jpg", PUPPY_HEADERS},
    {"a write", true, "PUT", "johnsmith", "/photos/puppy.jpg",
     "Content-Type: image/jpeg\n" DATE("21:15:45") SIGNED("MyyxeRY7whkBe+bq8fHCL/2kKUg=")},
    {"a listing's parameters are not signed", true, "GET", "johnsmith",
     "/?prefix=photos&max-keys=50&marker=puppy",
     DATE("19:42:41") SIGNED("htDYFYduRNen8P9ZfE/s9SuKy0U=")},
    {"a subresource", true, "GET", "johnsmith", "/?acl",
     DATE("19:44:46") SIGNED("c2WLPFtWHVgbEmeEG93a4cG37dM=")},
    {"headers are sorted and joined", true, "PUT", "static.johnsmith.net", "/db-backup.dat.gz",
     "x-amz-acl: public-read\ncontent-type: application/x-download\n"
     "Content-MD5: 4gJE4saaMU4BqNR0kLY+lw==\nX-Amz-Meta-ReviewedBy: joe@johnsmith.net\n"
     "X-Amz-Meta-ReviewedBy: jane@johnsmith.net\nX-Amz-Meta-FileChecksum: 0x02661779\n"
     "X-Amz-Meta-ChecksumAlgorithm: crc32\nContent-Encoding: gzip\n"
     DATE("21:06:08") SIGNED("ilyl83RwaSoYIEdixDQcA4OnAnc=")},
    {"another escape of the key", true, "GET", "johnsmith", "/photos/%70uppy.jpg", PUPPY_HEADERS},
    {"another method", false, "DELETE", "johnsmith", "/photos/puppy.jpg", PUPPY_HEADERS},
    {"another bucket", false, "GET", "janesmith", "/photos/puppy.jpg", PUPPY_HEADERS},
    {"another key", false, "GET", "johnsmith", "/photos/puppy.jpg/", PUPPY_HEADERS},
    {"a version", false, "GET", "johnsmith", "/photos/puppy.jpg?versionId=1", PUPPY_HEADERS},
    {"a new subresource", false, "GET", "johnsmith", "/photos/puppy.jpg?retention", PUPPY_HEADERS},
    {"a header more", false, "GET", "johnsmith", "/photos/puppy.jpg", "x-amz-a:\n" PUPPY_HEADERS},
    {"a key that looks like a subresource", false, "GET", "johnsmith", "/%3Facl",
     DATE("19:44:46") SIGNED("c2WLPFtWHVgbEmeEG93a4cG37dM=")},
    {"the start of a signature", false, "GET", "johnsmith", "/photos/puppy.jpg",
     DATE("19:36:42") SIGNED("bWq2")},
};
/* clang-format on */

TEST_EACH(a_signature_fits_its_request_alone, examples) {
    const struct example *example = &examples[_i];
    AUTO(http_request_release) struct http_request request;
    request_from_text(&request, example->method, example->target, example->headers);
    uint64_t now_ms = 0;
    ck_assert(date_parse_http(http_header(&request, "date"), &now_ms));
    struct sigv2_claim claim;
    assert_ok(sigv2_read(&request, now_ms, &claim, &problem));
    assert_same_bytes(claim.access_key, SLICE("example"));
    struct sigv2_resource resource = {slice_of(example->bucket), slice_skip(request.path, 1), true,
                                      is_retention};
    bool is_genuine = sigv2_verify(&request, &claim, &resource, SECRET_KEY, &problem);
    ck_assert_msg(is_genuine == example->is_genuine, "%s", example->why);
}

TEST(a_date_holds_for_fifteen_minutes_either_way) {
    AUTO(http_request_release) struct http_request request;
    request_from_text(&request, "GET", "/", PUPPY_HEADERS);
    struct sigv2_claim claim;
    uint64_t skew_ms = 15 * MINUTE_MS;
    assert_ok(sigv2_read(&request, PUPPY_MS - skew_ms, &claim, &problem));
    assert_ok(sigv2_read(&request, PUPPY_MS + skew_ms, &claim, &problem));
    ck_assert_uint_eq(claim.signed_at_ms, PUPPY_MS);
    assert_fails(sigv2_read(&request, PUPPY_MS - skew_ms - 1, &claim, &problem), ERR_CLOCK_SKEW);
    assert_fails(sigv2_read(&request, PUPPY_MS + skew_ms + 1, &claim, &problem), ERR_CLOCK_SKEW);
}

TEST(a_url_holds_until_it_expires) {
    AUTO(http_request_release) struct http_request request;
    request_from_text(&request, "GET", "/?AWSAccessKeyId=a&Signature=b&Expires=100", "Host: h");
    struct sigv2_claim claim;
    assert_ok(sigv2_read(&request, 100 * SECOND_MS - 1, &claim, &problem));
    assert_fails(sigv2_read(&request, 100 * SECOND_MS, &claim, &problem), ERR_ACCESS_DENIED);
}
