#include "s3api/replication/replica_body.h"

#include "s3api/auth/authorize.h"
#include "src/chunk/compress.h"

struct open_base {
    struct arena arena;
    struct read_view view;
    struct head head;
    struct cipher cipher;
    struct reader *reader;
};

struct replica_body {
    uint64_t room; /* How many bytes may still come. */
    bool is_exact;
    GString *frame; /* The part of the next one that has arrived. */
    char *scratch;
    size_t base_count;
    struct open_base bases[REPLICA_BASES_MAX];
};

static void close_base(struct open_base *base) {
    reader_close(base->reader);
    cipher_wipe(&base->cipher);
    read_view_close(&base->view);
    arena_release(&base->arena);
}

void replica_body_expect(struct request *request, uint64_t size, bool is_exact) {
    struct replica_body *body = g_new0(struct replica_body, 1);
    body->room = size;
    body->is_exact = is_exact;
    body->frame = g_string_new(NULL);
    body->scratch = g_malloc(MIN(size, PIECE_BYTES_MAX));
    request->replica_body = body;
}

void replica_body_free(struct replica_body *body) {
    if (!body)
        return;
    for (size_t i = 0; i < body->base_count; i++)
        close_base(&body->bases[i]);
    g_string_free(body->frame, TRUE);
    g_free(body->scratch);
    g_free(body);
}

/* All reasons get the same answer, since the caller may have no right to know which it is. */
static bool refuse_base(struct error *err) {
    return error_explain(err, ERR_INVALID_RANGE, "A piece cannot be copied from its base.");
}

static bool open_base(struct request *request, const struct wire_piece *piece,
                      struct open_base *base, struct error *err) {
    struct object_name name = {request->name.bucket, arena_copy(&base->arena, piece->bytes),
                               .version = &piece->base_id};
    struct bucket bucket;
    AUTO_KEYRING keys = {.vault = request->objects->vault};
    if (!read_view_open(&base->view, request->objects, err) ||
        !bucket_find(base->view.snapshot, name.bucket, &base->arena, &bucket, err))
        return false;
    if (bucket.record.generation != request->name.generation ||
        !head_find_original(base->view.snapshot, &bucket, name.key, name.version, &base->arena,
                            &base->head, err) ||
        !authorize_source(request, &base->view, &bucket, &name, &base->head, err) ||
        !head_manifest(&base->head) ||
        !cipher_unlock(&keys, &base->head.manifest.attributes.encryption, &base->cipher, err))
        return refuse_base(err);
    head_narrow_view(&base->view, &base->head, 0, base->head.manifest.size, &base->arena);
    base->reader = reader_new(&base->view, &base->head, &base->cipher);
    return true;
}

bool replica_body_has_base(struct request *request, const struct wire_piece *piece) {
    AUTO(close_base) struct open_base base = {0};
    return open_base(request, piece, &base, &(struct error){0});
}

static bool copy_from_base(struct replica_body *body, const struct wire_piece *piece,
                           struct error *err) {
    const struct open_base *base = &body->bases[piece->base];
    if (piece->base >= body->base_count || piece->offset + piece->size > base->head.manifest.size)
        return refuse_base(err);
    size_t filled = 0;
    reader_seek(base->reader, (struct byte_range){piece->offset, piece->size});
    return reader_fill(base->reader, body->scratch, piece->size, &filled, err) ||
           (error_status(err) != 503 && refuse_base(err));
}

static bool take_bytes(struct request *request, const struct wire_piece *piece, struct error *err) {
    struct replica_body *body = request->replica_body;
    if (piece->size > body->room)
        return error_explain(err, ERR_TOO_LARGE, "The pieces are longer than the replica.");
    if (piece->kind == PIECE_COPY && !copy_from_base(body, piece, err))
        return false;
    if (piece->kind == PIECE_ZSTD && !decompress_exactly(piece->bytes, body->scratch, piece->size))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A piece of the replica cannot be decompressed.");
    struct slice bytes =
        piece->kind == PIECE_PLAIN ? piece->bytes : slice_at(body->scratch, piece->size);
    struct sha256 sha = sha256_of(bytes);
    if (!sha256_equal(&sha, &piece->sha))
        return piece->kind == PIECE_COPY
                   ? refuse_base(err)
                   : error_explain(err, ERR_BAD_DIGEST, "A piece does not match its SHA-256.");
    body->room -= bytes.len;
    body_checks_update(&request->checks, bytes);
    return attempt_receive(request->attempt, bytes, err);
}

static bool take_frame(struct request *request, struct error *err) {
    struct replica_body *body = request->replica_body;
    struct wire_piece piece;
    if (!wire_piece_decode(slice_of_string(body->frame), &piece, err))
        return false;
    if (piece.kind != PIECE_BASE)
        return take_bytes(request, &piece, err);
    if (body->base_count == REPLICA_BASES_MAX)
        return error_explain(err, ERR_INVALID_REQUEST, "A replica has at most %d bases.",
                             REPLICA_BASES_MAX);
    return open_base(request, &piece, &body->bases[body->base_count++], err);
}

bool replica_body_receive(struct request *request, struct slice bytes, struct error *err) {
    GString *frame = request->replica_body->frame;
    while (bytes.len) {
        struct slice taken =
            slice_head(bytes, wire_piece_span(slice_of_string(frame)) - frame->len);
        slice_append(frame, taken);
        bytes = slice_skip(bytes, taken.len);
        size_t span = wire_piece_span(slice_of_string(frame));
        if (span > PIECE_FRAME_BYTES_MAX)
            return error_explain(err, ERR_INVALID_REQUEST, "A piece of the replica is too long.");
        if (frame->len < span)
            continue;
        if (!take_frame(request, err))
            return false;
        g_string_truncate(frame, 0);
    }
    return true;
}

bool replica_body_end(struct request *request, struct error *err) {
    struct replica_body *body = g_steal_pointer(&request->replica_body);
    bool is_whole = !body->frame->len && (!body->is_exact || !body->room);
    replica_body_free(body);
    return is_whole || error_code(err, ERR_INCOMPLETE_BODY);
}
