/* The signatures here are the worked examples of Amazon S3's API reference. */
#include "src/base/clock.h"
#include "src/http/sign/payload.h"
#include "tests/unit/support/request_text.h"
#include "tests/unit/support/unit.h"

#define SIGNED_AT_MS ((uint64_t)1369353600000)
#define AUTHORIZATION \
    "Authorization: AWS4-HMAC-SHA256 Credential=example/20130524/us-east-1/s3/aws4_request,"
#define CHUNKED_HEADERS \
    "Host: s3.amazonaws.com\nx-amz-date: 20130524T000000Z\n" \
    "x-amz-storage-class: REDUCED_REDUNDANCY\nContent-Encoding: aws-chunked\n" \
    "x-amz-decoded-content-length: 66560\nContent-Length: 66824\n"

static const struct credentials keys = {"example", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};

TEST(a_signature_holds_for_fifteen_minutes_either_way) {
    AUTO(http_request_release) struct http_request request;
    request_from_text(
        &request, "GET", "/test.txt",
        "Host: examplebucket.s3.amazonaws.com\nRange: bytes=0-9\nx-amz-date: 20130524T000000Z\n"
        "x-amz-content-sha256: " EMPTY_SHA256 "\n" AUTHORIZATION
        "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date,"
        "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    struct signature_chain chain;
    uint64_t first_ms = SIGNED_AT_MS - 15 * MINUTE_MS;
    uint64_t last_ms = SIGNED_AT_MS + 15 * MINUTE_MS;
    assert_ok(sigv4_verify(&request, &keys, "s3", first_ms, &chain, &problem));
    assert_ok(sigv4_verify(&request, &keys, "s3", last_ms, &chain, &problem));
    assert_fails(sigv4_verify(&request, &keys, "s3", first_ms - 1, &chain, &problem),
                 ERR_CLOCK_SKEW);
    assert_fails(sigv4_verify(&request, &keys, "s3", last_ms + 1, &chain, &problem),
                 ERR_CLOCK_SKEW);
}

static const struct chunked_example {
    const char *headers;
    const char *signatures[3];
    const char *trailers;
} examples[] = {
    {CHUNKED_HEADERS
     "x-amz-content-sha256: STREAMING-AWS4-HMAC-SHA256-PAYLOAD\n" AUTHORIZATION
     "SignedHeaders=content-encoding;content-length;host;x-amz-content-sha256;x-amz-date;"
     "x-amz-decoded-content-length;x-amz-storage-class,"
     "Signature=4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9",
     {"ad80c730a21e5b8d04586a2213dd63b9a0e99e0e2307b0ade35a65485a288648",
      "0055627c9e194cb4542bae2aa5492e3c1575bbb81b612b7d234b86a503ef5497",
      "b6c6ea8a5354eaf15b3cb7646744f4275b71ea724fed81ceb9323e279d449df9"},
     ""},
    {CHUNKED_HEADERS "x-amz-content-sha256: STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER\n"
                     "x-amz-trailer: x-amz-checksum-crc32c\n" AUTHORIZATION
                     "SignedHeaders=content-encoding;host;x-amz-content-sha256;x-amz-date;"
                     "x-amz-decoded-content-length;x-amz-storage-class;x-amz-trailer,"
                     "Signature=106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e",
     {"b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2",
      "1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7",
      "2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992"},
     "x-amz-checksum-crc32c:sOO8/Q==\r\n"
     "x-amz-trailer-signature:"
     "d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435\r\n"},
};

static struct slice letters(size_t count) {
    return slice_at(memset(arena_alloc(&scratch, count), 'a', count), count);
}

static struct slice body_of(const struct chunked_example *example) {
    return slice_of(arena_printf(&scratch,
                                 "10000;chunk-signature=%s\r\n%.*s\r\n400;chunk-signature=%s\r\n"
                                 "%.*s\r\n0;chunk-signature=%s\r\n%s\r\n",
                                 example->signatures[0], SLICE_ARGS(letters(65536)),
                                 example->signatures[1], SLICE_ARGS(letters(1024)),
                                 example->signatures[2], example->trailers));
}

/* Absent if the body is refused. */
static struct slice decode(const struct chunked_example *example, struct slice body,
                           size_t piece_max) {
    AUTO(http_request_release) struct http_request request;
    request_from_text(&request, "PUT", "/examplebucket/chunkObject.txt", example->headers);
    struct signature_chain chain;
    struct payload payload;
    assert_ok(sigv4_verify(&request, &keys, "s3", SIGNED_AT_MS, &chain, &problem));
    assert_ok(payload_begin(&payload, &request, &chain, &problem));
    g_autoptr(GString) decoded = g_string_new(NULL);
    while (body.len) {
        struct slice piece = slice_head(body, 1 + any_below(piece_max));
        body = slice_skip(body, piece.len);
        for (struct slice data; piece.len; slice_append(decoded, data))
            if (!payload_decode(&payload, &piece, &data, &problem))
                return NO_SLICE;
    }
    return payload_end(&payload, &problem) ? arena_copy(&scratch, slice_of_string(decoded))
                                           : NO_SLICE;
}

TEST_EACH(signed_chunks_decode_however_they_are_split, examples) {
    for (size_t piece_max = 1; piece_max < MIB; piece_max *= 7)
        assert_same_bytes(decode(&examples[_i], body_of(&examples[_i]), piece_max), letters(66560));
}

TEST_EACH(a_changed_body_never_decodes_to_other_bytes, examples) {
    struct slice body = body_of(&examples[_i]);
    for (int round = 0; round < 500; round++) {
        /* Mostly near the ends, where the framing is. */
        size_t places[] = {any_below(100), body.len - 1 - any_below(1400), any_below(body.len)};
        size_t at = places[any_below(G_N_ELEMENTS(places))];
        g_autofree char *changed = g_memdup2(body.ptr, body.len);
        changed[at] = (char)any_below(256);
        struct slice decoded =
            decode(&examples[_i], slice_at(changed, round % 2 ? at : body.len), MIB);
        if (decoded.ptr)
            assert_same_bytes(decoded, letters(66560));
    }
}
