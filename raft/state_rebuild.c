#include "raft/state_rebuild.h"

#include "raft/consensus/group.h"
#include "raft/log/log_check.h"
#include "raft/state/rows.h"
#include "raft/state/state_transfer.h"
#include "src/store/quarantine.h"

enum {
    WRITE_BUFFER_BYTES = 16 * MIB
};

static char *state_path(const char *folder) {
    return g_build_filename(folder, "meta", NULL);
}

static bool open_state(const char *folder, bool create, struct store **out, struct error *err) {
    g_autofree char *path = state_path(folder);
    return store_open(path, (struct store_settings){create, WRITE_BUFFER_BYTES}, out, err);
}

static void close_state_at(struct store **store) {
    store_close(*store);
}

static bool open_log(const char *folder, uint64_t node_id, struct journal **out,
                     struct error *err) {
    g_autofree char *path = g_build_filename(folder, "raft", NULL);
    if (journal_open(path, node_id, false, out, err))
        return true;
    log_check_report(err);
    return error_wrap(err, "open the Raft log in %s", path);
}

static void close_log_at(struct journal **journal) {
    journal_close(*journal);
}

bool state_rebuild_read_log(const char *folder, uint64_t node_id, struct log_outline *out,
                            struct error *err) {
    AUTO(close_log_at) struct journal *journal = NULL;
    if (!open_log(folder, node_id, &journal, err))
        return false;
    g_autoptr(GBytes) bytes = journal_group_at(journal, journal_last_index(journal)).bytes;
    struct raft_configuration group = group_decode(bytes ? slice_of_bytes(bytes) : NO_SLICE);
    *out = (struct log_outline){journal_base(journal)->index, journal_reach(journal),
                                group.n == 1 && group.servers[0].id == node_id};
    raft_configuration_close(&group);
    return true;
}

bool state_rebuild_check_state(const char *folder, const struct log_outline *log,
                               struct error *err) {
    AUTO(close_state_at) struct store *store = NULL;
    struct progress progress;
    return open_state(folder, false, &store, err) && store_verify(store, err) &&
           state_transfer_resume(store, err) &&
           progress_read(store_latest(store), &progress, err) &&
           (progress.index >= log->base_index ||
            error_set(err, ERR_CORRUPT, "the metadata ends before the log starts"));
}

bool state_rebuild_is_roster_alone(const char *folder) {
    AUTO(close_state_at) struct store *store = NULL;
    AUTO_ARENA arena = {0};
    struct roster *roster = arena_new(&arena, struct roster, 1);
    struct row row;
    struct error ignored;
    return open_state(folder, false, &store, &ignored) &&
           row_get(store_latest(store), ROSTER_KEY, &arena, &row, &ignored) &&
           roster_decode(row, roster, &ignored) && roster->count == 1;
}

static bool note_copied_index(const char *folder, uint64_t node_id, uint64_t index,
                              struct error *err) {
    AUTO(close_log_at) struct journal *journal = NULL;
    if (!open_log(folder, node_id, &journal, err) || !journal_resume(journal, err))
        return false;
    journal_note_copied_index(journal, index);
    return true;
}

bool state_rebuild_download(const char *folder, const struct log_outline *log, struct peers *peers,
                            uint64_t source, struct error *err) {
    g_autofree char *path = state_path(folder);
    uint64_t index;
    return state_transfer_download(peers, source, MAX(log->base_index, 1), path, &index, err) &&
           note_copied_index(folder, peers_own_hello(peers)->node_id, index, err) &&
           state_transfer_seal(path, err);
}

bool state_rebuild_install(const char *folder, struct error *err) {
    g_autofree char *path = state_path(folder);
    /* The downloaded file is removed last, so if it is gone an earlier call has done everything. */
    if (!state_transfer_is_sealed(path))
        return true;
    AUTO(close_state_at) struct store *store = NULL;
    return quarantine_move(path, TRANSFER_FILE, err) && open_state(folder, true, &store, err) &&
           state_transfer_resume(store, err);
}
