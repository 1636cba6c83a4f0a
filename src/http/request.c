#include "src/http/request.h"

#include <stdlib.h>

#include "src/base/text.h"

void http_request_init(struct http_request *request) {
    *request = (struct http_request){
        .query = g_array_new(FALSE, FALSE, sizeof(struct field)),
        .headers = g_array_sized_new(FALSE, FALSE, sizeof(struct field), 16),
    };
}

void http_request_release(struct http_request *request) {
    g_array_unref(request->query);
    g_array_unref(request->headers);
    arena_release(&request->arena);
}

static int compare_names(const void *first, const void *second) {
    return slice_compare(((const struct field *)first)->name, ((const struct field *)second)->name);
}

int field_compare(const void *first, const void *second) {
    int order = compare_names(first, second);
    if (order)
        return order;
    return slice_compare(((const struct field *)first)->value,
                         ((const struct field *)second)->value);
}

static struct slice find(const GArray *fields, const char *name) {
    if (fields->len == 0)
        return NO_SLICE;
    struct field wanted = {.name = slice_of(name)};
    const struct field *found =
        bsearch(&wanted, fields->data, fields->len, sizeof wanted, compare_names);
    return found ? found->value : NO_SLICE;
}

struct slice http_header(const struct http_request *request, const char *name) {
    return find(request->headers, name);
}

struct slice http_query(const struct http_request *request, const char *name) {
    return find(request->query, name);
}

bool http_is_read(const struct http_request *request) {
    return slice_is(request->method, "GET") || slice_is(request->method, "HEAD");
}

bool http_is_custom_parameter(const char *name) {
    return g_ascii_strncasecmp(name, "x-", strlen("x-")) == 0 &&
           g_ascii_strncasecmp(name, "x-amz-", strlen("x-amz-")) != 0;
}

static bool unescape(struct arena *arena, struct slice text, struct slice *out, struct error *err) {
    if (!uri_unescape(arena, text, out))
        return error_explain(err, ERR_INVALID_URI, "The URI has a malformed %%-escape.");
    if (!slice_is_utf8(*out))
        return error_explain(err, ERR_INVALID_URI, "The URI is not UTF-8.");
    return true;
}

static bool parse_query(struct http_request *request, struct slice query, struct error *err) {
    struct arena *arena = &request->arena;
    /* A plus is a space in any query, but in a path only for S3. */
    struct slice rest = arena_copy(arena, query);
    g_strdelimit((char *)rest.ptr, "+", ' ');
    while (rest.len) {
        struct slice pair = slice_split(&rest, '&');
        if (pair.len == 0)
            continue;
        struct slice name = slice_split(&pair, '=');
        struct field field;
        if (!unescape(arena, name, &field.name, err) || !unescape(arena, pair, &field.value, err))
            return false;
        g_array_append_val(request->query, field);
    }
    g_array_sort(request->query, field_compare);
    for (size_t i = 1; i < request->query->len; i++) {
        const struct field *field = field_at(request->query, i);
        if (compare_names(field - 1, field) == 0 && field_compare(field - 1, field) != 0 &&
            !http_is_custom_parameter(field->name.ptr))
            return error_explain(err, ERR_INVALID_ARGUMENT, "The parameter %s has two values.",
                                 field->name.ptr);
    }
    return true;
}

bool http_parse_path(struct http_request *request, struct slice target, struct error *err) {
    /* A request that is meant for a proxy has the scheme and the host before its path. */
    if (slice_take_prefix(&target, "http://") || slice_take_prefix(&target, "https://"))
        while (target.len && target.ptr[0] != '/')
            target = slice_skip(target, 1);
    if (!slice_starts_with(target, SLICE("/")))
        return error_explain(err, ERR_INVALID_URI, "The path does not start with a slash.");
    request->raw_path = arena_copy(&request->arena, slice_split(&target, '?'));
    request->raw_query = arena_copy(&request->arena, target);
    return unescape(&request->arena, request->raw_path, &request->path, err);
}

bool http_parse_target(struct http_request *request, struct slice target, struct error *err) {
    return http_parse_path(request, target, err) && parse_query(request, request->raw_query, err);
}

