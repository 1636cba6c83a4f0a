/* metadata.c handles KV Connect's metadata exchange, the first request of a client, by which it
 * learns the protocol version and the endpoints. */
#include <jansson.h>

#include "src/apps/kv/call.h"
#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/http/sign/bearer.h"

/* A client of version 1 sends no body. */
static bool choose_version(struct slice body, json_int_t *out, struct error *err) {
    json_auto_t *request = json_loadb(body.ptr, body.len, 0, NULL);
    const json_t *versions = json_object_get(request, "supportedVersions");
    *out = body.len ? 0 : 1;
    for (size_t i = 0; i < json_array_size(versions); i++) {
        json_int_t version = json_integer_value(json_array_get(versions, i));
        if (version <= KV_VERSION_MAX)
            *out = MAX(*out, version);
    }
    return *out > 0 ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The body is {\"supportedVersions\": [...]}, with a version from 1 to %d.",
                         KV_VERSION_MAX);
}

/* Version 1 needs absolute URLs. Later versions get only paths, which stay right behind a proxy. */
static bool find_origin(const struct kv_call *call, json_int_t version, const char **out,
                        struct error *err) {
    struct slice host = http_header(&call->exchange->request, "host");
    *out = version > 1
               ? ""
               : arena_printf(call->arena, "%s://%.*s", call->service->is_secure ? "https" : "http",
                              SLICE_ARGS(host));
    return version > 1 || (host.len && g_str_is_ascii(*out)) ||
           error_explain(err, ERR_INVALID_REQUEST, "Version 1 needs a Host header.");
}

bool kv_handle_metadata(struct kv_call *call, struct error *err) {
    json_int_t version;
    const char *origin;
    if (!choose_version(slice_of_string(call->body.bytes), &version, err) ||
        !find_origin(call, version, &origin, err))
        return false;
    const struct channel *database = &call->database;
    const char *url = arena_printf(call->arena, "%s/%.*s", origin, SLICE_ARGS(database->name));
    json_t *endpoints = json_pack("[{ss ss} {ss+ ss}]", "url", url, "consistency", "strong", "url",
                                  url, "/eventual", "consistency", "eventual");
    struct slice token = bearer_token(&call->exchange->request);
    /* The token does not expire, but the answer needs a date. It lies far ahead, since a client
     * whose clock is past it would repeat this request without pause. */
    struct date_text expiry = date_iso(clock_wall_ms() + 7 * DAY_MS);
    json_auto_t *answer =
        json_pack("{sI ss so ss% ss}", "version", version, "databaseId",
                  message_id_make(database->record.generation, 0).text, "endpoints", endpoints,
                  "token", token.ptr, token.len, "expiresAt", expiry.text);
    g_autofree char *text = json_dumps(answer, JSON_COMPACT);
    call->exchange->reply.status = 200;
    reply_header(call->exchange, "Content-Type", "application/json");
    reply_header(call->exchange, "Cache-Control", "no-store");
    g_string_append(call->exchange->reply.body, text);
    return true;
}
