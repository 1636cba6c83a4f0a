#include "src/object/bucket_settings.h"

#include "src/object/audited.h"
#include "src/object/serial.h"

struct edit_args {
    const struct objects *objects;
    const struct bucket *bucket;
    bucket_edit_fn *edit;
    void *context;
};

static bool decide_edit(struct decision *decision, void *context, struct error *err) {
    const struct edit_args *args = context;
    struct bucket bucket;
    if (!bucket_require(decision, args->bucket->name, args->bucket->record.generation, &bucket,
                        err))
        return false;
    enum versioning old_versioning = bucket.record.versioning;
    if (!args->edit(decision, &bucket, args->context, err))
        return false;
    txn_set(decision->txn, bucket_record_key(decision->arena, bucket.name),
            bucket_record_encode(decision->arena, &bucket.record));
    struct actor subject = {.bucket = bucket.name};
    if (bucket.record.versioning != old_versioning)
        subject.detail = bucket.record.versioning == VERSIONING_ENABLED
                             ? SLICE("versioning=Enabled")
                             : SLICE("versioning=Suspended");
    return audited_append(args->objects, decision, &subject, err);
}

bool bucket_edit(const struct objects *objects, const struct bucket *bucket, bucket_edit_fn *edit,
                 void *context, struct error *err) {
    return cluster_transact(objects->cluster, decide_edit,
                            &(struct edit_args){objects, bucket, edit, context}, err);
}

struct slice bucket_document_key(struct arena *arena, const struct bucket *bucket,
                                 enum document_kind kind) {
    uint8_t suffix = kind;
    return arena_join(arena, key_of(arena, FAMILY_DOCUMENT, bucket->scope), slice_at(&suffix, 1));
}

static void write_document(struct decision *decision, struct bucket *bucket,
                           enum document_kind kind, struct naming_document document) {
    bucket->record.documents |= 1U << kind;
    GString *value = value_begin();
    codec_put_bytes(value, document.text);
    if (document.last_serial)
        codec_put_varint(value, document.last_serial);
    if (document.barred.len)
        codec_put_bytes(value, document.barred);
    txn_set(decision->txn, bucket_document_key(decision->arena, bucket, kind),
            arena_take(decision->arena, value));
}

void bucket_set_document(struct decision *decision, struct bucket *bucket, enum document_kind kind,
                         struct slice text) {
    if (text.ptr) {
        write_document(decision, bucket, kind, (struct naming_document){.text = text});
        return;
    }
    bucket->record.documents &= ~(1U << kind);
    txn_delete(decision->txn, bucket_document_key(decision->arena, bucket, kind));
}

bool bucket_set_naming_document(struct decision *decision, struct bucket *bucket,
                                enum document_kind kind, struct slice text, struct slice barred,
                                struct error *err) {
    struct naming_document document = {.text = text, .barred = barred};
    if (!serial_read_last(decision, &document.last_serial, err))
        return false;
    write_document(decision, bucket, kind, document);
    return true;
}

struct document {
    enum document_kind kind;
    struct slice text;
};

static bool edit_document(struct decision *decision, struct bucket *bucket, void *context,
                          struct error *err G_GNUC_UNUSED) {
    const struct document *document = context;
    bucket_set_document(decision, bucket, document->kind, document->text);
    return true;
}

bool bucket_put_document(const struct objects *objects, const struct bucket *bucket,
                         enum document_kind kind, struct slice text, struct error *err) {
    return bucket_edit(objects, bucket, edit_document, &(struct document){kind, text}, err);
}

bool bucket_read_document(struct snapshot *snapshot, const struct bucket *bucket,
                          enum document_kind kind, struct arena *arena, struct slice *out,
                          struct error *err) {
    struct naming_document document;
    bool is_read = bucket_read_naming_document(snapshot, bucket, kind, arena, &document, err);
    *out = document.text;
    return is_read;
}

bool bucket_read_naming_document(struct snapshot *snapshot, const struct bucket *bucket,
                                 enum document_kind kind, struct arena *arena,
                                 struct naming_document *out, struct error *err) {
    *out = (struct naming_document){0};
    if (!(bucket->record.documents & 1U << kind))
        return true;
    struct row row;
    return row_get(snapshot, bucket_document_key(arena, bucket, kind), arena, &row, err) &&
           bucket_document_decode(row.value, out, err);
}

bool bucket_document_decode(struct slice value, struct naming_document *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->text = cursor_bytes(&cursor);
    out->last_serial = cursor_has_more(&cursor) ? cursor_varint(&cursor) : 0;
    out->barred = cursor_has_more(&cursor) ? cursor_bytes(&cursor) : NO_SLICE;
    return value_close(&cursor, "a bucket's setting", err);
}
