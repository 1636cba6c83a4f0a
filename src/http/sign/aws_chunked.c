#include "src/http/sign/aws_chunked.h"

static bool verify_chunk(struct aws_chunked *decoder, struct error *err) {
    if (!decoder->chain)
        return true;
    struct checksum digest = hasher_finish(&decoder->hasher);
    return sigv4_verify_chunk(decoder->chain, &digest, slice_of(decoder->signature.text), err);
}

static bool read_size(struct aws_chunked *decoder, struct slice line, struct error *err) {
    if (!slice_to_number(slice_split(&line, ';'), 16, &decoder->data_left))
        return error_explain(err, ERR_INCOMPLETE_BODY, "A chunk does not start with its size.");
    if (decoder->chain) {
        if (!slice_take_prefix(&line, "chunk-signature=") ||
            line.len != sizeof decoder->signature.text - 1)
            return error_explain(err, ERR_BAD_SIGNATURE, "A chunk has no signature.");
        memcpy(decoder->signature.text, line.ptr, line.len);
    }
    hasher_start(&decoder->hasher, decoder->chain ? CHECKSUM_SHA256 : CHECKSUM_NONE);
    decoder->state = decoder->data_left ? CHUNKED_IN_DATA : CHUNKED_IN_TRAILERS;
    return decoder->data_left || verify_chunk(decoder, err);
}

static bool verify_trailer(struct aws_chunked *decoder, struct slice signature, struct error *err) {
    g_autoptr(GString) trailers = g_string_new(NULL);
    if (decoder->has_trailer)
        g_string_printf(trailers, "%.*s:%s\n", SLICE_ARGS(decoder->trailer_name),
                        decoder->trailer_value);
    decoder->trailer_is_signed = decoder->has_trailer;
    return sigv4_verify_trailers(decoder->chain, slice_of_string(trailers), signature, err);
}

static bool read_trailer(struct aws_chunked *decoder, struct slice line, struct error *err) {
    if (++decoder->trailer_lines > TRAILER_LINES_MAX)
        return error_explain(err, ERR_MALFORMED_TRAILER, "The body goes on after its last chunk.");
    /* Clients differ in where they put empty lines. */
    if (line.len == 0)
        return true;
    struct slice name = slice_trim(slice_split(&line, ':'));
    struct slice value = slice_trim(line);
    if (decoder->chain && slice_is_any_case(name, "x-amz-trailer-signature"))
        return verify_trailer(decoder, value, err);
    if (decoder->has_trailer || !decoder->trailer_name.ptr ||
        !slice_is_any_case(name, decoder->trailer_name.ptr))
        return error_explain(err, ERR_MALFORMED_TRAILER,
                             "The trailer '%.*s' is repeated, or is not named in x-amz-trailer.",
                             SLICE_ARGS(name));
    g_snprintf(decoder->trailer_value, sizeof decoder->trailer_value, "%.*s", SLICE_ARGS(value));
    decoder->has_trailer = true;
    return true;
}

static bool read_line(struct aws_chunked *decoder, struct error *err) {
    struct slice line = slice_at(decoder->line, decoder->line_len);
    decoder->line_len = 0;
    if (line.len && line.ptr[line.len - 1] == '\r')
        line.len--;
    if (decoder->state == CHUNKED_AT_SIZE)
        return read_size(decoder, line, err);
    if (decoder->state == CHUNKED_IN_TRAILERS)
        return read_trailer(decoder, line, err);
    if (line.len)
        return error_explain(err, ERR_INCOMPLETE_BODY, "A chunk is longer than its size says.");
    decoder->state = CHUNKED_AT_SIZE;
    return verify_chunk(decoder, err);
}

static struct slice take_data(struct aws_chunked *decoder, struct slice *input) {
    struct slice data = slice_head(*input, decoder->data_left);
    *input = slice_skip(*input, data.len);
    hasher_update(&decoder->hasher, data);
    decoder->data_left -= data.len;
    if (decoder->data_left == 0)
        decoder->state = CHUNKED_AFTER_DATA;
    return data;
}

bool aws_chunked_decode(struct aws_chunked *decoder, struct slice *input, struct slice *data,
                        struct error *err) {
    *data = NO_SLICE;
    while (input->len && decoder->state != CHUNKED_IN_DATA) {
        struct slice piece = slice_split(input, '\n');
        if (piece.len > CHUNK_LINE_MAX - decoder->line_len)
            return error_explain(err, ERR_INCOMPLETE_BODY, "The body is not in aws-chunked form.");
        memcpy(decoder->line + decoder->line_len, piece.ptr, piece.len);
        decoder->line_len += piece.len;
        bool line_is_whole = input->ptr != NULL;
        if (line_is_whole && !read_line(decoder, err))
            return false;
    }
    if (input->len)
        *data = take_data(decoder, input);
    return true;
}

bool aws_chunked_end(struct aws_chunked *decoder, struct error *err) {
    if (decoder->state != CHUNKED_IN_TRAILERS)
        return error_explain(err, ERR_INCOMPLETE_BODY, "The body ends before its last chunk.");
    if (decoder->line_len && !read_line(decoder, err))
        return false;
    if (!decoder->trailer_name.ptr)
        return true;
    if (!decoder->has_trailer)
        return error_explain(err, ERR_MALFORMED_TRAILER, "The trailer %s is missing.",
                             decoder->trailer_name.ptr);
    if (decoder->chain && !decoder->trailer_is_signed)
        return error_explain(err, ERR_BAD_SIGNATURE, "The trailer has no signature.");
    return true;
}
