#include "src/placement/extents/extent_rpc.h"

#include "src/base/hash/crc.h"
#include "src/base/io/file.h"

#include <inttypes.h>

enum {
    READ_PIECE_BYTES = MIB, /* Bounds the memory of a call. */
    SPARE_BYTES_MIN = 8 * MIB,
};

/* Repack returns more space than it takes, so it may use half of the reserve. */
static bool require_room(const struct replicas *replicas, size_t bytes, struct error *err) {
    uint64_t spare_bytes = MAX(replicas->reserve->reserve_bytes / 2, SPARE_BYTES_MIN);
    return disk_require(replicas->extents->folder, bytes + spare_bytes, err);
}

bool extent_anchor_here(struct replicas *replicas, const struct extent_label *label,
                        struct slice body, bool *is_held, struct error *err) {
    if (!body.len)
        return extent_file_restamp(replicas->extents, label, is_held, err);
    *is_held = require_room(replicas, body.len, err) &&
               extent_file_write(replicas->extents, label, body, err);
    return *is_held;
}

bool extent_rpc_begin_anchor(struct replicas *replicas, struct call *call, uint64_t id,
                             const struct extent_label *label, struct slice body, uint32_t crc,
                             struct error *err) {
    g_autoptr(GString) head = g_string_new(NULL);
    codec_put_fixed(head, label->id, 8);
    codec_put_varint(head, label->generation);
    codec_put_fixed(head, label->written_at_ts, 8);
    codec_put_fixed(head, crc, 4);
    codec_put_varint(head, body.len);
    replicas->sent_bytes += body.len;
    const struct slice pieces[] = {slice_of_string(head), body};
    return call_begin_pieces(call, cluster_peers(replicas->cluster), id, CALL_ANCHOR_EXTENT, pieces,
                             G_N_ELEMENTS(pieces), err);
}

static bool handle_anchor(void *replicas, struct peer_request *request, struct error *err) {
    struct extent_label label;
    label.id = cursor_fixed(&request->body, 8);
    label.generation = cursor_varint(&request->body);
    label.written_at_ts = cursor_fixed(&request->body, 8);
    uint64_t crc = cursor_fixed(&request->body, 4);
    struct slice body = cursor_bytes(&request->body);
    bool is_held;
    if (!peer_request_check(request, err))
        return false;
    if (body.len && crc_32c(0, body) != crc)
        return error_set(err, ERR_CORRUPT, "an extent arrived damaged");
    if (!extent_anchor_here(replicas, &label, body, &is_held, err))
        return false;
    codec_put_varint(request->answer, is_held);
    return true;
}

static bool require_well_formed(const struct cursor *answer, struct error *err) {
    return cursor_done(answer) || error_set(err, ERR_INTERNAL, "a peer's answer is malformed");
}

bool extent_rpc_end_anchor(struct call *call, bool *is_held, struct error *err) {
    struct cursor answer;
    if (!call_next(call, &answer, err))
        return false;
    *is_held = cursor_at_most(&answer, 1);
    return require_well_formed(&answer, err);
}

static bool ask(struct replicas *replicas, struct call *call, uint64_t id, enum frame_kind kind,
                const uint64_t *numbers, size_t count, struct cursor *answer, struct error *err) {
    g_autoptr(GString) body = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        codec_put_varint(body, numbers[i]);
    return call_begin(call, cluster_peers(replicas->cluster), id, kind, slice_of_string(body),
                      err) &&
           call_next(call, answer, err);
}

bool extent_rpc_read(struct replicas *replicas, uint64_t id, uint64_t extent, uint32_t offset,
                     char *out, size_t len, struct error *err) {
    for (size_t done = 0; done < len; done += READ_PIECE_BYTES) {
        size_t wanted = MIN(len - done, READ_PIECE_BYTES);
        const uint64_t numbers[] = {extent, offset + done, wanted};
        AUTO_CALL call = {0};
        struct cursor answer;
        if (!ask(replicas, &call, id, CALL_READ_EXTENT, numbers, G_N_ELEMENTS(numbers), &answer,
                 err))
            return false;
        if (answer.rest.len == 0)
            return error_set(err, ERR_CORRUPT, "node " ID_FORMAT " lacks extent " EXTENT_ID_FORMAT,
                             id, extent);
        cursor_copy(&answer, out + done, wanted);
        if (!require_well_formed(&answer, err))
            return false;
        replicas->fetched_bytes += wanted;
    }
    return true;
}

