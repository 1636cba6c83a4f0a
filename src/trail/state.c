#include "src/trail/state.h"

#include "src/apps/message/channel.h"

enum {
    ROW_OVERHEAD_BYTES = 31, /* An entry's key and versionstamp. */
};

static bool read_marks(struct snapshot *snapshot, struct arena *arena, enum trail_part part,
                       bool has_channel, struct trail_marks *out, struct error *err) {
    if (!feed_read_mark(snapshot, trail_feed_key(arena, part), &out->tail, err) ||
        !feed_read_mark(snapshot, trail_floor_key(arena, part), &out->floor, err))
        return false;
    out->sent = out->tail;
    if (has_channel && !feed_read_mark(snapshot, trail_sent_key(arena, part), &out->sent, err))
        return false;
    if (out->sent.position < out->floor.position)
        out->sent = out->floor;
    return true;
}

bool trail_state_read(struct snapshot *snapshot, struct arena *arena, struct trail_state *out,
                      struct error *err) {
    const struct trail_settings *settings = &out->settings;
    struct row row;
    struct channel channel;
    if (!row_get(snapshot, trail_settings_key(), arena, &row, err) ||
        !trail_settings_decode(row.value, &out->settings, err))
        return false;
    out->has_channel =
        settings->channel.len && channel_find(snapshot, settings->channel,
                                              settings->channel_generation, arena, &channel, err);
    if (settings->channel.len && !out->has_channel && err->code != ERR_NO_SUCH_CHANNEL)
        return false;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        if (!read_marks(snapshot, arena, part, out->has_channel, &out->parts[part], err))
            return false;
    return true;
}

bool trail_state_require(struct decision *decision, struct trail_state *out, struct error *err) {
    struct row row;
    return decision_read(decision, trail_settings_key(), &row, err) &&
           trail_state_read(decision->snapshot, decision->arena, out, err);
}

uint64_t trail_part_bytes(const struct trail_marks *marks) {
    return marks->tail.bytes - marks->floor.bytes +
           (marks->tail.count - marks->floor.count) * ROW_OVERHEAD_BYTES;
}

uint64_t trail_part_max_bytes(const struct trail_settings *settings, enum trail_part part) {
    uint64_t sixteenth = settings->max_bytes / 16;
    return part == TRAIL_OBJECTS ? settings->max_bytes - 2 * sixteenth : sixteenth;
}

uint64_t trail_count_unsent(const struct trail_state *state) {
    uint64_t count = 0;
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++)
        count += state->parts[part].tail.count - state->parts[part].sent.count;
    return count;
}

bool trail_find_oldest(struct snapshot *snapshot, const struct trail_state *state,
                       enum trail_part part, uint64_t *position, struct error *err) {
    const struct trail_marks *marks = &state->parts[part];
    *position = 0;
    if (marks->floor.position == marks->tail.position)
        return true;
    AUTO_ARENA arena = {0};
    return feed_find_next(snapshot, trail_feed_key(&arena, part), marks->floor.position, position,
                          err);
}
