#include "gc/pass/cluster_pins.h"

#include "gc/pins/pinned_chunks.h"
#include "keys/schema/hlc.h"
#include "src/peer/call.h"

enum {
    /* One client that reads a byte a minute must not keep a deleted object for ever. */
    PIN_LIMIT_MS = DAY_MS
};

static bool handle_oldest_read(void *context, struct peer_request *request, struct error *err) {
    struct collector *collector = context;
    uint64_t oldest_honoured_ts = cursor_varint(&request->body);
    codec_put_varint(request->answer, pins_oldest_read(&collector->pins, oldest_honoured_ts));
    return peer_request_check(request, err);
}

/* Answers 0 if the attempt is running on this node, and 1 if it is not. */
static bool handle_runs_attempt(void *context, struct peer_request *request,
                                struct error *err G_GNUC_UNUSED) {
    struct collector *collector = context;
    codec_put_varint(request->answer, !pins_have_attempt(&collector->pins, request->body.rest));
    return true;
}

/* The body is the oldest honoured timestamp, then each entry's timestamp and SHA-256. The answer
 * has a byte for each entry, which is 1 if it is needed. */
static bool handle_needed_chunks(void *context, struct peer_request *request, struct error *err) {
    struct collector *collector = context;
    uint64_t oldest_honoured_ts = cursor_varint(&request->body);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct queue_entry));
    while (cursor_has_more(&request->body)) {
        struct queue_entry entry = {.queued_ts = cursor_fixed(&request->body, 8)};
        cursor_copy(&request->body, entry.sha.bytes, sizeof entry.sha.bytes);
        g_array_append_val(entries, entry);
    }
    if (!peer_request_check(request, err))
        return false;
    uint8_t *is_needed = (uint8_t *)g_string_set_size(request->answer, entries->len)->str;
    memset(is_needed, 0, entries->len);
    pinned_chunks_mark(&collector->pins, oldest_honoured_ts, (struct queue_entry *)entries->data,
                       entries->len, is_needed);
    return true;
}

void cluster_pins_serve(struct collector *collector) {
    struct peers *peers = cluster_peers(collector->cluster);
    peers_handle(peers, CALL_OLDEST_READ, handle_oldest_read, collector);
    peers_handle(peers, CALL_RUNS_ATTEMPT, handle_runs_attempt, collector);
    peers_handle(peers, CALL_NEEDED_CHUNKS, handle_needed_chunks, collector);
}

/* Returns UINT64_MAX if `id` is this node, or if the node does not answer. */
static uint64_t ask_number(struct collector *collector, uint64_t id, enum frame_kind kind,
                           struct slice request) {
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    if (id == cluster_node_id(collector->cluster) ||
        !call_begin(&call, cluster_peers(collector->cluster), id, kind, request, &ignored) ||
        !call_next(&call, &answer, &ignored))
        return UINT64_MAX;
    return cursor_varint(&answer);
}

void cluster_pins_find(struct collector *collector, struct cluster_pins *out) {
    uint64_t now_ts = cluster_now(collector->cluster);
    out->oldest_honoured_ts = hlc_grace_boundary(now_ts, collector->grace_ms + PIN_LIMIT_MS);
    out->count = 0;
    g_autoptr(GString) request = g_string_new(NULL);
    codec_put_varint(request, out->oldest_honoured_ts);
    AUTO_ROSTER roster = cluster_roster(collector->cluster);
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        uint64_t since_ts = ask_number(collector, id, CALL_OLDEST_READ, slice_of_string(request));
        if (since_ts == UINT64_MAX)
            continue;
        out->nodes[out->count].id = id;
        out->nodes[out->count++].since_ts = since_ts;
    }
}

bool cluster_pins_has_details(struct collector *collector, uint64_t node_id) {
    struct peer_status status = peers_status(cluster_peers(collector->cluster), node_id);
    return status.gauges[GAUGE_FORMAT_NEWEST] >= FORMAT_2;
}

/* Asks one node which of the entries its reads need. It asks only about those queued since the
 * node's oldest read began. */
static bool ask_pinned_chunks(struct collector *collector, const struct cluster_pins *pins,
                              size_t position, const GArray *entries, uint8_t *is_needed) {
    g_autoptr(GString) request = g_string_new(NULL);
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(guint));
    codec_put_varint(request, pins->oldest_honoured_ts);
    for (guint i = 0; i < entries->len; i++) {
        const struct queue_entry *entry = &g_array_index(entries, struct queue_entry, i);
        if (entry->queued_ts < pins->nodes[position].since_ts)
            continue;
        codec_put_fixed(request, entry->queued_ts, 8);
        slice_append(request, slice_at(entry->sha.bytes, sizeof entry->sha.bytes));
        g_array_append_val(asked, i);
    }
    if (asked->len == 0)
        return true;
    uint64_t id = pins->nodes[position].id;
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    if (!cluster_pins_has_details(collector, id) ||
        !call_begin(&call, cluster_peers(collector->cluster), id, CALL_NEEDED_CHUNKS,
                    slice_of_string(request), &ignored) ||
        !call_next(&call, &answer, &ignored) || answer.rest.len != asked->len)
        return false;
    for (guint i = 0; i < asked->len; i++)
        is_needed[g_array_index(asked, guint, i)] |= answer.rest.ptr[i] != 0;
    return true;
}

void cluster_pins_spare_needed(struct collector *collector, const struct cluster_pins *pins,
                               GArray *entries) {
    struct queue_entry *list = (struct queue_entry *)entries->data;
    g_autofree uint8_t *is_needed = g_new0(uint8_t, entries->len);
    pinned_chunks_mark(&collector->pins, pins->oldest_honoured_ts, list, entries->len, is_needed);
    for (size_t i = 0; i < pins->count; i++)
        if (!ask_pinned_chunks(collector, pins, i, entries, is_needed))
            pinned_chunks_mark_since(pins->nodes[i].since_ts, list, entries->len, is_needed);
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++)
        if (!is_needed[i])
            list[kept++] = list[i];
    g_array_set_size(entries, kept);
}

bool cluster_pins_have_attempt(struct collector *collector, struct slice attempt_scope) {
    bool is_running = pins_have_attempt(&collector->pins, attempt_scope);
    AUTO_ROSTER roster = cluster_roster(collector->cluster);
    for (size_t i = 0; i < roster->count && !is_running; i++)
        is_running =
            ask_number(collector, roster->members[i].id, CALL_RUNS_ATTEMPT, attempt_scope) == 0;
    return is_running;
}
