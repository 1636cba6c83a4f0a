#include "src/object/write/upload.h"

#include "gc/release/release.h"
#include "src/object/audited.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/master_key.h"
#include "src/object/write/checksum_choice.h"
#include "src/object/write/tally.h"

static struct slice scope_of(struct arena *arena, const struct bucket *bucket, struct slice key,
                             struct upload_id id) {
    return scope_upload(arena, scope_object(arena, bucket->scope, key), id);
}

static bool audit(const struct objects *objects, struct decision *decision,
                  const struct upload_name *name, struct error *err) {
    struct actor subject = {.bucket = name->object.bucket, .key = name->object.key};
    return audited_append(objects, decision, &subject, err);
}

struct creation {
    const struct objects *objects;
    struct upload_name name;
    struct upload_record record;
};

static bool decide_create(struct decision *decision, void *context, struct error *err) {
    const struct creation *creation = context;
    struct arena *arena = decision->arena;
    struct bucket bucket;
    if (!bucket_require(decision, creation->name.object.bucket, creation->name.object.generation,
                        &bucket, err))
        return false;
    struct slice scope = scope_of(arena, &bucket, creation->name.object.key, creation->name.id);
    txn_set(decision->txn, key_of(arena, FAMILY_UPLOAD, scope),
            upload_record_encode(arena, &creation->record));
    return audit(creation->objects, decision, &creation->name, err);
}

bool upload_create(const struct objects *objects, struct object_name name,
                   struct upload_record record, struct upload_id *out, struct error *err) {
    *out = objects_new_upload_id();
    record.initiated_ms = objects_date_ms(objects);
    struct creation creation = {objects, {name, *out}, record};
    return checksum_require_storable(objects, record.checksum_kind, err) &&
           replicas_require_room(objects->replicas, err) &&
           cluster_transact(objects->cluster, decide_create, &creation, err);
}

static bool decode_upload(struct row row, struct upload *out, struct error *err) {
    if (!row.value.ptr)
        return error_code(err, ERR_NO_SUCH_UPLOAD);
    return upload_record_decode(row.value, &out->record, err);
}

bool upload_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                 struct upload_id id, struct arena *arena, struct upload *out, struct error *err) {
    *out = (struct upload){*bucket, id, .scope = scope_of(arena, bucket, key, id)};
    struct row row;
    return row_get(snapshot, key_of(arena, FAMILY_UPLOAD, out->scope), arena, &row, err) &&
           decode_upload(row, out, err);
}

bool upload_require(struct decision *decision, const struct upload_name *name, struct upload *out,
                    struct error *err) {
    if (!bucket_require(decision, name->object.bucket, name->object.generation, &out->bucket, err))
        return false;
    out->id = name->id;
    out->scope = scope_of(decision->arena, &out->bucket, name->object.key, name->id);
    struct row row;
    return decision_read(decision, key_of(decision->arena, FAMILY_UPLOAD, out->scope), &row, err) &&
           decode_upload(row, out, err);
}

bool upload_close(struct decision *decision, const struct upload *upload, struct counters *usage,
                  struct error *err) {
    txn_delete(decision->txn, key_of(decision->arena, FAMILY_UPLOAD, upload->scope));
    return tally_close(decision, upload->scope, usage, err);
}

bool upload_discard(const struct objects *objects, struct decision *decision,
                    const struct upload *upload, struct slice key, struct error *err) {
    struct tally_target target = {objects, &upload->bucket, key, upload->scope};
    struct counters usage;
    release_later(decision, upload->scope, MARKER_RELEASING);
    return upload_close(decision, upload, &usage, err) &&
           tally_project(decision, &target, &usage, err);
}

struct abort_args {
    const struct objects *objects;
    struct upload_name name;
};

static bool decide_abort(struct decision *decision, void *context, struct error *err) {
    const struct abort_args *args = context;
    struct upload upload;
    return upload_require(decision, &args->name, &upload, err) &&
           upload_discard(args->objects, decision, &upload, args->name.object.key, err) &&
           audit(args->objects, decision, &args->name, err);
}

