#include "src/admin/routes.h"

#include "src/admin/handlers.h"

/* clang-format off */
static const struct admin_route routes[] = {
    {"GET",    "/",                         ALWAYS,           admin_console_page},
    {"GET",    "/console",                  ALWAYS,           admin_console_page},
    {"GET",    "/console/",                 ALWAYS,           admin_console_file},
    {"GET",    "/health/live",              ALWAYS,           admin_live},
    {"GET",    "/health/ready",             ONCE_STARTED,     admin_ready},
    {"GET",    "/minio/health/live",        ALWAYS,           admin_live},
    {"GET",    "/minio/health/ready",       ONCE_STARTED,     admin_ready},
    {"GET",    "/minio/health/cluster",     ONCE_STARTED,     admin_cluster_health},
    {"GET",    "/minio/health/cluster/read", ONCE_STARTED,    admin_cluster_health},
    {"GET",    "/metrics",                  ONCE_STARTED,     admin_metrics},
    {"GET",    "/admin/status",             WITH_ROOT_KEYS,   admin_status},
    {"GET",    "/admin/timeline",           WITH_ROOT_KEYS,   admin_timeline},
    {"GET",    "/admin/endpoint",           WITH_ROOT_KEYS,   admin_endpoint},
    {"GET",    "/admin/gc",                 WITH_ROOT_KEYS,   admin_gc_status},
    {"POST",   "/admin/gc/run",             WITH_ROOT_KEYS,   admin_gc_run},
    {"POST",   "/admin/lifecycle/run",      WITH_ROOT_KEYS,   admin_lifecycle_run},
    {"GET",    "/admin/damage",             WITH_ROOT_KEYS,   admin_damage},
    {"GET",    "/admin/scrub",              WITH_ROOT_KEYS,   admin_scrub_status},
    {"POST",   "/admin/scrub/run",          WITH_SIGNED_BODY, admin_scrub_run},
    {"GET",    "/admin/repack",             WITH_ROOT_KEYS,   admin_repack_status},
    {"POST",   "/admin/repack/run",         WITH_ROOT_KEYS,   admin_repack_run},
    {"POST",   "/admin/backup/hold",        WITH_SIGNED_BODY, admin_keep_hold},
    {"POST",   "/admin/backup/release",     WITH_SIGNED_BODY, admin_release_hold},
    {"GET",    "/admin/backup/state",       WITH_ROOT_KEYS,   admin_send_state},
    {"POST",   "/admin/backup/chunks",      WITH_SIGNED_BODY, admin_send_chunks},
    {"POST",   "/admin/resume",             WITH_ROOT_KEYS,   admin_resume},
    {"GET",    "/admin/buckets",            WITH_ROOT_KEYS,   admin_list_buckets},
    {"POST",   "/admin/buckets/create",     WITH_SIGNED_BODY, admin_create_bucket},
    {"POST",   "/admin/buckets/allow",      WITH_SIGNED_BODY, admin_allow},
    {"POST",   "/admin/buckets/disallow",   WITH_SIGNED_BODY, admin_disallow},
    {"DELETE", "/admin/buckets/",           WITH_ROOT_KEYS,   admin_delete_bucket},
    {"GET",    "/admin/users",              WITH_ROOT_KEYS,   admin_list_users},
    {"POST",   "/admin/users/create",       WITH_SIGNED_BODY, admin_create_user},
    {"POST",   "/admin/users/set",          WITH_SIGNED_BODY, admin_set_user},
    {"POST",   "/admin/users/rotate",       WITH_SIGNED_BODY, admin_rotate},
    {"POST",   "/admin/users/drop-old-key", WITH_SIGNED_BODY, admin_drop_old_key},
    {"POST",   "/admin/users/disable",      WITH_SIGNED_BODY, admin_disable_user},
    {"POST",   "/admin/users/enable",       WITH_SIGNED_BODY, admin_enable_user},
    {"POST",   "/admin/users/delete",       WITH_SIGNED_BODY, admin_delete_user},
    {"GET",    "/admin/users/",             WITH_ROOT_KEYS,   admin_show_user},
    {"POST",   "/admin/users/confine",      WITH_SIGNED_BODY, admin_confine_user},
    {"POST",   "/admin/users/release",      WITH_SIGNED_BODY, admin_release_user},
    {"GET",    "/admin/keys",               WITH_ROOT_KEYS,   admin_list_keys},
    {"GET",    "/admin/keys/",              WITH_ROOT_KEYS,   admin_show_key},
    {"POST",   "/admin/keys/add",           WITH_LONG_BODY,   admin_add_key},
    {"POST",   "/admin/keys/disable",       WITH_SIGNED_BODY, admin_disable_key},
    {"POST",   "/admin/keys/enable",        WITH_SIGNED_BODY, admin_enable_key},
    {"POST",   "/admin/keys/remove",        WITH_SIGNED_BODY, admin_remove_key},
    {"GET",    "/admin/groups",             WITH_ROOT_KEYS,   admin_list_groups},
    {"GET",    "/admin/groups/",            WITH_ROOT_KEYS,   admin_show_group},
    {"POST",   "/admin/groups/create",      WITH_SIGNED_BODY, admin_create_group},
    {"POST",   "/admin/groups/delete",      WITH_SIGNED_BODY, admin_delete_group},
    {"POST",   "/admin/groups/add",         WITH_SIGNED_BODY, admin_add_member},
    {"POST",   "/admin/groups/remove",      WITH_SIGNED_BODY, admin_remove_member},
    {"GET",    "/admin/policies",           WITH_ROOT_KEYS,   admin_list_policies},
    {"GET",    "/admin/policies/",          WITH_ROOT_KEYS,   admin_show_policy},
    {"POST",   "/admin/policies/put",       WITH_LONG_BODY,   admin_put_policy},
    {"POST",   "/admin/policies/delete",    WITH_SIGNED_BODY, admin_delete_policy},
    {"POST",   "/admin/policies/attach",    WITH_SIGNED_BODY, admin_attach_policy},
    {"POST",   "/admin/policies/detach",    WITH_SIGNED_BODY, admin_detach_policy},
    {"POST",   "/admin/iam/import/policy",  WITH_LONG_BODY,   admin_import_policy},
    {"POST",   "/admin/iam/import/group",   WITH_LONG_BODY,   admin_import_group},
    {"POST",   "/admin/iam/import/user",    WITH_LONG_BODY,   admin_import_user},
    {"POST",   "/admin/iam/import/key",     WITH_LONG_BODY,   admin_import_key},
    {"GET",    "/admin/channels",           WITH_ROOT_KEYS,   admin_list_channels},
    {"POST",   "/admin/channels/create",    WITH_SIGNED_BODY, admin_create_channel},
    {"POST",   "/admin/channels/set",       WITH_SIGNED_BODY, admin_set_channel},
    {"POST",   "/admin/channels/attach",    WITH_SIGNED_BODY, admin_attach_webhook},
    {"POST",   "/admin/channels/detach",    WITH_SIGNED_BODY, admin_detach_webhook},
    {"DELETE", "/admin/channels/",          WITH_ROOT_KEYS,   admin_delete_channel},
    {"GET",    "/admin/kv",                 WITH_ROOT_KEYS,   admin_list_databases},
    {"POST",   "/admin/kv/create",          WITH_SIGNED_BODY, admin_create_database},
    {"DELETE", "/admin/kv/",                WITH_ROOT_KEYS,   admin_delete_database},
    {"GET",    "/admin/remotes",            WITH_ROOT_KEYS,   admin_list_remotes},
    {"POST",   "/admin/remotes/add",        WITH_SIGNED_BODY, admin_add_remote},
    {"POST",   "/admin/remotes/remove",     WITH_SIGNED_BODY, admin_remove_remote},
    {"GET",    "/admin/du/",                WITH_ROOT_KEYS,   admin_du},
    {"GET",    "/admin/nodes",              WITH_ROOT_KEYS,   admin_list_nodes},
    {"DELETE", "/admin/nodes/",             WITH_ROOT_KEYS,   admin_remove_node},
    {"GET",    "/admin/drives",             WITH_ROOT_KEYS,   admin_list_drives},
    {"POST",   "/admin/drives/add",         WITH_SIGNED_BODY, admin_add_drive},
    {"POST",   "/admin/drives/replace",     WITH_SIGNED_BODY, admin_replace_drive},
    {"POST",   "/admin/drives/remove",      WITH_SIGNED_BODY, admin_remove_drive},
    {"GET",    "/admin/drives/drain/",      WITH_ROOT_KEYS,   admin_await_drain},
};
/* clang-format on */

const struct admin_route *admin_route_find(const struct http_request *request, struct slice *name) {
    const char *method = http_is_read(request) ? "GET" : request->method.ptr;
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        const struct admin_route *route = &routes[i];
        *name = request->path;
        if (g_str_equal(method, route->method) && slice_take_prefix(name, route->path) &&
            (name->len > 0) == g_str_has_suffix(route->path + 1, "/"))
            return route;
    }
    return NULL;
}
