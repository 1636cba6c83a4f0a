#include "src/pack/mirror_scan.h"

#include <sys/stat.h>

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/pack/pack.h"

enum {
    FILES_PER_CALL = 128 /* A slow disk must not be taken for a hung one. */
};

struct listing {
    bool may_sync;
    uint32_t end_pack;
    GArray *numbers;
    GArray *found;
};

static void clear_listing(void *data) {
    struct listing *listing = data;
    g_clear_pointer(&listing->numbers, g_array_unref);
    g_array_unref(listing->found);
}

/* A crash may have left a name unsynced, and uploads are about to rely on it. */
static bool run_list(struct drive *drive, void *data, struct error *err) {
    struct listing *listing = data;
    if (!drive_require_identity(drive, err) || !pack_list(drive->packs, &listing->numbers, err))
        return false;
    GArray *numbers = listing->numbers;
    while (numbers->len && g_array_index(numbers, uint64_t, numbers->len - 1) >= listing->end_pack)
        g_array_set_size(numbers, numbers->len - 1);
    return (!listing->may_sync || folder_try_sync(drive->packs, err)) &&
           drive_require_identity(drive, err);
}

static bool run_measure(struct drive *drive, void *data, struct error *err) {
    struct listing *listing = data;
    size_t end = MIN(listing->numbers->len, listing->found->len + FILES_PER_CALL);
    for (size_t i = listing->found->len; i < end; i++) {
        struct found_pack found = {.pack = (uint32_t)g_array_index(listing->numbers, uint64_t, i)};
        g_autofree char *path = pack_path(drive->packs, found.pack);
        struct stat status;
        if (stat(path, &status) != 0)
            return error_errno(err, "measure %s", path);
        found.size = (uint64_t)status.st_size;
        g_array_append_val(listing->found, found);
    }
    return true;
}

static bool list(struct drive *drive, struct listing *listing, struct error *err) {
    static const struct drive_job listing_job = {DRIVE_READS, run_list, clear_listing};
    static const struct drive_job measuring_job = {DRIVE_READS, run_measure, clear_listing};
    if (!drive_run(drive, &listing_job, listing, err))
        return false;
    while (listing->found->len < listing->numbers->len)
        if (!drive_run(drive, &measuring_job, listing, err))
            return false;
    return true;
}

static bool check_length(struct mirror_table *table, const struct drive *drive,
                         struct found_pack found, struct error *err) {
    uint64_t from = found.size - MIN(found.size, RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX);
    AUTO_PACK_RANGE_WALK walk = {0};
    pack_range_walk_open(&walk, table->index, found.pack, (uint32_t)from);
    struct pack_range range;
    for (struct sha256 sha; pack_range_walk_next(&walk, &range, &sha);) {
        if ((uint64_t)range.offset + range.length <= found.size)
            continue;
        log_error("pack %08x is cut short on the drive %s", found.pack, drive->path);
        mirror_table_take(table, found.pack, (struct mirror_masks){.whole = DRIVE_BIT(drive)});
        return true;
    }
    return pack_range_walk_status(&walk, err);
}

/* A pack of which the index has seen nothing is about to be replayed whole, and that shows which
 * mirrors lack a record. A file that turns up later may have missed any write. */
static bool enter_file(struct mirror_table *table, const struct drive *drive,
                       struct found_pack found, struct error *err) {
    uint64_t seen_bytes;
    if (!index_seen_bytes(table->index, found.pack, &seen_bytes, err))
        return false;
    drive_mask bit = DRIVE_BIT(drive);
    struct mirror_masks added = {.present = bit, .known = bit & BUILT_IN_BIT};
    added.whole = drive->is_built_in || seen_bytes == 0 ? bit : 0;
    mirror_table_add(table, found.pack, added);
    return drive->is_built_in || found.size >= seen_bytes || check_length(table, drive, found, err);
}

static void drop_missing(struct mirror_table *table, const struct drive *drive,
                         const struct listing *listing) {
    g_autoptr(GArray) packs = mirror_table_list(table);
    const GArray *numbers = listing->numbers;
    size_t next = 0;
    for (size_t i = 0; i < packs->len; i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        while (next < numbers->len && g_array_index(numbers, uint64_t, next) < mirrors->pack)
            next++;
        bool is_listed =
            next < numbers->len && g_array_index(numbers, uint64_t, next) == mirrors->pack;
        if (is_listed || mirrors->pack >= listing->end_pack ||
            !(mirrors->on.present & DRIVE_BIT(drive)))
            continue;
        log_warning("pack %08x is no longer on the drive %s", mirrors->pack, drive->path);
        mirror_table_take(table, mirrors->pack, (struct mirror_masks){.present = DRIVE_BIT(drive)});
    }
}

bool mirror_scan_drive(struct mirror_table *table, struct drive *drive, uint32_t end_pack,
                       GArray *found, struct error *err) {
    struct listing *listing = g_atomic_rc_box_new0(struct listing);
    listing->may_sync =
        drive->is_built_in || (!table->drives->is_read_only && drive_is_sound(drive));
    listing->end_pack = end_pack;
    listing->found = g_array_new(FALSE, FALSE, sizeof(struct found_pack));
    bool succeeded = list(drive, listing, err);
    for (size_t i = 0; succeeded && i < listing->found->len; i++)
        succeeded =
            enter_file(table, drive, g_array_index(listing->found, struct found_pack, i), err);
    if (succeeded) {
        drop_missing(table, drive, listing);
        g_array_append_vals(found, listing->found->data, listing->found->len);
    }
    g_atomic_rc_box_release_full(listing, clear_listing);
    return succeeded;
}
