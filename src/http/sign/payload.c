#include "src/http/sign/payload.h"

#include "src/base/text.h"

static const struct chunked_form {
    const char *payload_hash;
    bool is_signed;
    bool has_trailer;
} chunked_forms[] = {
    {"STREAMING-" SIGV4_ALGORITHM "-PAYLOAD", true, false},
    {"STREAMING-" SIGV4_ALGORITHM "-PAYLOAD-TRAILER", true, true},
    {"STREAMING-" UNSIGNED_PAYLOAD "-TRAILER", false, true},
};

static const struct chunked_form *find_chunked_form(struct slice payload_hash) {
    for (size_t i = 0; i < G_N_ELEMENTS(chunked_forms); i++)
        if (slice_is(payload_hash, chunked_forms[i].payload_hash))
            return &chunked_forms[i];
    return NULL;
}

static void begin_chunked(struct payload *payload, struct http_request *request,
                          const struct chunked_form *form) {
    payload->is_chunked = true;
    payload->decoder.chain = form->is_signed ? &payload->chain : NULL;
    struct slice trailer = http_header(request, "x-amz-trailer");
    if (trailer.len) {
        g_autofree char *name = g_ascii_strdown(trailer.ptr, -1);
        payload->decoder.trailer_name = arena_copy(&request->arena, slice_of(name));
    }
}

/* A body that is not declared as aws-chunked must match x-amz-decoded-content-length too, so that
 * undeclared framing is never stored as data. */
static bool read_size(struct payload *payload, const struct http_request *request,
                      struct error *err) {
    payload->size = payload->is_chunked ? LENGTH_UNKNOWN : request->body_bytes;
    struct slice size = http_header(request, "x-amz-decoded-content-length");
    if (size.ptr && (!slice_to_number(size, 10, &payload->size) || payload->size > INT64_MAX))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-decoded-content-length is not a number.");
    return true;
}

bool payload_begin(struct payload *payload, struct http_request *request,
                   const struct signature_chain *chain, struct error *err) {
    *payload = (struct payload){.chain = *chain};
    /* A presigned URL does not sign the body, but the header may still give the body's hash or
     * form. */
    struct slice hash = http_header(request, "x-amz-content-sha256");
    if (!hash.ptr || !slice_is(chain->payload_hash, UNSIGNED_PAYLOAD))
        hash = chain->payload_hash;
    const struct chunked_form *form = find_chunked_form(hash);
    if (http_header(request, "x-amz-trailer").len && !(form && form->has_trailer))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "x-amz-trailer needs an x-amz-content-sha256 that ends in -TRAILER.");
    if (form && form->is_signed && !chain->scope.ptr)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Signed chunks need a request that is signed with " SIGV4_ALGORITHM
                             ".");
    if (form)
        begin_chunked(payload, request, form);
    if (!read_size(payload, request, err))
        return false;
    if (form || slice_is(hash, UNSIGNED_PAYLOAD))
        return true;
    payload->signed_hash.kind = CHECKSUM_SHA256;
    hasher_start(&payload->hasher, CHECKSUM_SHA256);
    if (!hex_decode(hash, payload->signed_hash.bytes, SHA256_DIGEST_LENGTH))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "x-amz-content-sha256 is neither a SHA-256 nor a known form.");
    return true;
}

struct hasher *payload_take_hasher(struct payload *payload) {
    payload->is_hashed_by_caller = payload->hasher.kind != CHECKSUM_NONE;
    return payload->is_hashed_by_caller ? &payload->hasher : NULL;
}

bool payload_decode(struct payload *payload, struct slice *input, struct slice *data,
                    struct error *err) {
    if (!payload->is_chunked) {
        *data = *input;
        *input = NO_SLICE;
    } else if (!aws_chunked_decode(&payload->decoder, input, data, err)) {
        return false;
    }
    if (!payload->is_hashed_by_caller)
        hasher_update(&payload->hasher, *data);
    payload->received_bytes += data->len;
    return payload->received_bytes <= payload->size || error_code(err, ERR_INCOMPLETE_BODY);
}

bool payload_end(struct payload *payload, struct error *err) {
    if (payload->is_chunked && !aws_chunked_end(&payload->decoder, err))
        return false;
    if (payload->size != LENGTH_UNKNOWN && payload->received_bytes != payload->size)
        return error_code(err, ERR_INCOMPLETE_BODY);
    struct checksum hash = hasher_finish(&payload->hasher);
    return checksum_equal(&hash, &payload->signed_hash) || error_code(err, ERR_SHA256_MISMATCH);
}

struct slice payload_trailer_name(const struct payload *payload) {
    return payload->decoder.trailer_name;
}

struct slice payload_trailer_value(const struct payload *payload) {
    return slice_of(payload->decoder.trailer_value);
}
