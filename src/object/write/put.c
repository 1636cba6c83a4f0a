#include "src/object/write/put.h"

static bool precheck_conditions(const struct read_view *view, const struct bucket *bucket,
                                struct slice key, const struct conditions *conditions,
                                struct error *err) {
    if (!conditions->if_match.ptr && !conditions->if_none_match.ptr)
        return true;
    AUTO_ARENA arena = {0};
    struct head head;
    return head_find(view->snapshot, bucket, key, &arena, &head, err) &&
           object_require_conditions(view->objects, conditions, &head, err);
}

bool put_begin(const struct read_view *view, const struct bucket *bucket, struct slice key,
               const struct conditions *conditions, const struct cipher *cipher,
               uint64_t expected_bytes, struct attempt **out, struct error *err) {
    struct attempt_target target = {
        .bucket = *bucket, .key = key, .upload = objects_new_upload_id(), .cipher = cipher};
    return precheck_conditions(view, bucket, key, conditions, err) &&
           attempt_begin(view->objects, &target, expected_bytes, out, err);
}

bool put_publish(struct decision *decision, const struct attempt_result *result, void *context,
                 struct error *err) {
    struct put *put = context;
    const struct cipher *cipher = result->target->cipher;
    struct fingerprint shown = cipher_hide_md5(cipher, put->fingerprint);
    put->manifest = (struct manifest){
        .size = result->size,
        .fingerprint = cipher_mask(cipher, original_fingerprint(put->original, shown)),
        .body = result->body,
        .upload = result->target->upload,
        .attributes = put->attributes,
    };
    put->manifest.attributes.encryption = cipher_encryption(cipher);
    put->versioning = result->bucket->record.versioning;
    struct change_notice notice = {result->bucket, result->target->key, .cause = put->cause};
    return object_publish(result->objects, decision, notice, put->conditions, put->original,
                          &put->manifest, err);
}
