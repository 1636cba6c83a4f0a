#include "src/pack/pack_watermark.h"

#include "keys/schema/hlc.h"
#include "keys/schema/value.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/pack/pack.h"

/* The fields of the file. The encoding omits trailing zeros, but the id is never 0 and comes last,
 * so the file keeps its length when it is overwritten. */
enum {
    TS,
    PACK,
    PACKS_ID,
};

static char *watermark_path(const char *folder) {
    return g_build_filename(folder, "floor", NULL);
}

static bool save(struct pack_watermark *watermark, uint64_t ts, uint32_t pack, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *path = watermark_path(watermark->folder);
    struct counters counters = {{[TS] = ts, [PACK] = pack, [PACKS_ID] = watermark->packs_id}};
    if (!file_overwrite(path, counters_encode(&arena, &counters), err))
        return false;
    watermark->ts = ts;
    watermark->pack = pack;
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

bool pack_watermark_raise(struct pack_watermark *watermark, uint64_t ts, uint32_t pack,
                          struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watermark->lock);
    return (ts <= watermark->ts && pack <= watermark->pack) ||
           save(watermark, MAX(ts, watermark->ts), MAX(pack, watermark->pack), err);
}
