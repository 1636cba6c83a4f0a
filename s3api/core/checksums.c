#include "s3api/core/checksums.h"

#include "s3api/xml/xml_write.h"
#include "src/base/text.h"

#define HEADER_PREFIX "x-amz-checksum-"
#define ELEMENT_PREFIX "Checksum"

static const struct {
    const char *header;
    const char *element;
} names[CHECKSUM_KINDS] = {
    [CHECKSUM_CRC32] = {"x-amz-checksum-crc32", "ChecksumCRC32"},
    [CHECKSUM_CRC32C] = {"x-amz-checksum-crc32c", "ChecksumCRC32C"},
    [CHECKSUM_CRC64NVME] = {"x-amz-checksum-crc64nvme", "ChecksumCRC64NVME"},
    [CHECKSUM_SHA1] = {"x-amz-checksum-sha1", "ChecksumSHA1"},
    [CHECKSUM_SHA256] = {"x-amz-checksum-sha256", "ChecksumSHA256"},
    [CHECKSUM_SHA512] = {"x-amz-checksum-sha512", "ChecksumSHA512"},
    [CHECKSUM_MD5] = {"x-amz-checksum-md5", "ChecksumMD5"},
    [CHECKSUM_XXHASH64] = {"x-amz-checksum-xxhash64", "ChecksumXXHASH64"},
    [CHECKSUM_XXHASH3] = {"x-amz-checksum-xxhash3", "ChecksumXXHASH3"},
    [CHECKSUM_XXHASH128] = {"x-amz-checksum-xxhash128", "ChecksumXXHASH128"},
};

bool checksum_kind_parse(struct slice name, enum checksum_kind *out, struct error *err) {
    *out = CHECKSUM_NONE;
    for (enum checksum_kind kind = CHECKSUM_NONE + 1; kind < CHECKSUM_KINDS; kind++)
        if (slice_is_any_case(name, checksum_kind_name(kind)))
            *out = kind;
    if (name.ptr && !*out)
        return error_explain(
            err, ERR_INVALID_REQUEST,
            "The checksum algorithm '%.*s' is not supported. Use CRC32, CRC32C, "
            "CRC64NVME, MD5, SHA1, SHA256, SHA512, XXHASH3, XXHASH64 or XXHASH128.",
            SLICE_ARGS(name));
    return true;
}

const char *checksum_type_name(bool composite) {
    return composite ? "COMPOSITE" : "FULL_OBJECT";
}

static bool decode(struct slice text, struct arena *arena, struct checksum *out) {
    struct slice bytes;
    if (!base64_decode(arena, text, &bytes) || bytes.len != checksum_size(out->kind))
        return false;
    memcpy(out->bytes, bytes.ptr, bytes.len);
    return true;
}

static bool decode_named(struct slice text, struct arena *arena, struct checksum *out,
                         struct error *err) {
    return decode(text, arena, out) ||
           error_explain(err, ERR_INVALID_REQUEST, "The value of %s is not a base64 %s.",
                         names[out->kind].header, checksum_kind_name(out->kind));
}

static bool read_single_checksum(struct slice algorithm, struct slice value, struct arena *arena,
                                 struct checksum *out, struct error *err) {
    if (out->kind)
        return error_explain(err, ERR_INVALID_REQUEST, "Only one checksum may be given.");
    return checksum_kind_parse(algorithm, &out->kind, err) &&
           decode_named(slice_split(&value, '-'), arena, out, err);
}

bool checksum_from_headers(struct http_request *request, struct checksum *out, struct error *err) {
    *out = (struct checksum){0};
    for (size_t i = 0; i < request->headers->len; i++) {
        const struct field *header = field_at(request->headers, i);
        struct slice name = header->name;
        if (!slice_take_prefix(&name, HEADER_PREFIX) || slice_is(name, "algorithm") ||
            slice_is(name, "mode") || slice_is(name, "type"))
            continue;
        if (!read_single_checksum(name, header->value, &request->arena, out, err))
            return false;
    }
    return true;
}

