#include "src/audit/disk_usage.h"

#include <sys/stat.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/extent/extent_file.h"

enum {
    QUICK_MS = SECOND_MS,
    /* A measurement slower than QUICK_MS is reused for this many times as long as it took. */
    REUSE_FACTOR = 10,
};

const char *const disk_part_names[DISK_PARTS] = {
    [CHUNK_USE_LIVE] = "live",
    [CHUNK_USE_OLD_VERSIONS] = "old_versions",
    [CHUNK_USE_UPLOADS] = "unfinished_uploads",
    [CHUNK_USE_RELEASING] = "being_released",
    [CHUNK_USE_GRACE] = "waiting_out_grace",
    [CHUNK_USE_ORPHANS] = "orphan",
    [PART_DEAD] = "dead_in_packs",
    [PART_DEAD_IN_EXTENTS] = "dead_in_extents",
    [PART_REDUNDANCY] = "redundancy",
    [PART_METADATA] = "metadata",
    [PART_METADATA_COPIES] = "metadata_copies",
    [PART_INDEX] = "index",
    [PART_LOG] = "log",
    [PART_OTHER] = "other",
};

static size_t find_part(const char *name) {
    static const struct {
        const char *name;
        enum disk_part part;
    } folders[] = {{"meta", PART_METADATA},
                   {"index", PART_INDEX},
                   {"raft", PART_LOG},
                   {"meta-copy", PART_METADATA_COPIES}};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_equal(name, folders[i].name))
            return folders[i].part;
    if (g_str_has_suffix(name, "." EXTENT_SUFFIX))
        return PART_DEAD_IN_EXTENTS;
    return g_str_has_suffix(name, ".pack") ? PART_DEAD : PART_OTHER;
}

/* A drive may share its disk with anything, such as the data folder. A walk through that could take
 * so long that the drive would count as hung. */
static bool is_foreign_folder(const char *path, const char *name) {
    return find_part(name) != PART_METADATA_COPIES && !g_str_equal(name, "packs") &&
           g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Counts all bytes of packs and extents as dead. The live ones are later assigned to their uses. */
static bool measure_folder(const char *folder, bool is_drive, struct disk_usage *out,
                           struct error *err) {
    struct stat status;
    GError *failure = NULL;
    if (stat(folder, &status) != 0)
        return error_errno(err, "measure %s", folder);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    out->part_bytes[PART_OTHER] += (uint64_t)status.st_blocks * S_BLKSIZE;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        file_note_progress();
        if (is_drive && is_foreign_folder(path, name))
            continue;
        if (!g_str_equal(name, "packs"))
            out->part_bytes[find_part(name)] += file_tree_disk_bytes(path);
        else if (!measure_folder(path, false, out, err))
            return false;
    }
    return true;
}

static bool measure_drive(struct drive *drive, void *usage, struct error *err) {
    return drive_require_identity(drive, err) && measure_folder(drive->path, true, usage, err);
}

static void measure_drives(const struct drive_set *drives, uint64_t part_bytes[DISK_PARTS]) {
    static const struct drive_job job = {DRIVE_READS, .run = measure_drive};
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    struct disk_usage *usages[DRIVE_SLOTS] = {0};
    FOR_EACH_DRIVE(drive, drives) {
        if (drive->is_built_in || !drive_is_readable(drive))
            continue;
        usages[drive->slot] = g_atomic_rc_box_new0(struct disk_usage);
        calls[drive->slot] = drive_call_begin(drive, &job, usages[drive->slot]);
    }
    memset(part_bytes, 0, DISK_PARTS * sizeof *part_bytes);
    for (size_t slot = 0; slot < DRIVE_SLOTS; slot++) {
        struct error ignored;
        if (!calls[slot])
            continue;
        if (drive_call_end(calls[slot], &ignored))
            for (size_t part = 0; part < DISK_PARTS; part++)
                part_bytes[part] += usages[slot]->part_bytes[part];
        g_atomic_rc_box_release(usages[slot]);
    }
}

