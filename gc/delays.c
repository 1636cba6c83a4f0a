#include "gc/delays.h"

#include "gc/gc.h"
#include "gc/pass/cluster_pins.h"
#include "gc/pins/hold.h"
#include "keys/schema/hlc.h"
#include "src/base/clock.h"
#include "src/peer/call.h"

const char *const delay_names[DELAY_KINDS] = {
    [DELAY_DOWNLOAD] = "download",       [DELAY_READ] = "read",     [DELAY_UPLOAD] = "upload",
    [DELAY_OPEN_UPLOAD] = "open upload", [DELAY_BACKUP] = "backup", [DELAY_NODE_DOWN] = "node down",
};

static void add_delay(GArray *out, struct delay delay) {
    g_array_append_val(out, delay);
}

/* A sweep that ran now would take whatever was queued strictly before this timestamp. */
static uint64_t sweep_boundary(struct collector *collector) {
    return hlc_grace_boundary(cluster_now(collector->cluster), collector->grace_ms);
}

static bool is_released(struct snapshot *snapshot, struct slice upload_scope) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_CHUNKREF, upload_scope);
    struct slice key;
    struct row row;
    return !row_next(scan, &key, &row);
}

static void list_own_reads(struct collector *collector, uint64_t oldest_honoured_ts,
                           struct arena *arena, GArray *out) {
    g_autoptr(GArray) reads = pins_list_reads(&collector->pins, oldest_honoured_ts, UINT64_MAX);
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    size_t end = out->len + DELAYS_MAX;
    for (size_t i = 0; i < reads->len && out->len < end; i++) {
        const struct pinned_read *read = &g_array_index(reads, struct pinned_read, i);
        struct delay delay = {DELAY_READ, cluster_node_id(collector->cluster),
                              .since_ms = read->began_ms};
        /* An old read is listed in any case, because its snapshot also keeps deleted rows, and so
         * small objects, from being compacted away. */
        bool is_old = read->since_ts < sweep_boundary(collector);
        if (!read->range.snapshot && is_old) {
            add_delay(out, delay);
        } else if (read->range.snapshot &&
                   (is_old || is_released(snapshot, read->range.upload_scope))) {
            struct scope scope = scope_parse(arena, arena_copy(arena, read->range.upload_scope));
            add_delay(out, (struct delay){DELAY_DOWNLOAD, delay.node_id, scope.bucket, scope.object,
                                          delay.since_ms});
        }
    }
}

/* The body is the oldest honoured timestamp. The answer has each read's kind, bucket, key and
 * beginning. */
static bool handle_list_reads(void *context, struct peer_request *request, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(struct delay));
    list_own_reads(context, cursor_varint(&request->body), &arena, delays);
    for (size_t i = 0; i < delays->len; i++) {
        const struct delay *delay = &g_array_index(delays, struct delay, i);
        codec_put_varint(request->answer, delay->kind);
        codec_put_bytes(request->answer, delay->bucket);
        codec_put_bytes(request->answer, delay->key);
        codec_put_varint(request->answer, delay->since_ms);
    }
    return peer_request_check(request, err);
}

void delays_serve(struct collector *collector) {
    peers_handle(cluster_peers(collector->cluster), CALL_LIST_READS, handle_list_reads, collector);
}

static bool ask_for_reads(struct collector *collector, uint64_t id, uint64_t oldest_honoured_ts,
                          struct arena *arena, GArray *out) {
    g_autoptr(GString) request = g_string_new(NULL);
    codec_put_varint(request, oldest_honoured_ts);
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    if (!cluster_pins_has_details(collector, id) ||
        !call_begin(&call, cluster_peers(collector->cluster), id, CALL_LIST_READS,
                    slice_of_string(request), &ignored) ||
        !call_next(&call, &answer, &ignored))
        return false;
    while (cursor_has_more(&answer)) {
        struct delay delay = {cursor_at_most(&answer, DELAY_READ), .node_id = id};
        delay.bucket = arena_copy(arena, cursor_bytes(&answer));
        delay.key = arena_copy(arena, cursor_bytes(&answer));
        delay.since_ms = cursor_varint(&answer);
        if (!answer.failed)
            add_delay(out, delay);
    }
    return cursor_done(&answer);
}

static void list_reads(struct collector *collector, struct arena *arena, GArray *out) {
    struct cluster_pins pins;
    cluster_pins_find(collector, &pins);
    list_own_reads(collector, pins.oldest_honoured_ts, arena, out);
    for (size_t i = 0; i < pins.count; i++) {
        uint64_t id = pins.nodes[i].id;
        uint64_t since_ts = pins.nodes[i].since_ts;
        if (!ask_for_reads(collector, id, pins.oldest_honoured_ts, arena, out) &&
            since_ts < sweep_boundary(collector))
            add_delay(out, (struct delay){DELAY_READ, id, .since_ms = hlc_to_ms(since_ts)});
    }
}

static bool is_delay(struct collector *collector, enum delay_kind kind, struct row row,
                     uint64_t since_ms) {
    struct marker marker;
    struct error ignored;
    if (kind == DELAY_UPLOAD)
        return marker_decode(row.value, &marker, &ignored) && marker.state == MARKER_STAGING;
    return since_ms + collector->orphan_grace_ms <= clock_wall_ms();
}

static bool list_uploads(struct collector *collector, enum delay_kind kind, enum family family,
                         struct arena *arena, GArray *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, family, NO_SLICE);
    struct slice key;
    struct row row;
    size_t end = out->len + DELAYS_MAX;
    for (size_t seen = 0;
         seen < GC_MARKERS_COUNTED_MAX && out->len < end && row_next(scan, &key, &row); seen++) {
        AUTO_ARENA names = {0};
        struct scope scope = scope_parse(&names, key_scope(family, key));
        struct cursor id = {.rest = slice_at(scope.upload.bytes, sizeof scope.upload.bytes)};
        uint64_t since_ms = cursor_fixed(&id, 8) / 1000;
        if (is_delay(collector, kind, row, since_ms))
            add_delay(out, (struct delay){kind, 0, arena_copy(arena, scope.bucket),
                                          arena_copy(arena, scope.object), since_ms});
    }
    return scan_status(scan, err);
}

static bool list_backups(struct collector *collector, GArray *out, struct error *err) {
    struct holds holds;
    if (!hold_list(collector->cluster, &holds, err))
        return false;
    for (size_t i = 0; i < holds.count; i++)
        add_delay(out, (struct delay){DELAY_BACKUP, .since_ms = hlc_to_ms(holds.list[i].since_ts)});
    return true;
}

static void list_nodes_down(struct collector *collector, GArray *out) {
    AUTO_ROSTER roster = cluster_roster(collector->cluster);
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        struct peer_status status = peers_status(cluster_peers(collector->cluster), id);
        uint64_t down_ms = status.since_ms ? clock_monotonic_ms() - status.since_ms : 0;
        if (!status.is_up)
            add_delay(out,
                      (struct delay){DELAY_NODE_DOWN, id, .since_ms = clock_wall_ms() - down_ms});
    }
}

bool delays_list(struct collector *collector, struct arena *arena, GArray *out, struct error *err) {
    list_reads(collector, arena, out);
    list_nodes_down(collector, out);
    return list_backups(collector, out, err) &&
           list_uploads(collector, DELAY_UPLOAD, FAMILY_MARKER, arena, out, err) &&
           list_uploads(collector, DELAY_OPEN_UPLOAD, FAMILY_UPLOAD, arena, out, err);
}
