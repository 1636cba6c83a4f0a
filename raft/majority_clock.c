#include "raft/majority_clock.h"

#include "src/base/clock.h"

enum {
    /* Smaller offsets count as zero, so that the jitter of their measurement does not show in
     * dates. */
    TOLERANCE_MS = MINUTE_MS
};

static int compare_offsets(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

struct clock_offsets majority_clock_offsets(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    int64_t offsets[MEMBERS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        if (peer.is_up)
            offsets[count++] = ABS(peer.clock_offset_ms) > TOLERANCE_MS ? peer.clock_offset_ms : 0;
    }
    if (count == 0)
        return (struct clock_offsets){0};
    qsort(offsets, count, sizeof *offsets, compare_offsets);
    return (struct clock_offsets){offsets[(count - 1) / 2], offsets[count / 2]};
}
