#include "s3api/iam/service.h"

#include "raft/membership/upgrade.h"
#include "s3api/auth/authenticate.h"
#include "s3api/auth/request_context.h"
#include "s3api/core/other_services.h"
#include "s3api/core/request_metrics.h"
#include "s3api/iam/handlers.h"
#include "s3api/xml/xml_write.h"
#include "src/base/log.h"
#include "src/http/bounded_body.h"
#include "src/object/audited.h"

enum {
    /* The longest policy takes three times its size once it is escaped. */
    BODY_BYTES_MAX = 128 * KIB,
    BODY_COPIES = 4,
};

static const char *const namespaces[] = {
    [SERVICE_IAM] = "https://iam.amazonaws.com/doc/2010-05-08/",
    [SERVICE_STS] = "https://sts.amazonaws.com/doc/2011-06-15/",
};

/* Where IAM has another name or status for an error than S3 has. */
static const struct {
    enum error_code code;
    unsigned status;
    const char *name;
} renamed_errors[] = {
    {ERR_BAD_ACCESS_KEY, 403, "InvalidClientTokenId"},
    {ERR_INVALID_TOKEN, 403, "InvalidClientTokenId"},
    {ERR_EXPIRED_TOKEN, 403, "ExpiredToken"},
    {ERR_MALFORMED_POLICY, 400, "MalformedPolicyDocument"},
    {ERR_INVALID_ARGUMENT, 400, "ValidationError"},
    {ERR_TOO_MANY_USERS, 409, "LimitExceeded"},
    {ERR_INTERNAL, 500, "ServiceFailure"},
    {ERR_CORRUPT, 500, "ServiceFailure"},
};

struct state {
    struct request request;
    struct call call;
    struct bounded_body body;
};

static bool begin(struct exchange *exchange, struct error *err) {
    struct state *state = arena_new(&exchange->request.arena, struct state, 1);
    struct request *request = &state->request;
    exchange->state = state;
    request_init(request, exchange);
    state->call = (struct call){.request = request, .arena = request->arena};
    bool is_iam = slice_is(other_services_signed_for(request->http), "iam");
    state->call.service = is_iam ? SERVICE_IAM : SERVICE_STS;
    if (!s3_wait_until_open(request, err))
        return false;
    state->body = (struct bounded_body){
        .bytes_max = BODY_BYTES_MAX, .budget = request->objects->budget, .copies = BODY_COPIES};
    return bounded_body_expect(&state->body, request->http, err);
}

static bool receive(struct exchange *exchange, struct slice bytes, struct error *err) {
    struct state *state = exchange->state;
    return bounded_body_receive(&state->body, bytes, err);
}

/* AWS has no such operation, so only the console's service offers it. */
static const struct operation list_web_roles = {
    "sts:ListRolesForWebIdentity",      sts_list_roles_for_web_identity, ENTITY_ROLE, OF_STS,
    "RoleSessionName WebIdentityToken", "sts:AssumeRoleWithWebIdentity"};

static const char *bare_name(const struct operation *operation) {
    return strchr(operation->name, ':') + 1;
}

static bool find_operation(struct call *call, struct error *err) {
    struct slice action = parameter(&call->parameters, "Action");
    if (!action.len)
        return error_explain(err, ERR_INVALID_ACTION, "A call of IAM or STS needs an Action.");
    const char *service = aws_service_name(call->service);
    const char *name = arena_printf(call->arena, "%s:%s", service, action.ptr);
    for (const struct operation *row = operations; row->name && !call->operation; row++)
        if (g_str_equal(row->name, name))
            call->operation = row;
    if (call->request->service->sign_on_issuer && g_str_equal(list_web_roles.name, name))
        call->operation = &list_web_roles;
    if (call->operation)
        return true;
    if (!other_services_signed_for(call->request->http).len)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Only AssumeRoleWithWebIdentity works without a signature.");
    return error_explain(err, ERR_INVALID_ACTION, "Talus does not support %s.", name);
}

/* A web token's call is anonymous even if it is signed, since keys play no part in it. */
static bool identify(struct call *call, struct slice body, struct error *err) {
    struct request *request = call->request;
    if (call->operation->handle == sts_assume_role_with_web_identity ||
        call->operation == &list_web_roles)
        return true;
    if (!authenticate_call(request, call->service, body, &call->source_secret, err))
        return false;
    const struct principal *principal = &request->caller.principal;
    call->account = principal_account(principal, call->arena);
    /* As at AWS. Such a session could otherwise make itself a key that lasts. */
    return call->service != SERVICE_IAM || !principal->session || principal_is_role(principal) ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "Access denied: a user's session cannot call IAM. Assume a role.");
}

static void start_run(struct call *call) {
    call->context = (struct request_context){0};
    call->is_self_service = false;
    context_add_caller(call->request, &(struct bucket){0}, call->arena, &call->context);
    call->context.values[CONTEXT_OWNER] = call->account.id;
    g_string_truncate(call->out, 0);
}

static bool decide(struct decision *decision, void *context, struct error *err) {
    struct call *call = context;
    call->decision = decision;
    call->arena = decision->arena;
    start_run(call);
    bool is_done = call->operation->handle(call, err);
    call->decision = NULL;
    call->arena = call->request->arena;
    return is_done;
}

