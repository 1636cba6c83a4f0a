#include "src/placement/repair/drive_drain.h"

#include "src/base/log.h"
#include "src/extent/shard_jobs.h"

static bool lacks_metadata(struct drive *drive, void *unused G_GNUC_UNUSED, struct error *err) {
    g_autofree char *path = g_build_filename(drive->path, "meta-copy", NULL);
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           error_set(err, ERR_UNAVAILABLE, "it has a copy of the metadata");
}

static bool is_emptied(struct drive *drive) {
    static const struct drive_job job = {DRIVE_READS, .run = lacks_metadata};
    g_autoptr(GArray) ids = NULL;
    struct error ignored;
    return drive_run(drive, &job, NULL, &ignored) && shard_job_list(drive, &ids, &ignored) &&
           ids->len == 0;
}

/* A commit checks the roster, so once that calls the drive draining no further row can name it. */
void drive_drain_finish(struct replicas *replicas, const struct roster *roster,
                        const struct extent_census *census) {
    if (census->roster_version != roster->versionstamp)
        return;
    FOR_EACH_DRIVE(drive, replicas->drives) {
        const struct roster_drive *listed = roster_find_drive(roster, drive->id);
        struct error err;
        if (listed && listed->is_draining && !(census->named_drives & DRIVE_BIT(drive)) &&
            !chunk_store_needs_drive(replicas->chunk_store, drive) &&
            (!drive_is_sound(drive) || is_emptied(drive)) &&
            !drive_set_remove(replicas->drives, drive, &err))
            log_error("remove a drive: %s", err.cause);
    }
}
