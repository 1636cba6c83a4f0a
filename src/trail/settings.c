#include "src/trail/settings.h"

#include "raft/membership/upgrade.h"
#include "src/apps/message/channel.h"
#include "src/object/audited.h"
#include "src/trail/send.h"
#include "src/trail/state.h"

enum {
    LEAST_MAX_BYTES = 1 * MIB,
    /* After these pages, the leader sends the rest to a channel that is being left. */
    LAST_PAGES_MAX = 16,
};

static bool choose_channel(struct decision *decision, struct trail_state *state, struct slice name,
                           struct error *err) {
    struct trail_settings *settings = &state->settings;
    struct channel channel;
    if (!channel_require(decision, name, 0, &channel, err))
        return false;
    if (state->has_channel && !slice_equal(name, settings->channel))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The trail goes to the channel %.*s. End that with --channel none.",
                             SLICE_ARGS(settings->channel));
    for (enum trail_part part = 0; part < TRAIL_PARTS && !state->has_channel; part++)
        txn_set(decision->txn, trail_sent_key(decision->arena, part),
                feed_mark_encode(decision->arena, &state->parts[part].tail));
    settings->channel = name;
    settings->channel_generation = channel.record.generation;
    settings->is_leaving_channel = false;
    return true;
}

static bool decide_change(struct decision *decision, void *context, struct error *err) {
    const struct trail_change *change = context;
    struct trail_state state;
    struct trail_settings *settings = &state.settings;
    if (!trail_state_require(decision, &state, err))
        return false;
    struct slice old = trail_settings_encode(decision->arena, settings);
    if (change->max_bytes)
        settings->max_bytes = *change->max_bytes;
    if (change->max_age_ms)
        settings->max_age_ms = *change->max_age_ms;
    struct slice channel = slice_of(change->channel);
    if (channel.len && !choose_channel(decision, &state, channel, err))
        return false;
    if (channel.ptr && !channel.len)
        settings->is_leaving_channel = settings->channel.len > 0;
    struct slice value = trail_settings_encode(decision->arena, settings);
    if (!slice_equal(value, old))
        txn_set(decision->txn, trail_settings_key(), value);
    return true;
}

bool trail_settings_change(const struct objects *objects, struct trail_change change,
                           struct error *err) {
    if (change.max_bytes && *change.max_bytes < LEAST_MAX_BYTES)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The audit trail needs a limit of at least 1 MiB.");
    /* Catching up first keeps the entries of earlier changes out of a new channel. */
    uint64_t index;
    if (!upgrade_require(objects->cluster, FORMAT_2, "The audit trail", err) ||
        !cluster_catch_up(objects->cluster, &index, err) ||
        !audited_transact(objects, decide_change, &change, err))
        return false;
    bool has_more = change.channel && !change.channel[0];
    for (int pages = 0; has_more && pages < LAST_PAGES_MAX; pages++)
        if (!trail_send_step(objects, &has_more, err))
            return false;
    return true;
}
