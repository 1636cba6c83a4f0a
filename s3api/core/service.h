/* service.h is the S3 front end that the HTTP server calls. It routes, authenticates and authorizes
 * a request, runs its handler, and renders any error. To follow a request through s3api/, start at
 * begin() in service.c.
 *
 * Invariants: No handler runs, and no byte of an upload is kept, before the authorizer has allowed
 * the request.
 *
 * Threads: Many threads serve requests through one service at once. They change only
 * `request_metrics` and `replies`, which are thread-safe. */
#pragma once

#include "s3api/core/request_metrics.h"
#include "src/http/exchange.h"
#include "src/http/sign/sigv4.h"
#include "src/object/objects.h"

/* The service must outlive the HTTP server that calls it. */
struct s3_service {
    const struct objects *objects;
    struct credentials root;
    const char *domain; /* A request to BUCKET.domain names that bucket. May be NULL. */
    bool read_only;
    bool is_secure; /* The listener speaks TLS, or a proxy in front of it does. */
    bool refuses_sigv2;
    bool logs_requests;
    /* This service shares its web origin with the console. It therefore logs every change, and
     * keeps browsers from displaying an object. */
    bool is_for_console;
    const char *sign_on_issuer; /* The URL of the provider of the console's users, or NULL. */
    struct request_metrics *request_metrics;
    struct front_end health;     /* Answers MinIO's health checks, unless it is zeroed. */
    struct front_end identities; /* Serves IAM and STS, unless it is zeroed. */
    struct last_uses *last_uses; /* May be NULL. */
    atomic_bool is_open;   /* Until it is set, requests get a 503 and never touch `objects`. */
    struct budget replies; /* The memory for long replies. The caller leaves it zeroed. */
};

struct front_end s3_front_end(struct s3_service *service);

struct request;
/* Waits briefly for a starting node, because most starts finish sooner than a refused client would
 * retry. Only then are the node's services there, so this also gives the request its copy of them.
 */
MUST_USE bool s3_wait_until_open(struct request *request, struct error *err);

/* The handler of a copy or of CompleteMultipartUpload calls this once, before its slow step, so
 * that a 200 can go out while it works. See early_reply.h. */
void s3_allow_early_reply(struct request *request);
