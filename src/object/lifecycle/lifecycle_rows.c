#include "src/object/lifecycle/lifecycle_rows.h"

#include "src/object/bucket_settings.h"

/* The position is keyed like a document, with this byte in place of the kind, so that it is cleared
 * together with the bucket's documents. */
#define POSITION_SUFFIX SLICE("\x80")

static struct slice position_key(struct arena *arena, const struct bucket *bucket) {
    return arena_join(arena, key_of(arena, FAMILY_DOCUMENT, bucket->scope), POSITION_SUFFIX);
}

bool lifecycle_read_rules(struct snapshot *snapshot, const struct bucket *bucket,
                          struct arena *arena, struct lifecycle_rules *out, struct error *err) {
    struct slice text;
    return bucket_read_document(snapshot, bucket, DOCUMENT_LIFECYCLE, arena, &text, err) &&
           lifecycle_rules_decode(text, arena, out, err);
}

static bool drop_rules(struct decision *decision, struct bucket *bucket,
                       void *context G_GNUC_UNUSED, struct error *err G_GNUC_UNUSED) {
    bucket_set_document(decision, bucket, DOCUMENT_LIFECYCLE, NO_SLICE);
    txn_delete(decision->txn, position_key(decision->arena, bucket));
    return true;
}

bool lifecycle_delete_rules(const struct objects *objects, const struct bucket *bucket,
                            struct error *err) {
    return bucket_edit(objects, bucket, drop_rules, NULL, err);
}

static struct slice encode_position(struct arena *arena,
                                    const struct lifecycle_position *position) {
    GString *out = value_begin();
    codec_put_varint(out, position->stage);
    codec_put_bytes(out, position->key);
    codec_put_varint(out, position->sequence);
    slice_append(out, slice_at(position->upload.bytes, sizeof position->upload.bytes));
    return arena_take(arena, out);
}

bool lifecycle_read_position(struct snapshot *snapshot, const struct bucket *bucket,
                             struct arena *arena, struct lifecycle_position *out,
                             struct error *err) {
    struct row row;
    if (!row_get(snapshot, position_key(arena, bucket), arena, &row, err))
        return false;
    struct cursor cursor = value_open(row.value);
    out->stage = cursor_at_most(&cursor, STAGE_UPLOADS);
    out->key = cursor_bytes(&cursor);
    out->sequence = cursor_varint(&cursor);
    cursor_copy(&cursor, out->upload.bytes, sizeof out->upload.bytes);
    /* Starting again is safe, so a damaged position counts as none. */
    if (!cursor_done(&cursor))
        *out = (struct lifecycle_position){0};
    return true;
}

struct save_args {
    const struct bucket *bucket;
    const struct lifecycle_position *position;
};

static bool decide_save(struct decision *decision, void *context, struct error *err) {
    const struct save_args *args = context;
    struct slice key = position_key(decision->arena, args->bucket);
    struct bucket bucket;
    struct row stored;
    if (!bucket_require(decision, args->bucket->name, args->bucket->record.generation, &bucket,
                        err) ||
        !row_get(decision->snapshot, key, decision->arena, &stored, err))
        return false;
    bool has_rules = bucket.record.documents & 1U << DOCUMENT_LIFECYCLE;
    if (has_rules && args->position->stage != STAGE_DONE)
        txn_set(decision->txn, key, encode_position(decision->arena, args->position));
    else if (stored.value.ptr)
        txn_delete(decision->txn, key);
    return true;
}

bool lifecycle_save_position(const struct objects *objects, const struct bucket *bucket,
                             const struct lifecycle_position *position, struct error *err) {
    return cluster_transact(objects->cluster, decide_save, &(struct save_args){bucket, position},
                            err);
}
