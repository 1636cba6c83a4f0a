#include "src/placement/chunks/landing.h"

bool landing_anchor(struct replicas *replicas, const struct chunk *chunks, size_t count,
                    uint64_t stamp_ts, bool *anchored, bool *is_degraded, struct error *err) {
    if (drive_set_has_drives(replicas->drives)) {
        AUTO_ROSTER roster = cluster_roster(replicas->cluster);
        g_autofree struct topology *topology = replicas_topology(replicas, roster);
        chunk_store_set_copies(replicas->chunk_store, topology_pack_copies(topology));
    }
    return chunk_store_land(replicas->chunk_store, chunks, count, stamp_ts, anchored, is_degraded,
                            err);
}