/* Takes the parameters in the order of the operation's row, which begins with the entity, so that
 * no long value can push that out of the field. Policies, descriptions and the members of lists,
 * such as tags, are left out. No other parameter of IAM holds a secret. */
static struct slice audit_detail(const struct call *call) {
    GString *detail = g_string_new(NULL);
    for (struct slice names = slice_of(call->operation->parameters); names.len;) {
        const char *name = arena_copy(call->arena, slice_split(&names, ' ')).ptr;
        struct slice value = parameter(&call->parameters, name);
        if (value.len && !g_str_equal(name, "Description") && !g_str_has_suffix(name, "Document"))
            g_string_append_printf(detail, "%s%s=%s", detail->len ? " " : "", name, value.ptr);
    }
    return arena_take(call->arena, detail);
}

static bool run(struct call *call, struct error *err) {
    struct request *request = call->request;
    const struct objects *objects = request->objects;
    enum operation_effect effect = call->operation->effect;
    if (effect == OF_STS) {
        start_run(call);
        return call->operation->handle(call, err);
    }
    read_view_close(&request->view);
    if (effect == READS)
        return cluster_transact_as_is(objects->cluster, decide, call, err);
    if (request->service->read_only)
        return error_code(err, ERR_READ_ONLY);
    request_name_actor(request, call->operation->name);
    request->actor->detail = audit_detail(call);
    return upgrade_require(objects->cluster, FORMAT_2, "A change through IAM", err) &&
           (effect != CREATES || replicas_require_room(objects->replicas, err)) &&
           audited_transact(objects, decide, call, err);
}

static void start_reply(struct exchange *exchange, unsigned status, const char *root) {
    const struct state *state = exchange->state;
    exchange->reply.status = status;
    reply_header(exchange, "Content-Type", "text/xml");
    reply_header(exchange, "Cache-Control", "no-store");
    reply_header(exchange, "x-amzn-RequestId", exchange->id);
    g_string_printf(exchange->reply.body, XML_DECLARATION "<%s xmlns=\"%s\">", root,
                    namespaces[state ? state->call.service : SERVICE_STS]);
}

static void write_reply(struct exchange *exchange, const struct call *call) {
    const char *root = arena_printf(call->arena, "%sResponse", bare_name(call->operation));
    const char *result = arena_printf(call->arena, "%sResult", bare_name(call->operation));
    GString *out = exchange->reply.body;
    start_reply(exchange, 200, root);
    xml_open(out, result);
    slice_append(out, slice_of_string(call->out));
    xml_close(out, result);
    xml_open(out, "ResponseMetadata");
    xml_text(out, "RequestId", exchange->id);
    xml_close(out, "ResponseMetadata");
    xml_close(out, root);
}

static bool finish(struct exchange *exchange, struct error *err) {
    struct state *state = exchange->state;
    struct call *call = &state->call;
    struct request *request = &state->request;
    g_autoptr(GString) out = g_string_new(NULL);
    call->out = out;
    if (!bounded_body_end(&state->body, err))
        return false;
    struct slice body = slice_of_string(state->body.bytes);
    bool is_done =
        call_parameters_read(request->http->query, body, call->arena, &call->parameters, err) &&
        find_operation(call, err) && read_view_open(&request->view, request->objects, err) &&
        identify(call, body, err) &&
        call_parameters_require_known(&call->parameters, call->operation->parameters, err) &&
        run(call, err);
    read_view_close(&request->view);
    if (is_done)
        write_reply(exchange, call);
    call->out = NULL;
    return is_done;
}

static void refuse(struct exchange *exchange, const struct error *err) {
    unsigned status = error_status(err);
    const char *name = error_name(err);
    for (size_t i = 0; i < G_N_ELEMENTS(renamed_errors); i++) {
        if (renamed_errors[i].code == err->code) {
            status = renamed_errors[i].status;
            name = renamed_errors[i].name;
        }
    }
    GString *out = exchange->reply.body;
    start_reply(exchange, status, "ErrorResponse");
    xml_open(out, "Error");
    xml_text(out, "Type", status >= 500 ? "Receiver" : "Sender");
    xml_text(out, "Code", name);
    xml_text(out, "Message", error_message(err));
    xml_close(out, "Error");
    xml_text(out, "RequestId", exchange->id);
    xml_close(out, "ErrorResponse");
}

static bool is_change_in_console(const struct call *call) {
    const struct request *request = call->request;
    return request->service->is_for_console && request->caller.user.ptr &&
           (call->operation->effect == WRITES || call->operation->effect == CREATES);
}

static void end(struct exchange *exchange) {
    const struct s3_service *service = exchange->service;
    struct state *state = exchange->state;
    if (!state)
        return;
    const struct call *call = &state->call;
    struct slice user = state->request.caller.user;
    bounded_body_release(&state->body);
    request_metrics_count_call(service->request_metrics, call->service == SERVICE_IAM,
                               exchange->reply.status);
    if (service->logs_requests || is_change_in_console(call))
        log_request_info(exchange->id, "%s: %s by %.*s from %s: status %u",
                         aws_service_name(call->service),
                         call->operation ? bare_name(call->operation) : "Other",
                         SLICE_ARGS(user.ptr ? user : SLICE("nobody")),
                         exchange_client_address(exchange), exchange->reply.status);
}

struct front_end iam_front_end(struct s3_service *service) {
    return (struct front_end){begin, receive, finish, refuse, end, .service = service};
}