static void move_to_redundancy(struct disk_usage *usage, enum disk_part from, uint64_t bytes) {
    bytes = MIN(bytes, usage->part_bytes[from]);
    usage->part_bytes[from] -= bytes;
    usage->part_bytes[PART_REDUNDANCY] += bytes;
}

/* Returns the live bytes of the packs, with all their copies that can be read. */
static uint64_t count_pack_copies(const struct replicas *replicas) {
    uint64_t bytes = 0;
    FOR_EACH_DRIVE(drive, replicas->drives) {
        if (drive_is_readable(drive))
            bytes += chunk_store_drive_bytes(replicas->chunk_store, drive);
    }
    return bytes;
}

/* Divides the live bytes of the packs among the uses, in the proportions of the sample. On a file
 * system that compresses, the packs may take less space than `stored_bytes`. */
static void divide_packs(uint64_t stored_bytes, struct disk_usage *usage) {
    const uint64_t *sampled = usage->chunk_usage.stored_bytes;
    uint64_t sampled_left = 0;
    for (enum chunk_use use = 0; use < CHUNK_USES; use++)
        sampled_left += sampled[use];
    uint64_t left = MIN(stored_bytes, usage->part_bytes[PART_DEAD]);
    usage->part_bytes[PART_DEAD] -= left;
    for (enum chunk_use use = 0; use < CHUNK_USES && sampled_left; use++) {
        usage->part_bytes[use] = (uint64_t)((unsigned __int128)left * sampled[use] / sampled_left);
        left -= usage->part_bytes[use];
        sampled_left -= sampled[use];
    }
    /* Bytes are left over only if the node's first chunks arrived after chunk_usage was
     * measured. */
    usage->part_bytes[CHUNK_USE_UPLOADS] += left;
}

static void divide_extents(struct disk_usage *usage) {
    for (enum chunk_use use = 0; use < CHUNK_USES; use++) {
        uint64_t bytes =
            MIN(usage->chunk_usage.stacked_bytes[use], usage->part_bytes[PART_DEAD_IN_EXTENTS]);
        usage->part_bytes[use] += bytes;
        usage->part_bytes[PART_DEAD_IN_EXTENTS] -= bytes;
    }
}

static bool refresh(struct disk_usage_cache *cache, const struct replicas *replicas,
                    struct error *err) {
    uint64_t began_ms = clock_monotonic_ms();
    if (began_ms < cache->fresh_until_ms)
        return true;
    cache->last.chunks_measured_at_ms = clock_wall_ms();
    if (!chunk_usage_measure(replicas, CHUNK_USAGE_EXACT_MAX, NULL, &cache->last.chunk_usage, err))
        return false;
    measure_drives(replicas->drives, cache->last.part_bytes);
    uint64_t took_ms = clock_monotonic_ms() - began_ms;
    if (took_ms > QUICK_MS)
        cache->fresh_until_ms = began_ms + REUSE_FACTOR * took_ms;
    return true;
}

bool disk_usage_measure(struct disk_usage_cache *cache, const struct replicas *replicas,
                        struct disk_usage *out, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    if (!refresh(cache, replicas, err))
        return error_wrap(err, "sort the chunks");
    *out = cache->last;
    if (!measure_folder(replicas->reserve->folder, false, out, err))
        return false;
    for (size_t part = 0; part < DISK_PARTS; part++)
        out->total_bytes += out->part_bytes[part];
    uint64_t stored_bytes = chunk_store_stats(replicas->chunk_store).stored_bytes;
    divide_packs(stored_bytes, out);
    divide_extents(out);
    if (drive_set_has_drives(replicas->drives))
        move_to_redundancy(out, PART_DEAD,
                           MAX(count_pack_copies(replicas), stored_bytes) - stored_bytes);
    move_to_redundancy(out, PART_DEAD_IN_EXTENTS, out->chunk_usage.redundant_shard_bytes);
    return true;
}
