#include "src/audit/disk_usage.h"

#include <sys/stat.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"

enum {
    QUICK_MS = SECOND_MS,
    /* Slow shares are used for this many times as long as they took. */
    REUSE_FACTOR = 10,
};

const char *const disk_part_names[DISK_PARTS] = {
    [SHARE_LIVE] = "live",
    [SHARE_OLD_VERSIONS] = "old_versions",
    [SHARE_UPLOADS] = "unfinished_uploads",
    [SHARE_RELEASING] = "being_released",
    [SHARE_GRACE] = "waiting_out_grace",
    [SHARE_ORPHANS] = "orphan",
    [PART_DEAD] = "dead_in_packs",
    [PART_METADATA] = "metadata",
    [PART_INDEX] = "index",
    [PART_LOG] = "log",
    [PART_OTHER] = "other",
};

static size_t find_part(const char *name) {
    static const struct {
        const char *name;
        enum disk_part part;
    } folders[] = {{"meta", PART_METADATA}, {"index", PART_INDEX}, {"raft", PART_LOG}};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_equal(name, folders[i].name))
            return folders[i].part;
    return g_str_has_suffix(name, ".pack") ? PART_DEAD : PART_OTHER;
}

/* All of the packs counts as dead at first. */
static bool measure_folder(const char *folder, struct account *out, struct error *err) {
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
        if (!g_str_equal(name, "packs"))
            out->part_bytes[find_part(name)] += tree_disk_bytes(path);
        else if (!measure_folder(path, out, err))
            return false;
    }
    return true;
}

/* The chunks take less than their sizes on a file system that compresses. */
static void divide_packs(uint64_t stored_bytes, struct account *account) {
    const uint64_t *sampled = account->shares.stored_bytes;
    uint64_t sampled_left = 0;
    for (enum share share = 0; share < SHARES; share++)
        sampled_left += sampled[share];
    uint64_t left = MIN(stored_bytes, account->part_bytes[PART_DEAD]);
    account->part_bytes[PART_DEAD] -= left;
    for (enum share share = 0; share < SHARES && sampled_left; share++) {
        account->part_bytes[share] =
            (uint64_t)((unsigned __int128)left * sampled[share] / sampled_left);
        left -= account->part_bytes[share];
        sampled_left -= sampled[share];
    }
    /* Only if the first chunks have come since the shares were measured. */
    account->part_bytes[SHARE_UPLOADS] += left;
}

static bool refresh(struct accountant *accountant, const struct copies *copies, struct error *err) {
    uint64_t began_ms = clock_monotonic_ms();
    if (began_ms < accountant->fresh_until_ms)
        return true;
    accountant->last.sorted_ms = clock_wall_ms();
    if (!shares_measure(copies, SHARES_EXACT_CHUNKS_MAX, &accountant->last.shares, err))
        return false;
    uint64_t took_ms = clock_monotonic_ms() - began_ms;
    if (took_ms > QUICK_MS)
        accountant->fresh_until_ms = began_ms + REUSE_FACTOR * took_ms;
    return true;
}

bool account_take(struct accountant *accountant, const struct copies *copies, struct account *out,
                  struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&accountant->lock);
    if (!refresh(accountant, copies, err))
        return error_wrap(err, "sort the chunks");
    *out = accountant->last;
    if (!measure_folder(copies->room->folder, out, err))
        return false;
    for (size_t part = 0; part < DISK_PARTS; part++)
        out->total_bytes += out->part_bytes[part];
    divide_packs(blobs_stats(copies->blobs).stored_bytes, out);
    return true;
}
