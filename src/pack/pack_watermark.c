#include "src/pack/pack_watermark.h"

#include <errno.h>
#include <unistd.h>

#include "keys/schema/hlc.h"
#include "keys/schema/value.h"
#include "src/base/clock.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/drive/mirrored_file.h"
#include "src/pack/pack.h"

/* The fields of the file. The encoding omits trailing zeros, but the id is never 0 and comes last,
 * so the file keeps its length when it is overwritten. */
enum {
    TS,
    PACK,
    PACKS_ID,
    CHECKSUM, /* Only on the added drives. It is never 0 either. */
};

enum {
    /* So many numbers are skipped when a drive that is away may have a higher watermark. */
    UNSEEN_PACKS_MAX = 1 << 16
};

static char *watermark_path(const char *folder) {
    return g_build_filename(folder, "floor", NULL);
}

static bool write_file(const char *folder, const struct counters *counters, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = watermark_path(folder);
    return file_overwrite(path, counters_encode(&arena, counters), err);
}

static bool save(struct pack_watermark *watermark, uint64_t ts, uint32_t pack, struct error *err) {
    struct counters counters = {{[TS] = ts, [PACK] = pack, [PACKS_ID] = watermark->packs_id}};
    if (!write_file(watermark->folder, &counters, err))
        return false;
    watermark->ts = ts;
    watermark->pack = pack;
    watermark->current = 0;
    return true;
}

bool pack_watermark_create(struct pack_watermark *watermark, const char *folder,
                           struct error *err) {
    *watermark = (struct pack_watermark){.folder = folder, .packs_id = random_id()};
    return folder_create(folder, err) && save(watermark, 0, 0, err);
}

/* Creates a new watermark, because losing this small file must not make the packs unusable. It
 * refuses a folder without packs, which is more likely a disk that is not mounted. */
static bool replace_lost(struct pack_watermark *watermark, const char *folder, struct error *err) {
    g_autoptr(GArray) packs = NULL;
    if (!pack_list(folder, &packs, err))
        return false;
    if (packs->len == 0)
        return error_set(err, ERR_CORRUPT, "%s has neither packs nor a floor file", folder);
    log_warning("%s has lost its floor file, and gets a new one", folder);
    *watermark = (struct pack_watermark){.folder = folder, .packs_id = random_id()};
    uint32_t last_pack = (uint32_t)g_array_index(packs, uint64_t, packs->len - 1);
    return save(watermark, hlc_of_ms(clock_wall_ms()), last_pack, err);
}

bool pack_watermark_open(struct pack_watermark *watermark, const char *folder, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = watermark_path(folder);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return replace_lost(watermark, folder, err);
    struct slice content;
    struct counters counters;
    if (!file_load(path, &arena, &content, err) || !counters_decode(content, &counters, err))
        return error_wrap(err, "read %s", path);
    /* A process that was killed may have left the file unsynced, and this process is about to rely
     * on it. */
    if (!file_overwrite(path, content, err))
        return false;
    *watermark = (struct pack_watermark){
        .folder = folder,
        .packs_id = counters.fields[PACKS_ID],
        .ts = counters.fields[TS],
        .pack = (uint32_t)counters.fields[PACK],
    };
    return true;
}

/* The highest copy holds, so rot in one would otherwise spread to all. */
static uint64_t checksum_of(struct counters counters) {
    AUTO_ARENA arena = {0};
    counters.fields[CHECKSUM] = 0;
    return (uint64_t)1 << 32 | crc_32c(0, counters_encode(&arena, &counters));
}

static bool run_read(struct drive *drive, void *data, struct error *err) {
    struct counters *counters = data;
    AUTO_ARENA arena = {0};
    g_autofree char *path = watermark_path(drive->packs);
    struct slice content;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return drive_require_identity(drive, err);
    if (!file_load(path, &arena, &content, err) || !counters_decode(content, counters, err))
        return false;
    return counters->fields[CHECKSUM] == checksum_of(*counters) ||
           error_set(err, ERR_CORRUPT, "%s is damaged", path);
}

static bool is_added(const struct drive *drive) {
    return !drive->is_built_in;
}