void http_drop_headers(struct http_request *request, const char *prefix) {
    GArray *headers = request->headers;
    guint kept = 0;
    for (guint i = 0; i < headers->len; i++)
        if (!g_str_has_prefix(field_at(headers, i)->name.ptr, prefix))
            g_array_index(headers, struct field, kept++) = *field_at(headers, i);
    g_array_set_size(headers, kept);
}

void http_add_header(struct http_request *request, struct slice name, struct slice value) {
    /* libmicrohttpd does not trim Transfer-Encoding before it decides how the body is framed, so
     * read_framing must check the untrimmed value too. */
    if (!slice_is_any_case(name, "transfer-encoding"))
        value = slice_trim(value);
    struct field field = {arena_copy(&request->arena, name), arena_copy(&request->arena, value)};
    for (char *letter = (char *)field.name.ptr; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    g_array_append_val(request->headers, field);
}

static bool is_token(struct slice text) {
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isgraph(text.ptr[i]) || strchr("\"(),/:;<=>?@[\\]{}", text.ptr[i]))
            return false;
    return text.len > 0;
}

bool http_is_header_value(struct slice text) {
    for (size_t i = 0; i < text.len; i++)
        if (g_ascii_iscntrl(text.ptr[i]) && text.ptr[i] != '\t')
            return false;
    return true;
}

static struct slice join_values(struct arena *arena, const struct field *fields, size_t count) {
    GString *joined = g_string_new(fields[0].value.ptr);
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(joined, ",%s", fields[i].value.ptr);
    return arena_take(arena, joined);
}

static void join_repeated_headers(struct http_request *request) {
    /* The sort is stable, so values keep the order in which they were sent. */
    g_array_sort(request->headers, compare_names);
    struct field *fields = (struct field *)request->headers->data;
    size_t kept = 0;
    for (size_t first = 0; first < request->headers->len;) {
        size_t end = first + 1;
        while (end < request->headers->len && compare_names(&fields[first], &fields[end]) == 0)
            end++;
        if (end - first > 1)
            fields[first].value = join_values(&request->arena, &fields[first], end - first);
        fields[kept++] = fields[first];
        first = end;
    }
    g_array_set_size(request->headers, (guint)kept);
}

static bool read_framing(struct http_request *request, struct error *err) {
    struct slice length = http_header(request, "content-length");
    struct slice coding = http_header(request, "transfer-encoding");
    request->declares_length = length.ptr != NULL;
    request->body_bytes = coding.ptr ? LENGTH_UNKNOWN : 0;
    if (length.ptr && coding.ptr)
        return error_explain(err, ERR_BAD_REQUEST,
                             "Content-Length and Transfer-Encoding exclude each other.");
    if (coding.ptr && !slice_is_any_case(coding, "chunked"))
        return error_explain(err, ERR_BAD_REQUEST, "The only transfer coding is chunked.");
    if (length.ptr &&
        (!slice_to_number(length, 10, &request->body_bytes) || request->body_bytes > INT64_MAX))
        return error_explain(err, ERR_BAD_REQUEST, "Content-Length is not one number.");
    return true;
}

bool http_finish_headers(struct http_request *request, struct error *err) {
    for (size_t i = 0; i < request->headers->len; i++) {
        const struct field *field = field_at(request->headers, i);
        if (!is_token(field->name) || !http_is_header_value(field->value))
            return error_explain(err, ERR_BAD_REQUEST, "The header '%s' has an illegal character.",
                                 field->name.ptr);
    }
    join_repeated_headers(request);
    return read_framing(request, err);
}

bool http_replace_headers(struct http_request *request, const GArray *fields, struct error *err) {
    g_autoptr(GArray) old = request->headers;
    request->headers = g_array_new(FALSE, FALSE, sizeof(struct field));
    for (size_t i = 0; i < fields->len; i++)
        http_add_header(request, field_at(fields, i)->name, field_at(fields, i)->value);
    g_array_sort(request->headers, compare_names);
    g_autoptr(GArray) replacing = g_array_copy(request->headers);
    for (size_t i = 0; i < old->len; i++)
        if (!find(replacing, field_at(old, i)->name.ptr).ptr)
            g_array_append_vals(request->headers, field_at(old, i), 1);
    return http_finish_headers(request, err);
}

bool http_has_plus_for_space(const struct http_request *request) {
    AUTO_ARENA arena = {0};
    struct slice literal;
    return uri_unescape(&arena, request->raw_path, &literal) &&
           !slice_equal(literal, request->path);
}
