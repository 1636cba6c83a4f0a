/* remotes.c serves the commands that add, list and remove remotes. No reply holds a secret key. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/base/date.h"
#include "src/remote/client.h"

static json_t *describe(const struct remote *remote) {
    const struct remote_record *record = &remote->record;
    return json_pack("{so so so so sb ss}", "name", json_text(remote->name), "url",
                     json_text(record->url), "region", json_text(record->region), "access_key",
                     json_text(record->access_key), "own_authority", record->authority.len > 0,
                     "created", date_iso(record->created_ms).text);
}

bool admin_list_remotes(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    g_autoptr(GArray) remotes = g_array_new(FALSE, FALSE, sizeof(struct remote));
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !remote_list(snapshot, &call->exchange->request.arena, remotes, err))
        return false;
    json_t *rows = json_array();
    for (size_t i = 0; i < remotes->len; i++)
        json_array_append_new(rows, describe(&g_array_index(remotes, struct remote, i)));
    return call_reply(call, json_pack("{so}", "remotes", rows));
}

/* Keys that are limited to some buckets may not list them all, and are right all the same. */
static bool try_keys(const struct admin_call *call, const struct remote *remote,
                     struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_REMOTE_LINK link = {remote, call->node->objects->vault, .stop = &call->service->draining};
    struct remote_reply reply;
    return remote_send(&link, &(struct remote_request){.method = "GET"}, &arena, &reply, err) ||
           slice_is(reply.code, "AccessDenied");
}

/* A remote that does not answer is kept, since its site may be set up later. */
bool admin_add_remote(const struct admin_call *call, struct error *err) {
    const char *name;
    const char *url = NULL;
    const char *access_key = NULL;
    const char *secret_key = NULL;
    const char *region = "us-east-1";
    const char *authority = NULL;
    if (!call_unpack(call, err, "{ss s?s s?s s?s s?s s?s}", "name", &name, "url", &url,
                     "access_key", &access_key, "secret_key", &secret_key, "region", &region,
                     "authority", &authority))
        return false;
    if (!url || !access_key || !secret_key)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A remote needs --url, --access-key and --secret-key.");
    struct remote remote = {slice_of(name),
                            {.url = slice_of(url),
                             .region = slice_of(region),
                             .access_key = slice_trim(slice_of(access_key)),
                             .secret_key = slice_trim(slice_of(secret_key)),
                             .authority = slice_of(authority)}};
    bool is_done = remote_add(call->node->objects, &call->exchange->request.arena, &remote, err);
    if (!call_log(call, is_done, err, "add the remote '%s'", name))
        return false;
    json_t *report = describe(&remote);
    struct error failure;
    bool works = try_keys(call, &remote, &failure);
    json_object_set_new(report, "works", json_boolean(works));
    if (!works)
        json_object_set_new(report, "warning", json_string(error_message(&failure)));
    return call_reply(call, report);
}

bool admin_remove_remote(const struct admin_call *call, struct error *err) {
    const char *name;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = remote_remove(call->node->objects, slice_of(name), err);
    return call_log(call, is_done, err, "remove the remote '%s'", name) &&
           call_reply(call, json_pack("{ss}", "removed", name));
}
