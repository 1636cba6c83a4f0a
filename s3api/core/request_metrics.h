/* request_metrics.h: counts and times S3 requests by operation.
 * Threads: Any. */
#pragma once

#include "src/base/slice.h"

struct route;
struct traffic;

struct traffic *traffic_new(void);
void traffic_free(struct traffic *traffic);

/* `route` may be NULL, and `status` is 0 if the client left before an answer. */
void traffic_count(struct traffic *traffic, const struct route *route, unsigned status,
                   uint64_t duration_us);
/* Of bodies. */
void traffic_count_bytes(struct traffic *traffic, size_t received, size_t sent);

struct traffic_totals {
    uint64_t requests;
    uint64_t failures; /* Those with a status from 500 on. */
    uint64_t received_bytes;
    uint64_t sent_bytes;
};

struct traffic_totals traffic_totals(const struct traffic *traffic);
void traffic_write_metrics(const struct traffic *traffic, GString *out);
