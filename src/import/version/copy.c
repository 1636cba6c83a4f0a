#include "src/import/version/copy.h"

#include "src/import/version/placement.h"
#include "src/object/crypto/master_key.h"
#include "src/object/version/update.h"
#include "src/object/write/checksum_choice.h"
#include "src/object/write/put.h"

static bool place(struct version_copy *copy, struct decision *decision, const struct bucket *bucket,
                  struct error *err) {
    const struct source_entry *entry = copy->source.entry;
    struct version_id *id = &copy->original.id;
    struct bounds bounds;
    ledger_version_id(entry->version_id, id);
    if (!bucket->record.versioning)
        return true;
    if (!placement_find_bounds(decision->snapshot, bucket, entry, copy->ceiling, decision->arena,
                               &bounds, err))
        return false;
    /* Either the source's clock has gone back, or an event has brought a version that is newer than
     * the listing. Only a new listing tells which. */
    if (copy->ceiling == NO_CEILING && !copy->is_fresh && bounds.has_lower &&
        bounds.lower_ms > entry->modified_ms)
        return error_explain(err, ERR_SOURCE_CHANGED,
                             "A later version has come since it was listed.");
    if (!placement_choose(&bounds, entry->modified_ms, id))
        copy->record.flags |= LEDGER_LOST_ORDER;
    if (bounds.is_below_own)
        copy->record.flags |= LEDGER_BELOW_OWN;
    copy->record.sequence = id->sequence;
    return true;
}

static bool check_commit(struct decision *decision, const struct bucket *bucket,
                         const struct manifest *manifest, struct original *original,
                         struct error *err) {
    struct version_copy *copy = original->context;
    const struct import_run *run = copy->link->run;
    const struct source_entry *entry = copy->source.entry;
    struct standing standing;
    if (!ledger_judge(run, decision->snapshot, bucket, entry, decision->arena, &standing, err))
        return false;
    if (standing.verdict != VERSION_MISSING && standing.verdict != VERSION_OUTDATED)
        return error_code(err, ERR_VERSION_EXISTS);
    copy->record = ledger_record_of(run, entry, copy->cipher.kind);
    copy->record.flags |= copy->flags;
    copy->record.labels = ledger_hash_labels(manifest->attributes.tags, &manifest->attributes.lock);
    if (!place(copy, decision, bucket, err))
        return false;
    original->replaces_null = standing.verdict == VERSION_OUTDATED;
    if (!original->id.nonce) {
        copy->record.upload = manifest->upload;
        copy->record.sequence = MAX(copy->record.sequence, standing.same.manifest.version.sequence);
    }
    standing.row.record = copy->record;
    ledger_write(decision, &standing.row);
    import_add_totals(run, decision,
                      (struct counters){{[TOTAL_VERSIONS] = 1, [TOTAL_BYTES] = manifest->size}});
    return true;
}

bool copy_prepare(struct version_copy *copy, struct error *err) {
    const struct objects *objects = copy->link->run->objects;
    const struct source_description *description = &copy->description;
    const struct lock *lock = &description->attributes.lock;
    if ((lock->mode || lock->hold == HOLD_ON) && !copy->bucket.record.has_lock)
        return error_explain(err, ERR_BUCKET_STATE,
                             "It is locked, and the bucket in Talus has no object lock.");
    if (description->is_encrypted && !objects->vault)
        return error_explain(
            err, ERR_INVALID_REQUEST,
            "It is encrypted, and this node has no master key to encrypt it with.");
    copy->flags |= description->has_unknown_class ? LEDGER_LOST_CLASS : 0;
    copy->flags |= description->hides_metadata ? LEDGER_LOST_METADATA : 0;
    if (!description->is_encrypted && !copy->bucket.record.encryption)
        return true;
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    return cipher_create_checked(objects, snapshot, &(struct keyring){.vault = objects->vault},
                                 ENCRYPTION_MASTER, &copy->cipher, err);
}

void copy_count(struct version_copy *copy, size_t len) {
    copy->received_bytes += len;
    copy->link->run->bytes += len;
}

bool copy_weigh(struct version_copy *copy, struct evidence evidence, bool *needs_second_read,
                struct error *err) {
    const struct source_description *description = &copy->description;
    if (description->checksum.kind && !evidence.matches_checksum) {
        if (!evidence.matches_etag && evidence.is_checksum_comparable)
            return error_explain(err, ERR_BAD_DIGEST,
                                 "The bytes that the source gives do not match its checksum.");
        copy->flags |= LEDGER_LOST_CHECKSUM;
    }
    *needs_second_read = !evidence.matches_etag && !evidence.matches_checksum;
    if (!*needs_second_read || description->is_encrypted)
        return true;
    copy->flags |= LEDGER_READ_TWICE;
    return !copy->has_etag || copy->original.md5_parts ||
           error_explain(err, ERR_BAD_DIGEST,
                         "The bytes that the source gives do not match its ETag.");
}

static bool hash_bytes(void *hasher, struct slice bytes, struct error *err G_GNUC_UNUSED) {
    hasher_update(hasher, bytes);
    return true;
}

