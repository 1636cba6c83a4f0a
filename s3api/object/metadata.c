#include "s3api/object/metadata.h"

#include "s3api/object/encoded_word.h"

#define USER_PREFIX "x-amz-meta-"

static const struct content_header {
    const char *name; /* As it is stored. */
    const char *reply_name;
    const char *override;
    const char *fallback;
    bool is_for_caches;
} content_headers[] = {
    {"cache-control", "Cache-Control", "response-cache-control", NULL, true},
    {"content-disposition", "Content-Disposition", "response-content-disposition", NULL, false},
    {"content-encoding", "Content-Encoding", "response-content-encoding", NULL, false},
    {"content-language", "Content-Language", "response-content-language", NULL, false},
    {"content-type", "Content-Type", "response-content-type", "binary/octet-stream", false},
    {"expires", "Expires", "response-expires", NULL, true},
};

/* aws-chunked describes the request, not the object. */
static struct slice without_aws_chunked(struct arena *arena, struct slice codings) {
    GString *kept = g_string_new(NULL);
    while (codings.ptr) {
        struct slice coding = slice_split(&codings, ',');
        if (slice_is_any_case(slice_trim(coding), "aws-chunked"))
            continue;
        if (kept->len)
            g_string_append_c(kept, ',');
        slice_append(kept, coding);
    }
    return arena_copy(arena, slice_trim(arena_take(arena, kept)));
}

static size_t add_content_headers(struct http_request *http, GString *list) {
    size_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(content_headers); i++) {
        struct slice name = slice_of(content_headers[i].name);
        struct slice value = http_header(http, name.ptr);
        if (value.ptr && slice_is(name, "content-encoding"))
            value = without_aws_chunked(&http->arena, value);
        if (value.len)
            pair_list_add(list, name, value);
        bytes += value.len;
    }
    return bytes;
}

/* Whether a header can carry the text as it is, and no client would mistake it for an encoded
 * word. */
static bool is_plain(struct slice text) {
    return g_str_is_ascii(text.ptr) && http_is_header_value(text) &&
           slice_trim(text).len == text.len && !strstr(text.ptr, "=?");
}

/* Converts *value to its stored form, which is always valid as a header's value. Returns the size
 * of the decoded text, which is what counts against the limit. */
static size_t read_user_value(struct arena *arena, bool is_form, struct slice *value) {
    struct slice text = *value;
    if (is_form && slice_is_utf8(text) && !g_str_is_ascii(text.ptr))
        *value = encoded_word_of_text(arena, text);
    else if (!encoded_word_decode(arena, *value, &text))
        return value->len;
    else if (is_plain(text))
        *value = text;
    return text.len;
}

static size_t add_user_metadata(struct http_request *http, bool is_form, GString *list) {
    size_t bytes = 0;
    for (size_t i = 0; i < http->headers->len; i++) {
        const struct field *header = field_at(http->headers, i);
        if (!slice_starts_with(header->name, SLICE(USER_PREFIX)))
            continue;
        struct slice value = header->value;
        bytes +=
            header->name.len - strlen(USER_PREFIX) + read_user_value(&http->arena, is_form, &value);
        pair_list_add(list, header->name, value);
    }
    return bytes;
}

bool metadata_parse(struct http_request *http, bool is_form, struct slice *out, struct error *err) {
    g_autoptr(GString) list = g_string_new(NULL);
    if (add_content_headers(http, list) > CONTENT_HEADER_BYTES_MAX)
        return error_explain(err, ERR_METADATA_TOO_LARGE,
                             "The content headers have at most %d bytes.",
                             CONTENT_HEADER_BYTES_MAX);
    if (add_user_metadata(http, is_form, list) > USER_METADATA_BYTES_MAX)
        return error_explain(err, ERR_METADATA_TOO_LARGE, "User metadata has at most %d bytes.",
                             USER_METADATA_BYTES_MAX);
    *out = arena_copy(&http->arena, slice_of_string(list));
    return true;
}

bool metadata_read(const struct request *request, struct slice *out, struct error *err) {
    return metadata_parse(request->http, request->form != NULL, out, err);
}

static bool reply_content_header(struct request *request, const struct content_header *header,
                                 struct slice list, struct error *err) {
    struct slice value = http_query(request->http, header->override);
    if (!http_is_header_value(value) || value.len > CONTENT_HEADER_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s cannot be sent as a header.",
                             header->override);
    /* Otherwise anybody could make a link that serves a public object as a web page of this
     * site. */
    if (value.len && !request->caller.user.ptr)
        return error_explain(err, ERR_INVALID_REQUEST, "An anonymous request cannot have %s.",
                             header->override);
    if (!value.len)
        value = pair_list_find(list, slice_of(header->name));
    if (!value.len)
        value = slice_of(header->fallback);
    if (value.len)
        reply_header(request->exchange, header->reply_name, arena_copy(request->arena, value).ptr);
    return true;
}

bool metadata_reply(struct request *request, struct slice list, bool not_modified,
                    struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(content_headers); i++)
        if ((!not_modified || content_headers[i].is_for_caches) &&
            !reply_content_header(request, &content_headers[i], list, err))
            return false;
    struct slice name;
    struct slice value;
    while (!not_modified && pair_list_next(&list, &name, &value))
        if (slice_starts_with(name, SLICE(USER_PREFIX)))
            reply_header(
                request->exchange, arena_copy(request->arena, name).ptr,
                encoded_word_of_header(request->arena, arena_copy(request->arena, value)).ptr);
    return true;
}
