#include "src/placement/chunks/landing.h"

#include "keys/records/backlog_record.h"
#include "src/base/clock.h"

enum {
    /* Chunks wait for repack uncompressed only while this fraction of the disk is free, and until
     * they may have taken this fraction of what was free within the hour. A burst that fits only
     * compressed is then not refused. */
    FREE_DIVISOR = 10,
    BURST_DIVISOR = 4,
};

static bool measure_space(const struct replicas *replicas, struct disk_space *out) {
    *out = (struct disk_space){0};
    FOR_EACH_DRIVE(drive, replicas->drives) {
        bool counts = !drive->is_built_in && drive_is_in_service(drive);
        out->free_bytes += counts ? drive->free_bytes : 0;
        out->total_bytes += counts ? drive->total_bytes : 0;
    }
    struct error ignored;
    return out->total_bytes ||
           disk_measure(drive_set_built_in(replicas->drives)->packs, out, &ignored);
}

static bool has_space_to_wait(struct replicas *replicas) {
    struct disk_space space;
    if (!measure_space(replicas, &space))
        return false;
    uint64_t now_ms = clock_monotonic_ms();
    uint64_t most = replicas->most_free_bytes;
    if (space.free_bytes >= most || now_ms >= replicas->most_free_at_ms + HOUR_MS) {
        replicas->most_free_bytes = most = space.free_bytes;
        replicas->most_free_at_ms = now_ms;
    }
    return space.free_bytes >= space.total_bytes / FREE_DIVISOR &&
           space.free_bytes >= most - most / BURST_DIVISOR;
}

/* A chunk of REPACK_BYTES_MIN belongs to a version that repack takes. */
static size_t choose_plain_bytes_min(struct replicas *replicas, const struct chunk *chunks,
                                     size_t count) {
    bool has_repacked = false;
    for (size_t i = 0; i < count; i++)
        has_repacked |= chunks[i].bytes.len >= REPACK_BYTES_MIN;
    bool may_wait = has_repacked && cluster_format(replicas->cluster) >= FORMAT_2 &&
                    has_space_to_wait(replicas);
    return may_wait ? REPACK_BYTES_MIN : SIZE_MAX;
}

bool landing_anchor(struct replicas *replicas, const struct chunk *chunks, size_t count,
                    uint64_t stamp_ts, bool *anchored, bool *is_degraded, struct error *err) {
    if (drive_set_has_drives(replicas->drives)) {
        AUTO_ROSTER roster = cluster_roster(replicas->cluster);
        g_autofree struct topology *topology = replicas_topology(replicas, roster);
        chunk_store_set_copies(replicas->chunk_store, topology_pack_copies(topology));
    }
    return chunk_store_land(replicas->chunk_store, chunks, count, stamp_ts,
                            choose_plain_bytes_min(replicas, chunks, count), anchored, is_degraded,
                            err);
}
