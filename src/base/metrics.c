#include "src/base/metrics.h"

#include <inttypes.h>

static const uint64_t bounds_us[HISTOGRAM_BOUNDS] = {
    100,   250,    500,    1000,    2500,    5000,     10000,
    25000, 100000, 250000, 1000000, 2500000, 10000000, 60000000,
};

void metrics_family(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_sample(GString *out, const char *name, uint64_t value, const char *labels, ...) {
    g_string_append_printf(out, "%s{", name);
    va_list arguments;
    va_start(arguments, labels);
    g_string_append_vprintf(out, labels, arguments);
    va_end(arguments);
    g_string_append_printf(out, "} %" PRIu64 "\n", value);
}

char *metrics_label(const char *name, const char *value) {
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    GString *label = g_string_new(name);
    g_string_append(label, "=\"");
    for (const char *at = valid; *at; at++) {
        if (strchr("\\\"\n", *at))
            g_string_append_c(label, '\\');
        g_string_append_c(label, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(label, '"');
    return g_string_free(label, FALSE);
}

void metrics_counter(GString *out, const char *name, const char *help, uint64_t value) {
    metrics_family(out, name, "counter", help);
    g_string_append_printf(out, "%s %" PRIu64 "\n", name, value);
}

void metrics_gauge(GString *out, const char *name, const char *help, uint64_t value) {
    metrics_family(out, name, "gauge", help);
    g_string_append_printf(out, "%s %" PRIu64 "\n", name, value);
}

void histogram_observe(struct histogram *histogram, uint64_t duration_us) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && duration_us > bounds_us[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum_us += duration_us;
}

void histogram_write(GString *out, const char *name, const char *labels,
                     const struct histogram *histogram) {
    g_autofree char *bucket_name = g_strconcat(name, "_bucket", NULL);
    uint64_t count = 0;
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++) {
        count += histogram->counts[i];
        double bound = (double)bounds_us[i] / 1e6;
        metrics_sample(out, bucket_name, count, "%s,le=\"%g\"", labels, bound);
    }
    count += histogram->counts[HISTOGRAM_BOUNDS];
    metrics_sample(out, bucket_name, count, "%s,le=\"+Inf\"", labels);
    g_string_append_printf(out, "%s_sum{%s} %.6f\n", name, labels, (double)histogram->sum_us / 1e6);
    g_string_append_printf(out, "%s_count{%s} %" PRIu64 "\n", name, labels, count);
}