/* An empty answer means that this node lacks the file. */
static bool handle_read(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    uint64_t extent = cursor_varint(&request->body);
    uint32_t offset = (uint32_t)cursor_at_most(&request->body, EXTENT_BYTES_MAX);
    size_t len = cursor_at_most(&request->body, READ_PIECE_BYTES);
    AUTO_FD fd = -1;
    if (!peer_request_check(request, err))
        return false;
    if (!extent_file_open(replicas->extents, extent, &fd, err))
        return err->code == ERR_CORRUPT;
    extent_file_read(fd, offset, g_string_set_size(request->answer, len)->str, len);
    return true;
}

bool extent_rpc_lookup(struct replicas *replicas, uint64_t id, struct stack_place place,
                       struct arena *arena, struct stack_health *out, struct error *err) {
    const uint64_t numbers[] = {place.extent, place.offset, place.len, false};
    AUTO_CALL call = {0};
    struct cursor answer;
    if (!ask(replicas, &call, id, CALL_PROBE_STACK, numbers, G_N_ELEMENTS(numbers), &answer, err))
        return false;
    out->is_whole = cursor_at_most(&answer, 1);
    out->intact_shas = arena_copy(arena, cursor_bytes(&answer));
    return require_well_formed(&answer, err);
}

bool extent_rpc_check_stack(struct replicas *replicas, uint64_t id, struct stack_place place) {
    const uint64_t numbers[] = {place.extent, place.offset, place.len, true};
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    return ask(replicas, &call, id, CALL_PROBE_STACK, numbers, G_N_ELEMENTS(numbers), &answer,
               &ignored) &&
           cursor_at_most(&answer, 1);
}

static bool handle_probe_stack(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    struct stack_place place = {.extent = cursor_varint(&request->body)};
    place.offset = (uint32_t)cursor_at_most(&request->body, EXTENT_BYTES_MAX);
    place.len = (uint32_t)cursor_at_most(&request->body, STACK_STORED_MAX);
    bool must_read = cursor_at_most(&request->body, 1);
    if (!peer_request_check(request, err))
        return false;
    AUTO_STACK_COPY copy = {0};
    if (must_read && !stack_damage_check(replicas->extents, place, CHECK_CRCS, &copy, err)) {
        replicas->repair_requests++;
        return false;
    }
    AUTO_ARENA arena = {0};
    struct stack_health health = stack_damage_lookup(replicas->extents, place, &arena);
    codec_put_varint(request->answer, health.is_whole);
    codec_put_bytes(request->answer, health.intact_shas);
    return true;
}

bool extent_rpc_probe(struct replicas *replicas, uint64_t id, uint64_t extent,
                      const struct extent_record *record, bool must_read) {
    const uint64_t numbers[] = {extent, record->size, record->crc, must_read};
    AUTO_CALL call = {0};
    struct cursor answer;
    struct error ignored;
    return ask(replicas, &call, id, CALL_PROBE_EXTENT, numbers, G_N_ELEMENTS(numbers), &answer,
               &ignored) &&
           cursor_at_most(&answer, 1);
}

/* Only an owner is probed, so a node that lacks an intact copy starts a repair pass. */
static bool handle_probe_extent(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    uint64_t extent = cursor_varint(&request->body);
    struct extent_record record = {0};
    record.size = (uint32_t)cursor_at_most(&request->body, EXTENT_BYTES_MAX);
    record.crc = (uint32_t)cursor_at_most(&request->body, UINT32_MAX);
    bool must_read = cursor_at_most(&request->body, 1);
    if (!peer_request_check(request, err))
        return false;
    bool is_intact = must_read ? stack_damage_check_extent(replicas->extents, extent, &record)
                               : stack_damage_is_unknown(replicas->extents, extent, &record);
    replicas->repair_requests += !is_intact;
    codec_put_varint(request->answer, is_intact);
    return true;
}

void extent_rpc_serve(struct replicas *replicas) {
    struct peers *peers = cluster_peers(replicas->cluster);
    peers_handle(peers, CALL_ANCHOR_EXTENT, handle_anchor, replicas);
    peers_handle(peers, CALL_READ_EXTENT, handle_read, replicas);
    peers_handle(peers, CALL_PROBE_STACK, handle_probe_stack, replicas);
    peers_handle(peers, CALL_PROBE_EXTENT, handle_probe_extent, replicas);
}
