/* front_ends.h starts and stops a node's HTTP listeners: S3, admin, and optionally websites,
 * channels and KV.
 *
 * Threads: One thread starts, opens and stops them. The servers run requests on threads of their
 * own. */
#pragma once

#include "s3api/core/service.h"
#include "src/admin/service.h"
#include "src/apps/channel/service.h"
#include "src/base/io/listener.h"
#include "src/http/h2/dual_server.h"
#include "src/node/node_settings.h"

enum {
    URL_SIZE = sizeof "https://" + sizeof((struct listener){0}.address)
};

/* A zeroed struct is stopped. It must not move once started, since the servers point into it. */
struct front_ends {
    char s3_url[URL_SIZE];
    char admin_url[URL_SIZE];
    char website_url[URL_SIZE];
    struct request_metrics *request_metrics;
    struct s3_service s3;
    struct s3_service console_s3;
    struct s3_service websites;
    struct admin_service admin;
    struct channel_service channels;
    struct kv_service kv;
    struct dual_server *kv_server;
    struct http_server *s3_server;
    struct http_server *website_server;
    struct http_server *channel_server;
    struct http_server *admin_server;
};

/* Starts listening. The front ends do not use `objects` until front_ends_open. Call front_ends_stop
 * afterwards, even if this fails. */
MUST_USE bool front_ends_start(struct front_ends *ends, const struct node_settings *settings,
                               const struct objects *objects, struct error *err);
void front_ends_open(struct front_ends *ends);
/* Lets running requests end. The caller still has to free request_metrics. */
void front_ends_stop(struct front_ends *ends);
