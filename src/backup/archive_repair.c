#include "src/backup/archive_repair.h"

#include "src/backup/archive_stacking.h"
#include "src/base/log.h"
#include "src/placement/chunks/replica_read.h"

struct repair_source {
    struct archive_extents *extents;
    const struct chunk_transfer *cluster;
};

/* A backup of format level 1 needs its chunks in packs, and the extents may have them too. */
static bool fetch_or_unpack(struct chunk *chunks, size_t count, struct arena *arena, void *context,
                            struct error *err) {
    const struct repair_source *source = context;
    if (!source->cluster->fetch(chunks, count, arena, source->cluster->context, err))
        return false;
    AUTO_CHUNK_READER reader = {0};
    for (struct chunk *chunk = chunks; source->extents && chunk < chunks + count; chunk++) {
        struct offline_repack *stacks = &source->extents->repack;
        struct slice bytes;
        struct error ignored;
        if (!chunk->bytes.len && offline_repack_has_stacked(stacks, &chunk->sha) &&
            chunk_reader_read_one(&stacks->replicas, &reader, &chunk->sha, &bytes, &ignored))
            chunk->bytes = arena_copy(arena, bytes);
    }
    return true;
}

/* Fails with ERR_CORRUPT if the backup itself is damaged, and with another code if the node fails
 * or the disk is full. */
static bool repair_backup(const struct archive *archive, uint64_t id, struct chunk_transfer *source,
                          struct error *err) {
    AUTO_BACKUP backup = {0};
    if (!archive_load(archive, id, &backup, err)) {
        err->code = ERR_CORRUPT;
        return false;
    }
    struct repair_source both = {archive->extents, source};
    struct chunk_transfer transfer = {source->target, source->stamp_ts, fetch_or_unpack, &both,
                                      .stacks = archive_stacks_for(archive, &backup)};
    bool is_read = chunk_transfer_missing(archive, &backup, &transfer, err);
    source->copied_bytes += transfer.copied_bytes;
    if (!is_read)
        return error_wrap(err, "backup " BACKUP_ID_FORMAT, id);
    return transfer.missing_bytes == 0 || error_set(err, ERR_CORRUPT,
                                                    "backup " BACKUP_ID_FORMAT " lacks %" PRIu64
                                                    " bytes, which the cluster no longer has",
                                                    id, transfer.missing_bytes);
}

/* A chunk of one backup can let those of another be decoded again, so none is judged before all
 * have fetched theirs. The damage that stops one here is met again then. */
static bool refill_extents(const struct archive *archive, const struct catalog *catalog,
                           struct chunk_transfer *source, struct error *err) {
    for (size_t i = 0; i + 1 < catalog->count; i++) {
        AUTO_BACKUP backup = {0};
        if (!catalog->entries[i].is_surplus &&
            archive_load(archive, catalog->entries[i].id, &backup, err) &&
            !archive_stacking_run(archive, &backup, source, err) && err->code != ERR_CORRUPT)
            return false;
    }
    return archive_extents_mend(archive->extents, err);
}

bool archive_repair(const struct archive *archive, const struct catalog *catalog,
                    struct chunk_transfer *source, GArray *broken, struct error *err) {
    if (archive->extents && archive->extents->may_lack_chunks &&
        !refill_extents(archive, catalog, source, err))
        return false;
    for (size_t i = 0; i + 1 < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (entry->is_surplus || repair_backup(archive, entry->id, source, err))
            continue;
        if (err->code != ERR_CORRUPT)
            return false;
        log_error("%s", err->cause);
        g_array_append_val(broken, entry->id);
    }
    return true;
}
