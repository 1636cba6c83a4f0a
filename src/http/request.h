/* request.h parses and checks the target and the headers of an HTTP request. Both servers fill in a
 * struct http_request, and the front ends read it. It does no I/O.
 *
 * Invariants: A name has one value, so the value that is signed is the value that is used. Repeated
 * headers are joined with commas. A query parameter with two values is refused, unless it is a
 * custom parameter, which nothing reads.
 *
 * Threads: One thread at a time may use a request. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

#define LENGTH_UNKNOWN UINT64_MAX

struct field {
    struct slice name; /* The name and the value are each followed by a NUL. */
    struct slice value;
};

struct http_request {
    struct arena arena;
    struct slice method;
    struct slice raw_path;
    struct slice raw_query;
    struct slice path; /* Unescaped. */
    GArray *query;     /* This and `headers` hold struct field, sorted by name. */
    GArray *headers;   /* Names are in lower case, and values trimmed. */
    bool declares_length;
    uint64_t body_bytes; /* LENGTH_UNKNOWN if the body is chunked. */
};

void http_request_init(struct http_request *request);
void http_request_release(struct http_request *request);

MUST_USE bool http_parse_target(struct http_request *request, struct slice target,
                                struct error *err);
/* As http_parse_target, but leaves `query` empty. */
MUST_USE bool http_parse_path(struct http_request *request, struct slice target, struct error *err);
void http_add_header(struct http_request *request, struct slice name, struct slice value);
/* Call this after adding headers. It checks and sorts them, joins repeated ones, and reads the
 * body's length. It refuses a request whose body two servers could delimit differently. */
MUST_USE bool http_finish_headers(struct http_request *request, struct error *err);
/* Adds the fields as headers, in place of those of the same names, and then calls
 * http_finish_headers again. */
MUST_USE bool http_replace_headers(struct http_request *request, const GArray *fields,
                                   struct error *err);

/* Removes the headers whose names start with `prefix`, which is in lower case. */
void http_drop_headers(struct http_request *request, const char *prefix);

/* Both return an absent slice if the request has no such name. */
struct slice http_header(const struct http_request *request, const char *name);
struct slice http_query(const struct http_request *request, const char *name);

static inline const struct field *field_at(const GArray *fields, size_t position) {
    return &g_array_index(fields, struct field, position);
}

/* Whether the method is GET or HEAD. */
bool http_is_read(const struct http_request *request);
/* Whether the name starts with x- but not with x-amz-. S3 ignores such query parameters, so clients
 * use them to label their requests. */
bool http_is_custom_parameter(const char *name);
/* Whether a + in the path was read as a space, which only the S3 front end does. */
bool http_has_plus_for_space(const struct http_request *request);
/* Orders two struct field by name, and then by value. */
int field_compare(const void *first, const void *second);
/* Whether the text can be sent as a header's value. */
bool http_is_header_value(struct slice text);
