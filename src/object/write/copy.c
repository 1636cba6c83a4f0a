#include "src/object/write/copy.h"

#include <inttypes.h>

#include "keys/records/labels.h"
#include "src/base/clock.h"
#include "src/chunk/chunker.h"
#include "src/object/write/checksum_choice.h"

enum {
    EDGE_BYTES = 2 * CHUNK_MAX,
    RESTART_PATIENCE_MS = 20 * SECOND_MS,
};

/* One try at a copy. */
struct transfer {
    struct arena arena;
    struct read_view view;
    struct bucket bucket; /* These three are the source's. */
    struct head version;
    struct cipher cipher;
    bool shares_chunks; /* Whether the target can reference the source's chunks. */
    struct reader *reader;
    struct attempt *attempt;
    struct hasher md5;
    struct hasher checksum;
    struct hasher fallback; /* As in struct part_record. */
    publish_attempt_fn *publish;
    void *publish_context;
};

static void transfer_release(struct transfer *transfer) {
    attempt_close(transfer->attempt);
    reader_close(transfer->reader);
    cipher_wipe(&transfer->cipher);
    read_view_close(&transfer->view);
    arena_release(&transfer->arena);
}

static bool open_source(const struct objects *objects, const struct copy_source *source,
                        const struct cipher *target_cipher, struct transfer *transfer,
                        struct error *err) {
    const struct object_name *name = &source->name;
    struct read_view *view = &transfer->view;
    struct head *version = &transfer->version;
    if (!read_view_open(view, objects, err) ||
        !bucket_find(view->snapshot, name->bucket, &transfer->arena, &transfer->bucket, err) ||
        !head_find_version(view->snapshot, &transfer->bucket, name->key, name->version,
                           &transfer->arena, version, err) ||
        (source->check && !source->check(view, &transfer->bucket, version, source->context, err)))
        return false;
    if (name->version && head_is_marker(version))
        return error_explain(err, ERR_INVALID_REQUEST, "The source of a copy is a delete marker.");
    const struct manifest *manifest = &version->manifest;
    if (!head_require_object(version, name->version, err) ||
        !cipher_unlock(source->keys, &manifest->attributes.encryption, &transfer->cipher, err) ||
        !object_require_conditions(objects, &source->conditions, version, err))
        return false;
    transfer->reader = reader_new(view, version, &transfer->cipher);
    transfer->shares_chunks = cipher_shares_chunks(&transfer->cipher, target_cipher);
    if (!source->range)
        return true;
    if (source->range->start >= manifest->size ||
        source->range->len > manifest->size - source->range->start)
        return error_explain(err, ERR_INVALID_RANGE, "The source has only %" PRIu64 " bytes.",
                             manifest->size);
    reader_seek(transfer->reader, *source->range);
    return true;
}

/* Returns the most bytes that the attempt will have to write, given that at most `unshared` bytes
 * lie outside whole chunks. */
static uint64_t bytes_to_write(const struct transfer *transfer, uint64_t unshared) {
    return transfer->shares_chunks ? unshared : reader_remaining(transfer->reader);
}

/* Passes the source's range to the attempt. Reads the bytes of a shared chunk only if a hasher
 * needs them. */
static bool copy_pieces(struct transfer *transfer, struct error *err) {
    bool load = !transfer->shares_chunks || transfer->md5.kind || transfer->checksum.kind;
    while (reader_remaining(transfer->reader)) {
        struct piece piece;
        if (!reader_next(transfer->reader, load, &piece, err))
            return false;
        hasher_update(&transfer->md5, piece.bytes);
        hasher_update(&transfer->checksum, piece.bytes);
        hasher_update(&transfer->fallback, piece.bytes);
        bool is_shared = piece.whole_chunk && transfer->shares_chunks;
        if (is_shared ? !attempt_reference(transfer->attempt, piece.whole_chunk, err)
                      : !attempt_write(transfer->attempt, piece.bytes, err))
            return false;
    }
    return true;
}

static bool publish_if_source_unchanged(struct decision *decision,
                                        const struct attempt_result *result, void *context,
                                        struct error *err) {
    const struct transfer *transfer = context;
    const struct head *source = &transfer->version;
    struct bucket bucket;
    struct row row;
    if (!bucket_require(decision, transfer->bucket.name, transfer->bucket.record.generation,
                        &bucket, err) ||
        !decision_read(decision, source->key, &row, err))
        return false;
    if (row.versionstamp != source->versionstamp)
        return error_code(err, ERR_SOURCE_CHANGED);
    return transfer->publish(decision, result, transfer->publish_context, err);
}

static bool finish(struct transfer *transfer, publish_attempt_fn *publish, void *context,
                   struct error *err) {
    transfer->publish = publish;
    transfer->publish_context = context;
    return attempt_finish(transfer->attempt, publish_if_source_unchanged, transfer, err);
}

