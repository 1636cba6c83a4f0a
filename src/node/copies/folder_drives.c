#include "src/node/copies/folder_drives.h"

#include <fcntl.h>

#include "raft/state_rebuild.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/node/copies/revival.h"
#include "src/node/folder/location.h"
#include "src/node/folder/log_watermark.h"
#include "src/store/quarantine.h"

/* A node that has lost its log has forgotten its votes, so it keeps the new id that its folder has
 * been given. */
static bool prepare_to_rejoin(struct data_folder *folder, const struct copy_survey *survey,
                              struct error *err) {
    g_autofree char *packs = g_build_filename(folder->path, "packs", NULL);
    log_info("the drives of node " ID_FORMAT " are now those of node " ID_FORMAT,
             survey->list.node_id, folder->node_id);
    folder->lineage = survey->list.lineage;
    folder->era = survey->reached.era + 1;
    return folder_create(packs, err) && drive_list_write(folder->path, &survey->list, err) &&
           data_folder_set_state(folder, FOLDER_REJOINING, err);
}

static bool delete_quarantined(const struct data_folder *folder, const char *store,
                               struct error *err) {
    g_autofree char *path = g_build_filename(folder->path, store, NULL);
    return quarantine_delete(path, err);
}

/* The refusals log one line and return another, since the paths would not fit in one error. */
static bool fill(struct data_folder *folder, const struct copy_survey *survey, bool joins,
                 struct error *err) {
    const struct found_copy *copy = revival_choose(survey);
    if (copy && revival_require_current(survey, copy, err) &&
        revival_require_witnesses(survey, err))
        return revival_run(folder, survey, copy, err) && delete_quarantined(folder, "meta", err) &&
               delete_quarantined(folder, "raft", err);
    if (copy)
        log_error("%s", err->cause);
    if (joins && folder->state == FOLDER_CREATING)
        return prepare_to_rejoin(folder, survey, err);
    if (copy)
        return error_set(err, ERR_CORRUPT,
                         "the data folder is empty, and its metadata's copy may be stale: mount "
                         "the drives that are away, or in a cluster add --join. To lose any later "
                         "writes on purpose, remove the file 'witness' from every drive, and any "
                         "damaged meta-copy/");
    return error_set(err, ERR_CORRUPT,
                     "the data folder is empty, but its drives belong to a store, and none that is "
                     "here has a sound copy of its metadata: mount the data folder or the other "
                     "drives, or in a cluster add --join. To start afresh, empty the drives");
}

bool folder_drives_open(const char *path, const struct drive_paths *given, bool joins,
                        struct data_folder *out, struct error *err) {
    g_autoptr(copy_survey_t) survey = NULL;
    bool is_new = data_folder_is_new(path);
    if (is_new && !copy_survey_open(path, 0, given, &survey, err))
        return false;
    /* The location is first checked before the folder is created, so that a bare mount point stays
     * empty. Drives, like peers, can fill a new disk in the place of the old one. */
    bool has_store = survey && survey->list.set_id;
    if ((is_new && !location_check_new(path, joins || has_store, err)) ||
        !data_folder_open(path, USE_SERVE, out, err))
        return false;
    if (has_store && out->state == FOLDER_CREATING)
        return fill(out, survey, joins, err);
    if (out->state != FOLDER_REVIVING)
        return location_check(out, joins, err);
    g_clear_pointer(&survey, copy_survey_close);
    return copy_survey_open(path, out->node_id, given, &survey, err) &&
           fill(out, survey, joins, err);
}

/* The frame was never acknowledged, unless the folder is a copy from just before it, or its own
 * last frame has rotted. To take it is right in every case. */
static bool take_last_frame(const char *raft, const struct found_copy *copy, struct error *err) {
    struct journal_span span = log_tail_span(&copy->tail);
    g_autoptr(GBytes) frames = NULL;
    g_autofree char *path = segment_path(raft, span.last_segment);
    if (!copy_log_read(copy->drive, span, span.last_segment, &frames, err))
        return false;
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "open %s", path);
    uint64_t offset = copy->tail.last_frame_offset;
    struct segment segment = {.path = path, .fd = fd, .size = offset, .filled = UINT64_MAX};
    log_info("the log gets its last frame from drive %s", copy->drive->path);
    return segment_settle(&segment, err) &&
           segment_try_append(&segment, slice_skip(slice_of_bytes(frames), offset), err);
}

static bool is_one_frame_ahead(const struct found_copy *copy, const struct log_tail *own) {
    return !copy->problem.cause[0] && !log_position_is_before(copy->tail.confirmed, own->end) &&
           !log_position_is_before(own->end, copy->tail.confirmed);
}

/* A log that does not reach its own folder's watermark is damaged rather than old, which opening it
 * reports. */
static bool is_log_damaged(const struct data_folder *folder) {
    struct log_outline log;
    uint64_t watermark_index;
    struct error ignored;
    return !state_rebuild_read_log(folder->path, folder->node_id, &log, &ignored) ||
           (log_watermark_read(folder, &watermark_index, &ignored) && log.reach < watermark_index);
}

bool folder_drives_require_current(const struct data_folder *folder,
                                   const struct drive_paths *given, bool may_write,
                                   struct error *err) {
    g_autofree char *raft = g_build_filename(folder->path, "raft", NULL);
    g_autoptr(copy_survey_t) survey = NULL;
    struct log_tail own;
    struct error ignored;
    if (!copy_survey_open(folder->path, folder->node_id, given, &survey, err))
        return false;
    /* Opening the drives refuses those of another store, and opening the log a damaged one. */
    bool are_foreign = survey->drive_count && survey->list.lineage != folder->lineage;
    if (are_foreign)
        log_error("drive %s belongs to another store than %s. If that store has lost its data "
                  "folder, do not empty its drives: start with them and an empty --data",
                  survey->drives[0]->path, folder->path);
    if (survey->drive_count == 0 || are_foreign ||
        !copy_log_read_tail(NULL, raft, folder->era, &own, &ignored))
        return true;
    const struct found_copy *latest = &survey->copies[0];
    if (may_write && survey->copy_count && is_one_frame_ahead(latest, &own) &&
        revival_require_current(survey, latest, &ignored)) {
        if (take_last_frame(raft, latest, err))
            return true;
        log_error("%s", err->cause);
    }
    if (!log_position_is_before(own.end, survey->reached) || is_log_damaged(folder))
        return true;
    return error_set(err, ERR_CORRUPT,
                     "the data folder is an old copy: drive %s has seen later writes. Put the "
                     "right one back, or start with an empty one, and in a cluster add --join",
                     survey->reached_on);
}

bool folder_drives_heal(struct data_folder *folder, const struct drive_paths *given,
                        bool *is_healed, struct error *err) {
    g_autofree char *raft = g_build_filename(folder->path, "raft", NULL);
    g_autoptr(copy_survey_t) survey = NULL;
    *is_healed = false;
    if (!copy_survey_open(folder->path, folder->node_id, given, &survey, err))
        return false;
    const struct found_copy *copy = revival_choose(survey);
    struct error ignored;
    if (!copy || copy->owner.era != folder->era ||
        !revival_require_current(survey, copy, &ignored) ||
        !revival_require_witnesses(survey, &ignored))
        return true;
    /* The folder may have taken writes while all drives were away, and none could witness them. */
    struct log_tail own;
    if (copy_log_read_tail(NULL, raft, folder->era, &own, &ignored) &&
        log_position_is_before(copy->tail.end, own.confirmed))
        return true;
    *is_healed = true;
    return revival_run(folder, survey, copy, err);
}
