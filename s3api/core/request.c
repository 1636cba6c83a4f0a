#include "s3api/core/request.h"

#include "s3api/auth/authorizer.h"
#include "s3api/core/service.h"
#include "s3api/form/form.h"
#include "s3api/object/encryption_headers.h"
#include "s3api/replication/replica_body.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/sessions/principal.h"
#include "src/object/audited.h"

void request_init(struct request *request, struct exchange *exchange) {
    request->exchange = exchange;
    request->http = &exchange->request;
    request->arena = &exchange->request.arena;
    request->service = exchange->service;
    request->actor = arena_new(request->arena, struct actor, 1);
    request->objects = request->service->objects;
}

void request_release(struct request *request) {
    replica_body_free(g_steal_pointer(&request->replica_body));
    attempt_close(g_steal_pointer(&request->attempt));
    reader_close(g_steal_pointer(&request->reader));
    read_view_close(&request->view);
    form_free(g_steal_pointer(&request->form));
    authorizer_free(g_steal_pointer(&request->authorizer));
    g_clear_pointer(&request->spool, spool_free);
    if (request->document)
        g_string_free(g_steal_pointer(&request->document), TRUE);
    encryption_wipe(request);
    lease_release(&request->lease);
}

struct slice request_header(const struct request *request, const char *name) {
    struct slice value = http_header(request->http, name);
    return value.len ? value : NO_SLICE;
}

bool request_number(const struct request *request, const char *name, uint64_t fallback,
                    uint64_t *out, struct error *err) {
    struct slice text = http_query(request->http, name);
    *out = fallback;
    if (text.len && !slice_to_number(text, 10, out))
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s is not a number of 0 or more.", name);
    return true;
}

bool request_page_size(const struct request *request, const char *name, uint64_t *out,
                       struct error *err) {
    if (!request_number(request, name, PAGE_ENTRIES_MAX, out, err))
        return false;
    *out = MIN(*out, PAGE_ENTRIES_MAX);
    return true;
}

bool request_part_number(const struct request *request, uint16_t *out, struct error *err) {
    uint64_t number;
    if (!request_number(request, "partNumber", 0, &number, err) || number < 1 || number > PARTS_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "partNumber must be 1 to %d.", PARTS_MAX);
    *out = (uint16_t)number;
    return true;
}

void request_name_actor(struct request *request, const char *operation) {
    /* Only the session says which person has acted under a role, so it outranks the way. */
    struct slice session = principal_session_text(&request->caller.principal, request->arena);
    *request->actor = (struct actor){
        .operation = slice_of(operation),
        .user_id = request->caller.principal.id,
        .access_key = request->caller.access_key,
        .session = !session.ptr && request->service->is_for_console ? SLICE("console") : session,
        .address = slice_of(exchange_client_address(request->exchange)),
        .request_id = slice_of(request->exchange->id),
        .bucket = request->name.bucket,
        .key = request->name.key,
    };
}

struct cause request_cause(const struct request *request, enum event_kind kind) {
    const struct actor *actor = request->actor;
    return (struct cause){kind, request->caller.user, actor->address, actor->request_id};
}

struct upload_name request_upload_name(const struct request *request) {
    return (struct upload_name){request->name, request->upload.id};
}

bool request_is_secure(const struct request *request) {
    const struct exchange *exchange = request->exchange;
    return request->service->is_secure && (exchange->tls_version || !exchange->bypasses_proxies);
}

static struct slice prefixed_header(const struct request *request, const char *prefix,
                                    const char *name) {
    return http_header(request->http,
                       arena_join(request->arena, slice_of(prefix), slice_of(name)).ptr);
}

static bool read_since(const struct request *request, const char *prefix, const char *name,
                       struct since *out, struct error *err) {
    struct slice text = prefixed_header(request, prefix, name);
    out->given = date_parse_http(text, &out->unix_ms);
    if (text.ptr && !out->given && !http_is_read(request->http))
        return error_explain(err, ERR_INVALID_ARGUMENT, "%s%s is not an HTTP date.", prefix, name);
    return true;
}

bool request_conditions(const struct request *request, const char *prefix, struct conditions *out,
                        struct error *err) {
    *out = (struct conditions){.if_match = prefixed_header(request, prefix, "if-match")};
    out->if_none_match = prefixed_header(request, prefix, "if-none-match");
    /* An empty If-None-Match would match nothing, so the write would go ahead as if there were no
     * condition. */
    if (slice_is(out->if_none_match, "") && !http_is_read(request->http))
        return error_explain(err, ERR_INVALID_ARGUMENT, "%sif-none-match is empty.", prefix);
    return read_since(request, prefix, "if-modified-since", &out->if_modified_since, err) &&
           read_since(request, prefix, "if-unmodified-since", &out->if_unmodified_since, err);
}

bool check_key(struct slice key, struct error *err) {
    return key.len <= KEY_BYTES_MAX || error_code(err, ERR_KEY_TOO_LONG);
}

bool read_version_id(struct slice text, struct version_id *storage, const struct version_id **out,
                     struct error *err) {
    *out = text.ptr ? storage : NULL;
    return !text.ptr || version_id_parse(text, storage) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "Invalid version id specified.");
}

void reply_keep_header(struct request *request, const char *name, struct slice value) {
    if (!request->kept_headers)
        request->kept_headers = g_string_new(NULL);
    pair_list_add(request->kept_headers, slice_of(name), value);
}

void reply_add_kept_headers(struct request *request) {
    struct slice list = request->kept_headers ? slice_of_string(request->kept_headers) : NO_SLICE;
    struct slice name;
    struct slice value;
    while (pair_list_next(&list, &name, &value))
        reply_header(request->exchange, arena_copy(request->arena, name).ptr,
                     arena_copy(request->arena, value).ptr);
}

void reply_version(struct request *request, const char *name, enum versioning versioning,
                   struct version_id id) {
    if (versioning)
        reply_header(request->exchange, name, version_id_text(id).text);
}

GString *reply_xml(struct request *request, const char *root) {
    reply_status(request, 200);
    reply_header(request->exchange, "Content-Type", "application/xml");
    xml_begin(request->exchange->reply.body, root);
    return request->exchange->reply.body;
}

bool reply_status(struct request *request, unsigned status) {
    request->exchange->reply.status = status;
    return true;
}
