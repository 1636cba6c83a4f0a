#include "src/backup/export/export_json.h"

#include "keys/schema/user_id.h"
#include "src/base/date.h"
#include "src/base/text.h"
#include "src/object/bucket_settings.h"
#include "src/object/version/conditions.h"

json_t *export_json_text(struct slice text) {
    if (slice_is_utf8(text))
        return json_stringn(text.len ? text.ptr : "", text.len);
    g_autofree char *converted =
        g_convert(text.ptr, (gssize)text.len, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    return json_string(converted);
}

static json_t *describe_pairs(struct slice list) {
    json_t *pairs = json_object();
    struct slice name;
    struct slice value;
    while (pair_list_next(&list, &name, &value))
        json_object_setn_new(pairs, name.ptr, name.len, export_json_text(value));
    return pairs;
}

bool export_json_bucket(struct snapshot *snapshot, const struct bucket *bucket, json_t **out,
                        struct error *err) {
    static const char *const versioning_names[] = {"never", "enabled", "suspended"};
    const struct bucket_record *record = &bucket->record;
    AUTO_ARENA arena = {0};
    struct slice policy;
    struct slice tags;
    if (!bucket_read_document(snapshot, bucket, DOCUMENT_POLICY, &arena, &policy, err) ||
        !bucket_read_document(snapshot, bucket, DOCUMENT_TAGS, &arena, &tags, err))
        return false;
    *out = json_pack("{so so ss ss so so?}", "name", export_json_text(bucket->name), "owner",
                     export_json_text(user_id_name(record->owner)), "created",
                     date_iso(record->created_ms).text, "versioning",
                     versioning_names[record->versioning], "tags", describe_pairs(tags), "policy",
                     policy.ptr ? export_json_text(policy) : NULL);
    return true;
}

static json_t *describe_lock(const struct lock *lock) {
    static const char *const mode_names[] = {NULL, "GOVERNANCE", "COMPLIANCE"};
    return json_pack("{ss? ss? sb}", "mode", mode_names[lock->mode], "retain_until",
                     lock->mode ? date_iso(lock->until_ms).text : NULL, "legal_hold",
                     lock->hold == HOLD_ON);
}

static json_t *describe_checksum(const struct fingerprint *fingerprint) {
    AUTO_ARENA arena = {0};
    return json_pack("{ss ss si}", "algorithm", checksum_kind_name(fingerprint->checksum.kind),
                     "value", base64_encode(&arena, checksum_slice(&fingerprint->checksum)),
                     "parts", (int)fingerprint->checksum_parts);
}

json_t *export_json_object(const struct bucket *bucket, struct slice key,
                           const struct manifest *manifest, const char *path) {
    const struct attributes *attributes = &manifest->attributes;
    struct slice owner = attributes->owner.len ? attributes->owner : bucket->record.owner;
    json_t *object = json_pack(
        "{so so ss sI ss ss ss so so so}", "bucket", export_json_text(bucket->name), "key",
        export_json_text(key), "path", path, "size", (json_int_t)manifest->size, "etag",
        etag_of(&manifest->fingerprint).text, "modified", date_iso(manifest->modified_ms).text,
        "version", version_id_text(manifest->version).text, "owner",
        export_json_text(user_id_name(owner)), "headers", describe_pairs(attributes->headers),
        "tags", describe_pairs(attributes->tags));
    if (manifest->fingerprint.checksum.kind)
        json_object_set_new(object, "checksum", describe_checksum(&manifest->fingerprint));
    if (attributes->lock.mode || attributes->lock.hold)
        json_object_set_new(object, "lock", describe_lock(&attributes->lock));
    return object;
}
