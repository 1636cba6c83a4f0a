#include "raft/format_state.h"

#include "raft/state/rows.h"

bool format_state_mark(struct format_state *state, enum format_level level, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&state->lock);
    struct format_settings *settings = &state->settings;
    if (level > settings->marked && settings->mark &&
        !settings->mark(settings->context, level, err))
        return error_wrap(err, "mark the data folder with format %u", level);
    settings->marked = MAX(settings->marked, level);
    peers_set_gauge(state->peers, GAUGE_FORMAT_MARKED, settings->marked);
    return true;
}

bool format_state_load(struct format_state *state, struct snapshot *snapshot, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    uint64_t stored;
    if (!row_get(snapshot, FORMAT_KEY, &arena, &row, err) ||
        !number_decode(row.value, &stored, err))
        return false;
    if (stored > FORMAT_NEWEST)
        return error_set(err, ERR_NEWER_FORMAT,
                         "the store has the newer format %" PRIu64
                         ", and this build reads %d: upgrade Talus",
                         stored, FORMAT_NEWEST);
    enum format_level level = MAX(stored, FORMAT_OLDEST);
    if (!format_state_mark(state, level, err))
        return false;
    state->level = level;
    peers_set_format(state->peers, level);
    peers_set_gauge(state->peers, GAUGE_FORMAT_HELD, state->settings.is_held);
    peers_set_gauge(state->peers, GAUGE_FORMAT_NEWEST, FORMAT_NEWEST);
    return true;
}
