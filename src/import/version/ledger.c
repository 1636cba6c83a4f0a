#include "src/import/version/ledger.h"

#include "raft/state/rows.h"
#include "src/base/text.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/vault.h"
#include "src/object/write/upload.h"

bool ledger_version_id(struct slice source_id, struct version_id *out) {
    if (version_id_adopt(source_id, 0, out))
        return true;
    struct sha256 digest = sha256_of(source_id);
    bool is_adopted = version_id_adopt(slice_of(sha256_hex(&digest).text), 0, out);
    g_assert(is_adopted);
    return false;
}

bool ledger_parse_etag(struct slice etag, struct fingerprint *out) {
    *out = (struct fingerprint){.md5.kind = CHECKSUM_MD5};
    uint64_t parts = 0;
    if (!etag.len || !hex_decode(slice_split(&etag, '-'), out->md5.bytes, MD5_DIGEST_LENGTH) ||
        (etag.ptr && (!slice_to_number(etag, 10, &parts) || parts < 1 || parts > PARTS_MAX)))
        return false;
    out->md5_parts = (uint16_t)parts;
    return true;
}

uint64_t ledger_hash_labels(struct slice tags, const struct lock *lock) {
    if (!tags.len && !lock->mode && !lock->hold)
        return 0;
    g_autoptr(GString) text = g_string_new(NULL);
    attributes_put(text, &(struct attributes){.tags = tags, .lock = *lock});
    return import_hash(slice_of_string(text));
}

/* A plain hash of an encrypted object's ETag would confirm a guess at its bytes. */
static uint64_t stamp_of(const struct source_entry *entry, const struct master_key *key) {
    g_autoptr(GString) text = g_string_new(NULL);
    codec_put_varint(text, entry->is_marker);
    codec_put_varint(text, entry->modified_ms);
    codec_put_varint(text, entry->size);
    codec_put_bytes(text, entry->etag);
    struct sha256 digest = sha256_of(slice_of_string(text));
    struct sha256 stamp = digest;
    if (key) {
        AUTO_CIPHER cipher = {0};
        cipher_of_master_key(key, &cipher);
        cipher_derive(&cipher, "import stamp", sha256_slice(&digest), stamp.bytes,
                      sizeof stamp.bytes);
    }
    return cursor_fixed(&(struct cursor){.rest = sha256_slice(&stamp)}, 8);
}

struct stamp_trial {
    const struct source_entry *entry;
    uint64_t stamp;
};

static bool gives_stamp(const struct master_key *key, void *context) {
    const struct stamp_trial *trial = context;
    return stamp_of(trial->entry, key) == trial->stamp;
}

/* The master key may have been rotated since the record was written. */
static bool has_stamp_of(const struct import_run *run, const struct ledger_record *record,
                         const struct source_entry *entry) {
    struct stamp_trial trial = {entry, record->stamp};
    return record->flags & LEDGER_KEYED
               ? vault_search(run->objects->vault, 0, gives_stamp, &trial) != NULL
               : gives_stamp(NULL, &trial);
}

struct ledger_record ledger_record_of(const struct import_run *run,
                                      const struct source_entry *entry, bool is_encrypted) {
    struct ledger_record record = {.origin = run->origin};
    struct version_id id;
    if (!ledger_version_id(entry->version_id, &id)) {
        record.flags |= LEDGER_LOST_ID;
        record.source_id = entry->version_id;
    }
    if (!id.nonce) {
        struct vault *vault = is_encrypted ? run->objects->vault : NULL;
        const struct master_key *key =
            vault_current(vault) ? vault_current(vault) : vault_given(vault);
        record.flags |= key ? LEDGER_KEYED : 0;
        record.stamp = stamp_of(entry, key);
        record.modified_ms = entry->modified_ms;
    }
    return record;
}

bool ledger_read(struct snapshot *snapshot, struct slice row_key, struct arena *arena,
                 struct ledger_row *out, struct error *err) {
    struct row row;
    if (!row_get(snapshot, row_key, arena, &row, err))
        return false;
    *out = (struct ledger_row){row_key, .versionstamp = row.versionstamp};
    return !row.value.ptr || ledger_record_decode(row.value, &out->record, err);
}

void ledger_write(struct decision *decision, const struct ledger_row *row) {
    txn_check(decision->txn, row->key, row->versionstamp);
    txn_set(decision->txn, row->key, ledger_record_encode(decision->arena, &row->record));
}

