/* bucket_settings.h changes a bucket's settings. Short settings are fields of the bucket's record.
 * Long ones, such as a policy or lifecycle rules, are called documents and have a row each.
 *
 * Invariants: Every change writes the bucket's record, so one check of that record covers all
 * settings.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

/* Changes bucket->record, which was read from the decision's snapshot. It runs again if the
 * transaction is retried. */
typedef bool bucket_edit_fn(struct decision *decision, struct bucket *bucket, void *context,
                            struct error *err);
/* Runs `edit` and stores the record, in one transaction. Fails with ERR_NO_SUCH_BUCKET unless the
 * bucket still exists with the same generation. */
MUST_USE bool bucket_edit(const struct objects *objects, const struct bucket *bucket,
                          bucket_edit_fn *edit, void *context, struct error *err);

/* Call this from a bucket_edit_fn. An absent `text` deletes the document. */
void bucket_set_document(struct decision *decision, struct bucket *bucket, enum document_kind kind,
                         struct slice text);
/* Runs bucket_set_document in a transaction of its own. */
MUST_USE bool bucket_put_document(const struct objects *objects, const struct bucket *bucket,
                                  enum document_kind kind, struct slice text, struct error *err);
/* `bucket` must come from the same snapshot. *out is absent if the bucket has no such document. */
MUST_USE bool bucket_read_document(struct snapshot *snapshot, const struct bucket *bucket,
                                   enum document_kind kind, struct arena *arena, struct slice *out,
                                   struct error *err);

/* A document that names users or channels. Names can be reused, so the document applies only to the
 * users and channels that existed when it was set. */
struct naming_document {
    struct slice text;
    uint64_t last_serial; /* The last serial given out at that time. See serial.h. */
    /* Serials, as varints, to which the document does not apply although they existed when it was
     * set. The text that names them was carried over from an earlier document, which did not apply
     * to them. */
    struct slice barred;
};

/* These two are like bucket_set_document and bucket_read_document, but also store and return the
 * serials. The text to set must not be absent. */
MUST_USE bool bucket_set_naming_document(struct decision *decision, struct bucket *bucket,
                                         enum document_kind kind, struct slice text,
                                         struct slice barred, struct error *err);
MUST_USE bool bucket_read_naming_document(struct snapshot *snapshot, const struct bucket *bucket,
                                          enum document_kind kind, struct arena *arena,
                                          struct naming_document *out, struct error *err);
/* For a caller that reads a document's row itself: the row's key, and the decoder of its value. */
struct slice bucket_document_key(struct arena *arena, const struct bucket *bucket,
                                 enum document_kind kind);
MUST_USE bool bucket_document_decode(struct slice value, struct naming_document *out,
                                     struct error *err);
