#include "src/apps/message/page.h"

#include <inttypes.h>

#include "raft/state/feed_reader.h"
#include "src/apps/message/event_json.h"
#include "src/apps/message/ids.h"
#include "src/base/text.h"

enum {
    UNLEASED_BYTES = 64 * KIB,
    /* The bytes are held as the page, its JSON, and the reply. */
    PAGE_COPIES = 3,
};

void page_release(struct page *page) {
    g_clear_pointer(&page->messages, g_array_unref);
    arena_release(&page->arena);
    lease_release(&page->lease);
    page->count = 0;
}

const struct message *page_last(const struct page *page) {
    return page->count ? page_at(page, page->messages->len - 1) : NULL;
}

static bool refuse_former_cursor(struct snapshot *snapshot, const struct channel *channel,
                                 uint64_t position, struct error *err) {
    uint64_t former_end;
    return channel_read_former_end(snapshot, channel->name, &former_end, err) &&
           (position > former_end ||
            error_explain(err, ERR_CURSOR_EXPIRED,
                          "The cursor has expired: it is from an earlier channel of this name. "
                          "'after_ts 0' starts at the oldest."));
}

static bool find_start(struct snapshot *snapshot, const struct channel *channel,
                       const struct page_query *query, uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct channel_floor floor;
    struct id_lookup cursor = {.position = query->after_position};
    if (!channel_read_floor(snapshot, channel->scope, &arena, &floor, err) ||
        (query->after_id.len && !message_id_find(snapshot, channel, query->after_id, &cursor, err)))
        return false;
    *out = MAX(cursor.position, floor.removed.position);
    if (query->after_position && !refuse_former_cursor(snapshot, channel, cursor.position, err))
        return false;
    /* A cursor into a read-once channel always names a deleted message, so it does not expire. */
    if (channel->record.is_read_once)
        return true;
    if (query->after_id.len && !cursor.position && !slice_equal(query->after_id, floor.last_id))
        return error_explain(err, ERR_CURSOR_EXPIRED,
                             "The cursor has expired, or is wrong: no message in the channel has "
                             "this id. 'after_ts 0' starts at the oldest.");
    if (cursor.position && cursor.position < floor.removed.position)
        return error_explain(err, ERR_CURSOR_EXPIRED,
                             "The cursor has expired: messages up to the timestamp %" PRIu64
                             " are gone. 'after_ts 0' starts at the oldest.",
                             floor.removed.position);
    return true;
}

static bool take_text(struct cursor *content, struct vault *vault, struct arena *arena,
                      struct message *message, struct error *err) {
    if (message->kind == MESSAGE_TEXTS) {
        message->text = arena_copy(arena, cursor_bytes(content));
        return true;
    }
    struct slice whole = cursor_raw(content, content->rest.len);
    if (message->kind == MESSAGE_EVENT)
        return event_json(whole, message->position, vault, arena, &message->text, err);
    struct enqueued *enqueued = arena_new(arena, struct enqueued, 1);
    if (!enqueued_decode(arena_copy(arena, whole), enqueued, err))
        return false;
    message->enqueued = enqueued;
    message->text = slice_of(base64_encode(arena, enqueued->payload));
    return true;
}

static size_t reply_bytes(const struct channel *channel, struct slice text) {
    size_t bytes = text.len;
    for (size_t i = 0; i < text.len && channel->record.read_format == FORMAT_JSON; i++)
        bytes += (uint8_t)text.ptr[i] < ' ' ? strlen("u0000") : 0;
    return bytes;
}

