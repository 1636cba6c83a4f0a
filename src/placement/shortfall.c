#include "src/placement/shortfall.h"

#include "src/placement/placement.h"

enum {
    FIGURE_BITS = 4,
    FIGURE_MAX = (1 << FIGURE_BITS) - 1,
};

/* One gauge holds it all, so that no ping tears it. */
struct weak_extent {
    uint64_t index;
    struct protection protection;
};

static uint64_t put_figure(uint64_t gauge, int figure) {
    return gauge << FIGURE_BITS | (uint64_t)CLAMP(figure, 0, FIGURE_MAX);
}

static int take_figure(uint64_t *gauge) {
    int figure = (int)(*gauge & FIGURE_MAX);
    *gauge >>= FIGURE_BITS;
    return figure;
}

static uint64_t weak_extent_encode(struct weak_extent weak) {
    uint64_t gauge = put_figure(weak.index, weak.protection.zones);
    gauge = put_figure(gauge, weak.protection.nodes);
    return put_figure(gauge, weak.protection.drives);
}

static struct weak_extent weak_extent_of(struct cluster *cluster, uint64_t node) {
    uint64_t gauge = peers_status(cluster_peers(cluster), node).gauges[GAUGE_WEAK_EXTENT];
    struct weak_extent weak;
    weak.protection.drives = take_figure(&gauge);
    weak.protection.nodes = take_figure(&gauge);
    weak.protection.zones = take_figure(&gauge);
    weak.index = gauge;
    return weak;
}

static void note_missed_locked(struct cluster *cluster) {
    peers_set_gauge(cluster_peers(cluster), GAUGE_MISSED_INDEX, cluster_progress(cluster).index);
}

/* The status takes off the owners that are down. If that leaves only a quorum, then no write can
 * have fewer copies than it says. */
static bool counts_on_more_than_quorum(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    size_t owners = roster_count_active(roster);
    size_t down = 0;
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        if (member->state != MEMBER_ACTIVE || peers_is_up(cluster_peers(cluster), member->id))
            continue;
        owners -= member->is_out;
        down += !member->is_out;
    }
    return MIN(owners, roster->copies) > placement_quorum(roster) + down;
}

void shortfall_note_write(struct shortfall *shortfall, struct cluster *cluster) {
    if (!counts_on_more_than_quorum(cluster))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shortfall->lock);
    note_missed_locked(cluster);
}

static bool have_all_counted(struct cluster *cluster, const struct roster *roster, uint64_t index) {
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        if (roster->members[i].state == MEMBER_ACTIVE && peer.is_up &&
            peer.gauges[GAUGE_REPAIRED_INDEX] < index)
            return false;
    }
    return true;
}

void shortfall_note_extent(struct shortfall *shortfall, struct cluster *cluster,
                           struct protection protection) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shortfall->lock);
    struct weak_extent earlier = weak_extent_of(cluster, cluster_node_id(cluster));
    if (!have_all_counted(cluster, roster, earlier.index))
        protection = protection_least(protection, earlier.protection);
    struct weak_extent weak = {cluster_progress(cluster).index, protection};
    peers_set_gauge(cluster_peers(cluster), GAUGE_WEAK_EXTENT, weak_extent_encode(weak));
}

void shortfall_note_repaired(struct shortfall *shortfall, uint64_t index, uint64_t damaged_copies) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shortfall->lock);
    shortfall->repaired_index = index;
    shortfall->repaired_damage = damaged_copies;
}

/* Returns a sum that changes when a member comes up, starts anew or is removed, but not when one
 * goes down. */
static uint64_t count_arrivals(struct cluster *cluster, const struct roster *roster) {
    uint64_t arrivals = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        arrivals += (peer.changes + peer.is_up) / 2 + peer.gauges[GAUGE_RUN];
    }
    return arrivals;
}

void shortfall_refresh(struct shortfall *shortfall, struct cluster *cluster,
                       uint64_t damaged_copies) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shortfall->lock);
    uint64_t arrivals = count_arrivals(cluster, roster);
    if (arrivals != shortfall->arrivals)
        note_missed_locked(cluster);
    shortfall->arrivals = arrivals;
    bool has_new_damage = damaged_copies > shortfall->repaired_damage;
    peers_set_gauge(cluster_peers(cluster), GAUGE_REPAIRED_INDEX,
                    has_new_damage ? 0 : shortfall->repaired_index);
}

/* The last word of a node that is down counts too. */
uint64_t shortfall_missed_index(struct cluster *cluster, const struct roster *roster) {
    uint64_t index = 1;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        index = MAX(index, peer.gauges[GAUGE_MISSED_INDEX]);
    }
    return index;
}

struct protection shortfall_lower(struct cluster *cluster, const struct roster *roster,
                                  uint64_t index, struct protection counted) {
    for (size_t i = 0; i < roster->count; i++) {
        struct weak_extent weak = weak_extent_of(cluster, roster->members[i].id);
        if (weak.index > index)
            counted = protection_least(counted, weak.protection);
    }
    return counted;
}
