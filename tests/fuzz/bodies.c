/* The bodies that are parsed as they arrive. However one is split, the outcome must be the same. */
#include "keys/records/attributes.h"
#include "s3api/form/form_fields.h"
#include "s3api/form/form_policy.h"
#include "src/base/text.h"
#include "src/http/form_data.h"
#include "src/http/sign/aws_chunked.h"
#include "tests/fuzz/fuzz.h"

typedef bool parse_fn(struct slice body, size_t step, struct arena *arena, GString *out,
                      struct error *err);

static void parse_both_ways(parse_fn *parse, struct slice input, struct arena *arena) {
    size_t step = 1 + (input.len ? (uint8_t)input.ptr[0] : 0);
    struct slice body = slice_skip(input, 1);
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) pieced = g_string_new(NULL);
    struct error err;
    bool is_accepted = parse(body, body.len, arena, whole, &err);
    if (!is_accepted)
        fuzz_check_error(&err);
    bool is_accepted_in_pieces = parse(body, step, arena, pieced, &err);
    g_assert(is_accepted == is_accepted_in_pieces);
    g_assert(!is_accepted || g_string_equal(whole, pieced));
}

static bool parse_chunks(struct aws_chunked *decoder, struct slice body, size_t step, GString *out,
                         struct error *err) {
    for (; body.len; body = slice_skip(body, step)) {
        for (struct slice piece = slice_head(body, step); piece.len;) {
            struct slice data = NO_SLICE;
            if (!aws_chunked_decode(decoder, &piece, &data, err))
                return false;
            slice_append(out, data);
        }
    }
    return aws_chunked_end(decoder, err);
}

static bool parse_unsigned(struct slice body, size_t step, struct arena *arena G_GNUC_UNUSED,
                           GString *out, struct error *err) {
    struct aws_chunked decoder = {.trailer_name = SLICE("x-amz-checksum-crc32")};
    return parse_chunks(&decoder, body, step, out, err);
}

static bool parse_signed(struct slice body, size_t step, struct arena *arena G_GNUC_UNUSED,
                         GString *out, struct error *err) {
    struct signature_chain chain = {0};
    return parse_chunks(&(struct aws_chunked){.chain = &chain}, body, step, out, err);
}

FUZZ_TARGET(aws_chunked,
            SAMPLE("\0"
                   "3\r\nabc\r\n0\r\nx-amz-checksum-crc32:NSRBwg==\r\n\r\n"),
            SAMPLE("\x02"
                   "1;chunk-signature=" EMPTY_SHA256 "\r\na\r\n0;chunk-signature=" EMPTY_SHA256
                   "\r\n\r\n")) {
    parse_both_ways(parse_unsigned, input, arena);
    parse_both_ways(parse_signed, input, arena);
}

static void multipart_free_at(struct form_data **parser) {
    form_data_free(*parser);
}

static bool parse_form(struct slice body, size_t step, struct arena *arena, GString *out,
                       struct error *err) {
    AUTO(multipart_free_at) struct form_data *parser = NULL;
    if (!form_data_open(SLICE("multipart/form-data; boundary=B"), arena, &parser, err))
        return false;
    for (; body.len; body = slice_skip(body, step)) {
        for (struct slice piece = slice_head(body, step); piece.len;) {
            struct slice data = NO_SLICE;
            if (!form_data_read(parser, &piece, &data, err))
                return false;
            slice_append(out, data);
        }
    }
    struct slice fields;
    if (!form_data_end(parser, err) ||
        !form_fields_normalize(form_data_fields(parser), form_data_filename(parser), SLICE("b"),
                               arena, &fields, err))
        return false;
    slice_append(out, fields);
    return true;
}

FUZZ_TARGET(form,
            SAMPLE("\0--B\r\nContent-Disposition: form-data; name=\"key\"\r\n\r\nup/${filename}\r\n"
                   "--B\r\nContent-Disposition: form-data; name=file; filename=\"C:\\a.txt\"\r\n"
                   "Content-Type: text/plain\r\n\r\nbytes\r\n--\r\n--B\r\n"
                   "Content-Disposition: form-data; name=submit\r\n\r\n\r\n--B--\r\n")) {
    parse_both_ways(parse_form, input, arena);
}

FUZZ_TARGET(
    form_policy,
    SAMPLE("{\"expiration\": \"2030-01-01T00:00:00Z\", \"conditions\": [{\"bucket\": \"b\"}, "
           "[\"starts-with\", \"$key\", \"up/\"], [\"content-length-range\", 1, \"9\"]]}")) {
    g_autoptr(GString) fields = g_string_new(NULL);
    pair_list_add(fields, SLICE("bucket"), SLICE("b"));
    pair_list_add(fields, SLICE("key"), SLICE("up/a"));
    struct size_range size = {0, GIB};
    struct error err;
    if (!form_policy_require(slice_of(base64_encode(arena, input)), slice_of_string(fields), 1,
                             &size, &err))
        fuzz_check_error(&err);
    g_assert(size.max_bytes <= GIB);
}