bool ledger_wrote(const struct ledger_row *row, const struct head *version) {
    const struct manifest *manifest = &version->manifest;
    if (row->versionstamp == VERSIONSTAMP_ABSENT || version->versionstamp == VERSIONSTAMP_ABSENT ||
        row->record.flags & LEDGER_FOUND)
        return false;
    return manifest->version.nonce ||
           (manifest->modified_ms == row->record.modified_ms &&
            memcmp(&manifest->upload, &row->record.upload, sizeof manifest->upload) == 0);
}

bool ledger_owns(const struct import_run *run, const struct ledger_row *row,
                 const struct head *version) {
    const struct attributes *attributes = &version->manifest.attributes;
    return ledger_wrote(row, version) && row->record.origin == run->origin &&
           !attributes->acl.len &&
           ledger_hash_labels(attributes->tags, &attributes->lock) == row->record.labels;
}

static bool has_same_bytes(const struct import_run *run, const struct source_entry *entry,
                           const struct head *version) {
    if (entry->is_marker || !head_manifest(version))
        return entry->is_marker && head_is_marker(version);
    struct fingerprint stored = version->manifest.fingerprint;
    struct fingerprint listed;
    struct error ignored;
    return version->manifest.size == entry->size && ledger_parse_etag(entry->etag, &listed) &&
           etag_unseal(run->objects->vault, &stored.md5, &ignored) &&
           checksum_equal(&stored.md5, &listed.md5) && stored.md5_parts == listed.md5_parts;
}

bool ledger_judge(const struct import_run *run, struct snapshot *snapshot,
                  const struct bucket *bucket, const struct source_entry *entry,
                  struct arena *arena, struct standing *out, struct error *err) {
    struct version_id id;
    ledger_version_id(entry->version_id, &id);
    *out = (struct standing){.verdict = VERSION_IMPORTED};
    struct slice row_key = ledger_key(arena, bucket->scope, entry->key, entry->modified_ms,
                                      slice_of(version_id_text(id).text));
    if (!ledger_read(snapshot, row_key, arena, &out->row, err))
        return false;
    bool has_row = out->row.versionstamp != VERSIONSTAMP_ABSENT;
    bool is_keyed = out->row.record.flags & LEDGER_KEYED;
    if (is_keyed && !run->objects->vault)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "It is encrypted, and this node has no master key.");
    if (has_row && (id.nonce || has_stamp_of(run, &out->row.record, entry)))
        return true;
    if (!head_find_original(snapshot, bucket, entry->key, &id, arena, &out->same, err))
        return false;
    if (!has_row && out->same.versionstamp == VERSIONSTAMP_ABSENT)
        out->verdict = VERSION_MISSING;
    else if (ledger_owns(run, &out->row, &out->same))
        out->verdict = VERSION_OUTDATED;
    else if (id.nonce || has_same_bytes(run, entry, &out->same))
        out->verdict = VERSION_FOUND;
    else if (has_row)
        return error_explain(
            err, ERR_PRECONDITION,
            "Both the source and Talus have changed it since it came. Talus's change stays.");
    else
        return error_explain(err, ERR_PRECONDITION,
                             "Talus has another object of this key, which stays.");
    return true;
}

struct finding {
    const struct import_run *run;
    const struct import_bucket *bucket;
    const struct source_entry *entry;
};

static bool decide_found(struct decision *decision, void *context, struct error *err) {
    const struct finding *finding = context;
    struct bucket bucket;
    struct standing standing;
    if (!bucket_require(decision, slice_of(finding->bucket->name), finding->bucket->generation,
                        &bucket, err) ||
        !ledger_judge(finding->run, decision->snapshot, &bucket, finding->entry, decision->arena,
                      &standing, err))
        return false;
    if (standing.verdict != VERSION_FOUND)
        return error_set(err, ERR_VERSION_EXISTS, "the key has changed meanwhile");
    const struct manifest *manifest = &standing.same.manifest;
    standing.row.record = ledger_record_of(
        finding->run, finding->entry, manifest->attributes.encryption.kind == ENCRYPTION_MASTER);
    standing.row.record.flags |= LEDGER_FOUND;
    standing.row.record.sequence = manifest->version.sequence;
    ledger_write(decision, &standing.row);
    return true;
}

bool ledger_note_found(const struct import_run *run, const struct import_bucket *bucket,
                       const struct source_entry *entry, struct error *err) {
    return cluster_transact(run->objects->cluster, decide_found,
                            &(struct finding){run, bucket, entry}, err);
}
