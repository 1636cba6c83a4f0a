#include "s3api/auth/authenticate.h"

#include "s3api/auth/presigned_headers.h"
#include "s3api/core/service.h"
#include "src/base/clock.h"
#include "src/http/sign/sigv2.h"
#include "src/iam/sessions/session.h"

bool authenticate_find_key(struct request *request, struct slice access_key, struct slice token,
                           struct key_holder *out, struct error *err) {
    const struct credentials *root = &request->service->root;
    struct key_search search = {request->objects,
                                request->view.snapshot,
                                {slice_of(root->access_key), slice_of(root->secret_key)},
                                request->arena};
    return session_find_holder(&search, access_key, token, out, err);
}

void authenticate_note_use(const struct request *request, enum aws_service service) {
    const struct caller *caller = &request->caller;
    if (caller->user.ptr)
        last_uses_note(request->service->last_uses, &caller->principal, caller->access_key,
                       service);
}

static struct slice session_token(const struct http_request *http) {
    struct slice token = http_header(http, "x-amz-security-token");
    if (!token.len)
        token = http_query(http, "X-Amz-Security-Token");
    return token.len ? token : http_query(http, "x-amz-security-token");
}

static bool accept_v4(struct request *request, const struct claim *claim,
                      struct signature_chain *chain, struct key_holder *holder, struct error *err) {
    if (!authenticate_find_key(request, claim->access_key, session_token(request->http), holder,
                               err) ||
        !sigv4_verify_claim(request->http, claim, holder->secret.ptr, chain, err))
        return false;
    request->caller = (struct caller){
        .user = holder->user,
        .signing = claim->is_presigned ? SIGNED_IN_QUERY : SIGNED_IN_HEADER,
        .signed_at_ms = claim->signed_at_ms,
        .principal = holder->principal,
        .access_key = claim->access_key,
    };
    return true;
}

bool authenticate_call(struct request *request, enum aws_service service, struct slice body,
                       struct slice *source_secret, struct error *err) {
    struct sha256 hash = sha256_of(body);
    struct slice digits = arena_copy(request->arena, slice_of(sha256_hex(&hash).text));
    struct claim claim;
    struct signature_chain chain;
    struct key_holder holder;
    if (!claim_read_for_body(request->http, aws_service_name(service), digits, clock_wall_ms(),
                             &claim, err) ||
        !accept_v4(request, &claim, &chain, &holder, err))
        return false;
    *source_secret = holder.principal.session ? holder.source_secret : holder.secret;
    authenticate_note_use(request, service);
    return true;
}

static bool verify_v4(struct request *request, struct signature_chain *chain, struct error *err) {
    struct claim claim;
    struct key_holder holder;
    /* The console names buckets in its own way, so a URL that was presigned for S3 must not work
     * there. */
    const char *service = request->service->is_for_console ? "console" : "s3";
    return claim_read(request->http, service, clock_wall_ms(), &claim, err) &&
           accept_v4(request, &claim, chain, &holder, err);
}

/* Whether a query parameter selects the operation, so that SigV2 must sign it. Otherwise a URL
 * presigned for a PUT could also set the object's retention. list-type is exempt, because no client
 * signs it and it only picks the form of a listing. */
static bool picks_route(const char *parameter) {
    if (!parameter[0] || g_str_equal(parameter, "list-type"))
        return false;
    for (size_t i = 0; i < route_count; i++)
        if (g_str_equal(parameter, routes[i].shape.subresource) ||
            g_strcmp0(parameter, routes[i].parameter) == 0)
            return true;
    return false;
}

static struct sigv2_resource resource_of(const struct request *request) {
    const struct object_name *name = &request->name;
    bool path_is_key = slice_equal(slice_skip(request->http->path, 1), name->key);
    return (struct sigv2_resource){name->bucket, name->key, name->bucket.len && path_is_key,
                                   picks_route};
}

/* Each of these query parameters would become a header of the object, and SigV2 signs none of
 * them. */
static bool refuse_unsigned_headers(const struct http_request *http, struct error *err) {
    static const char *const names[] = {"cache-control", "content-disposition", "content-encoding",
                                        "content-language", NULL};
    for (size_t i = 0; i < http->query->len; i++) {
        g_autofree char *name = g_ascii_strdown(field_at(http->query, i)->name.ptr, -1);
        if (g_strv_contains(names, name))
            return error_explain(
                err, ERR_BAD_SIGNATURE,
                "Signature Version 2 does not cover the parameter %s. Please use " SIGV4_ALGORITHM
                ".",
                name);
    }
    return true;
}

static bool verify_v2(struct request *request, struct error *err) {
    if (request->service->refuses_sigv2)
        return claim_demand_v4(err);
    struct sigv2_resource resource = resource_of(request);
    struct sigv2_claim claim;
    struct key_holder holder;
    if (!sigv2_read(request->http, clock_wall_ms(), &claim, err) ||
        !authenticate_find_key(request, claim.access_key, session_token(request->http), &holder,
                               err) ||
        !presigned_headers_move_v2(request->http, err))
        return false;
    /* A query parameter may just have replaced the date header. The signature's fields are read
     * again, so that the date that is verified is also the date whose age is checked. */
    if (!claim.is_presigned && !sigv2_read(request->http, clock_wall_ms(), &claim, err))
        return false;
    if (!sigv2_verify(request->http, &claim, &resource, holder.secret, err) ||
        !refuse_unsigned_headers(request->http, err))
        return false;
    request->caller = (struct caller){
        .user = holder.user,
        .signing = claim.is_presigned ? SIGNED_IN_QUERY : SIGNED_IN_HEADER,
        .is_v2 = true,
        .signed_at_ms = claim.signed_at_ms,
        .principal = holder.principal,
        .access_key = claim.access_key,
    };
    return true;
}

static bool admit_anonymous(const struct http_request *http, enum target target,
                            struct error *err) {
    if (session_token(http).len)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "The request has a session token, but no signature.");
    /* Anybody could otherwise make a link that shows a public object as a web page. */
    for (size_t i = 0; i < http->query->len && target == ON_OBJECT && http_is_read(http); i++)
        if (g_str_has_prefix(field_at(http->query, i)->name.ptr, "response-"))
            return error_explain(err, ERR_INVALID_REQUEST,
                                 "The response-* parameters need a signed request.");
    return true;
}

/* Sets request->caller. Leaves `chain` alone unless the signature is SigV4. */
static bool identify(struct request *request, enum target target, struct signature_chain *chain,
                     struct error *err) {
    enum scheme scheme;
    if (!claim_scheme(request->http, &scheme, err))
        return false;
    if (scheme == SCHEME_NONE)
        return admit_anonymous(request->http, target, err);
    bool is_genuine =
        scheme == SCHEME_V2 ? verify_v2(request, err) : verify_v4(request, chain, err);
    authenticate_note_use(request, SERVICE_S3);
    return is_genuine;
}

bool authenticate(struct request *request, enum target target, struct error *err) {
    struct http_request *http = request->http;
    struct signature_chain chain = {.payload_hash = SLICE(UNSIGNED_PAYLOAD)};
    /* A browser sends a preflight with the query of the request that will follow, so a signature in
     * that query is not the preflight's own. */
    bool is_preflight = slice_is(http->method, "OPTIONS");
    return (is_preflight || identify(request, target, &chain, err)) &&
           presigned_headers_move(http, err) && payload_begin(&request->payload, http, &chain, err);
}
