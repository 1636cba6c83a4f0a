#include "src/placement/chunks/chunk_rpc.h"

#include "src/base/log.h"
#include "src/placement/chunks/landing.h"

static const struct chunk *selected(const struct selection *selection, size_t i) {
    return &selection->chunks[selection->positions[i]];
}

static bool begin_call(struct replicas *replicas, struct call *call, uint64_t id,
                       enum frame_kind kind, GString *body, struct error *err) {
    g_autoptr(GString) owned = body;
    return call_begin(call, cluster_peers(replicas->cluster), id, kind, slice_of_string(owned),
                      err);
}

static GString *put_shas(GString *body, const struct selection *selection) {
    for (size_t i = 0; i < selection->count; i++)
        slice_append(body, sha256_slice(&selected(selection, i)->sha));
    return body;
}

static bool take_sha(struct cursor *cursor, struct sha256 *sha) {
    if (!cursor_has_more(cursor))
        return false;
    cursor_copy(cursor, sha->bytes, sizeof sha->bytes);
    return !cursor->failed;
}

static bool matches_sha(struct replicas *replicas, const struct sha256 *sha, struct slice bytes) {
    struct sha256 actual = sha256_of(bytes);
    bool matches = sha256_equal(&actual, sha);
    replicas->corrupt_peer_chunks += !matches;
    return matches;
}

bool chunk_rpc_begin_probe(struct replicas *replicas, struct call *call, uint64_t id,
                           const struct selection *selection, bool should_hold, struct error *err) {
    GString *body = g_string_new(NULL);
    codec_put_varint(body, should_hold);
    return begin_call(replicas, call, id, CALL_PROBE, put_shas(body, selection), err);
}

static bool handle_probe(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    bool should_hold = cursor_varint(&request->body);
    bool lacks_one = false;
    for (struct sha256 sha; take_sha(&request->body, &sha);) {
        bool is_held = chunk_store_holds(replicas->chunk_store, &sha);
        codec_put_varint(request->answer, is_held);
        lacks_one |= !is_held;
    }
    replicas->repair_requests += should_hold && lacks_one;
    return peer_request_check(request, err);
}

bool chunk_rpc_begin_anchor(struct replicas *replicas, struct call *call, uint64_t id,
                            const struct selection *selection, const bool *is_held,
                            uint64_t stamp_ts, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice *pieces = arena_new(&arena, struct slice, 1 + 2 * selection->count);
    g_autoptr(GString) head = g_string_new(NULL);
    codec_put_fixed(head, stamp_ts, 8);
    size_t count = 0;
    pieces[count++] = arena_copy(&arena, slice_of_string(head));
    for (size_t i = 0; i < selection->count; i++) {
        struct slice bytes = is_held[i] ? NO_SLICE : selected(selection, i)->bytes;
        g_string_truncate(head, 0);
        slice_append(head, sha256_slice(&selected(selection, i)->sha));
        codec_put_varint(head, bytes.len);
        pieces[count++] = arena_copy(&arena, slice_of_string(head));
        pieces[count++] = bytes;
        replicas->sent_bytes += bytes.len;
    }
    return call_begin_pieces(call, cluster_peers(replicas->cluster), id, CALL_ANCHOR, pieces, count,
                             err);
}

static bool all_match_shas(struct replicas *replicas, const struct chunk *chunks, size_t count) {
    g_autofree struct chunk *hashed = g_memdup2(chunks, count * sizeof *chunks);
    chunks_hash(hashed, count);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += chunks[i].bytes.len > RECORD_PAYLOAD_MAX ||
                 (chunks[i].bytes.ptr && !sha256_equal(&hashed[i].sha, &chunks[i].sha));
    replicas->corrupt_peer_chunks += wrong;
    return wrong == 0;
}

