#include "src/admin/reports/quota_report.h"

#include "src/base/metrics.h"
#include "src/object/quota/survey.h"

enum {
    /* This many of the largest buckets have series, and as many of those nearest their quota. */
    RANKED_BUCKETS = 100,
};

#define NEARLY_FULL 0.9

static double fullness(struct quota quota) {
    return quota.limit_bytes ? (double)quota.used_bytes / (double)quota.limit_bytes : -1;
}

static int largest_first(const void *a, const void *b) {
    uint64_t first = (*(const struct surveyed_bucket *const *)a)->quota.used_bytes;
    uint64_t second = (*(const struct surveyed_bucket *const *)b)->quota.used_bytes;
    return (first < second) - (first > second);
}

static int fullest_first(const void *a, const void *b) {
    double first = fullness((*(const struct surveyed_bucket *const *)a)->quota);
    double second = fullness((*(const struct surveyed_bucket *const *)b)->quota);
    return (first < second) - (first > second);
}

/* The sort is stable, so ties go by name, and the choice stays the same from scrape to scrape. */
static void keep_first(GPtrArray *buckets, GCompareFunc order) {
    g_ptr_array_sort(buckets, order);
    g_ptr_array_set_size(buckets, (int)MIN(buckets->len, RANKED_BUCKETS));
}

static GPtrArray *choose_buckets(const struct quota_survey *survey) {
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) limited = g_ptr_array_new();
    for (size_t i = 0; i < survey->buckets->len; i++) {
        struct surveyed_bucket *bucket = &g_array_index(survey->buckets, struct surveyed_bucket, i);
        g_ptr_array_add(chosen, bucket);
        if (bucket->quota.limit_bytes)
            g_ptr_array_add(limited, bucket);
    }
    keep_first(chosen, largest_first);
    keep_first(limited, fullest_first);
    for (size_t i = 0; i < limited->len; i++)
        if (!g_ptr_array_find(chosen, limited->pdata[i], NULL))
            g_ptr_array_add(chosen, limited->pdata[i]);
    return chosen;
}

static void write_sample(GString *out, const char *name, const struct surveyed_bucket *bucket,
                         uint64_t value) {
    g_autofree char *label = metrics_label("bucket", bucket->name.ptr);
    metrics_sample(out, name, value, "%s", label);
}

static void write_buckets(GString *out, const GPtrArray *chosen) {
    /* clang-format off */
    static const struct {
        enum usage_field field;
        const char *name;
        const char *help;
    } gauges[] = {
        {USAGE_OBJECTS,    "talus_bucket_objects",             "Objects in the bucket."},
        {USAGE_VERSIONS,   "talus_bucket_noncurrent_versions", "Its older versions and delete markers."},
        {USAGE_PART_BYTES, "talus_bucket_upload_bytes",        "The parts of its open uploads."},
    };
    /* clang-format on */
    const struct surveyed_bucket *const *buckets = (void *)chosen->pdata;
    for (size_t row = 0; row < G_N_ELEMENTS(gauges); row++) {
        metrics_family(out, gauges[row].name, "gauge", gauges[row].help);
        for (size_t i = 0; i < chosen->len; i++)
            write_sample(out, gauges[row].name, buckets[i],
                         buckets[i]->usage.fields[gauges[row].field]);
    }
    metrics_family(out, "talus_bucket_used_bytes", "gauge",
                   "All its versions and the parts of its open uploads, as a quota counts them.");
    for (size_t i = 0; i < chosen->len; i++)
        write_sample(out, "talus_bucket_used_bytes", buckets[i], buckets[i]->quota.used_bytes);
    metrics_family(out, "talus_bucket_quota_bytes", "gauge", "Its quota, if it has one.");
    for (size_t i = 0; i < chosen->len; i++)
        if (buckets[i]->quota.limit_bytes)
            write_sample(out, "talus_bucket_quota_bytes", buckets[i],
                         buckets[i]->quota.limit_bytes);
}

static void write_nearly_full(GString *out, const struct quota_survey *survey) {
    uint64_t buckets = 0;
    uint64_t users = 0;
    for (size_t i = 0; i < survey->buckets->len; i++)
        if (fullness(g_array_index(survey->buckets, struct surveyed_bucket, i).quota) >=
            NEARLY_FULL)
            buckets++;
    for (size_t i = 0; i < survey->users->len; i++)
        if (fullness(g_array_index(survey->users, struct surveyed_user, i).quota) >= NEARLY_FULL)
            users++;
    const char *name = "talus_quotas_nearly_full";
    metrics_family(out, name, "gauge", "Quotas of which 90% or more is used.");
    metrics_sample(out, name, buckets, "kind=\"bucket\"");
    metrics_sample(out, name, users, "kind=\"user\"");
}

bool quota_report_metrics(struct cluster *cluster, GString *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    AUTO_QUOTA_SURVEY survey = {0};
    if (!quota_survey_take(snapshot, &survey, err))
        return false;
    g_autoptr(GPtrArray) chosen = choose_buckets(&survey);
    write_buckets(out, chosen);
    write_nearly_full(out, &survey);
    return true;
}
