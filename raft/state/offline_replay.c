#include "raft/state/offline_replay.h"

#include <inttypes.h>

bool offline_replay_check_fit(const struct journal *journal, uint64_t applied_index,
                              uint64_t watermark_index, struct error *err) {
    uint64_t reach = journal_reach(journal);
    if (applied_index < journal_base(journal)->index)
        return error_set(err, ERR_CORRUPT,
                         "the metadata ends at entry %" PRIu64
                         ", but the log starts after %" PRIu64,
                         applied_index, journal_base(journal)->index);
    /* With so short a log, new entries would get indexes that the state has applied already, and
     * would be skipped. */
    if (reach < applied_index)
        return error_set(err, ERR_CORRUPT,
                         "it ends at entry %" PRIu64
                         ", but the metadata has applied entry %" PRIu64,
                         reach, applied_index);
    if (reach < watermark_index)
        return error_set(err, ERR_CORRUPT,
                         "it ends at entry %" PRIu64 ", but the packs have seen entry %" PRIu64
                         ": the metadata is older than the chunks",
                         reach, watermark_index);
    return true;
}

static void apply_rest(const struct journal *journal, struct applier *applier) {
    for (uint64_t index = applier_progress(applier).index + 1; index <= journal_last_index(journal);
         index++) {
        const struct log_slot *slot = journal_slot(journal, index);
        g_autoptr(GBytes) bytes = slot->type == RAFT_COMMAND ? log_slot_read(slot) : NULL;
        applier_apply(applier, &(struct committed){slot->term, bytes}, 1);
    }
}

bool offline_replay_run(const char *folder, uint64_t node_id, uint64_t watermark_index,
                        struct applier *applier, struct error *err) {
    g_autofree char *path = g_build_filename(folder, "raft", NULL);
    struct journal *journal = NULL;
    bool fits =
        journal_open(path, node_id, false, &journal, err) &&
        offline_replay_check_fit(journal, applier_progress(applier).index, watermark_index, err);
    if (fits)
        apply_rest(journal, applier);
    journal_close(journal);
    return fits || error_wrap(err, "open the Raft log in %s", path);
}
