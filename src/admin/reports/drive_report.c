#include "src/admin/reports/drive_report.h"

#include <stddef.h>

#include "raft/membership/upgrade.h"
#include "src/admin/reports/drive_listing.h"
#include "src/admin/reports/fields.h"
#include "src/base/clock.h"

static json_t *number_if(bool is_known, uint64_t number) {
    return is_known ? json_integer((json_int_t)number) : json_null();
}

static json_t *describe(const struct member *member, const struct drive_entry *entry) {
    bool has_answered = entry->path != NULL;
    json_t *row = json_pack("{so so so ss}", "node", json_id(member->id), "zone",
                            json_text(slice_of(member->zone)), "path",
                            has_answered ? json_path(entry->path) : json_null(), "state",
                            drive_state_names[entry->state]);
    json_object_set_new(row, "size_bytes", number_if(entry->size_bytes, entry->size_bytes));
    json_object_set_new(row, "free_bytes",
                        number_if(has_answered && !entry->away_ms, entry->free_bytes));
    json_object_set_new(row, "held_bytes", number_if(has_answered, entry->held_bytes));
    json_object_set_new(row, "errors", number_if(has_answered, entry->errors));
    json_object_set_new(row, "away_seconds", number_if(entry->away_ms, entry->away_ms / SECOND_MS));
    json_object_set_new(row, "id", json_id(entry->id));
    json_object_set_new(row, "cause", *entry->cause ? json_path(entry->cause) : json_null());
    return row;
}

/* Lets the status spare the nodes whose gauges show nothing wrong. */
static bool may_have_trouble(const struct topology *topology, uint64_t node) {
    for (const struct topology_drive *drive = topology->drives;
         drive < topology->drives + topology->count; drive++)
        if (drive->node == node &&
            (!drive->is_up || drive->is_full || (drive->is_draining && drive->id != node)))
            return true;
    return false;
}

static json_t *list_drives(const struct replicas *replicas, bool only_troubled) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    json_t *rows = json_array();
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        if (only_troubled && member->id != cluster_node_id(replicas->cluster) &&
            !may_have_trouble(topology, member->id))
            continue;
        AUTO_ARENA arena = {0};
        struct drive_listing listing;
        drive_listing_of_member(replicas, roster, member, &arena, &listing);
        for (size_t i = 0; i < listing.count; i++)
            if (!only_troubled || listing.entries[i].state != DRIVE_STATE_OK)
                json_array_append_new(rows, describe(member, &listing.entries[i]));
    }
    return rows;
}

json_t *drive_report_list(const struct node_parts *node) {
    return json_pack("{so}", "drives", list_drives(node->objects->replicas, false));
}

static void warn_of_neighbours(const struct drive_set *drives, json_t *warnings) {
    FOR_EACH_DRIVE(drive, drives) {
        const struct drive *neighbour = drive_set_find_neighbour(drives, drive);
        if (!neighbour || neighbour->slot > drive->slot || drive->role > DRIVE_ACTIVE)
            continue;
        g_autofree char *text =
            g_strdup_printf("The drives %s and %s lie on one file system, and would fail together.",
                            neighbour->path, drive->path);
        json_array_append_new(warnings, json_path(text));
    }
}

static void warn_of_format(struct cluster *cluster, json_t *warnings) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    bool is_asked = false;
    for (size_t i = 0; i < roster->count; i++)
        is_asked |= peers_status(cluster_peers(cluster), roster->members[i].id)
                        .gauges[GAUGE_ASKS_FOR_LAYOUT] != 0;
    struct error err;
    if (is_asked && !upgrade_require(cluster, FORMAT_2, "Using --drive, --zone or --parity", &err))
        json_array_append_new(warnings, json_path(error_message(&err)));
}

void drive_report_add_troubles(const struct node_parts *node, json_t *report) {
    const struct replicas *replicas = node->objects->replicas;
    json_t *warnings = json_array();
    warn_of_format(replicas->cluster, warnings);
    warn_of_neighbours(replicas->drives, warnings);
    json_object_set_new(report, "warnings", warnings);
    json_object_set_new(report, "drives_not_in_order", list_drives(replicas, true));
}

/* Drives that share a file system share its room. */
static bool is_first_on_file_system(const struct drive_set *drives, const struct drive *drive) {
    FOR_EACH_DRIVE(other, drives) {
        if (other->slot < drive->slot && drive_is_in_service(other) && drive->device &&
            other->device == drive->device)
            return false;
    }
    return true;
}

void drive_report_add_room(const struct node_parts *node, json_t *report) {
    const struct replicas *replicas = node->objects->replicas;
    AUTO_ARENA arena = {0};
    struct drive_entry sum = {0};
    FOR_EACH_DRIVE(drive, replicas->drives) {
        if (!drive_is_in_service(drive) || !is_first_on_file_system(replicas->drives, drive))
            continue;
        struct drive_entry entry = drive_listing_describe(replicas, drive, &arena);
        sum.size_bytes += entry.size_bytes;
        sum.free_bytes += entry.free_bytes;
        sum.reserve_bytes += entry.reserve_bytes;
    }
    set_number(report, "drives_size_bytes", sum.size_bytes);
    set_number(report, "drives_free_bytes", sum.free_bytes);
    set_number(report, "drives_reserve_bytes", sum.reserve_bytes);
}

/* clang-format off */
static const struct drive_metric {
    const char *name;
    const char *type;
    size_t offset;
    const char *help;
} drive_metrics[] = {
    {"talus_drive_size_bytes",    "gauge",   offsetof(struct drive_entry, size_bytes),    "The size of a drive's file system."},
    {"talus_drive_free_bytes",    "gauge",   offsetof(struct drive_entry, free_bytes),    "Its free space."},
    {"talus_drive_reserve_bytes", "gauge",   offsetof(struct drive_entry, reserve_bytes), "The free space below which it takes no new data."},
    {"talus_drive_held_bytes",    "gauge",   offsetof(struct drive_entry, held_bytes),    "The shards and the chunks in packs that it holds."},
    {"talus_drive_errors_total",  "counter", offsetof(struct drive_entry, errors),        "Its reads and writes that have failed."},
};
/* clang-format on */

void drive_report_metrics(const struct node_parts *node, GString *out) {
    AUTO_ARENA arena = {0};
    struct drive_listing listing;
    drive_listing_of_own(node->objects->replicas, &arena, &listing);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < listing.count; i++)
        g_ptr_array_add(labels, metrics_label("drive", listing.entries[i].path));
    metrics_family(out, "talus_drive_state", "gauge", "1 for a drive's state, 0 for the others.");
    for (size_t i = 0; i < listing.count; i++)
        for (enum drive_state state = 0; state < DRIVE_STATE_DOWN; state++)
            metrics_sample(out, "talus_drive_state", state == listing.entries[i].state,
                           "%s,state=\"%s\"", (char *)labels->pdata[i], drive_state_names[state]);
    for (const struct drive_metric *metric = drive_metrics;
         metric < drive_metrics + G_N_ELEMENTS(drive_metrics); metric++) {
        metrics_family(out, metric->name, metric->type, metric->help);
        for (size_t i = 0; i < listing.count; i++)
            metrics_sample(out, metric->name,
                           G_STRUCT_MEMBER(uint64_t, &listing.entries[i], metric->offset), "%s",
                           (char *)labels->pdata[i]);
    }
}
