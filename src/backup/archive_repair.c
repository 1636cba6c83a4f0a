#include "src/backup/archive_repair.h"

#include "src/base/log.h"

/* Fails with ERR_CORRUPT if the backup itself is damaged, and with another code if the node fails
 * or the disk is full. */
static bool repair_backup(const struct archive *archive, uint64_t id, struct chunk_transfer *source,
                          struct error *err) {
    AUTO_BACKUP backup = {0};
    if (!archive_load(archive, id, &backup, err)) {
        err->code = ERR_CORRUPT;
        return false;
    }
    struct chunk_transfer transfer = {source->target, source->stamp_ts, source->fetch,
                                      .context = source->context};
    bool is_read = chunk_transfer_missing(archive, &backup, &transfer, err);
    source->copied_bytes += transfer.copied_bytes;
    if (!is_read)
        return error_wrap(err, "backup " BACKUP_ID_FORMAT, id);
    return transfer.missing_bytes == 0 || error_set(err, ERR_CORRUPT,
                                                    "backup " BACKUP_ID_FORMAT " lacks %" PRIu64
                                                    " bytes, which the cluster no longer has",
                                                    id, transfer.missing_bytes);
}

bool archive_repair(const struct archive *archive, const struct catalog *catalog,
                    struct chunk_transfer *source, GArray *broken, struct error *err) {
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
