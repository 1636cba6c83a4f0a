/* request.h: an HTTP request's line and headers, parsed and checked. It does no I/O.
 * Invariants: A name has one value, so what is signed is what is used: repeated headers are
 *             joined with commas, and a query parameter with two values is refused, unless it is
 *             a custom one, which nothing reads. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

#define LENGTH_UNKNOWN UINT64_MAX

struct field {
    struct slice name; /* Both are followed by a NUL. */
    struct slice value;
};

struct http_request {
    struct arena arena;
    struct slice method;
    struct slice raw_path;
    struct slice path; /* Unescaped. */
    GArray *query;     /* Both hold struct field, in order of name. */
    GArray *headers;   /* Names are in lower case, and values trimmed. */
    bool declares_length;
    uint64_t body_bytes; /* LENGTH_UNKNOWN if the body is chunked. */
};

void http_request_init(struct http_request *request);
void http_request_release(struct http_request *request);

MUST_USE bool http_parse_target(struct http_request *request, struct slice target,
                                struct error *err);
void http_add_header(struct http_request *request, struct slice name, struct slice value);
/* Call after adding headers. Refuses whatever two servers could frame differently. */
MUST_USE bool http_settle_headers(struct http_request *request, struct error *err);
/* Adds the fields as headers, in place of those of the same names, and settles them again. */
MUST_USE bool http_replace_headers(struct http_request *request, const GArray *fields,
                                   struct error *err);

/* Each is absent if the request has no such name. */
struct slice http_header(const struct http_request *request, const char *name);
struct slice http_query(const struct http_request *request, const char *name);

static inline const struct field *field_at(const GArray *fields, size_t position) {
    return &g_array_index(fields, struct field, position);
}

/* GET or HEAD. */
bool http_is_read(const struct http_request *request);
/* x-NAME, but not x-amz-NAME. S3 leaves these to clients, which label their requests with them. */
bool http_is_custom_parameter(const char *name);
/* Whether a + in the path was read as a space, as only S3 does. */
bool http_has_plus_for_space(const struct http_request *request);
/* By name, then by value. */
int field_compare(const void *first, const void *second);
/* Whether the text can be sent as a header's value. */
bool http_is_header_value(struct slice text);
