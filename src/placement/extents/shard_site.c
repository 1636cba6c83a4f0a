#include "src/placement/extents/shard_site.h"

#include <inttypes.h>

static enum site_state remote_state(const struct replicas *replicas, const struct member *member,
                                    size_t slot) {
    struct peer_status peer = peers_status(cluster_peers(replicas->cluster), member->id);
    if (!peer.is_up || peer.gauges[GAUGE_DRIVES_UNREADABLE] >> slot & 1)
        return member->state == MEMBER_LEAVING ? SITE_GONE : SITE_AWAY;
    bool is_ailing = peer.gauges[GAUGE_IS_STALLED] || peer.gauges[GAUGE_DRIVES_DOWN] >> slot & 1;
    return is_ailing ? SITE_AILING : SITE_REMOTE;
}

struct shard_site shard_site_of(const struct replicas *replicas, uint64_t drive) {
    struct shard_site site = {drive, cluster_node_id(replicas->cluster),
                              drive_set_find(replicas->drives, drive), SITE_GONE};
    if (site.local) {
        site.state = drive_is_sound(site.local)      ? SITE_LOCAL
                     : drive_is_readable(site.local) ? SITE_AILING
                                                     : SITE_AWAY;
        return site;
    }
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    const struct roster_drive *listed = roster_find_drive(roster, drive);
    const struct member *member = roster_find(roster, listed ? listed->node : drive);
    if (member && member->id != site.node) {
        site.node = member->id;
        site.state = remote_state(replicas, member, listed ? listed->slot : 0);
    }
    return site;
}

bool shard_site_require(struct shard_site site, struct error *err) {
    if (site.state == SITE_GONE)
        return error_set(err, ERR_CORRUPT, "drive " DRIVE_ID_FORMAT " is gone", site.drive);
    return site.state != SITE_AWAY ||
           error_set(err, ERR_NO_QUORUM, "drive " DRIVE_ID_FORMAT " of node " ID_FORMAT " is away",
                     site.drive, site.node);
}

bool shard_layout_is_local(const struct replicas *replicas, const struct shard_layout *layout) {
    for (size_t position = 0; position < layout->count; position++)
        if (drive_set_find(replicas->drives, layout->shards[position].drive))
            return true;
    return false;
}
