/* service.h: the S3 front end: it routes and authenticates a request, runs its handler, and
 * renders its error.
 * Invariants: No handler runs, and no byte of an upload is kept, before the guard has allowed it.
 */
#pragma once

#include "s3api/core/request_metrics.h"
#include "src/http/exchange.h"
#include "src/http/sign/sigv4.h"
#include "src/object/objects.h"

/* It must outlive its server. */
struct s3_service {
    const struct objects *objects;
    struct credentials root;
    const char *domain; /* A request to BUCKET.domain names that bucket. May be NULL. */
    bool read_only;
    bool is_secure; /* It speaks TLS, or a proxy in front of it does. */
    bool refuses_sigv2;
    bool logs_requests;
    /* It shares its origin with the console. So it admits only the root keys, logs what they
     * change, and lets no browser show an object. */
    bool is_for_console;
    struct slice master_key; /* 32 bytes, or absent. */
    struct request_metrics *request_metrics;
    atomic_bool is_open;   /* Until it is set, `objects` is not touched, and the answer is 503. */
    struct budget replies; /* Left zeroed by the caller. */
};

struct front_end s3_front_end(struct s3_service *service);

struct request;
/* A copy or a completion calls it once, before its long part: see early_reply.h. */
void s3_allow_early_reply(struct request *request);
