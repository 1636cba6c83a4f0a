/* talus admin backup: pulls a cluster's metadata, and the chunks that are new, into a folder on the
 * machine where it runs. */
#include <inttypes.h>
#include <sys/stat.h>

#include "gc/hold.h"
#include "src/admin/fields.h"
#include "src/backup/gather.h"
#include "src/backup/prune.h"
#include "src/backup/state_intake.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/base/worker.h"
#include "src/blob/verify.h"
#include "src/cli/admin_procedures.h"
#include "src/cli/commands.h"

#define RENEWAL_MS (HOLD_TERM_MS / 10)

/* It has a connection of its own, since the other is busy for long. */
struct holding_on {
    struct admin_link link;
    json_t *body;
    struct worker *renewer;
    bool is_read_only;
};

static void renew_hold(void *context) {
    struct holding_on *hold = context;
    json_auto_t *answer = NULL;
    struct error err;
    if (!admin_ask(&hold->link, "POST", "/admin/backup/hold", hold->body, &answer, &err))
        log_warning("the hold on collection is not renewed: %s", err.cause);
}

static bool take_hold(struct holding_on *hold, uint64_t *lineage, struct error *err) {
    json_auto_t *answer = NULL;
    hold->body = json_pack("{so}", "id", json_id(random_id()));
    if (!admin_ask(&hold->link, "POST", "/admin/backup/hold", hold->body, &answer, err))
        return false;
    hold->is_read_only = json_is_true(json_object_get(answer, "read_only"));
    hold->renewer = worker_start("hold", RENEWAL_MS, renew_hold, hold);
    return slice_to_number(slice_of(json_string_value(json_object_get(answer, "lineage"))), 16,
                           lineage) ||
           error_set(err, ERR_INTERNAL, "the node does not name its cluster");
}

static void end_hold(struct holding_on *hold) {
    json_auto_t *answer = NULL;
    struct error err;
    bool is_held = hold->renewer != NULL;
    worker_stop(hold->renewer);
    if (is_held &&
        !admin_ask(&hold->link, "POST", "/admin/backup/release", hold->body, &answer, &err))
        log_warning("the hold on collection is left to expire: %s", err.cause);
    json_decref(hold->body);
    admin_link_close(&hold->link);
}

static bool copy_state(struct admin_link *link, const struct archive *archive,
                       struct backup *backup, struct error *err) {
    AUTO(state_intake_release) struct state_intake intake = state_intake_begin(archive, backup);
    backup->taken_ms = clock_wall_ms();
    return admin_download(link, "GET", "/admin/backup/state", NULL,
                          (struct sink){state_intake_add, &intake}, err) &&
           state_intake_end(&intake, err);
}

static bool fetch_chunks(struct chunk *chunks, size_t count, struct arena *arena, void *link,
                         struct error *err) {
    g_autoptr(GString) shas = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        slice_append(shas, sha256_slice(&chunks[i].sha));
    json_auto_t *body = json_pack("{ss}", "sha256s", base64_encode(arena, slice_of_string(shas)));
    g_autoptr(GString) reply = g_string_new(NULL);
    if (!admin_download(link, "POST", "/admin/backup/chunks", body, sink_to_string(reply), err))
        return false;
    struct cursor cursor = {.rest = arena_take(arena, g_steal_pointer(&reply))};
    for (size_t i = 0; i < count; i++) {
        chunks[i].bytes = cursor_bytes(&cursor);
        cursor.failed |= chunks[i].bytes.len > RECORD_PAYLOAD_MAX;
    }
    return cursor_done(&cursor) || error_set(err, ERR_INTERNAL, "the node's chunks are malformed");
}

static bool take_backup(struct admin_link *link, const struct admin_request *request,
                        struct archive *archive, json_t *report, struct error *err) {
    AUTO(end_hold) struct holding_on hold = {.link = {.target = link->target}};
    uint64_t lineage;
    struct verification verification = {0};
    if (!take_hold(&hold, &lineage, err) ||
        !archive_open_to_write(archive, request->backup.folder, lineage, err) ||
        (request->backup.verifies && !verify_all(archive->blobs, &verification, err)))
        return false;
    AUTO_BACKUP backup = {0};
    uint64_t stored_before = blobs_stats(archive->blobs).stored_bytes;
    struct gathering gathering = {archive->blobs, ARCHIVE_STAMP_TS, fetch_chunks, .context = link};
    if (!copy_state(link, archive, &backup, err) || !gather(archive, &backup, &gathering, err))
        return false;
    backup.missing_bytes = gathering.missing_bytes;
    if (!archive_add(archive, &backup, err))
        return false;
    uint64_t stored_bytes = blobs_stats(archive->blobs).stored_bytes;
    json_object_set_new(report, "backup", json_sprintf(BACKUP_ID_FORMAT, backup.id));
    json_object_set_new(report, "taken", json_date(backup.taken_ms));
    if (hold.is_read_only)
        json_object_set_new(report, "read_only_node", json_true());
    set_number(report, "referenced_bytes", gathering.referenced_bytes);
    set_number(report, "fetched_bytes", gathering.copied_bytes);
    set_number(report, "added_bytes", stored_bytes - MIN(stored_before, stored_bytes));
    set_number(report, "missing_bytes", backup.missing_bytes);
    if (request->backup.verifies)
        set_number(report, "damaged_chunks_in_folder", verification.damaged_chunks);
    return true;
}

bool admin_backup(struct admin_link *link, const struct admin_request *request, json_t **report,
                  int *status, struct error *err) {
    umask(S_IRWXG | S_IRWXO);
    AUTO(archive_close) struct archive archive = {0};
    *report = json_object();
    if (!take_backup(link, request, &archive, *report, err))
        return false;
    /* An older backup may have the only good copy. */
    if (json_integer_value(json_object_get(*report, "missing_bytes"))) {
        log_error(
            "some chunks are on no node that is up: 'talus admin damage' names their objects");
        *status = EXIT_DAMAGE;
        return true;
    }
    uint64_t deleted = 0;
    if (json_object_get(*report, "read_only_node")) {
        log_warning(
            "a node that is read-only may lack the last writes, so no older backup is deleted");
    } else if (request->backup.keep && !prune(&archive, request->backup.keep, &deleted, err)) {
        log_error("the backup is whole, but older ones are not deleted: %s", err->cause);
        *status = err->code == ERR_CORRUPT ? EXIT_DAMAGE : EXIT_FAILURE;
    }
    set_number(*report, "deleted_backups", deleted);
    return true;
}