/* Appends the entry's messages to the page, and adds the memory that they take to *bytes. */
static bool add_entry(struct page *page, const struct channel *channel, struct vault *vault,
                      const struct feed_entry *entry, size_t *bytes, struct error *err) {
    struct message_record record;
    if (!message_record_decode(entry->value, &record, err))
        return false;
    struct message_id made = message_id_make(channel->record.generation, entry->position);
    struct message message = {
        entry->position, arena_copy(&page->arena, record.id.len ? record.id : slice_of(made.text)),
        .kind = record.kind, .stored_bytes = entry->value.len};
    struct cursor content = {.rest = record.content};
    do {
        if (!take_text(&content, vault, &page->arena, &message, err))
            return false;
        g_array_append_val(page->messages, message);
        *bytes +=
            sizeof message + reply_bytes(channel, message.text) + channel->record.separator.len;
        *bytes += message.enqueued ? sizeof *message.enqueued + entry->value.len : 0;
        message.part++;
    } while (cursor_has_more(&content));
    page->count++;
    return value_close(&content, "a message", err);
}

/* Leases memory for a full page at once, since readers that each held part of what they need could
 * wait for each other. */
static bool lease_for(struct page *page, const struct page_query *query, size_t bytes,
                      struct error *err) {
    if (bytes <= UNLEASED_BYTES || !query->budget)
        return true;
    size_t needed = MIN(PAGE_COPIES * MAX(bytes, query->bytes_max), query->budget->limit / 2);
    if (needed <= page->lease.size)
        return true;
    lease_release(&page->lease);
    return budget_lease(query->budget, needed, needed, &page->lease, err);
}

bool page_read(struct snapshot *snapshot, const struct channel *channel,
               const struct page_query *query, struct page *out, struct error *err) {
    page_release(out);
    out->messages = g_array_new(FALSE, FALSE, sizeof(struct message));
    if (!find_start(snapshot, channel, query, &out->start_position, err))
        return false;
    g_autoptr(scan_t) scan =
        feed_scan(snapshot, &out->arena, key_of(&out->arena, FAMILY_MESSAGE, channel->scope),
                  out->start_position);
    struct feed_entry entry;
    for (size_t bytes = 0;
         out->count < query->count_max && bytes < query->bytes_max && feed_next(scan, &entry);)
        if (!add_entry(out, channel, query->vault, &entry, &bytes, err) ||
            !lease_for(out, query, bytes, err))
            return false;
    return scan_status(scan, err);
}

struct take_args {
    const struct channel *channel;
    const struct page_query *query;
    struct page *page;
};

static bool consume(struct decision *decision, const struct channel *channel,
                    const struct take_args *args, struct error *err) {
    struct channel_floor floor;
    if (!channel_require_floor(decision, channel->scope, &floor, err))
        return false;
    struct slice feed_key = key_of(decision->arena, FAMILY_MESSAGE, channel->scope);
    for (size_t i = 0; i < args->page->messages->len; i++) {
        const struct message *message = page_at(args->page, i);
        if (message->part)
            continue;
        txn_delete(decision->txn, feed_entry_key(decision->arena, feed_key, message->position));
        floor.removed.count++;
        floor.removed.bytes += message->stored_bytes;
        if (!message_id_release(decision, channel->scope, message->id, message->position, err))
            return false;
    }
    /* Raises the floor if the page began there, so that later reads need not step over the deleted
     * rows. */
    if (args->page->start_position == floor.removed.position) {
        floor.removed.position = page_last(args->page)->position;
        floor.last_id = page_last(args->page)->id;
    }
    channel_write_floor(decision, channel->scope, &floor);
    return true;
}

static bool decide_take(struct decision *decision, void *context, struct error *err) {
    const struct take_args *args = context;
    struct channel channel;
    return channel_require_again(decision, args->channel, &channel, err) &&
           page_read(decision->snapshot, &channel, args->query, args->page, err) &&
           (!channel.record.is_read_once || !args->page->count ||
            consume(decision, &channel, args, err));
}

bool page_take(struct cluster *cluster, const struct channel *channel,
               const struct page_query *query, struct page *out, struct error *err) {
    return cluster_transact_as_is(cluster, decide_take, &(struct take_args){channel, query, out},
                                  err);
}
