#include "src/node/drive_upkeep.h"

#include "raft/membership/membership.h"
#include "raft/membership/upgrade.h"
#include "src/base/clock.h"
#include "src/base/io/open_files.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/layout/shard_plan.h"

enum {
    GAUGE_INTERVAL_MS = 100,
    ROSTER_INTERVAL_MS = 250,
    /* Some file systems report another size whenever their neighbours grow, and shards would move
     * each time. So a weight changes only by more than this fraction. */
    WEIGHT_SLACK_DIVISOR = 8,
};

static bool is_down(const struct drive *drive) {
    return !drive_is_sound(drive);
}

static bool is_unreadable(const struct drive *drive) {
    return !drive_is_readable(drive);
}

static bool is_full(const struct drive *drive) {
    return drive->is_full;
}

static void set_gauges(void *context) {
    struct replicas *replicas = ((struct drive_upkeep *)context)->replicas;
    struct peers *peers = cluster_peers(replicas->cluster);
    if (cluster_format(replicas->cluster) >= FORMAT_2 && !drive_set_is_enabled(replicas->drives))
        drive_set_enable(replicas->drives);
    peers_set_gauge(peers, GAUGE_DRIVES_DOWN, drive_set_select(replicas->drives, is_down));
    peers_set_gauge(peers, GAUGE_DRIVES_UNREADABLE,
                    drive_set_select(replicas->drives, is_unreadable));
    peers_set_gauge(peers, GAUGE_DRIVES_FULL, drive_set_select(replicas->drives, is_full));
    replicas_refresh_shortfall(replicas);
}

static uint64_t settle_weight(uint64_t old, uint64_t measured) {
    bool is_close = MAX(old, measured) - MIN(old, measured) <= old / WEIGHT_SLACK_DIVISOR;
    return MAX(is_close || !measured ? old : measured, 1);
}

/* --capacity scales the drives' weights so that they add up to it. */
static double find_scale(const struct drive_upkeep *upkeep, const struct roster *before) {
    double total_bytes = 0;
    FOR_EACH_DRIVE(drive, upkeep->replicas->drives) {
        if (!drive->total_bytes && roster_find_drive(before, drive->id))
            return upkeep->capacity_bytes ? 0 : 1;
        total_bytes += drive->role == DRIVE_ACTIVE ? (double)drive->total_bytes : 0;
    }
    return upkeep->capacity_bytes && total_bytes > 0 ? (double)upkeep->capacity_bytes / total_bytes
                                                     : 1;
}

/* A drive that is out stays so across a restart, which forgets how long it has been away. */
static struct roster_drive describe_drive(const struct drive_upkeep *upkeep, struct drive *drive,
                                          const struct roster *before, double scale) {
    const struct roster_drive *old = roster_find_drive(before, drive->id);
    uint64_t away_ms = drive_trouble(drive).duration_ms;
    return (struct roster_drive){
        .id = drive->id,
        .node = cluster_node_id(upkeep->replicas->cluster),
        .weight = settle_weight(old ? old->weight : 0,
                                (uint64_t)((double)drive->total_bytes * scale) / MIB),
        .slot = (uint8_t)drive->slot,
        .is_draining = drive->role == DRIVE_DRAINING,
        .is_out = away_ms >= upkeep->settings->heal_after_ms || (away_ms && old && old->is_out),
    };
}

static bool describe_drives(const struct drive_upkeep *upkeep, struct roster *roster,
                            struct member *own, struct error *err) {
    g_autofree struct roster *before = g_memdup2(roster, sizeof *roster);
    double scale = find_scale(upkeep, before);
    uint64_t weight = 0;
    roster_drop_drives(roster, own->id);
    FOR_EACH_DRIVE(drive, upkeep->replicas->drives) {
        const struct roster_drive *claimed = roster_find_drive(roster, drive->id);
        /* This node has had another id, and has come back with its drives. */
        if (claimed)
            roster_drop_drives(roster, claimed->node);
        if (drive->is_built_in)
            continue;
        if (roster->drive_count == ROSTER_DRIVES_MAX)
            return error_set(err, ERR_MEMBERSHIP, "a store has at most %d drives",
                             ROSTER_DRIVES_MAX);
        struct roster_drive described = describe_drive(upkeep, drive, before, scale);
        roster->drives[roster->drive_count++] = described;
        weight += described.is_draining ? 0 : described.weight;
    }
    if (weight && !upkeep->capacity_bytes)
        own->weight = MAX(weight / (GIB / MIB), 1);
    return true;
}