/* Returns whether every drive could be read. A drive without a copy is new. */
static bool read_highest(const struct drive_set *drives, struct counters *highest) {
    static const struct drive_job job = {DRIVE_READS, .run = run_read};
    bool has_all = true;
    FOR_EACH_SLOT(slot, drive_set_select(drives, is_added)) {
        struct counters *copy = g_atomic_rc_box_new0(struct counters);
        struct error ignored;
        bool is_read = drive_run(drives->slots[slot], &job, copy, &ignored);
        for (size_t field = 0; is_read && field <= PACKS_ID; field++)
            highest->fields[field] = MAX(highest->fields[field], copy->fields[field]);
        has_all &= is_read;
        g_atomic_rc_box_release(copy);
    }
    return has_all;
}

/* The drives' copies stand in for a file that was lost with the data folder. */
static bool restore(struct pack_watermark *watermark, const char *folder, struct counters highest,
                    bool has_all, struct error *err) {
    uint64_t *fields = highest.fields;
    *watermark = (struct pack_watermark){
        .folder = folder, .packs_id = fields[PACKS_ID] ? fields[PACKS_ID] : random_id()};
    if (!has_all || !fields[PACKS_ID])
        fields[TS] = MAX(fields[TS], hlc_of_ms(clock_wall_ms()));
    fields[PACK] += has_all ? 0 : UNSEEN_PACKS_MAX;
    g_autoptr(GArray) packs = NULL;
    if (!folder_create(folder, err) || !pack_list(folder, &packs, err))
        return false;
    if (packs->len)
        fields[PACK] = MAX(fields[PACK], g_array_index(packs, uint64_t, packs->len - 1));
    return save(watermark, fields[TS], (uint32_t)fields[PACK], err);
}

bool pack_watermark_open_on(struct pack_watermark *watermark, const struct drive_set *drives,
                            bool create, struct error *err) {
    const char *folder = drive_set_built_in(drives)->packs;
    g_autofree char *path = watermark_path(folder);
    struct counters highest = {0};
    bool has_all = read_highest(drives, &highest);
    bool is_restored = create
                           ? highest.fields[PACKS_ID] || !has_all
                           : drive_set_has_drives(drives) && !g_file_test(path, G_FILE_TEST_EXISTS);
    if (is_restored
            ? !restore(watermark, folder, highest, has_all, err)
            : !(create ? pack_watermark_create : pack_watermark_open)(watermark, folder, err))
        return false;
    watermark->drives = drives;
    return pack_watermark_raise(watermark, highest.fields[TS], (uint32_t)highest.fields[PACK], err);
}

uint64_t pack_watermark_ts(struct pack_watermark *watermark) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watermark->lock);
    return watermark->ts;
}

static bool run_write(struct drive *drive, void *counters, struct error *err) {
    return write_file(drive->packs, counters, err);
}

/* A drive that fails here, or is too full for its first copy, gets the copy at a later call. */
static bool spread_locked(struct pack_watermark *watermark, struct error *err) {
    static const struct drive_job job = {DRIVE_CHANGES, .run = run_write};
    const struct drive_set *set = watermark->drives;
    if (!set || set->is_read_only)
        return true;
    drive_mask lacking = drive_set_select(set, drive_is_sound) & drive_set_select(set, is_added) &
                         ~watermark->current;
    struct counters *counters = g_atomic_rc_box_new(struct counters);
    *counters = (struct counters){
        {[TS] = watermark->ts, [PACK] = watermark->pack, [PACKS_ID] = watermark->packs_id}};
    counters->fields[CHECKSUM] = checksum_of(*counters);
    struct drive_call *calls[DRIVE_SLOTS];
    FOR_EACH_SLOT(slot, lacking) {
        calls[slot] = drive_call_begin(set->slots[slot], &job, counters);
    }
    bool succeeded = true;
    FOR_EACH_SLOT(slot, lacking) {
        struct error failure;
        if (drive_call_end(calls[slot], &failure)) {
            watermark->current |= DRIVE_BIT(set->slots[slot]);
        } else if (failure.code != ERR_UNAVAILABLE && failure.code != ERR_DISK_FULL &&
                   drive_is_sound(set->slots[slot])) {
            *err = failure;
            succeeded = false;
        }
    }
    g_atomic_rc_box_release(counters);
    return succeeded;
}

bool pack_watermark_raise(struct pack_watermark *watermark, uint64_t ts, uint32_t pack,
                          struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watermark->lock);
    return ((ts <= watermark->ts && pack <= watermark->pack) ||
            save(watermark, MAX(ts, watermark->ts), MAX(pack, watermark->pack), err)) &&
           spread_locked(watermark, err);
}
