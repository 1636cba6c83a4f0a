#include "src/node/front_ends.h"

#include "s3api/iam/service.h"
#include "s3api/website/service.h"
#include "src/base/log.h"
#include "src/iam/sessions/last_use.h"

enum {
    ADMIN_CONNECTIONS_MAX = 256,
    DRAIN_PATIENCE_MS = 30 * SECOND_MS,
    ADMIN_DRAIN_PATIENCE_MS = 5 * SECOND_MS,
};

static bool is_loopback(const struct listener *listener) {
    return g_str_has_prefix(listener->address, "127.") ||
           g_str_has_prefix(listener->address, "[::1]");
}

static void set_up_services(struct front_ends *ends, const struct node_settings *settings,
                            const struct objects *objects) {
    ends->request_metrics = request_metrics_new();
    ends->s3 = (struct s3_service){
        .objects = objects,
        .root = settings->root,
        .read_only = settings->read_only,
        .refuses_sigv2 = settings->refuses_sigv2,
        .logs_requests = settings->logs_requests,
        .request_metrics = ends->request_metrics,
        .last_uses = settings->read_only ? NULL : last_uses_start(objects),
    };
    ends->console_s3 = ends->s3;
    ends->console_s3.is_for_console = true;
    ends->console_s3.sign_on_issuer = settings->oidc_client.issuer_url;
    ends->console_s3.refuses_sigv2 = true;
    ends->console_s3.is_secure = settings->has_admin_tls || settings->is_behind_tls_proxy;
    ends->console_s3.identities = iam_front_end(&ends->console_s3);
    ends->s3.domain = settings->domain;
    ends->s3.health = admin_front_end(&ends->admin);
    ends->s3.identities = iam_front_end(&ends->s3);
    ends->s3.is_secure = settings->certificate || settings->is_behind_tls_proxy;
    ends->websites = (struct s3_service){
        .objects = objects,
        .is_secure = ends->s3.is_secure,
        .logs_requests = settings->logs_requests,
        .request_metrics = ends->request_metrics,
    };
    ends->channels.objects = objects;
    ends->kv.objects = objects;
    ends->kv.is_secure = ends->s3.is_secure;
    ends->admin.root = settings->root;
    ends->admin.read_only = settings->read_only;
    ends->admin.s3_url = ends->s3_url;
    ends->admin.oidc_client = settings->oidc_client;
    ends->admin.console_s3 = s3_front_end(&ends->console_s3);
}

static bool listen_at(const char *address, bool has_tls, struct listener *out, char url[URL_SIZE],
                      struct error *err) {
    if (!listener_open(address, out, err))
        return false;
    g_snprintf(url, URL_SIZE, "%s://%s", has_tls ? "https" : "http", out->address);
    return true;
}

static bool start_websites(struct front_ends *ends, const struct node_settings *settings,
                           struct error *err) {
    struct listener listener;
    if (!listen_at(settings->website_listen, settings->certificate, &listener, ends->website_url,
                   err))
        return false;
    log_info("listening: websites at %s", ends->website_url);
    ends->admin.website_url = ends->website_url;
    return http_server_start(listener.fd, settings->client_limits, settings->certificate,
                             website_front_end(&ends->websites), &ends->website_server, err);
}

static bool start_channels(struct front_ends *ends, const struct node_settings *settings,
                           struct error *err) {
    struct listener listener;
    char url[URL_SIZE];
    if (!listen_at(settings->channel_listen, settings->certificate, &listener, url, err))
        return false;
    log_info("listening: channels at %s", url);
    return http_server_start(listener.fd, settings->client_limits, settings->certificate,
                             channel_front_end(&ends->channels), &ends->channel_server, err);
}

static bool start_kv(struct front_ends *ends, const struct node_settings *settings,
                     struct error *err) {
    struct listener listener;
    char url[URL_SIZE];
    if (!listen_at(settings->kv_listen, settings->certificate, &listener, url, err))
        return false;
    log_info("listening: KV at %s", url);
    return dual_server_start(listener.fd, settings->client_limits, settings->certificate,
                             kv_front_end(&ends->kv), &ends->kv_server, err);
}

bool front_ends_start(struct front_ends *ends, const struct node_settings *settings,
                      const struct objects *objects, struct error *err) {
    struct listener s3;
    struct listener admin;
    set_up_services(ends, settings, objects);
    if (!listen_at(settings->listen, settings->certificate, &s3, ends->s3_url, err) ||
        !listen_at(settings->admin_listen, settings->has_admin_tls, &admin, ends->admin_url, err))
        return false;
    log_info("listening: S3 at %s, admin at %s", ends->s3_url, ends->admin_url);
    if (settings->certificate && !settings->has_admin_tls && !is_loopback(&admin))
        log_warning("the admin listener has no TLS: add --admin-tls, or use a network you trust");
    struct http_limits admin_limits = settings->client_limits;
    admin_limits.connections_max = ADMIN_CONNECTIONS_MAX;
    /* Websites start first, since the admin listener tells their address. */
    return (!settings->website_listen || start_websites(ends, settings, err)) &&
           http_server_start(admin.fd, admin_limits,
                             settings->has_admin_tls ? settings->certificate : NULL,
                             admin_front_end(&ends->admin), &ends->admin_server, err) &&
           http_server_start(s3.fd, settings->client_limits, settings->certificate,
                             s3_front_end(&ends->s3), &ends->s3_server, err) &&
           (!settings->channel_listen || start_channels(ends, settings, err)) &&
           (!settings->kv_listen || start_kv(ends, settings, err));
}

void front_ends_open(struct front_ends *ends) {
    ends->s3.is_open = true;
    ends->console_s3.is_open = true;
    ends->websites.is_open = true;
    ends->channels.is_open = true;
    ends->kv.is_open = true;
    ends->admin.is_open = true;
}

void front_ends_stop(struct front_ends *ends) {
    /* KV and channels stop first, since their clients ask again at once when a wait is cut
     * short. */
    dual_server_stop(ends->kv_server, DRAIN_PATIENCE_MS);
    http_server_stop(ends->channel_server, DRAIN_PATIENCE_MS);
    http_server_stop(ends->website_server, DRAIN_PATIENCE_MS);
    http_server_stop(ends->s3_server, DRAIN_PATIENCE_MS);
    http_server_stop(ends->admin_server, ADMIN_DRAIN_PATIENCE_MS);
    last_uses_stop(g_steal_pointer(&ends->s3.last_uses));
}
