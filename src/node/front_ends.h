/* front_ends.h: a node's listeners for clients and operators. */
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

/* Zeroed, they are stopped. They must not move. */
struct front_ends {
    char s3_url[URL_SIZE];
    char admin_url[URL_SIZE];
    struct request_metrics *request_metrics;
    struct s3_service s3;
    struct s3_service console_s3;
    struct admin_service admin;
    struct channel_service channels;
    struct kv_service kv;
    struct dual_server *kv_server;
    struct http_server *s3_server;
    struct http_server *channel_server;
    struct http_server *admin_server;
};

/* They touch no object until front_ends_open. After a failure too, end with front_ends_stop. */
MUST_USE bool front_ends_start(struct front_ends *ends, const struct node_settings *settings,
                               const struct objects *objects, struct error *err);
void front_ends_open(struct front_ends *ends);
/* Lets running requests end. The caller still has to free the traffic. */
void front_ends_stop(struct front_ends *ends);
