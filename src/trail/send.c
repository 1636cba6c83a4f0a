#include "src/trail/send.h"

#include "src/apps/message/append.h"
#include "src/trail/entry_json.h"

enum {
    PAGE_BYTES = 256 * KIB,
};

static bool send_row(struct decision *decision, const struct channel *channel,
                     const struct trail_row *row, struct error *err) {
    struct trail_entry entry;
    if (!trail_entry_decode(row->row.value, &entry, err))
        return false;
    json_auto_t *message = trail_entry_json(row, &entry);
    g_autofree char *text = json_dumps(message, JSON_COMPACT);
    channel_add_text(decision, channel, slice_of(text));
    return true;
}

static bool send_page(struct decision *decision, struct trail_state *state, struct error *err) {
    const struct trail_settings *settings = &state->settings;
    struct channel channel;
    if (!channel_require(decision, settings->channel, settings->channel_generation, &channel, err))
        return false;
    AUTO_TRAIL_WALK walk = {.is_reversed = false};
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        const struct trail_marks *marks = &state->parts[part];
        walk.spans[part] = (struct trail_span){marks->sent.position + 1, marks->tail.position};
    }
    trail_walk_open(&walk, decision->snapshot, decision->arena);
    for (struct trail_row row;
         txn_bytes(decision->txn).len < PAGE_BYTES && trail_walk_next(&walk, &row);) {
        struct feed_mark *sent = &state->parts[row.part].sent;
        if (!send_row(decision, &channel, &row, err))
            return false;
        *sent = feed_mark_advance(*sent, row.position, row.row.value.len);
    }
    if (!trail_walk_status(&walk, err))
        return false;
    return trail_walk_has_more(&walk) || !trail_count_unsent(state) ||
           error_set(err, ERR_CORRUPT, "the audit trail lacks entries that it has counted");
}

static bool store_marks(struct decision *decision, const struct trail_state *state,
                        struct error *err) {
    for (enum trail_part part = 0; part < TRAIL_PARTS; part++) {
        struct slice key = trail_sent_key(decision->arena, part);
        struct row old;
        if (!decision_read(decision, key, &old, err))
            return false;
        txn_set(decision->txn, key, feed_mark_encode(decision->arena, &state->parts[part].sent));
    }
    return true;
}

static bool decide_send(struct decision *decision, void *context, struct error *err) {
    bool *has_more = context;
    struct trail_state state;
    if (!trail_state_require(decision, &state, err))
        return false;
    if (trail_count_unsent(&state) &&
        (!send_page(decision, &state, err) || !store_marks(decision, &state, err)))
        return false;
    *has_more = trail_count_unsent(&state) > 0;
    if (state.settings.is_leaving_channel && !*has_more) {
        struct trail_settings left = {state.settings.max_bytes,
                                      .max_age_ms = state.settings.max_age_ms};
        txn_set(decision->txn, trail_settings_key(), trail_settings_encode(decision->arena, &left));
    }
    return true;
}

bool trail_send_step(const struct objects *objects, bool *has_more, struct error *err) {
    return cluster_transact_as_is(objects->cluster, decide_send, has_more, err);
}
