#include "s3api/auth/presigned_headers.h"

#include "s3api/object/encoded_word.h"
#include "src/http/sign/sigv2.h"

/* The signature's own fields, and the label that SDKs add to name the operation. */
static const char *const dropped[] = {
    "x-amz-algorithm",
    "x-amz-content-sha256",
    "x-amz-credential",
    "x-amz-date",
    "x-amz-expires",
    "x-amz-security-token",
    "x-amz-signedheaders",
    "x-amz-signature",
    "x-id",
    NULL,
};

static const char *const sigv2_parameters[] = {"awsaccesskeyid", "expires", "signature", NULL};

static const char *const content_headers[] = {
    "cache-control", "content-disposition", "content-encoding", "content-language",
    "content-md5",   "content-type",        "expires",          NULL,
};

/* For any upload, the JavaScript SDK presigns the checksum of an empty body. */
static bool is_placeholder(const struct http_request *http, const char *name) {
    return (g_str_equal(name, "x-amz-checksum-crc32") ||
            g_str_equal(name, "x-amz-sdk-checksum-algorithm")) &&
           slice_is(http_query(http, "x-amz-checksum-crc32"), "AAAAAA==");
}

enum place {
    NOWHERE = 0,
    IN_QUERY = 1,
    IN_HEADERS = 2,
    IN_BOTH = IN_QUERY | IN_HEADERS,
};

/* Returns where a query parameter belongs. `name` is in lower case. */
typedef enum place place_fn(const struct http_request *http, const char *name);

static bool move_parameters(struct http_request *http, place_fn *place_of, struct error *err) {
    if (http->query->len == 0)
        return true;
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_autoptr(GArray) moved = g_array_new(FALSE, FALSE, sizeof(struct field));
    for (size_t i = 0; i < http->query->len; i++) {
        const struct field *field = field_at(http->query, i);
        g_autofree char *name = g_ascii_strdown(field->name.ptr, -1);
        enum place place = place_of(http, name);
        if (place & IN_QUERY)
            g_array_append_vals(kept, field, 1);
        if (place & IN_HEADERS)
            g_array_append_vals(moved, field, 1);
    }
    g_array_unref(http->query);
    http->query = g_steal_pointer(&kept);
    return moved->len == 0 || http_replace_headers(http, moved, err);
}

static enum place place_for_handler(const struct http_request *http, const char *name) {
    if (g_strv_contains(dropped, name) || is_placeholder(http, name))
        return NOWHERE;
    bool is_header = g_str_has_prefix(name, "x-amz-") || g_strv_contains(content_headers, name);
    return is_header ? IN_HEADERS : IN_QUERY;
}

/* A query is UTF-8, but a header would be read as Latin-1, so metadata values that are not ASCII
 * become RFC 2047 encoded words. */
static void encode_metadata(struct http_request *http) {
    for (size_t i = 0; i < http->query->len; i++) {
        struct field *field = &g_array_index(http->query, struct field, i);
        if (slice_is_any_case(slice_head(field->name, strlen("x-amz-meta-")), "x-amz-meta-"))
            field->value = encoded_word_of_text(&http->arena, field->value);
    }
}

bool presigned_headers_move(struct http_request *http, struct error *err) {
    encode_metadata(http);
    return move_parameters(http, place_for_handler, err);
}

static enum place place_for_v2(const struct http_request *http G_GNUC_UNUSED, const char *name) {
    if (g_strv_contains(sigv2_parameters, name))
        return NOWHERE;
    /* Metadata is signed as a header in its raw form. It also stays in the query, so that
     * presigned_headers_move can encode it afterwards. */
    if (g_str_has_prefix(name, "x-amz-meta-"))
        return IN_BOTH;
    return sigv2_covers_header(name) ? IN_HEADERS : IN_QUERY;
}

bool presigned_headers_move_v2(struct http_request *http, struct error *err) {
    return move_parameters(http, place_for_v2, err);
}
