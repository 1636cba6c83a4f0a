#include "src/placement/replicas.h"

#include "src/pack/chunk_store_internal.h"

bool replicas_require_room(const struct replicas *replicas, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    if (roster->count <= 1)
        return disk_reserve_require(replicas->reserve, err);
    size_t full = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        struct peer_status status = peers_status(cluster_peers(replicas->cluster), member->id);
        full += member->state == MEMBER_ACTIVE && status.is_up && status.gauges[GAUGE_IS_FULL];
    }
    /* Every node stores the metadata, and a majority must keep room to commit deletes. */
    size_t active = roster_count_active(roster);
    return 2 * full < active ||
           error_set(err, ERR_DISK_FULL, "%zu of %zu nodes are full", full, active);
}

member_mask replicas_find_down(const struct replicas *replicas, const struct roster *roster) {
    member_mask down = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (!peers_is_up(cluster_peers(replicas->cluster), roster->members[i].id))
            down |= MEMBER_BIT(i);
    return down;
}

member_mask replicas_find_stalled(const struct replicas *replicas, const struct roster *roster) {
    member_mask stalled = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (peers_status(cluster_peers(replicas->cluster), roster->members[i].id)
                .gauges[GAUGE_IS_STALLED])
            stalled |= MEMBER_BIT(i);
    return stalled;
}

member_mask replicas_own_bit(const struct replicas *replicas, const struct roster *roster) {
    const struct member *own = roster_find(roster, cluster_node_id(replicas->cluster));
    return own ? MEMBER_BIT(own - roster->members) : 0;
}

static bool is_full(const struct drive *drive) {
    return drive->is_full;
}

/* This node's own gauges may be a moment old, so its drives are asked directly. */
static struct node_report report_of(const struct replicas *replicas, uint64_t id) {
    struct peer_status status = peers_status(cluster_peers(replicas->cluster), id);
    struct node_report report = {
        status.is_up, status.gauges[GAUGE_DRIVES_DOWN], status.gauges[GAUGE_DRIVES_FULL],
        status.gauges[GAUGE_DRIVES_DOWN] & ~status.gauges[GAUGE_DRIVES_UNREADABLE]};
    if (id == cluster_node_id(replicas->cluster)) {
        report.drives_down = ~drive_set_select(replicas->drives, drive_is_sound);
        report.drives_failing =
            report.drives_down & drive_set_select(replicas->drives, drive_is_readable);
        report.drives_full = drive_set_select(replicas->drives, is_full);
    }
    /* A node that is full takes nothing, whichever of its disks lacks the room. */
    report.drives_full |= status.gauges[GAUGE_IS_FULL] ? UINT64_MAX : 0;
    return report;
}

struct topology *replicas_topology(const struct replicas *replicas, const struct roster *roster) {
    struct node_report reports[MEMBERS_MAX];
    roster = replicas->offline_roster ? replicas->offline_roster : roster;
    for (size_t i = 0; i < roster->count; i++)
        reports[i] = report_of(replicas, roster->members[i].id);
    return topology_new(roster, reports);
}

void replicas_note_degraded_write(struct replicas *replicas) {
    shortfall_note_write(&replicas->shortfall, replicas->cluster);
    peers_set_gauge(cluster_peers(replicas->cluster), GAUGE_DEGRADED_WRITES,
                    ++replicas->degraded_writes);
}

void replicas_note_weak_extent(struct replicas *replicas, const struct shard_layout *layout) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    shortfall_note_extent(&replicas->shortfall, replicas->cluster, protection_of(topology, layout));
}

/* chunk_store_stats would wait for the index, and so hold up the gauges while a disk hangs. */
void replicas_refresh_shortfall(struct replicas *replicas) {
    shortfall_refresh(&replicas->shortfall, replicas->cluster,
                      replicas->chunk_store->damaged_copies);
}

void replicas_note_shard_event(struct replicas *replicas) {
    peers_raise_gauge(cluster_peers(replicas->cluster), GAUGE_SHARD_EVENTS);
}

uint64_t replicas_stored_bytes(const struct replicas *replicas) {
    return chunk_store_stats(replicas->chunk_store).stored_bytes +
           extent_store_bytes(replicas->extents);
}

uint64_t replicas_count_chunks(const struct replicas *replicas) {
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    struct row row;
    uint64_t stacked;
    struct error ignored;
    if (!extent_store_files(replicas->extents) ||
        !row_get(store_latest(cluster_store(replicas->cluster)), STACKED_CHUNKS_KEY, &arena, &row,
                 &ignored) ||
        !number_decode(row.value, &stacked, &ignored))
        stacked = 0;
    return chunk_store_stats(replicas->chunk_store).chunks +
           stacked * placement_owner_count(roster) / MAX(roster_count_active(roster), 1);
}
