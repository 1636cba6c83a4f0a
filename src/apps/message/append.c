#include "src/apps/message/append.h"

#include "keys/schema/feed.h"
#include "src/apps/message/ids.h"

struct append_args {
    const struct channel *channel;
    const struct message_batch *batch;
    size_t saved;
};

bool batch_check_count(size_t count, struct error *err) {
    return (count > 0 && count <= BATCH_MESSAGES_MAX) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "A write has 1 to %d messages.",
                         BATCH_MESSAGES_MAX);
}

static size_t record_count(const struct message_batch *batch) {
    return batch->is_atomic ? 1 : batch->count;
}

static bool check_text(const struct channel *channel, struct slice text, struct error *err) {
    if (text.len > MESSAGE_BYTES_MAX)
        return error_explain(err, ERR_TOO_LARGE, "A message has at most %zu MiB.",
                             MESSAGE_BYTES_MAX / MIB);
    return channel->record.read_format != FORMAT_JSON || slice_is_utf8(text) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "This channel is read as JSON, so a message must be UTF-8 text.");
}

static bool check_batch(const struct channel *channel, const struct message_batch *batch,
                        struct error *err) {
    if (!batch_check_count(batch->count, err))
        return false;
    if (batch->id_count && batch->id_count != record_count(batch))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The number of ids is %zu, and must be %zu: one for %s.",
                             batch->id_count, record_count(batch),
                             batch->is_atomic ? "an atomic batch" : "each message");
    for (size_t i = 0; i < batch->id_count; i++)
        if (!message_id_check(batch->ids[i], err))
            return false;
    for (size_t i = 0; i < batch->count; i++)
        if (!check_text(channel, batch->texts[i], err))
            return false;
    return true;
}

/* Sets *is_free unless a message that is still in the channel has this id. The transaction need not
 * check the floor, since the caller's state was current and a rising floor only frees ids. */
static bool check_id_is_free(struct decision *decision, const struct channel *channel,
                             const struct channel_floor *floor, struct slice id, bool *is_free,
                             struct error *err) {
    AUTO_ARENA arena = {0};
    struct id_lookup found;
    if (!message_id_find(decision->snapshot, channel, id, &found, err))
        return false;
    txn_check(decision->txn, message_id_key(&arena, channel->scope, id), found.versionstamp);
    *is_free = found.position <= floor->removed.position;
    if (*is_free || found.versionstamp != VERSIONSTAMP_ABSENT)
        return true;
    struct slice feed_key = key_of(&arena, FAMILY_MESSAGE, channel->scope);
    struct row row;
    if (!row_get(decision->snapshot, feed_entry_key(&arena, feed_key, found.position), &arena, &row,
                 err))
        return false;
    *is_free = !row.value.ptr;
    return true;
}

static void add_message(struct txn *txn, const struct channel *channel,
                        const struct message_batch *batch, size_t index) {
    AUTO_ARENA arena = {0};
    g_autoptr(GString) content = g_string_new(NULL);
    for (size_t i = index; i < (batch->is_atomic ? batch->count : index + 1); i++)
        codec_put_bytes(content, batch->texts[i]);
    struct message_record record = {MESSAGE_TEXTS, batch->id_count ? batch->ids[index] : NO_SLICE,
                                    slice_of_string(content)};
    txn_append(txn, key_of(&arena, FAMILY_MESSAGE, channel->scope),
               message_record_encode(&arena, &record));
    if (record.id.len)
        txn_set_position(txn, message_id_key(&arena, channel->scope, record.id));
}

void channel_add_text(struct decision *decision, const struct channel *channel, struct slice text) {
    add_message(decision->txn, channel, &(struct message_batch){&text, .count = 1}, 0);
}

static bool decide_append(struct decision *decision, void *context, struct error *err) {
    struct append_args *args = context;
    const struct message_batch *batch = args->batch;
    struct channel channel;
    struct channel_floor floor;
    if (!channel_require_again(decision, args->channel, &channel, err) ||
        !channel_read_floor(decision->snapshot, channel.scope, decision->arena, &floor, err))
        return false;
    g_autoptr(GTree) seen = g_tree_new(slice_compare_at);
    args->saved = 0;
    for (size_t i = 0; i < record_count(batch); i++) {
        bool is_free = !batch->id_count;
        if (batch->id_count && !g_tree_lookup_node(seen, &batch->ids[i])) {
            g_tree_insert(seen, (void *)&batch->ids[i], NULL);
            if (!check_id_is_free(decision, &channel, &floor, batch->ids[i], &is_free, err))
                return false;
        }
        if (is_free)
            add_message(decision->txn, &channel, batch, i);
        args->saved += is_free;
    }
    return true;
}

bool channel_append(const struct objects *objects, const struct channel *channel,
                    const struct message_batch *batch, size_t *saved, struct error *err) {
    struct append_args args = {channel, batch, 0};
    if (!check_batch(channel, batch, err) || !replicas_require_room(objects->replicas, err) ||
        !cluster_transact(objects->cluster, decide_append, &args, err))
        return false;
    *saved = args.saved;
    return true;
}
