#include "src/apps/message/retention.h"

#include "raft/state/feed_reader.h"
#include "src/apps/message/database.h"
#include "src/apps/message/ids.h"
#include "src/object/audited.h"
#include "src/object/pause.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 8 * MIB,
};

static bool decide_empty(struct decision *decision, void *context, struct error *err) {
    const struct channel *channel = context;
    struct arena *arena = decision->arena;
    struct slice feed_key = key_of(arena, FAMILY_MESSAGE, channel->scope);
    struct channel_floor floor;
    struct feed_mark tail;
    struct row last;
    if (!channel_require_again(decision, channel, &(struct channel){.name = NO_SLICE}, err) ||
        !channel_require_floor(decision, channel->scope, &floor, err) ||
        !feed_read_mark(decision->snapshot, feed_key, &tail, err) ||
        !row_get(decision->snapshot, feed_entry_key(arena, feed_key, tail.position), arena, &last,
                 err))
        return false;
    if (tail.position == floor.removed.position)
        return true;
    struct message_record record = {0};
    if (last.value.ptr && !message_record_decode(last.value, &record, err))
        return false;
    floor.removed = tail;
    floor.last_id = record.id;
    channel_write_floor(decision, channel->scope, &floor);
    return true;
}

bool channel_empty(const struct objects *objects, const struct channel *channel,
                   struct error *err) {
    return audited_transact(objects, decide_empty, (void *)channel, err);
}

struct trim {
    uint64_t now_ms;
    struct slice scope;
    /* The limits are not applied, but emptied and deleted channels are still cleared. */
    bool is_paused;
    bool has_more;

    /* The rest is read again for each decision. */
    bool is_deleted;
    struct channel channel;
    struct channel_floor floor;
    struct feed_mark tail;
    struct feed_mark delivered;
};

static bool read_channel(struct decision *decision, struct trim *trim, struct error *err) {
    struct scope name = scope_parse(decision->arena, trim->scope);
    if (name.depth != SCOPE_BUCKET)
        return error_set(err, ERR_CORRUPT, "a channel's key is damaged");
    trim->is_deleted =
        !channel_require(decision, name.bucket, name.generation, &trim->channel, err);
    if ((trim->is_deleted && err->code != ERR_NO_SUCH_CHANNEL) ||
        !channel_require_floor(decision, trim->scope, &trim->floor, err) ||
        !feed_read_mark(decision->snapshot, key_of(decision->arena, FAMILY_MESSAGE, trim->scope),
                        &trim->tail, err))
        return false;
    trim->delivered = trim->tail;
    return trim->is_deleted || !trim->channel.record.webhook_url.len ||
           channel_read_delivered(decision->snapshot, &trim->channel, &trim->delivered, err);
}

static bool is_due(const struct trim *trim, uint64_t position) {
    if (trim->is_deleted || position <= trim->floor.removed.position)
        return true;
    if (trim->is_paused)
        return false;
    const struct channel_record *record = &trim->channel.record;
    bool is_old =
        record->age_ms_max && feed_position_ms(position) + record->age_ms_max < trim->now_ms;
    bool is_surplus =
        record->bytes_max && trim->tail.bytes - trim->floor.removed.bytes > record->bytes_max;
    return (is_old || is_surplus) && position <= trim->delivered.position;
}

static bool clear_entry(struct decision *decision, struct trim *trim,
                        const struct feed_entry *entry, struct error *err) {
    struct message_record record;
    if (!message_record_decode(entry->value, &record, err))
        return false;
    txn_delete(decision->txn, entry->key);
    trim->floor.cleared_position = entry->position;
    if (entry->position > trim->floor.removed.position) {
        trim->floor.removed =
            feed_mark_advance(trim->floor.removed, entry->position, entry->value.len);
        trim->floor.last_id = arena_copy(decision->arena, record.id);
    }
    return message_id_release(decision, trim->scope, record.id, entry->position, err);
}

static bool clear_page(struct decision *decision, struct trim *trim, struct error *err) {
    struct slice feed_key = key_of(decision->arena, FAMILY_MESSAGE, trim->scope);
    g_autoptr(scan_t) scan =
        feed_scan(decision->snapshot, decision->arena, feed_key, trim->floor.cleared_position);
    struct feed_entry entry;
    for (size_t rows = 1, bytes = 0;
         !trim->has_more && feed_next(scan, &entry) && is_due(trim, entry.position); rows++) {
        if (!clear_entry(decision, trim, &entry, err))
            return false;
        bytes += entry.value.len;
        trim->has_more = rows == PAGE_ROWS || bytes >= PAGE_BYTES;
    }
    /* On a read-once channel, reads may have deleted the rows below the floor, so that the scan
     * never saw them. */
    if (!trim->has_more)
        trim->floor.cleared_position = trim->floor.removed.position;
    return scan_status(scan, err);
}

static bool decide_trim(struct decision *decision, void *context, struct error *err) {
    struct trim *trim = context;
    trim->has_more = false;
    if (!read_channel(decision, trim, err))
        return false;
    if (trim->is_deleted && !database_clear_page(decision, trim->scope, &trim->has_more, err))
        return false;
    uint64_t cleared_position = trim->floor.cleared_position;
    bool may_have_work = trim->is_deleted || trim->channel.record.age_ms_max ||
                         trim->channel.record.bytes_max ||
                         cleared_position < trim->floor.removed.position;
    if (may_have_work && !clear_page(decision, trim, err))
        return false;
    if (trim->is_deleted && !trim->has_more) {
        static const enum family last_rows[] = {FAMILY_MESSAGE, FAMILY_DELIVERY, FAMILY_FLOOR};
        for (size_t i = 0; i < G_N_ELEMENTS(last_rows); i++)
            txn_delete(decision->txn, key_of(decision->arena, last_rows[i], trim->scope));
    } else if (trim->floor.cleared_position != cleared_position) {
        channel_write_floor(decision, trim->scope, &trim->floor);
    }
    return true;
}

bool retention_count_deleted(struct snapshot *snapshot, size_t live_channels, uint64_t *out,
                             struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_FLOOR, NO_SLICE);
    uint64_t floors = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);)
        floors++;
    *out = floors - MIN(live_channels, floors);
    return scan_status(scan, err);
}

bool retention_step(const struct objects *objects, bool *has_more, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_FLOOR, NO_SLICE);
    uint64_t now_ms = objects_now_ms(objects);
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, err))
        return false;
    bool succeeded = true;
    *has_more = false;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct trim trim = {now_ms, .scope = key_scope(FAMILY_FLOOR, key), .is_paused = is_paused};
        if (cluster_transact_as_is(objects->cluster, decide_trim, &trim, err))
            *has_more |= trim.has_more;
        else if (err->code == ERR_CORRUPT)
            succeeded = false;
        else
            return false;
    }
    return succeeded && scan_status(scan, err);
}
