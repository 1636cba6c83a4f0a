#include "src/trail/trim.h"

#include "src/object/pause.h"
#include "src/trail/state.h"

enum {
    PAGE_ROWS = 1000,
};

struct trim {
    uint64_t now_ms;
    bool has_more;
};

struct limits {
    uint64_t max_bytes;
    uint64_t oldest_ms; /* An entry from before this is too old. */
};

static bool is_due(const struct trail_marks *marks, struct limits limits, uint64_t position) {
    return position <= marks->sent.position && (trail_part_bytes(marks) > limits.max_bytes ||
                                                feed_position_ms(position) < limits.oldest_ms);
}

static bool trim_part(struct decision *decision, enum trail_part part, struct trail_marks marks,
                      struct limits limits, bool *has_more, struct error *err) {
    struct arena *arena = decision->arena;
    if (!is_due(&marks, limits, marks.floor.position + 1))
        return true;
    struct row floor;
    if (!decision_read(decision, trail_floor_key(arena, part), &floor, err))
        return false;
    g_autoptr(scan_t) scan =
        feed_scan(decision->snapshot, arena, trail_feed_key(arena, part), marks.floor.position);
    size_t rows = 0;
    for (struct feed_entry entry;
         rows < PAGE_ROWS && feed_next(scan, &entry) && is_due(&marks, limits, entry.position);
         rows++) {
        txn_delete_seen(decision->txn, entry.key, entry.value.len);
        marks.floor = feed_mark_advance(marks.floor, entry.position, entry.value.len);
    }
    if (rows)
        txn_set(decision->txn, trail_floor_key(arena, part), feed_mark_encode(arena, &marks.floor));
    *has_more |= rows == PAGE_ROWS;
    return scan_status(scan, err);
}

static bool decide_trim(struct decision *decision, void *context, struct error *err) {
    struct trim *trim = context;
    struct trail_state state;
    bool is_paused;
    trim->has_more = false;
    if (!trail_state_require(decision, &state, err) ||
        !pause_read(decision->snapshot, &is_paused, err))
        return false;
    /* After a restore, the clock has jumped, so age counts only once the operator resumes. */
    uint64_t max_age_ms = is_paused ? 0 : state.settings.max_age_ms;
    uint64_t oldest_ms = max_age_ms ? trim->now_ms - MIN(max_age_ms, trim->now_ms) : 0;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        struct limits limits = {trail_part_max_bytes(&state.settings, part), oldest_ms};
        if (!trim_part(decision, part, state.parts[part], limits, &trim->has_more, err))
            return false;
    }
    return true;
}

bool trail_trim_step(const struct objects *objects, bool *has_more, struct error *err) {
    struct trim trim = {.now_ms = objects_now_ms(objects)};
    if (!cluster_transact_as_is(objects->cluster, decide_trim, &trim, err))
        return false;
    *has_more = trim.has_more;
    return true;
}