static bool handle_anchor(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    uint64_t stamp_ts = cursor_fixed(&request->body, 8);
    g_autofree struct chunk *chunks = g_new(struct chunk, ANCHOR_CHUNKS_MAX);
    size_t count = 0;
    bool has_bytes = false;
    for (; count < ANCHOR_CHUNKS_MAX && take_sha(&request->body, &chunks[count].sha); count++) {
        struct slice bytes = cursor_bytes(&request->body);
        chunks[count].bytes = bytes.len ? bytes : NO_SLICE;
        /* A read needs only one copy, so only the node that received the upload caches the
         * chunk. */
        chunks[count].is_bulk = true;
        chunks[count].is_written_anew = bytes.len > 0;
        has_bytes |= bytes.len > 0;
    }
    if (has_bytes && !all_match_shas(replicas, chunks, count))
        return error_set(err, ERR_CORRUPT, "a chunk arrived damaged");
    bool anchored[ANCHOR_CHUNKS_MAX];
    bool is_degraded = false;
    if (!peer_request_check(request, err) ||
        (has_bytes && !disk_reserve_require(replicas->reserve, err)) ||
        !landing_anchor(replicas, chunks, count, stamp_ts, anchored, &is_degraded, err))
        return false;
    if (is_degraded)
        replicas_note_degraded_write(replicas);
    for (size_t i = 0; i < count; i++)
        codec_put_varint(request->answer, anchored[i]);
    return true;
}

bool chunk_rpc_read_flags(struct call *call, size_t count, bool *flags, struct error *err) {
    struct cursor answer;
    if (!call_next(call, &answer, err))
        return false;
    for (size_t i = 0; i < count; i++)
        flags[i] = cursor_at_most(&answer, 1);
    return cursor_done(&answer) || error_set(err, ERR_INTERNAL, "a peer's answer is malformed");
}

bool chunk_rpc_begin_fetch(struct replicas *replicas, struct call *call, uint64_t id,
                           const struct selection *selection, struct error *err) {
    return begin_call(replicas, call, id, CALL_FETCH, put_shas(g_string_new(NULL), selection), err);
}

/* Sends one piece for each chunk. No chunk is empty, so an empty piece means that this node has no
 * intact copy. If a drive that is away may have one, the call fails once the rest is sent. */
static bool handle_fetch(void *context, struct peer_request *request, struct error *err) {
    struct replicas *replicas = context;
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    bool has_doubt = false;
    for (struct sha256 sha; take_sha(&request->body, &sha);) {
        struct slice bytes = NO_SLICE;
        if (!chunk_store_read(replicas->chunk_store, &reader, &sha, &bytes, err)) {
            if (err->code != ERR_CORRUPT && err->code != ERR_UNAVAILABLE)
                return false;
            if (err->code == ERR_CORRUPT)
                log_error("%s", err->cause);
            has_doubt |= err->code == ERR_UNAVAILABLE;
        }
        if (!peer_request_send_piece(request, bytes, err))
            return false;
    }
    return peer_request_check(request, err) &&
           (!has_doubt || error_set(err, ERR_UNAVAILABLE, "a chunk lies on a drive that is away"));
}

bool chunk_rpc_read_chunk(struct replicas *replicas, struct call *call, const struct sha256 *sha,
                          struct slice *out, struct error *err) {
    struct cursor piece;
    if (!call_next(call, &piece, err))
        return false;
    if (call->is_answered) {
        call_end(call);
        return error_set(err, ERR_INTERNAL, "a peer's answer is cut short");
    }
    *out = piece.rest.len && matches_sha(replicas, sha, piece.rest) ? piece.rest : NO_SLICE;
    replicas->fetched_bytes += out->len;
    return true;
}

bool chunk_rpc_end_fetch(struct call *call) {
    struct cursor last;
    struct error ignored;
    if (!call->connection || !call_next(call, &last, &ignored))
        return false;
    call_end(call);
    return true;
}

void chunk_rpc_serve(struct replicas *replicas) {
    struct peers *peers = cluster_peers(replicas->cluster);
    peers_handle(peers, CALL_PROBE, handle_probe, replicas);
    peers_handle(peers, CALL_ANCHOR, handle_anchor, replicas);
    peers_handle(peers, CALL_FETCH, handle_fetch, replicas);
}
