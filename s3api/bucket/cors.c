#include "s3api/bucket/cors.h"

#include "s3api/bucket/cors_rules.h"
#include "s3api/core/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/object/bucket_settings.h"

enum {
    /* The limit on an Origin, and on the header names that a preflight asks about. The reply
     * repeats both. */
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

/* Adds the Access-Control-* headers of the first matching rule. Returns false and adds none if no
 * rule allows the request. */
static bool apply_rules(struct request *request, struct slice rules,
                        const struct cors_request *cors) {
    struct cors_match match;
    if (cors->origin.len > ECHO_BYTES_MAX || !cors_rules_match(rules, cors, &match))
        return false;
    reply_keep_header(request, "Access-Control-Allow-Origin",
                      match.is_for_any_origin ? SLICE("*") : cors->origin);
    if (!match.is_for_any_origin)
        reply_keep_header(request, "Access-Control-Allow-Credentials", SLICE("true"));
    if (cors->headers.ptr)
        reply_keep_header(request, "Access-Control-Allow-Headers", cors->headers);
    keep_list(request, "Access-Control-Allow-Methods", match.rule, CORS_METHOD);
    keep_list(request, "Access-Control-Expose-Headers", match.rule, CORS_EXPOSE);
    keep_list(request, "Access-Control-Max-Age", match.rule, CORS_MAX_AGE);
    return true;
}

bool cors_keep_headers(struct request *request, struct error *err) {
    if (!(request->bucket.record.documents & 1U << DOCUMENT_CORS))
        return true;
    /* Vary is sent even without an Origin. A cache could otherwise give this reply to a page that
     * needs the CORS headers. */
    reply_keep_header(
        request, "Vary",
        SLICE("Origin, Access-Control-Request-Headers, Access-Control-Request-Method"));
    struct cors_request cors = {
        .origin = request_header(request, "origin"),
        /* AWS honours this header outside a preflight too. No web page can set it. */
        .method = request_header(request, "access-control-request-method"),
    };
    if (!cors.origin.ptr || slice_is(request->http->method, "OPTIONS"))
        return true;
    if (!cors.method.ptr)
        cors.method = request->http->method;
    struct slice rules;
    if (!read_rules(request, &rules, err))
        return false;
    apply_rules(request, rules, &cors);
    return true;
}

bool handle_preflight(struct request *request, struct error *err) {
    struct cors_request cors = {
        .origin = request_header(request, "origin"),
        .method = request_header(request, "access-control-request-method"),
        .headers = request_header(request, "access-control-request-headers"),
    };
    if (!cors.origin.ptr || !cors.method.ptr)
        return error_explain(err, ERR_BAD_REQUEST,
                             "OPTIONS needs the headers Origin and Access-Control-Request-Method.");
    if (cors.headers.len > ECHO_BYTES_MAX)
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
    return apply_rules(request, rules, &cors) ? reply_status(request, 200)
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
