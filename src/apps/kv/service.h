/* service.h: the front end for Deno's KV Connect.
 * Invariants: Every key that a request names is put behind its database's scope.
 *             Clients send a write again after a 5xx, so that is given only if it surely did not
 *             commit. */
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

/* It must outlive its server. */
struct kv_service {
    const struct objects *objects;
    bool is_secure;
    atomic_bool is_open; /* The objects are not touched before. */
    struct budget replies;
    counter_t outcomes[KV_OUTCOMES];
    counter_t watches;
};

struct front_end kv_front_end(struct kv_service *service);
void kv_write_metrics(const struct kv_service *service, GString *out);
