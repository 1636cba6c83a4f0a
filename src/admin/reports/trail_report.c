#include "src/admin/reports/trail_report.h"

#include "keys/schema/hlc.h"
#include "src/admin/reports/fields.h"
#include "src/base/clock.h"
#include "src/base/metrics.h"
#include "src/trail/state.h"

/* Each array is by part. */
struct figures {
    struct trail_state state;
    uint64_t entries[TRAIL_PARTS];
    uint64_t bytes[TRAIL_PARTS];
    uint64_t max_bytes[TRAIL_PARTS];
    uint64_t oldest_ms[TRAIL_PARTS]; /* 0 for an empty part. */
};

static bool read_figures(struct snapshot *snapshot, struct arena *arena, struct figures *out,
                         struct error *err) {
    if (!trail_state_read(snapshot, arena, &out->state, err))
        return false;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        const struct trail_marks *marks = &out->state.parts[part];
        uint64_t oldest;
        if (!trail_find_oldest(snapshot, &out->state, part, &oldest, err))
            return false;
        out->entries[part] = marks->tail.count - marks->floor.count;
        out->bytes[part] = trail_part_bytes(marks);
        out->max_bytes[part] = trail_part_max_bytes(&out->state.settings, part);
        out->oldest_ms[part] = feed_position_ms(oldest);
    }
    return true;
}

static json_t *describe_part(const struct figures *figures, enum trail_part part) {
    json_t *out = json_pack("{ss}", "part", trail_part_names[part]);
    json_object_set_new(out, "oldest", json_date(figures->oldest_ms[part]));
    set_number(out, "entries", figures->entries[part]);
    set_number(out, "bytes", figures->bytes[part]);
    set_number(out, "max_bytes", figures->max_bytes[part]);
    set_number(out, "trimmed_entries", figures->state.parts[part].floor.count);
    return out;
}

bool trail_report_describe(struct snapshot *snapshot, json_t **out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct figures figures;
    if (!read_figures(snapshot, &arena, &figures, err))
        return false;
    const struct trail_state *state = &figures.state;
    const struct trail_settings *settings = &state->settings;
    json_int_t age_seconds = (json_int_t)(settings->max_age_ms / SECOND_MS);
    json_t *parts = json_array();
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        json_array_append_new(parts, describe_part(&figures, part));
    *out = json_pack("{sI so so}", "max_bytes", (json_int_t)settings->max_bytes, "max_age_seconds",
                     age_seconds ? json_integer(age_seconds) : json_null(), "channel",
                     json_text(state->has_channel ? settings->channel : NO_SLICE));
    if (state->has_channel)
        set_number(*out, "unsent_entries", trail_count_unsent(state));
    json_object_set_new(*out, "parts", parts);
    return true;
}

static void write_by_part(GString *out, const char *name, const char *help,
                          const uint64_t values[TRAIL_PARTS]) {
    metrics_family(out, name, "gauge", help);
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        metrics_sample(out, name, values[part], "part=\"%s\"", trail_part_names[part]);
}

bool trail_report_metrics(struct cluster *cluster, GString *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    struct figures figures;
    if (!read_figures(snapshot, &arena, &figures, err))
        return false;
    uint64_t now_ms = hlc_to_ms(cluster_now(cluster));
    uint64_t seconds[TRAIL_PARTS] = {0};
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        if (figures.oldest_ms[part])
            seconds[part] = (now_ms - MIN(figures.oldest_ms[part], now_ms)) / SECOND_MS;
    write_by_part(out, "talus_audit_entries", "Entries in the audit trail.", figures.entries);
    write_by_part(out, "talus_audit_bytes", "Their size, before compression.", figures.bytes);
    write_by_part(out, "talus_audit_max_bytes", "The size above which the oldest are trimmed.",
                  figures.max_bytes);
    write_by_part(out, "talus_audit_oldest_age_seconds", "How far back the trail reaches.",
                  seconds);
    metrics_gauge(out, "talus_audit_unsent_entries", "Entries that its channel has yet to get.",
                  trail_count_unsent(&figures.state));
    return true;
}