/* The highest wish holds, so no single node can lower what another has asked for. */
static void settle_parity(struct roster *roster) {
    size_t parity = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (roster->members[i].state != MEMBER_LEAVING)
            parity = MAX(parity, roster->members[i].asked_parity);
    if (parity)
        roster->copies = parity + 1;
}

static void mark_absent_nodes(const struct drive_upkeep *upkeep, struct roster *roster) {
    for (struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        struct peer_status peer =
            peers_status(cluster_peers(upkeep->replicas->cluster), member->id);
        member->is_out |= !peer.is_up && peer.changes &&
                          clock_monotonic_ms() - peer.since_ms >= upkeep->settings->heal_after_ms;
    }
}

static bool edit_roster(struct roster *roster, void *context, struct error *err) {
    const struct drive_upkeep *upkeep = context;
    struct cluster *cluster = upkeep->replicas->cluster;
    struct member *own = roster_find(roster, cluster_node_id(cluster));
    if (!own || own->state == MEMBER_LEAVING)
        return true;
    g_strlcpy(own->zone, upkeep->settings->zone, sizeof own->zone);
    own->asked_parity = upkeep->settings->parity;
    settle_parity(roster);
    /* A node that the leader cannot reach would be marked again at once. */
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    own->is_out &= !status.leader_id || !peers_is_up(cluster_peers(cluster), status.leader_id);
    if (status.role == ROLE_LEADER)
        mark_absent_nodes(upkeep, roster);
    return describe_drives(upkeep, roster, own, err);
}

static void choose_what_to_repack(struct replicas *replicas) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    replicas->repacks_everything = shard_plan_wants_everything(topology);
}

bool drive_upkeep_publish(struct drive_upkeep *upkeep, struct error *err) {
    struct cluster *cluster = upkeep->replicas->cluster;
    if (cluster_format(cluster) < FORMAT_2)
        return true;
    set_gauges(upkeep);
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(cluster);
    g_autofree struct roster *edited = g_memdup2(roster, sizeof *roster);
    bool succeeded = edit_roster(edited, upkeep, err) &&
                     (slice_equal(roster_encode(&arena, roster), roster_encode(&arena, edited)) ||
                      membership_change_roster(cluster, edit_roster, upkeep, err));
    choose_what_to_repack(upkeep->replicas);
    return succeeded;
}

/* Other failures pass by themselves, and the next run decides afresh. */
static void publish(void *context) {
    struct drive_upkeep *upkeep = context;
    struct error err;
    bool is_refused = !drive_upkeep_publish(upkeep, &err) && err.code == ERR_MEMBERSHIP;
    if (is_refused && !upkeep->was_refused)
        log_error("a drive is not used: %s", err.cause);
    upkeep->was_refused = is_refused;
}

static void tend(void *upkeep) {
    set_gauges(upkeep);
    open_files_forget_old();
}

void drive_upkeep_start_gauges(struct drive_upkeep *upkeep) {
    set_gauges(upkeep);
    upkeep->gauge_worker = worker_start("drive-gauges", GAUGE_INTERVAL_MS, tend, upkeep);
}

void drive_upkeep_start(struct drive_upkeep *upkeep) {
    struct error err;
    const struct drive_settings *settings = upkeep->settings;
    if ((drive_set_has_drives(upkeep->replicas->drives) || *settings->zone || settings->parity) &&
        !upgrade_require(upkeep->replicas->cluster, FORMAT_2, "Using --drive, --zone or --parity",
                         &err))
        log_warning("%s", err.cause);
    upkeep->roster_worker = worker_start("drive-roster", ROSTER_INTERVAL_MS, publish, upkeep);
}

void drive_upkeep_stop(struct drive_upkeep *upkeep) {
    worker_stop(g_steal_pointer(&upkeep->roster_worker));
    worker_stop(g_steal_pointer(&upkeep->gauge_worker));
}