bool upload_abort(const struct objects *objects, struct upload_name name, struct error *err) {
    return cluster_transact(objects->cluster, decide_abort, &(struct abort_args){objects, name},
                            err);
}

bool upload_unlock(const struct keyring *keys, const struct encryption *stored, struct cipher *out,
                   struct error *err) {
    return cipher_unlock(keys, stored, out, err) ||
           (err->code == ERR_ACCESS_DENIED &&
            error_explain(err, ERR_INVALID_REQUEST,
                          "The customer's key (SSE-C) is not the one that began the upload."));
}

bool upload_unlock_checksums(const struct keyring *keys, const struct encryption *stored,
                             bool uses_checksums, struct cipher *out, struct error *err) {
    *out = no_cipher;
    bool is_needed =
        stored->kind == ENCRYPTION_CUSTOMER ? uses_checksums : encryption_masks_digests(stored);
    bool is_given = keys && keys->has_customer;
    return (!is_needed && !is_given) || upload_unlock(keys, stored, out, err);
}

bool upload_read_parts(struct snapshot *snapshot, const struct upload *upload,
                       const struct cipher *cipher, uint16_t after, size_t limit, GArray *out,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice base = key_of(&arena, FAMILY_PART, upload->scope);
    g_autoptr(scan_t) scan = scan_open(snapshot, key_after(&arena, scope_part(&arena, base, after)),
                                       key_prefix_end(&arena, base));
    struct slice key;
    struct row row;
    for (size_t count = 0; count < limit && row_next(scan, &key, &row); count++) {
        struct listed_part part = {.number = scope_parse(&arena, key_scope(FAMILY_PART, key)).part};
        if (!part_record_decode(row.value, &part.record, err))
            return false;
        part_digests_unmask(cipher, &part.record);
        g_array_append_val(out, part);
    }
    return scan_status(scan, err);
}

bool part_begin(const struct objects *objects, const struct upload *upload, struct slice key,
                uint16_t number, const struct cipher *cipher, uint64_t expected_bytes,
                struct attempt **out, struct error *err) {
    g_assert(number >= 1 && number <= PARTS_MAX);
    g_assert(cipher->kind == upload->record.attributes.encryption.kind);
    struct attempt_target target = {upload->bucket, key, number, upload->id, cipher};
    return attempt_begin(objects, &target, expected_bytes, out, err);
}

bool part_publish(struct decision *decision, const struct attempt_result *result, void *context,
                  struct error *err) {
    struct part_record *record = context;
    struct arena *arena = decision->arena;
    const struct attempt_target *target = result->target;
    struct slice upload_scope = scope_of(arena, &target->bucket, target->key, target->upload);
    struct slice part_scope = scope_part(arena, upload_scope, target->part);
    struct slice key = key_of(arena, FAMILY_PART, part_scope);
    struct row row;
    if (!decision_read(decision, key, &row, err))
        return false;
    struct part_record replaced = {0};
    if (row.value.ptr) {
        if (!part_record_decode(row.value, &replaced, err))
            return false;
        release_attempt(decision, scope_attempt(arena, part_scope, replaced.attempt),
                        replaced.size);
    }
    record->attempt = result->attempt;
    record->size = result->size;
    record->modified_ms = objects_date_ms(result->objects);
    struct part_record stored = *record;
    stored.fingerprint = cipher_hide_md5(target->cipher, record->fingerprint);
    part_digests_mask(target->cipher, &stored);
    master_key_note_write(result->objects, decision, cipher_encryption(target->cipher));
    txn_set(decision->txn, key, part_record_encode(arena, &stored));
    struct tally_target upload = {result->objects, result->bucket, target->key, upload_scope};
    return tally_add_part(decision, &upload, (int64_t)(result->size - replaced.size), err);
}
