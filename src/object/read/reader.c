#include "src/object/read/reader.h"

#include "src/object/crypto/cipher_payload.h"
#include "src/object/crypto/etag_seal.h"
#include "src/placement/chunks/replica_read.h"

struct reader {
    const struct read_view *view;
    const struct head *head;
    const struct cipher *cipher;
    struct arena arena;
    struct layout layout; /* Read when first needed. */

    uint64_t position;
    uint64_t end;
    /* The run that was read last. Its offsets are the object's. */
    struct run run;
    uint64_t run_start;
    uint64_t run_end;
    struct chunk_reader chunks;
    struct opener opener;
};

struct reader *reader_new(const struct read_view *view, const struct head *version,
                          const struct cipher *cipher) {
    g_assert(cipher->kind == version->manifest.attributes.encryption.kind);
    struct reader *reader = g_new0(struct reader, 1);
    reader->view = view;
    reader->head = version;
    reader->cipher = cipher;
    reader->end = version->manifest.size;
    return reader;
}

void reader_close(struct reader *reader) {
    if (!reader)
        return;
    chunk_reader_release(&reader->chunks);
    opener_release(&reader->opener);
    arena_release(&reader->arena);
    g_free(reader);
}

struct fingerprint reader_fingerprint(const struct reader *reader) {
    return cipher_unmask(reader->cipher, reader->head->manifest.fingerprint);
}

static struct slice upload_scope(const struct reader *reader, struct arena *arena) {
    return scope_upload(arena, reader->head->scope, reader->head->manifest.upload);
}

static bool read_value(struct reader *reader, enum family family, struct slice scope,
                       struct arena *arena, struct slice *out, struct error *err) {
    struct row row;
    if (!row_get(reader->view->snapshot, key_of(arena, family, scope), arena, &row, err))
        return false;
    *out = row.value;
    return true;
}

static bool load_layout(struct reader *reader, struct error *err) {
    if (reader->layout.count)
        return true;
    struct arena *arena = &reader->arena;
    struct slice value;
    return read_value(reader, FAMILY_LAYOUT, upload_scope(reader, arena), arena, &value, err) &&
           layout_decode(value, &reader->layout, err);
}

bool reader_find_part(struct reader *reader, uint64_t position, struct part_view *out,
                      struct error *err) {
    const struct manifest *manifest = &reader->head->manifest;
    if (manifest->body != BODY_MULTIPART) {
        *out = (struct part_view){.range = {0, manifest->size}, reader_fingerprint(reader)};
        return position == 1 || error_code(err, ERR_INVALID_PART_NUMBER);
    }
    if (!load_layout(reader, err))
        return false;
    if (position < 1 || position > reader->layout.count)
        return error_code(err, ERR_INVALID_PART_NUMBER);
    struct layout_part part = layout_at(&reader->layout, position - 1);
    struct arena *arena = &reader->arena;
    struct slice scope = scope_part(arena, upload_scope(reader, arena), part.number);
    struct slice value;
    struct part_record record;
    if (!read_value(reader, FAMILY_PART, scope, arena, &value, err) ||
        !part_record_decode(value, &record, err))
        return false;
    part_digests_unmask(reader->cipher, &record);
    *out = (struct part_view){{part.start, record.size}, record.fingerprint, reader->layout.count};
    return true;
}

void reader_seek(struct reader *reader, struct byte_range range) {
    g_assert(range.start + range.len <= reader->head->manifest.size);
    reader->position = range.start;
    reader->end = range.start + range.len;
}

uint64_t reader_remaining(const struct reader *reader) {
    return reader->end - reader->position;
}

/* Finds the run that holds the byte at *offset, and lowers *offset to its start. */
static bool seek_run(struct reader *reader, struct slice attempt_scope, struct arena *arena,
                     uint64_t *offset, struct slice *value, struct error *err) {
    struct slice prefix = key_of(arena, FAMILY_CHUNKREF, attempt_scope);
    g_autoptr(scan_t) scan = scan_open(reader->view->snapshot, scope_offset(arena, prefix, *offset),
                                       key_prefix_end(arena, prefix));
    struct slice key;
    struct row row;
    *value = NO_SLICE;
    if (row_next(scan, &key, &row)) {
        *offset = scope_parse(arena, key_scope(FAMILY_CHUNKREF, key)).offset;
        *value = arena_copy(arena, row.value);
    }
    return scan_status(scan, err);
}

static bool load_run(struct reader *reader, struct error *err) {
    AUTO_ARENA arena = {0};
    struct layout_part part = {0};
    if (reader->head->manifest.body == BODY_MULTIPART) {
        if (!load_layout(reader, err))
            return false;
        part = layout_find_offset(&reader->layout, reader->position);
    }
    struct slice part_scope = scope_part(&arena, upload_scope(reader, &arena), part.number);
    struct slice scope = scope_attempt(&arena, part_scope, part.attempt);
    uint64_t offset = reader->position - part.start;
    struct slice value;
    /* Where a run is known to start, a point read is much cheaper than a seek. */
    bool found = offset == 0 || reader->position == reader->run_end
                     ? read_value(reader, FAMILY_CHUNKREF, scope_offset(&arena, scope, offset),
                                  &arena, &value, err)
                     : seek_run(reader, scope, &arena, &offset, &value, err);
    reader->run_end = 0;
    if (!found || !run_decode(value, &reader->run, err))
        return false;
    reader->run_start = part.start + offset;
    reader->run_end = reader->run_start + run_size(&reader->run);
    if (reader->position < reader->run_start || reader->position >= reader->run_end)
        return error_set(err, ERR_CORRUPT, "a chunkref is missing");
    return true;
}

