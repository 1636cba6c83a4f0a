/* metrics.h writes metrics in Prometheus's text format. There is no registry: each module keeps its
 * own atomic counters.
 *
 * Invariants: Label values come from closed sets in the source, or are names that an operator
 * chose. None comes from a client. One that may hold any character goes through metrics_label.
 *
 * Threads: Counters and histograms are atomic, so any thread may update or read them. */
#pragma once

#include <stdatomic.h>

#include "src/base/slice.h"

typedef _Atomic uint64_t counter_t;

/* Starts a metric family, whose samples follow. `type` is "counter", "gauge" or "histogram". */
void metrics_family(GString *out, const char *name, const char *type, const char *help);
/* `labels` formats the text between the braces. */
void metrics_sample(GString *out, const char *name, uint64_t value, const char *labels, ...)
    PRINTF(4, 5);
/* Returns name="value", escaped and as valid UTF-8. The caller frees it. */
char *metrics_label(const char *name, const char *value);
/* Each of these writes a whole metric family that has one sample. */
void metrics_counter(GString *out, const char *name, const char *help, uint64_t value);
void metrics_gauge(GString *out, const char *name, const char *help, uint64_t value);

enum {
    HISTOGRAM_BOUNDS = 14
};

struct histogram {
    counter_t counts[HISTOGRAM_BOUNDS + 1];
    counter_t sum_us;
};

void histogram_observe(struct histogram *histogram, uint64_t duration_us);
/* Writes the durations in seconds. `labels` must not be empty. */
void histogram_write(GString *out, const char *name, const char *labels,
                     const struct histogram *histogram);