bool checksum_from_xml(const struct xml_node *parent, struct arena *arena, struct checksum *out,
                       struct error *err) {
    *out = (struct checksum){0};
    for (const struct xml_node *child = parent->first_child; child; child = child->next) {
        struct slice name = slice_of(child->name);
        struct slice value = slice_trim(child->text);
        if (slice_take_prefix(&name, ELEMENT_PREFIX) && value.len &&
            !read_single_checksum(name, value, arena, out, err))
            return false;
    }
    return true;
}

static const char *format(struct arena *arena, const struct fingerprint *fingerprint) {
    const char *text = base64_encode(arena, checksum_slice(&fingerprint->checksum));
    if (fingerprint->checksum_parts)
        return arena_printf(arena, "%s-%u", text, fingerprint->checksum_parts);
    return text;
}

void checksum_reply_header(struct exchange *exchange, const struct fingerprint *fingerprint) {
    if (fingerprint->checksum.kind)
        reply_header(exchange, names[fingerprint->checksum.kind].header,
                     format(&exchange->request.arena, fingerprint));
}

void checksum_write_xml(GString *out, const struct fingerprint *fingerprint) {
    AUTO_ARENA arena = {0};
    if (fingerprint->checksum.kind)
        xml_text(out, names[fingerprint->checksum.kind].element, format(&arena, fingerprint));
}

void checksum_write_kind(GString *out, enum checksum_kind kind, bool composite) {
    if (!kind)
        return;
    xml_token(out, "ChecksumAlgorithm", slice_of(checksum_kind_name(kind)));
    xml_token(out, "ChecksumType", slice_of(checksum_type_name(composite)));
}

bool body_checks_read_md5(struct body_checks *checks, struct http_request *request,
                          struct error *err) {
    struct slice text = http_header(request, "content-md5");
    if (!text.ptr)
        return true;
    checks->expected_md5.kind = CHECKSUM_MD5;
    return decode(text, &request->arena, &checks->expected_md5) ||
           error_code(err, ERR_INVALID_DIGEST);
}

static bool read_trailer_kind(struct body_checks *checks, struct slice name, struct error *err) {
    if (checks->expected.kind)
        return error_explain(err, ERR_INVALID_REQUEST, "Only one checksum may be given.");
    if (!slice_take_prefix(&name, HEADER_PREFIX))
        return error_explain(err, ERR_INVALID_REQUEST, "x-amz-trailer must name a checksum.");
    checks->expects_trailer = true;
    return checksum_kind_parse(name, &checks->expected.kind, err);
}

bool body_checks_read_checksum(struct body_checks *checks, struct http_request *request,
                               const struct payload *payload, struct error *err) {
    struct slice trailer = payload_trailer_name(payload);
    enum checksum_kind wanted;
    if (!checksum_from_headers(request, &checks->expected, err) ||
        (trailer.ptr && !read_trailer_kind(checks, trailer, err)) ||
        !checksum_kind_parse(http_header(request, "x-amz-sdk-checksum-algorithm"), &wanted, err))
        return false;
    hasher_start(&checks->hasher, checks->expected.kind ? checks->expected.kind : wanted);
    return true;
}

void body_checks_update(struct body_checks *checks, struct slice bytes) {
    hasher_update(&checks->hasher, bytes);
    hasher_update(&checks->fallback, bytes);
}

bool body_checks_end(struct body_checks *checks, const struct payload *payload,
                     struct checksum *out, struct error *err) {
    *out = hasher_finish(&checks->hasher);
    AUTO_ARENA arena = {0};
    if (checks->expects_trailer &&
        !decode_named(payload_trailer_value(payload), &arena, &checks->expected, err))
        return false;
    if (checks->expected.kind && !checksum_equal(&checks->expected, out))
        return error_explain(err, ERR_BAD_DIGEST, "The body does not match its %s.",
                             names[checks->expected.kind].header);
    return true;
}

bool body_checks_require_md5(const struct body_checks *checks, const struct checksum *md5,
                             struct error *err) {
    return !checks->expected_md5.kind || checksum_equal(&checks->expected_md5, md5) ||
           error_explain(err, ERR_BAD_DIGEST, "The body does not match its Content-MD5.");
}
