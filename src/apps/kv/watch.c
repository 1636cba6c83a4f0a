/* watch.c handles KV Connect's watch. The reply is a stream with a frame for each change to the
 * watched keys, and pings between the frames. Each frame is read from one snapshot. */
#include "src/apps/kv/call.h"
#include "src/base/clock.h"

enum {
    PING_INTERVAL_MS = 5 * SECOND_MS,
    BLOCK_BYTES = 16 * KIB,
};

struct kv_watch {
    const Wire__Watch *request;
    /* The watched entries, then the database's record. */
    struct slice rows[KV_WATCHED_KEYS_MAX + 1];
    uint64_t versionstamps[KV_WATCHED_KEYS_MAX];
    bool has_changes;
    struct waiter waiter;
    GString *frame;
    size_t sent_bytes;
};

/* With a NULL message, the frame is a ping. */
static void set_frame(struct kv_watch *watch, const ProtobufCMessage *message) {
    uint32_t len =
        GUINT32_TO_LE(message ? (uint32_t)protobuf_c_message_get_packed_size(message) : 0);
    watch->sent_bytes = 0;
    slice_append(g_string_truncate(watch->frame, 0), slice_at(&len, sizeof len));
    if (message)
        kv_pack(message, watch->frame);
}

static bool read_slot(struct kv_watch *watch, struct snapshot *snapshot, size_t index,
                      struct arena *arena, Wire__Slot *out, struct error *err) {
    struct row row;
    struct kv_record record;
    if (!row_get(snapshot, watch->rows[index], arena, &row, err) ||
        !kv_record_decode(row.value, &record, err))
        return false;
    wire__slot__init(out);
    /* Every slot is marked as changed, since Deno takes an unmarked slot for an absent key. */
    out->has_changed = true;
    watch->has_changes |= row.versionstamp != watch->versionstamps[index];
    if (record.data.ptr)
        out->entry = kv_wire_entry(arena, slice_of_wire(watch->request->keys[index]->key), &record,
                                   row.versionstamp);
    watch->versionstamps[index] = row.versionstamp;
    return true;
}

/* Reads the watched keys, and sets a frame if any of them has changed. */
static bool check_for_changes(const struct kv_call *call, struct error *err) {
    struct kv_watch *watch = call->watch;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!kv_call_peek(call, &snapshot, err))
        return false;
    Wire__WatchFrame frame = WIRE__WATCH_FRAME__INIT;
    frame.status = WIRE__READ_STATUS__SERVED;
    frame.n_slots = watch->request->n_keys;
    frame.slots = arena_new(&arena, Wire__Slot *, frame.n_slots);
    for (size_t i = 0; i < frame.n_slots; i++) {
        frame.slots[i] = arena_new(&arena, Wire__Slot, 1);
        if (!read_slot(watch, snapshot, i, &arena, frame.slots[i], err))
            return false;
    }
    if (watch->has_changes)
        set_frame(watch, &frame.base);
    watch->has_changes = false;
    return true;
}

/* Waits until there is a frame to send. Returns false if the stream must end. Each ping is preceded
 * by a catch-up, since a node that is cut off would otherwise go on pinging and never see a
 * change. */
static bool await_frame(const struct kv_call *call) {
    struct kv_watch *watch = call->watch;
    gint64 ping_at_us = clock_deadline_us(PING_INTERVAL_MS);
    struct error err;
    while (watch->sent_bytes == watch->frame->len) {
        enum wait_end end = waiter_wait(&watch->waiter, ping_at_us);
        uint64_t index;
        if (end == WAIT_INTERRUPTED ||
            !(end == WAIT_WOKEN ? check_for_changes(call, &err)
                                : cluster_catch_up(call->service->objects->cluster, &index, &err)))
            return false;
        if (end == WAIT_TIMED_OUT)
            set_frame(watch, NULL);
    }
    return true;
}

/* The stream ends cleanly whatever the cause. The client then starts a new watch, and gets the
 * error in the reply to that. */
static bool stream(struct exchange *exchange, char *out, size_t room, size_t *len) {
    const struct kv_call *call = exchange->state;
    struct kv_watch *watch = call->watch;
    *len = await_frame(call) ? MIN(room, watch->frame->len - watch->sent_bytes) : 0;
    memcpy(out, watch->frame->str + watch->sent_bytes, *len);
    watch->sent_bytes += *len;
    return true;
}

bool kv_handle_watch(struct kv_call *call, struct error *err) {
    struct kv_watch *watch = arena_new(call->arena, struct kv_watch, 1);
    if (!kv_parse_watch(slice_of_string(call->body.bytes), call->arena, &watch->request, err))
        return false;
    size_t count = watch->request->n_keys;
    for (size_t i = 0; i < count; i++)
        watch->rows[i] = kv_entry_key(call->arena, call->database.scope,
                                      slice_of_wire(watch->request->keys[i]->key));
    watch->rows[count] = channel_record_key(call->arena, call->database.name);
    watch->frame = g_string_new(NULL);
    watch->has_changes = true;
    waiter_begin(&watch->waiter, cluster_waiters(call->service->objects->cluster), watch->rows,
                 count + 1);
    call->watch = watch;
    call->service->watches++;
    if (!check_for_changes(call, err))
        return false;
    struct http_reply *reply = &call->exchange->reply;
    reply_header(call->exchange, "Content-Type", "application/octet-stream");
    reply->status = 200;
    reply->stream = stream;
    reply->stream_bytes = LENGTH_UNKNOWN;
    reply->block_bytes = BLOCK_BYTES;
    return true;
}

void kv_end_watch(struct kv_call *call) {
    if (!call->watch)
        return;
    waiter_end(&call->watch->waiter);
    g_string_free(call->watch->frame, TRUE);
    call->service->watches--;
}