static bool open_inline(struct reader *reader, struct slice value, struct slice *out,
                        struct error *err) {
    if (!reader->cipher->kind)
        return inline_decode(value, out, err);
    struct sealed sealed;
    return sealed_inline_decode(value, &sealed, err) &&
           (cipher_open(reader->cipher, HOME_INLINE, sealed, reader->head->manifest.size,
                        &reader->opener, out, err) ||
            error_wrap(err, "an inline payload"));
}

static bool next_inline(struct reader *reader, struct piece *out, struct error *err) {
    struct arena *arena = &reader->arena;
    struct slice scope =
        plain_body_scope(arena, reader->head->scope, reader->head->manifest.upload);
    struct slice value;
    struct slice payload;
    if (!read_value(reader, FAMILY_INLINE, scope, arena, &value, err) ||
        !open_inline(reader, value, &payload, err))
        return false;
    if (payload.len != reader->head->manifest.size)
        return error_set(err, ERR_CORRUPT, "an inline payload has the wrong size");
    out->len = reader_remaining(reader);
    out->bytes = slice_head(slice_skip(payload, reader->position), out->len);
    return true;
}

/* Counts the chunks of the run that start before the range ends. */
static size_t count_chunks_in_range(const struct reader *reader) {
    size_t count = 0;
    for (uint64_t start = reader->run_start; count < reader->run.count && start < reader->end;
         count++)
        start += reader->run.chunks[count].size;
    return count;
}

/* Turns the stored bytes into the object's. */
static bool open_chunk(struct reader *reader, const struct chunkref *chunk, struct slice *bytes,
                       struct error *err) {
    if (!reader->cipher->kind)
        return bytes->len == chunk->size ||
               error_set(err, ERR_CORRUPT, "chunk %s has the wrong size",
                         sha256_hex(&chunk->sha).text);
    return cipher_open(reader->cipher, HOME_CHUNK, (struct sealed){chunk->encoding, *bytes},
                       chunk->size, &reader->opener, bytes, err) ||
           error_wrap(err, "chunk %s", sha256_hex(&chunk->sha).text);
}

/* Finds the chunk that holds the next byte. *skipped is that byte's offset in the chunk. */
static bool find_chunk(struct reader *reader, const struct chunkref **chunk, uint64_t *skipped,
                       struct error *err) {
    if ((reader->position < reader->run_start || reader->position >= reader->run_end) &&
        !load_run(reader, err))
        return false;
    *chunk = reader->run.chunks;
    for (*skipped = reader->position - reader->run_start; *skipped >= (*chunk)->size; (*chunk)++)
        *skipped -= (*chunk)->size;
    return true;
}

static bool next_chunk(struct reader *reader, bool load, struct piece *out, struct error *err) {
    const struct chunkref *chunk;
    uint64_t skipped;
    if (!find_chunk(reader, &chunk, &skipped, err))
        return false;
    /* Check this even if the chunk is not loaded, so that no copy references a wrongly encoded
     * chunk. */
    if ((chunk->encoding == ENCODING_PLAIN) != (reader->cipher->kind == ENCRYPTION_NONE))
        return error_set(err, ERR_CORRUPT, "chunk %s is not encoded as its object is",
                         sha256_hex(&chunk->sha).text);
    out->len = MIN(chunk->size - skipped, reader_remaining(reader));
    out->whole_chunk = out->len == chunk->size ? chunk : NULL;
    if (out->whole_chunk && !load)
        return true;
    struct slice bytes;
    size_t position = (size_t)(chunk - reader->run.chunks);
    size_t end = load ? count_chunks_in_range(reader) : position + 1;
    if (!chunk_reader_read(reader->view->objects->replicas, &reader->chunks, &reader->run, position,
                           end, &bytes, err) ||
        !open_chunk(reader, chunk, &bytes, err))
        return false;
    out->bytes = slice_head(slice_skip(bytes, skipped), out->len);
    return true;
}

bool reader_next(struct reader *reader, bool load, struct piece *out, struct error *err) {
    g_assert(reader_remaining(reader) > 0);
    *out = (struct piece){0};
    bool is_inline = reader->head->manifest.body == BODY_INLINE;
    if (is_inline ? !next_inline(reader, out, err) : !next_chunk(reader, load, out, err))
        return false;
    reader->position += out->len;
    return true;
}

static bool measure_next(struct reader *reader, size_t *len, struct error *err) {
    const struct chunkref *chunk;
    uint64_t skipped;
    *len = reader_remaining(reader);
    if (reader->head->manifest.body == BODY_INLINE)
        return true;
    if (!find_chunk(reader, &chunk, &skipped, err))
        return false;
    *len = MIN(*len, chunk->size - skipped);
    return true;
}

/* The pack reader reads a payload of exactly `len` bytes straight into `out`, which saves a copy
 * for a whole, plain chunk. A compressed chunk may have that size by chance, which does no harm. */
static bool read_piece_into(struct reader *reader, char *out, size_t len, struct error *err) {
    struct pack_reader *pack = &reader->chunks.local.pack;
    pack->target = reader->cipher->kind ? NULL : out;
    pack->target_size = len;
    struct piece piece;
    bool succeeded = reader_next(reader, true, &piece, err);
    pack->target = NULL;
    if (succeeded && piece.bytes.ptr != out)
        memcpy(out, piece.bytes.ptr, len);
    return succeeded;
}

bool reader_fill(struct reader *reader, char *out, size_t room, size_t *filled, struct error *err) {
    for (size_t len; reader_remaining(reader); *filled += len) {
        if (!measure_next(reader, &len, err))
            return false;
        if (len > room - *filled)
            break;
        if (!read_piece_into(reader, out + *filled, len, err))
            return false;
    }
    chunk_reader_trim(&reader->chunks);
    opener_release(&reader->opener);
    return true;
}
