/* request_metrics.h counts and times S3 requests by operation, and writes the results as Prometheus
 * text.
 *
 * Threads: The counters are atomic, so any thread may count or read them. */
#pragma once

#include "src/base/slice.h"

struct route;
struct request_metrics;

struct request_metrics *request_metrics_new(void);
void request_metrics_free(struct request_metrics *metrics);

/* `route` may be NULL, and `status` is 0 if the client left before an answer. */
void request_metrics_count(struct request_metrics *metrics, const struct route *route,
                           unsigned status, uint64_t duration_us);
/* Counts a request to the website listener, as the operation Website. */
void request_metrics_count_visit(struct request_metrics *metrics, unsigned status,
                                 uint64_t duration_us);
/* Counts a call of IAM, or else of STS. */
void request_metrics_count_call(struct request_metrics *metrics, bool is_iam, unsigned status);
/* Counts the bytes of request and reply bodies. */
void request_metrics_count_bytes(struct request_metrics *metrics, size_t received, size_t sent);

struct request_metrics_totals {
    uint64_t requests;
    uint64_t failures; /* Requests with a status of 500 or above. */
    uint64_t received_bytes;
    uint64_t sent_bytes;
};

struct request_metrics_totals request_metrics_totals(const struct request_metrics *metrics);
void request_metrics_write(const struct request_metrics *metrics, GString *out);
