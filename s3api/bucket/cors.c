#include "s3api/bucket/cors.h"

#include "s3api/bucket/cors_rules.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"

enum {
    /* Of an Origin, and of the names that a preflight asks about. Both are sent back. */
    ECHO_BYTES_MAX = 4 * KIB
};

static bool read_rules(struct request *request, struct slice *out, struct error *err) {
    return bucket_read_document(request->view.snapshot, &request->bucket, DOCUMENT_CORS,
                                request->arena, out, err);
}

static void keep_list(struct request *request, const char *name, struct slice rule,
                      enum cors_element element) {
    struct slice list = cors_rule_list(rule, element, request->arena);
    if (list.len)
        reply_keep_header(request, name, list);
}

/* False, and no headers, if no rule allows it. */
static bool allow(struct request *request, struct slice rules,
                  const struct cors_request *access_request) {
    struct cors_match match;
    if (access_request->origin.len > ECHO_BYTES_MAX ||
        !cors_rules_match(rules, access_request, &match))
        return false;
    reply_keep_header(request, "Access-Control-Allow-Origin",
                      match.is_for_any_origin ? SLICE("*") : access_request->origin);
    if (!match.is_for_any_origin)
        reply_keep_header(request, "Access-Control-Allow-Credentials", SLICE("true"));
    if (access_request->headers.ptr)
        reply_keep_header(request, "Access-Control-Allow-Headers", access_request->headers);
    keep_list(request, "Access-Control-Allow-Methods", match.rule, CORS_METHOD);
    keep_list(request, "Access-Control-Expose-Headers", match.rule, CORS_EXPOSE);
    keep_list(request, "Access-Control-Max-Age", match.rule, CORS_MAX_AGE);
    return true;
}

bool cors_keep_headers(struct request *request, struct error *err) {
    if (!(request->bucket.record.documents & 1U << DOCUMENT_CORS))
        return true;
    /* Also without an Origin, or a cache would give that answer to a page that needs the rest. */
    reply_keep_header(
        request, "Vary",
        SLICE("Origin, Access-Control-Request-Headers, Access-Control-Request-Method"));
    struct cors_request access_request = {
        .origin = request_header(request, "origin"),
        /* AWS heeds it outside a preflight too. No page can set it. */
        .method = request_header(request, "access-control-request-method"),
    };
    if (!access_request.origin.ptr || slice_is(request->http->method, "OPTIONS"))
        return true;
    if (!access_request.method.ptr)
        access_request.method = request->http->method;
    struct slice rules;
    if (!read_rules(request, &rules, err))
        return false;
    allow(request, rules, &access_request);
    return true;
}

bool handle_preflight(struct request *request, struct error *err) {
    struct cors_request access_request = {
        .origin = request_header(request, "origin"),
        .method = request_header(request, "access-control-request-method"),
        .headers = request_header(request, "access-control-request-headers"),
    };
    if (!access_request.origin.ptr || !access_request.method.ptr)
        return error_explain(err, ERR_BAD_REQUEST,
                             "OPTIONS needs the headers Origin and Access-Control-Request-Method.");
    if (access_request.headers.len > ECHO_BYTES_MAX)
        return error_explain(err, ERR_BAD_REQUEST,
                             "Access-Control-Request-Headers has at most %d bytes.",
                             ECHO_BYTES_MAX);
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    struct slice rules;
    if (!read_rules(request, &rules, err))
        return false;
    if (!rules.ptr)
        return error_explain(err, ERR_CORS_FORBIDDEN, "The bucket has no CORS rules.");
    return allow(request, rules, &access_request) ? reply_status(request, 200)
                                                  : error_code(err, ERR_CORS_FORBIDDEN);
}

bool handle_get_cors(struct request *request, struct error *err) {
    struct slice rules;
    if (!read_rules(request, &rules, err))
        return false;
    if (!rules.ptr)
        return error_code(err, ERR_NO_SUCH_CORS);
    GString *out = reply_xml(request, "CORSConfiguration");
    cors_rules_write(out, rules);
    xml_close(out, "CORSConfiguration");
    return true;
}

bool handle_put_cors(struct request *request, struct error *err) {
    struct slice rules;
    return cors_rules_parse(slice_of_string(request->document), request->arena, &rules, err) &&
           bucket_put_document(request->objects, &request->bucket, DOCUMENT_CORS, rules, err) &&
           reply_status(request, 200);
}

bool handle_delete_cors(struct request *request, struct error *err) {
    return bucket_put_document(request->objects, &request->bucket, DOCUMENT_CORS, NO_SLICE, err) &&
           reply_status(request, 204);
}
