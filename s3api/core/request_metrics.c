#include "s3api/core/request_metrics.h"

#include "s3api/core/routes.h"
#include "src/base/metrics.h"

enum {
    STATUS_OK = 200,
    STATUS_CLIENT_LEFT = 499, /* As nginx logs it. */
    STATUS_FAILURE = 500,
    STATUS_END = 600,
};

struct route_counts {
    counter_t by_status[STATUS_END];
    struct histogram durations;
};

struct request_metrics {
    struct route_counts *operations; /* One for each route, and then the two below. */
    counter_t calls[2][STATUS_END];  /* Of STS and of IAM. */
    counter_t received_bytes;
    counter_t sent_bytes;
};

#define OTHER_POSITION route_count
#define WEBSITE_POSITION (route_count + 1)
#define POSITIONS (route_count + 2)

struct request_metrics *request_metrics_new(void) {
    struct request_metrics *metrics = g_new0(struct request_metrics, 1);
    metrics->operations = g_new0(struct route_counts, POSITIONS);
    return metrics;
}

void request_metrics_free(struct request_metrics *metrics) {
    g_free(metrics->operations);
    g_free(metrics);
}

static void count_at(struct route_counts *operation, unsigned status, uint64_t duration_us) {
    g_assert(status < STATUS_END);
    operation->by_status[status ? status : STATUS_CLIENT_LEFT]++;
    histogram_observe(&operation->durations, duration_us);
}

void request_metrics_count(struct request_metrics *metrics, const struct route *route,
                           unsigned status, uint64_t duration_us) {
    size_t position = route ? (size_t)(route - routes) : OTHER_POSITION;
    count_at(&metrics->operations[position], status, duration_us);
}

void request_metrics_count_visit(struct request_metrics *metrics, unsigned status,
                                 uint64_t duration_us) {
    count_at(&metrics->operations[WEBSITE_POSITION], status, duration_us);
}

void request_metrics_count_call(struct request_metrics *metrics, bool is_iam, unsigned status) {
    g_assert(status < STATUS_END);
    metrics->calls[is_iam][status ? status : STATUS_CLIENT_LEFT]++;
}

void request_metrics_count_bytes(struct request_metrics *metrics, size_t received, size_t sent) {
    if (received)
        metrics->received_bytes += received;
    if (sent)
        metrics->sent_bytes += sent;
}

struct request_metrics_totals request_metrics_totals(const struct request_metrics *metrics) {
    struct request_metrics_totals totals = {.received_bytes = metrics->received_bytes,
                                            .sent_bytes = metrics->sent_bytes};
    for (size_t i = 0; i < POSITIONS; i++) {
        for (unsigned status = STATUS_OK; status < STATUS_END; status++) {
            uint64_t count = metrics->operations[i].by_status[status];
            totals.requests += count;
            totals.failures += status >= STATUS_FAILURE ? count : 0;
        }
    }
    return totals;
}

static const char *operation_name(size_t position) {
    if (position < route_count)
        return routes[position].name;
    return position == WEBSITE_POSITION ? "Website" : "Other";
}

static void write_calls(const struct request_metrics *metrics, GString *out) {
    const char *name = "talus_identity_requests_total";
    metrics_family(out, name, "counter", "Calls of IAM and STS that have ended, by HTTP status.");
    for (size_t is_iam = 0; is_iam < G_N_ELEMENTS(metrics->calls); is_iam++) {
        for (unsigned status = STATUS_OK; status < STATUS_END; status++) {
            uint64_t count = metrics->calls[is_iam][status];
            if (count || status == STATUS_OK)
                metrics_sample(out, name, count, "service=\"%s\",status=\"%u\"",
                               is_iam ? "iam" : "sts", status);
        }
    }
}

void request_metrics_write(const struct request_metrics *metrics, GString *out) {
    write_calls(metrics, out);
    metrics_counter(out, "talus_s3_received_bytes_total", "Bytes of request bodies.",
                    metrics->received_bytes);
    metrics_counter(out, "talus_s3_sent_bytes_total", "Bytes of reply bodies.",
                    metrics->sent_bytes);
    const char *name = "talus_s3_requests_total";
    metrics_family(out, name, "counter", "S3 requests that have ended, by HTTP status.");
    for (size_t i = 0; i < POSITIONS; i++) {
        for (unsigned status = STATUS_OK; status < STATUS_END; status++) {
            uint64_t count = metrics->operations[i].by_status[status];
            if (count)
                metrics_sample(out, name, count, "operation=\"%s\",status=\"%u\"",
                               operation_name(i), status);
        }
    }
    name = "talus_s3_request_duration_seconds";
    metrics_family(out, name, "histogram", "From a request's first line to its reply's last byte.");
    for (size_t i = 0; i < POSITIONS; i++) {
        g_autofree char *labels = g_strdup_printf("operation=\"%s\"", operation_name(i));
        histogram_write(out, name, labels, &metrics->operations[i].durations);
    }
}
