#include "src/admin/reports/channel_report.h"

#include "src/apps/message/retention.h"
#include "src/base/metrics.h"

/* clang-format off */
static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[] = {
    {"talus_channel_messages",             "gauge",   "Messages in a channel."},
    {"talus_channel_stored_bytes",         "gauge",   "What those messages take."},
    {"talus_channel_appended_total",       "counter", "Messages written to a channel since it was created."},
    {"talus_channel_undelivered_messages", "gauge",   "Messages that a channel's webhook has not taken."},
};
/* clang-format on */

bool channel_report_metrics(const struct objects *objects, GString *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct channel *channels;
    size_t count;
    uint64_t deleted;
    if (!channel_list(snapshot, &arena, &channels, &count, err) ||
        !retention_count_deleted(snapshot, count, &deleted, err))
        return false;
    metrics_gauge(out, "talus_channels_to_clear", "Deleted channels whose rows are still there.",
                  deleted);
    struct channel_totals *totals = arena_new(&arena, struct channel_totals, count);
    for (size_t i = 0; i < count; i++)
        if (!channel_read_totals(snapshot, &channels[i], &totals[i], err))
            return false;
    for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
        metrics_family(out, families[family].name, families[family].type, families[family].help);
        for (size_t i = 0; i < count; i++) {
            uint64_t values[] = {totals[i].messages, totals[i].bytes, totals[i].appended,
                                 totals[i].undelivered};
            metrics_sample(out, families[family].name, values[family], "channel=\"%.*s\"",
                           SLICE_ARGS(channels[i].name));
        }
    }
    return true;
}
