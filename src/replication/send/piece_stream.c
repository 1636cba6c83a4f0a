#include "src/replication/send/piece_stream.h"

#include "src/chunk/chunker.h"
#include "src/chunk/compress.h"

G_STATIC_ASSERT((size_t)CHUNK_MAX <= PIECE_BYTES_MAX);

enum {
    /* A few bytes of the body can have the receiver copy this much for every second that it is
     * silent. */
    COPIED_BYTES_PER_SECOND_MIN = 2 * MIB,
    PIECES_PER_FILL = 64,
};

struct piece_stream {
    const struct delivery *delivery;
    uint64_t position;
    uint64_t end;
    GString *frames;
    size_t sent; /* Of the frames. */
    char *scratch;
    size_t named_count;
    size_t numbers[REPLICA_BASES_MAX]; /* For each base, 1 + its number in this body, or 0. */
};

void piece_stream_put_base(GString *out, const struct base *base) {
    wire_piece_put(out, &(struct wire_piece){PIECE_BASE, .bytes = base->key,
                                             .base_id = base->head.manifest.version});
}

static void put_copy(struct piece_stream *stream, struct wire_piece *piece,
                     const struct base_chunk *known) {
    if (!stream->numbers[known->base]) {
        piece_stream_put_base(stream->frames, &stream->delivery->bases->list[known->base]);
        stream->numbers[known->base] = ++stream->named_count;
    }
    piece->kind = PIECE_COPY;
    piece->base = stream->numbers[known->base] - 1;
    piece->offset = known->offset;
    wire_piece_put(stream->frames, piece);
}

static void put_bytes(struct piece_stream *stream, struct wire_piece *piece, struct slice bytes) {
    struct slice compressed = compress_if_smaller(bytes, stream->scratch);
    piece->kind = compressed.ptr ? PIECE_ZSTD : PIECE_PLAIN;
    piece->bytes = compressed.ptr ? compressed : bytes;
    wire_piece_put(stream->frames, piece);
}

static bool put_next(struct piece_stream *stream, struct error *err) {
    struct reader *reader = stream->delivery->reader;
    struct byte_range rest = {stream->position, stream->end - stream->position};
    struct piece next;
    const struct base_chunk *known = NULL;
    if (!reader_next(reader, false, &next, err) ||
        (next.whole_chunk &&
         !bases_locate(stream->delivery, next.whole_chunk, stream->position, &known, err)))
        return false;
    /* An encrypted chunk is named by the hash of its ciphertext, which the receiver never sees. */
    bool has_sha = next.whole_chunk && next.whole_chunk->encoding == ENCODING_PLAIN;
    if (!next.bytes.ptr && (!known || !has_sha)) {
        reader_seek(reader, rest);
        if (!reader_next(reader, true, &next, err))
            return false;
    }
    struct wire_piece piece = {.size = next.len};
    piece.sha = has_sha && next.whole_chunk ? next.whole_chunk->sha : sha256_of(next.bytes);
    if (known)
        put_copy(stream, &piece, known);
    else
        put_bytes(stream, &piece, next.bytes);
    stream->position += next.len;
    return true;
}

static bool refill(struct piece_stream *stream, struct error *err) {
    g_string_truncate(stream->frames, 0);
    stream->sent = 0;
    for (size_t i = 0;
         i < PIECES_PER_FILL && stream->frames->len < CHUNK_MIN && stream->position < stream->end;
         i++)
        if (!put_next(stream, err))
            return false;
    return true;
}

static bool read_frames(void *context, char *out, size_t room, size_t *len, struct error *err) {
    struct piece_stream *stream = context;
    if (stream->sent == stream->frames->len && !refill(stream, err))
        return false;
    *len = MIN(room, stream->frames->len - stream->sent);
    memcpy(out, stream->frames->str + stream->sent, *len);
    stream->sent += *len;
    delivery_count(stream->delivery, *len);
    return true;
}

bool piece_stream_send(const struct delivery *delivery, struct byte_range range,
                       struct outgoing *post, struct error *err) {
    g_autoptr(GString) frames = g_string_new(NULL);
    g_autofree char *scratch = g_malloc(MIN(range.len, CHUNK_MAX));
    struct piece_stream stream = {delivery, range.start, range.start + range.len, frames,
                                  .scratch = scratch};
    reader_seek(delivery->reader, range);
    post->request.source = (struct remote_source){read_frames, &stream, REMOTE_SIZE_UNKNOWN};
    post->request.work_seconds = MIN(range.len, 5 * GIB) / COPIED_BYTES_PER_SECOND_MIN;
    bool is_sent = outgoing_send(post, &delivery->sender->link, err);
    post->request.source = (struct remote_source){0};
    return is_sent;
}
