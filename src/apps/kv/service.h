/* service.h is the front end for KV Connect, the protocol by which Deno reaches a remote key-value
 * database. It routes each request and checks the database's token.
 *
 * Invariants: Every key that a request names is prefixed with its database's scope, so a request
 * cannot reach other rows. Clients repeat a write after a 5xx, so a write gets a 5xx only if it
 * certainly did not commit.
 *
 * Threads: The threads of all connections and streams share the service. */
#pragma once

#include "src/base/metrics.h"
#include "src/http/exchange.h"
#include "src/object/objects.h"

enum kv_outcome {
    KV_READ,
    KV_COMMITTED,
    KV_CHECK_FAILED,
    KV_UNKNOWN,
    KV_REFUSED,
    KV_FAILED,
    KV_OUTCOMES
};

/* The service must outlive the server that runs it. */
struct kv_service {
    const struct objects *objects;
    bool is_secure;
    atomic_bool is_open; /* Until this is set, requests are refused and `objects` is not used. */
    struct budget replies;
    counter_t outcomes[KV_OUTCOMES];
    counter_t watches;
};

struct front_end kv_front_end(struct kv_service *service);
void kv_write_metrics(const struct kv_service *service, GString *out);
