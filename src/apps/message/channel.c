#include "src/apps/message/channel.h"

#include "keys/schema/user_id.h"
#include "raft/state/feed_reader.h"

struct slice channel_record_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_CHANNEL, scope_name(arena, name));
}

bool channel_decode(struct slice name, struct slice value, struct arena *arena, struct channel *out,
                    struct error *err) {
    if (!value.ptr)
        return error_code(err, ERR_NO_SUCH_CHANNEL);
    if (!channel_record_decode(value, &out->record, err))
        return false;
    out->name = name;
    out->scope = scope_bucket(arena, name, out->record.generation);
    return true;
}

static bool require_generation(const struct channel *channel, uint64_t generation,
                               struct error *err) {
    return !generation || generation == channel->record.generation ||
           error_explain(err, ERR_NO_SUCH_CHANNEL, "The channel was deleted during the request.");
}

bool channel_find(struct snapshot *snapshot, struct slice name, uint64_t generation,
                  struct arena *arena, struct channel *out, struct error *err) {
    struct row row;
    return row_get(snapshot, channel_record_key(arena, name), arena, &row, err) &&
           channel_decode(name, row.value, arena, out, err) &&
           require_generation(out, generation, err);
}

bool channel_require(struct decision *decision, struct slice name, uint64_t generation,
                     struct channel *out, struct error *err) {
    struct row row;
    return decision_read(decision, channel_record_key(decision->arena, name), &row, err) &&
           channel_decode(name, row.value, decision->arena, out, err) &&
           require_generation(out, generation, err);
}

static bool require_same_token(const struct channel *admitted, const struct channel *current,
                               struct error *err) {
    struct slice token_hash = current->record.token_hash;
    return !token_hash.len || slice_equal(token_hash, admitted->record.token_hash) ||
           error_code(err, ERR_BAD_TOKEN);
}

bool channel_find_again(struct snapshot *snapshot, const struct channel *admitted,
                        struct arena *arena, struct channel *out, struct error *err) {
    return channel_find(snapshot, admitted->name, admitted->record.generation, arena, out, err) &&
           require_same_token(admitted, out, err);
}

bool channel_require_again(struct decision *decision, const struct channel *admitted,
                           struct channel *out, struct error *err) {
    return channel_require(decision, admitted->name, admitted->record.generation, out, err) &&
           require_same_token(admitted, out, err);
}

void channel_write(struct decision *decision, const struct channel *channel) {
    txn_set(decision->txn, channel_record_key(decision->arena, channel->name),
            channel_record_encode(decision->arena, &channel->record));
}

bool channel_list(struct snapshot *snapshot, struct arena *arena, struct channel **out,
                  size_t *count, struct error *err) {
    g_autoptr(GArray) channels = g_array_new(FALSE, FALSE, sizeof(struct channel));
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, FAMILY_CHANNEL, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice name = scope_parse(arena, key_scope(FAMILY_CHANNEL, key)).bucket;
        struct channel channel;
        if (!channel_decode(arena_copy(arena, name), arena_copy(arena, row.value), arena, &channel,
                            err))
            return false;
        g_array_append_val(channels, channel);
    }
    *count = channels->len;
    *out = arena_new(arena, struct channel, *count);
    for (size_t i = 0; i < *count; i++)
        (*out)[i] = g_array_index(channels, struct channel, i);
    return scan_status(scan, err);
}

bool channel_takes_events_of(const struct channel *channel, struct slice bucket_owner) {
    return slice_is(bucket_owner, ROOT_USER) ||
           slice_equal(user_id_name(bucket_owner), channel->record.owner);
}

bool channel_read_floor(struct snapshot *snapshot, struct slice scope, struct arena *arena,
                        struct channel_floor *out, struct error *err) {
    struct row row;
    return row_get(snapshot, key_of(arena, FAMILY_FLOOR, scope), arena, &row, err) &&
           channel_floor_decode(row.value, out, err);
}

bool channel_require_floor(struct decision *decision, struct slice scope, struct channel_floor *out,
                           struct error *err) {
    struct row row;
    return decision_read(decision, key_of(decision->arena, FAMILY_FLOOR, scope), &row, err) &&
           channel_floor_decode(row.value, out, err);
}

void channel_write_floor(struct decision *decision, struct slice scope,
                         const struct channel_floor *floor) {
    txn_set(decision->txn, key_of(decision->arena, FAMILY_FLOOR, scope),
            channel_floor_encode(decision->arena, floor));
}

static struct slice former_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_FORMER_CHANNEL, scope_name(arena, name));
}

bool channel_read_former_end(struct snapshot *snapshot, struct slice name, uint64_t *out,
                             struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    *out = 0;
    return row_get(snapshot, former_key(&arena, name), &arena, &row, err) &&
           (!row.value.ptr || number_decode(row.value, out, err));
}

/* The transaction does not check the feed's tail, since a busy channel could then never be
 * deleted. */
bool channel_write_former_end(struct decision *decision, const struct channel *channel,
                              struct error *err) {
    struct arena *arena = decision->arena;
    struct feed_mark tail;
    if (!feed_read_mark(decision->snapshot, key_of(arena, FAMILY_MESSAGE, channel->scope), &tail,
                        err))
        return false;
    if (tail.position)
        txn_set(decision->txn, former_key(arena, channel->name),
                number_encode(arena, tail.position));
    return true;
}

bool channel_read_delivered(struct snapshot *snapshot, const struct channel *channel,
                            struct feed_mark *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct channel_floor floor;
    if (!channel_read_floor(snapshot, channel->scope, &arena, &floor, err) ||
        !feed_read_mark(snapshot, key_of(&arena, FAMILY_DELIVERY, channel->scope), out, err))
        return false;
    if (out->position <= floor.removed.position)
        *out = floor.removed;
    return true;
}

bool channel_read_undelivered_ms(struct snapshot *snapshot, const struct channel *channel,
                                 uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice feed_key = key_of(&arena, FAMILY_MESSAGE, channel->scope);
    struct feed_mark delivered;
    uint64_t next = 0;
    if (channel->record.webhook_url.len &&
        !(channel_read_delivered(snapshot, channel, &delivered, err) &&
          feed_find_next(snapshot, feed_key, delivered.position, &next, err)))
        return false;
    *out = feed_position_ms(next);
    return true;
}

bool channel_read_totals(struct snapshot *snapshot, const struct channel *channel,
                         struct channel_totals *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct feed_mark tail;
    struct channel_floor floor;
    if (!feed_read_mark(snapshot, key_of(&arena, FAMILY_MESSAGE, channel->scope), &tail, err) ||
        !channel_read_floor(snapshot, channel->scope, &arena, &floor, err))
        return false;
    struct feed_mark delivered = tail;
    if (channel->record.webhook_url.len &&
        !channel_read_delivered(snapshot, channel, &delivered, err))
        return false;
    *out =
        (struct channel_totals){tail.count - floor.removed.count, tail.bytes - floor.removed.bytes,
                                tail.count, tail.count - delivered.count};
    return true;
}
