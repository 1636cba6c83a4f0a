#include "src/node/copies/revival.h"

#include "raft/state/offline_replay.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/node/copies/copy_owner.h"
#include "src/node/copies/copy_state.h"
#include "src/node/folder/root_keys_file.h"
#include "src/store/merge.h"
#include "src/store/quarantine.h"

enum {
    WRITE_BUFFER_BYTES = 16 * MIB
};

const struct found_copy *revival_choose(const struct copy_survey *survey) {
    for (size_t i = 0; i < survey->copy_count; i++) {
        const struct found_copy *copy = &survey->copies[i];
        struct error err;
        if (copy_survey_verify(copy, &err))
            return copy;
        log_error("the copy of the metadata on drive %s cannot be used: %s", copy->drive->path,
                  err.cause);
    }
    return NULL;
}

bool revival_require_current(const struct copy_survey *survey, const struct found_copy *copy,
                             struct error *err) {
    return !log_position_is_before(copy->tail.end, survey->reached) ||
           error_set(
               err, ERR_CORRUPT,
               "the copy of the metadata on drive %s is stale: drive %s has seen later writes",
               copy->drive->path, survey->reached_on);
}

bool revival_require_witnesses(const struct copy_survey *survey, struct error *err) {
    size_t listed = 0;
    for (size_t i = 0; i < survey->list.count; i++)
        listed += survey->list.drives[i].role != DRIVE_REMOVED;
    size_t present = 0;
    for (size_t i = 0; i < survey->drive_count; i++) {
        const struct listed_drive *drive = drive_list_find(&survey->list, survey->drives[i]->id);
        present += drive && drive->role != DRIVE_REMOVED;
    }
    return 2 * present >= listed || !survey->has_witness ||
           error_set(err, ERR_CORRUPT,
                     "the copy of the metadata may be stale: only %zu of %zu drives are here",
                     present, listed);
}

static bool restore_root_keys(const struct data_folder *folder, struct drive *drive,
                              struct error *err) {
    g_autofree char *path = root_keys_file_path(folder->path);
    g_autoptr(GBytes) keys = NULL;
    return copy_owner_read_root_keys(drive, &keys, err) &&
           (!keys || g_file_test(path, G_FILE_TEST_EXISTS) ||
            file_replace(path, slice_of_bytes(keys), err));
}

static bool restore_state(const char *path, struct drive *drive, struct error *err) {
    struct store *store = NULL;
    if (!store_open(path, (struct store_settings){true, WRITE_BUFFER_BYTES}, &store, err))
        return false;
    struct merge *merge = merge_begin(store);
    bool is_whole =
        copy_state_read(drive, state_transfer_merge, merge, err) && merge_finish(merge, err);
    merge_free(merge);
    store_close(store);
    return is_whole;
}

static bool restore_log(const char *raft, const struct found_copy *copy, struct error *err) {
    struct journal_span span = log_tail_span(&copy->tail);
    for (uint64_t number = span.first_segment; number <= span.last_segment; number++) {
        g_autofree char *path = segment_path(raft, number);
        g_autoptr(GBytes) frames = NULL;
        if (!copy_log_read(copy->drive, span, number, &frames, err) ||
            !file_replace(path, slice_of_bytes(frames), err))
            return false;
    }
    struct journal *journal = NULL;
    uint64_t index;
    bool fits = copy_state_read_index(copy->drive, &index, err) &&
                journal_open(raft, copy->owner.node_id, false, &journal, err) &&
                offline_replay_check_fit(journal, index, 0, err);
    journal_close(journal);
    return fits;
}

static bool make_room(const char *path, struct error *err) {
    return g_file_test(path, G_FILE_TEST_EXISTS) ? quarantine_move(path, NULL, err)
                                                 : folder_create(path, err);
}

static void take_identity(struct data_folder *folder, const struct copy_survey *survey,
                          const struct data_folder *owner) {
    folder->format = owner->format;
    folder->node_id = owner->node_id;
    folder->cluster_id = owner->cluster_id;
    folder->lineage = owner->lineage;
    folder->lacks_share = owner->lacks_share;
    /* Without a witness, the operator has accepted a loss. A later copy on a drive that is away
     * must then not win over what this node writes from now on. */
    folder->era = owner->era + !survey->has_witness;
}

bool revival_run(struct data_folder *folder, const struct copy_survey *survey,
                 const struct found_copy *copy, struct error *err) {
    g_autofree char *meta = g_build_filename(folder->path, "meta", NULL);
    g_autofree char *raft = g_build_filename(folder->path, "raft", NULL);
    g_autofree char *packs = g_build_filename(folder->path, "packs", NULL);
    log_info("taking the metadata and the log from the copy on drive %s", copy->drive->path);
    take_identity(folder, survey, &copy->owner);
    if (drive_list_write(folder->path, &survey->list, err) &&
        data_folder_set_state(folder, FOLDER_REVIVING, err) && make_room(meta, err) &&
        make_room(raft, err) && folder_create(packs, err) &&
        restore_root_keys(folder, copy->drive, err) && restore_log(raft, copy, err) &&
        restore_state(meta, copy->drive, err) && data_folder_set_state(folder, FOLDER_READY, err))
        return true;
    return error_wrap(err, "rebuild the metadata from drive %s", copy->drive->path);
}
