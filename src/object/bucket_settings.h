/* bucket_settings.h: changing a bucket's settings, and reading the long ones.
 * Invariants: Every change writes the bucket's record, so one check covers all settings. */
#pragma once

#include "src/object/bucket.h"

/* Changes bucket->record, which is as the decision's snapshot has it. It may be run again. */
typedef bool bucket_edit_fn(struct decision *decision, struct bucket *bucket, void *context,
                            struct error *err);
/* Fails with ERR_NO_SUCH_BUCKET unless this very generation is still there. */
MUST_USE bool bucket_edit(const struct objects *objects, const struct bucket *bucket,
                          bucket_edit_fn *edit, void *context, struct error *err);

/* For use in an edit. An absent text deletes the document. */
void bucket_set_document(struct decision *decision, struct bucket *bucket, enum document_kind kind,
                         struct slice text);
/* An edit that does only that. */
MUST_USE bool bucket_put_document(const struct objects *objects, const struct bucket *bucket,
                                  enum document_kind kind, struct slice text, struct error *err);
/* The bucket must be from the same snapshot. *out is absent if it has none. */
MUST_USE bool bucket_read_document(struct snapshot *snapshot, const struct bucket *bucket,
                                   enum document_kind kind, struct arena *arena, struct slice *out,
                                   struct error *err);

/* A document that names users or channels means only those that existed when it was set. */
struct naming_document {
    struct slice text;
    uint64_t last_serial; /* See serial.h. */
    /* The varint serials of earlier holders that it does not mean either: what names them was
     * carried over from a document that they had not been in. */
    struct slice barred;
};

/* As the two above. The text to set must not be absent. */
MUST_USE bool bucket_set_naming_document(struct decision *decision, struct bucket *bucket,
                                         enum document_kind kind, struct slice text,
                                         struct slice barred, struct error *err);
MUST_USE bool bucket_read_naming_document(struct snapshot *snapshot, const struct bucket *bucket,
                                          enum document_kind kind, struct arena *arena,
                                          struct naming_document *out, struct error *err);
/* The two halves of reading one. */
struct slice bucket_document_key(struct arena *arena, const struct bucket *bucket,
                                 enum document_kind kind);
MUST_USE bool bucket_document_decode(struct slice value, struct naming_document *out,
                                     struct error *err);