static bool should_restart(const struct error *err, uint64_t began_ms) {
    return (err->code == ERR_SOURCE_CHANGED || err->code == ERR_CHUNK_GONE) &&
           clock_monotonic_ms() - began_ms < RESTART_PATIENCE_MS;
}

static bool try_copy_object(const struct objects *objects, const struct object_copy *copy,
                            struct arena *arena, struct put *out, struct error *err) {
    AUTO(transfer_release) struct transfer transfer = {0};
    if (!open_source(objects, &copy->source, copy->cipher, &transfer, err) ||
        !put_begin(&transfer.view, copy->bucket, copy->key, &copy->conditions, copy->cipher,
                   bytes_to_write(&transfer, INLINE_BYTES_MAX), &transfer.attempt, err) ||
        !attempt_require_quota(transfer.attempt, reader_remaining(transfer.reader), err))
        return false;
    const struct manifest *source = &transfer.version.manifest;
    *out = (struct put){&copy->conditions, reader_fingerprint(transfer.reader),
                        .attributes = copy->attributes, .cause = copy->cause};
    if (!copy->attributes.headers.ptr)
        out->attributes.headers = labels_replace(arena, source->attributes.headers, copy->labels);
    if (!copy->attributes.tags.ptr)
        out->attributes.tags = arena_copy(arena, source->attributes.tags);
    struct fingerprint *fingerprint = &out->fingerprint;
    if (copy->checksum_kind != fingerprint->checksum.kind || fingerprint->checksum_parts)
        hasher_start(&transfer.checksum, copy->checksum_kind);
    /* A default checksum is not worth reading bytes that the copy could share. */
    if (!copy->checksum_kind && !fingerprint->checksum.kind && !transfer.shares_chunks)
        hasher_start(&transfer.checksum, checksum_default_for_object(copy->cipher));
    /* The source's ETag may be derived from its encryption key (see cipher_hide_md5), so under
     * another key the MD5 is computed again. */
    if (!transfer.shares_chunks)
        hasher_start(&transfer.md5, CHECKSUM_MD5);
    if (!copy_pieces(&transfer, err))
        return false;
    if (transfer.md5.kind) {
        fingerprint->md5 = hasher_finish(&transfer.md5);
        fingerprint->md5_parts = 0;
    }
    if (transfer.checksum.kind) {
        fingerprint->checksum = hasher_finish(&transfer.checksum);
        fingerprint->checksum_parts = 0;
    }
    return finish(&transfer, put_publish, out, err);
}

bool copy_object(const struct objects *objects, const struct object_copy *copy, struct arena *arena,
                 struct put *out, struct error *err) {
    if (!checksum_require_storable(objects, copy->checksum_kind, err))
        return false;
    uint64_t began_ms = clock_monotonic_ms();
    while (!try_copy_object(objects, copy, arena, out, err))
        if (!should_restart(err, began_ms))
            return false;
    return true;
}

static bool try_copy_part(const struct objects *objects, const struct copy_source *source,
                          const struct upload *upload, struct slice key, uint16_t number,
                          const struct cipher *cipher, struct part_record *out, struct error *err) {
    AUTO(transfer_release) struct transfer transfer = {0};
    if (!open_source(objects, source, cipher, &transfer, err) ||
        !part_begin(objects, upload, key, number, cipher, bytes_to_write(&transfer, EDGE_BYTES),
                    &transfer.attempt, err))
        return false;
    if (reader_remaining(transfer.reader) > ATTEMPT_BYTES_MAX)
        return error_code(err, ERR_TOO_LARGE);
    if (!attempt_require_quota(transfer.attempt, reader_remaining(transfer.reader), err))
        return false;
    hasher_start(&transfer.md5, CHECKSUM_MD5);
    hasher_start(&transfer.checksum, upload->record.checksum_kind);
    hasher_start(&transfer.fallback,
                 checksum_fallback_for_part(objects, upload, cipher, CHECKSUM_NONE));
    if (!copy_pieces(&transfer, err))
        return false;
    out->fingerprint = (struct fingerprint){.md5 = hasher_finish(&transfer.md5),
                                            .checksum = hasher_finish(&transfer.checksum)};
    out->fallback = hasher_finish(&transfer.fallback);
    return finish(&transfer, part_publish, out, err);
}

bool copy_part(const struct objects *objects, const struct copy_source *source,
               const struct upload *upload, struct slice key, uint16_t number,
               const struct cipher *cipher, struct part_record *out, struct error *err) {
    uint64_t began_ms = clock_monotonic_ms();
    while (!try_copy_part(objects, source, upload, key, number, cipher, out, err))
        if (!should_restart(err, began_ms))
            return false;
    return true;
}
