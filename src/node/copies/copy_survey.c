#include "src/node/copies/copy_survey.h"

#include <sys/file.h>

#include "src/base/io/file.h"
#include "src/drive/drive_folder.h"
#include "src/node/copies/copy_files.h"
#include "src/node/copies/copy_owner.h"
#include "src/node/copies/copy_state.h"
#include "src/node/copies/drive_witness.h"

/* An empty data folder does not say whose it is, so the order of the flags would decide that. */
static bool require_one_set(const struct drive_search *search, size_t given_count,
                            struct error *err) {
    const struct drive_folder *first = NULL;
    for (size_t i = 0; i < given_count && !search->is_listed; i++) {
        const struct drive_folder *folder = &search->folders[i];
        if (!folder->identity.id)
            continue;
        first = first ? first : folder;
        if (folder->identity.set_id != first->identity.set_id)
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "%s and %s are drives of different nodes: name only this node's",
                             first->path, folder->path);
    }
    return true;
}

static bool has_drive(const struct copy_survey *survey, uint64_t id) {
    for (size_t i = 0; i < survey->drive_count; i++)
        if (survey->drives[i]->id == id)
            return true;
    return false;
}

static bool lock_drives(struct copy_survey *survey, const struct drive_search *search,
                        struct error *err) {
    for (size_t i = 0; i < search->count && survey->drive_count < DRIVE_SLOTS; i++) {
        const struct drive_folder *folder = &search->folders[i];
        if (!folder->identity.id || folder->identity.set_id != survey->list.set_id ||
            has_drive(survey, folder->identity.id))
            continue;
        int *fd = &survey->lock_fds[survey->drive_count];
        if (folder_lock(folder->path, LOCK_EX, fd, err)) {
            survey->drives[survey->drive_count++] = drive_new(folder->identity.id, 0, folder->path);
            continue;
        }
        file_close_at(fd);
        if (!err->system_code)
            return error_wrap(err, "cannot use the drive %s", folder->path);
    }
    return true;
}

static void note_reached(struct copy_survey *survey, const struct drive *drive,
                         struct log_position position) {
    if (!log_position_is_before(survey->reached, position))
        return;
    survey->reached = position;
    survey->reached_on = drive->path;
}

/* What a node with another id has left counts only by its era. */
static void look_at(struct copy_survey *survey, struct drive *drive, uint64_t node_id) {
    struct drive_witness witness = drive_witness_read(drive);
    survey->has_witness |= witness.node_id != 0;
    note_reached(survey, drive,
                 witness.node_id == node_id ? witness.position
                                            : (struct log_position){.era = witness.position.era});
    struct found_copy copy = {.drive = drive};
    g_autoptr(GBytes) identity = NULL;
    struct error err;
    if (copy_file_read(drive, COPY_IDENTITY, 0, 1, &identity, &err) && !identity)
        return;
    if (!copy_owner_read_identity(drive, &copy.owner, &err) ||
        !copy_log_read_tail(drive, NULL, copy.owner.era, &copy.tail, &err))
        copy = (struct found_copy){drive, .problem = err};
    else if (copy.owner.node_id != node_id)
        return;
    note_reached(survey, drive, copy.tail.confirmed);
    survey->copies[survey->copy_count++] = copy;
}

static int compare_copies(const void *a, const void *b) {
    struct log_position left = ((const struct found_copy *)a)->tail.end;
    struct log_position right = ((const struct found_copy *)b)->tail.end;
    return log_position_is_before(left, right) - log_position_is_before(right, left);
}

bool copy_survey_open(const char *folder, uint64_t node_id, const struct drive_paths *given,
                      struct copy_survey **out, struct error *err) {
    g_autoptr(copy_survey_t) survey = g_new0(struct copy_survey, 1);
    g_autofree struct drive_search *search = g_new0(struct drive_search, 1);
    /* A list in the data folder that cannot be read is reported when the drives are opened. */
    drive_search_run(search, folder, given, &(struct error){0});
    survey->list = search->list;
    if (!require_one_set(search, given->count, err) || !lock_drives(survey, search, err))
        return false;
    for (size_t i = 0; i < survey->drive_count; i++)
        look_at(survey, survey->drives[i], node_id ? node_id : survey->list.node_id);
    qsort(survey->copies, survey->copy_count, sizeof survey->copies[0], compare_copies);
    *out = g_steal_pointer(&survey);
    return true;
}

void copy_survey_close(struct copy_survey *survey) {
    for (size_t i = 0; survey && i < survey->drive_count; i++) {
        file_close_at(&survey->lock_fds[i]);
        drive_unref(survey->drives[i]);
    }
    g_free(survey);
}

static bool accept_piece(void *context G_GNUC_UNUSED, struct slice piece G_GNUC_UNUSED,
                         struct error *err G_GNUC_UNUSED) {
    return true;
}

bool copy_survey_verify(const struct found_copy *copy, struct error *err) {
    g_autoptr(GBytes) keys = NULL;
    *err = copy->problem;
    if (copy->problem.cause[0] || !copy_owner_read_root_keys(copy->drive, &keys, err))
        return false;
    struct journal_span span = log_tail_span(&copy->tail);
    for (uint64_t number = span.first_segment; number <= span.last_segment; number++)
        if (!copy_log_read(copy->drive, span, number, NULL, err))
            return false;
    return copy_state_read(copy->drive, accept_piece, NULL, err);
}