bool copy_read_again(struct import_link *link, const struct version_copy *copy, uint64_t start,
                     uint64_t size, const struct checksum *md5, struct error *err) {
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    if (!source_read(&link->remote, &copy->source, start, size,
                     (struct remote_sink){.write = hash_bytes, .context = &hasher}, err))
        return false;
    struct checksum second = hasher_finish(&hasher);
    return checksum_equal(&second, md5) ||
           error_explain(err, ERR_BAD_DIGEST, "Two reads from the source give different bytes.");
}

struct whole {
    struct version_copy *copy;
    struct attempt *attempt;
    struct hasher checksum;
};

static void whole_release(struct whole *whole) {
    attempt_close(whole->attempt);
}

static bool begin_whole(void *context, const struct remote_reply *reply, struct error *err) {
    struct whole *whole = context;
    struct version_copy *copy = whole->copy;
    struct attempt_target target = {.bucket = copy->bucket,
                                    .key = copy->source.entry->key,
                                    .upload = objects_new_upload_id(),
                                    .cipher = &copy->cipher};
    if (!source_describe(reply->headers, &copy->arena, &copy->description, err) ||
        !copy_prepare(copy, err) ||
        !attempt_begin(copy->link->run->objects, &target, copy->source.entry->size, &whole->attempt,
                       err) ||
        !attempt_require_quota(whole->attempt, copy->source.entry->size, err))
        return false;
    enum checksum_kind kind = copy->description.checksum.kind;
    hasher_start(&whole->checksum, kind ? kind : checksum_default_for_object(&copy->cipher));
    attempt_allow_reuse(whole->attempt);
    return true;
}

static bool take_bytes(void *context, struct slice bytes, struct error *err) {
    struct whole *whole = context;
    hasher_update(&whole->checksum, bytes);
    copy_count(whole->copy, bytes.len);
    return attempt_receive(whole->attempt, bytes, err);
}

static bool verify_whole(struct version_copy *copy, const struct fingerprint *computed,
                         struct error *err) {
    const struct source_description *description = &copy->description;
    struct evidence evidence = {
        .matches_etag = copy->has_etag && checksum_equal(&computed->md5, &copy->original.md5),
        .matches_checksum = description->checksum.kind &&
                            checksum_equal(&computed->checksum, &description->checksum),
        .is_checksum_comparable = !description->is_checksum_of_parts,
    };
    bool needs_second_read;
    return copy_weigh(copy, evidence, &needs_second_read, err) &&
           (!needs_second_read ||
            copy_read_again(copy->link, copy, 0, copy->source.entry->size, &computed->md5, err));
}

/* The limit of 5 GiB is the S3 front end's, so an object of any size can come in one piece. */
static bool copy_whole(struct version_copy *copy, struct error *err) {
    struct remote_link *link = &copy->link->remote;
    AUTO(whole_release) struct whole whole = {.copy = copy};
    struct conditions none = {0};
    struct put put = {.conditions = &none, .original = &copy->original};
    if (!source_read(link, &copy->source, 0, copy->source.entry->size,
                     (struct remote_sink){begin_whole, take_bytes, &whole}, err) ||
        !attempt_end_receiving(whole.attempt, &put.fingerprint.md5, err))
        return false;
    put.fingerprint.checksum = hasher_finish(&whole.checksum);
    if (!verify_whole(copy, &put.fingerprint, err) ||
        !source_complete(link, &copy->source, &copy->arena, &copy->description, err))
        return false;
    if (!copy->has_etag)
        copy->original.md5 = put.fingerprint.md5;
    put.attributes = copy->description.attributes;
    return attempt_finish(whole.attempt, put_publish, &put, err);
}

static bool copy_by_kind(struct version_copy *copy, struct error *err) {
    const struct source_entry *entry = copy->source.entry;
    struct object_name name = {copy->bucket.name, entry->key,
                               .generation = copy->bucket.record.generation};
    if (entry->is_marker)
        return object_insert_marker(copy->link->run->objects, name, NO_CAUSE, &copy->original, err);
    if (entry->needs_customer_key)
        return error_explain(
            err, ERR_REMOTE_REFUSES,
            "It is encrypted with a customer's key (SSE-C), which only that customer has.");
    struct fingerprint etag;
    copy->has_etag = ledger_parse_etag(entry->etag, &etag);
    copy->flags |= !copy->has_etag && entry->etag.len ? LEDGER_LOST_ETAG : 0;
    copy->original.md5 = etag.md5;
    copy->original.md5_parts = etag.md5_parts;
    return etag.md5_parts ? copy_in_parts(copy, err) : copy_whole(copy, err);
}

bool copy_version(struct version_copy *copy, struct error *err) {
    copy->original = (struct original){.modified_ms = copy->source.entry->modified_ms,
                                       .check = check_commit,
                                       .context = copy,
                                       .lists_ms = true};
    bool has_come = copy_by_kind(copy, err);
    copy->link->run->bytes -= copy->received_bytes;
    cipher_wipe(&copy->cipher);
    arena_release(&copy->arena);
    return has_come;
}
