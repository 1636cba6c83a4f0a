#include "src/admin/call_actor.h"

#include "keys/records/bucket_record.h"
#include "src/object/audited.h"

/* A URL is not among these, since it may hold a token. */
static const char *const public_fields[] = {
    "access", "access_key", "buckets", "channel", "destination", "expires",
    "group",  "groups",     "name",    "owner",   "path",        "policies",
    "region", "remote",     "role",    "user",    NULL,
};

static void add_detail(GString *detail, const char *name, struct slice value) {
    g_string_append_printf(detail, "%s%s=%.*s", detail->len ? " " : "", name, SLICE_ARGS(value));
}

static void add_field(GString *detail, const char *name, const json_t *value) {
    bool is_public = g_strv_contains(public_fields, name);
    if (json_is_string(value) && is_public) {
        add_detail(detail, name, slice_of(json_string_value(value)));
    } else if (is_public || json_is_boolean(value) || json_is_number(value)) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        add_detail(detail, name, slice_of(text));
    }
}

static void describe_arguments(const struct admin_call *call, bool names_bucket,
                               struct actor *actor) {
    struct http_request *http = &call->exchange->request;
    GString *detail = g_string_new(NULL);
    if (names_bucket)
        actor->bucket = call->name;
    else if (call->name.len)
        add_detail(detail, "name", call->name);
    const char *name;
    json_t *value;
    json_object_foreach(call->fields, name, value) {
        if (g_str_equal(name, "bucket") || (names_bucket && g_str_equal(name, "name")))
            actor->bucket = slice_of(json_string_value(value));
        else
            add_field(detail, name, value);
    }
    if (slice_is(http_query(http, "force"), "true"))
        g_string_append(detail, detail->len ? " " TRAIL_FORCED : TRAIL_FORCED);
    actor->detail = arena_take(&http->arena, detail);
}

void call_actor_attach(struct admin_call *call, const struct admin_route *route) {
    struct exchange *exchange = call->exchange;
    struct arena *arena = &exchange->request.arena;
    const char *path = route->path + strlen("/admin/");
    bool deletes = g_str_equal(route->method, "DELETE");
    call->actor = arena_new(arena, struct actor, 1);
    *call->actor = (struct actor){
        .operation = slice_of(arena_printf(arena, "admin:%s%s", path, deletes ? "delete" : "")),
        .user_id = SLICE(ROOT_USER),
        .access_key = slice_of(call->service->root.access_key),
        .address = slice_of(exchange_client_address(exchange)),
        .request_id = slice_of(exchange->id),
    };
    describe_arguments(call, g_str_has_prefix(path, "buckets/"), call->actor);

    struct node_parts *node = arena_alloc(arena, sizeof *node);
    *node = *call->node;
    node->objects = audited_as(node->objects, call->actor, arena);
    call->node = node;
}
