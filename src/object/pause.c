#include "src/object/pause.h"

#include "raft/state/rows.h"
#include "raft/transact.h"
#include "src/object/audited.h"

bool pause_read(struct snapshot *snapshot, bool *is_paused, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    if (!row_get(snapshot, PAUSE_KEY, &arena, &row, err))
        return false;
    *is_paused = row.value.ptr != NULL;
    return true;
}

static bool decide_end(struct decision *decision, void *context, struct error *err) {
    bool *was_paused = context;
    struct row row;
    if (!decision_read(decision, PAUSE_KEY, &row, err))
        return false;
    *was_paused = row.value.ptr != NULL;
    if (*was_paused)
        txn_delete(decision->txn, PAUSE_KEY);
    return true;
}

bool pause_end(const struct objects *objects, bool *was_paused, struct error *err) {
    return audited_transact(objects, decide_end, was_paused, err);
}
