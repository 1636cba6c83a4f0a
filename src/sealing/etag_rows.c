/* A row that cannot be decoded is skipped. It is for fsck to report, and must not hold up the
 * others. */
#include "src/sealing/etag_rows.h"

#include "src/object/bucket.h"
#include "src/object/crypto/etag_seal.h"
#include "src/sealing/sealing_state.h"

enum {
    PAGE_ROWS = 4096,
    PAGE_OWNERS = 128,
    PARTS_PER_COMMIT = 64,
};

static const enum family stage_families[ETAGS_DONE] = {
    [ETAGS_OF_UPLOADS] = FAMILY_UPLOAD,
    [ETAGS_OF_MANIFESTS] = FAMILY_MANIFEST,
    [ETAGS_OF_VERSIONS] = FAMILY_VERSION,
};

/* The row of a version or of an open upload. */
struct owner {
    const struct objects *objects;
    enum family family;
    struct slice key;
    uint16_t last_part; /* The parts up to this one are sealed. */
    /* What the last decision found. */
    bool has_sealed;
    uint16_t reached_part;
    bool has_more_parts;
};

struct owner_record {
    struct manifest manifest;
    struct upload_record upload;
    struct encryption *encryption; /* Points into one of the two. */
    bool has_parts;
};

static bool decode_owner(enum family family, struct slice value, struct owner_record *out,
                         struct error *err) {
    if (family == FAMILY_UPLOAD) {
        out->encryption = &out->upload.attributes.encryption;
        out->has_parts = true;
        return upload_record_decode(value, &out->upload, err);
    }
    if (!manifest_decode(value, &out->manifest, err))
        return false;
    out->encryption = &out->manifest.attributes.encryption;
    out->has_parts = out->manifest.body == BODY_MULTIPART;
    return true;
}

static bool may_need_sealing(const struct owner_record *record) {
    return record->encryption->kind == ENCRYPTION_MASTER &&
           (record->has_parts || !encryption_masks_digests(record->encryption));
}

/* The folders' digests must move the object to their sealed sums. No copy on a remote changes, so
 * replication is not told. */
static bool tell_projectors(const struct owner *owner, struct decision *decision,
                            struct bucket bucket, struct slice key, const struct manifest *before,
                            const struct manifest *after, struct error *err) {
    bucket.record.documents &= ~(1U << DOCUMENT_REPLICATION);
    struct change_notice notice = {&bucket, key, .version = after, .before = listed_of(before),
                                   .after = listed_of(after)};
    return owner->objects->project(decision, &notice, err);
}

static bool seal_owner(const struct owner *owner, struct decision *decision,
                       const struct bucket *bucket, struct slice key, struct owner_record *record,
                       const struct cipher *cipher, struct error *err) {
    if (owner->family == FAMILY_UPLOAD) {
        *record->encryption = cipher_encryption(cipher);
        txn_set(decision->txn, owner->key, upload_record_encode(decision->arena, &record->upload));
        return true;
    }
    struct manifest sealed = record->manifest;
    sealed.attributes.encryption = cipher_encryption(cipher);
    sealed.fingerprint = cipher_mask(cipher, sealed.fingerprint);
    txn_set(decision->txn, owner->key, manifest_encode(decision->arena, &sealed));
    return owner->family != FAMILY_MANIFEST ||
           tell_projectors(owner, decision, *bucket, key, &record->manifest, &sealed, err);
}

static bool seal_parts(struct owner *owner, struct decision *decision, struct slice upload_scope,
                       const struct cipher *cipher, struct error *err) {
    struct arena *arena = decision->arena;
    struct slice base = key_of(arena, FAMILY_PART, upload_scope);
    g_autoptr(scan_t) scan =
        scan_open(decision->snapshot, key_after(arena, scope_part(arena, base, owner->last_part)),
                  key_prefix_end(arena, base));
    size_t count = 0;
    struct row row;
    for (struct slice key; count < PARTS_PER_COMMIT && row_next(scan, &key, &row);) {
        struct part_record part;
        struct error ignored;
        if (!part_record_decode(row.value, &part, &ignored) ||
            part.fingerprint.md5.kind == CHECKSUM_SEALED_MD5)
            continue;
        part_digests_mask(cipher, &part);
        txn_check(decision->txn, key, row.versionstamp);
        txn_set(decision->txn, key, part_record_encode(arena, &part));
        owner->reached_part = scope_parse(arena, key_scope(FAMILY_PART, key)).part;
        count++;
    }
    owner->has_sealed |= count > 0;
    owner->has_more_parts = count == PARTS_PER_COMMIT;
    return scan_status(scan, err);
}

static bool decide_seal(struct decision *decision, void *context, struct error *err) {
    struct owner *owner = context;
    struct arena *arena = decision->arena;
    struct scope scope = scope_parse(arena, key_scope(owner->family, owner->key));
    struct row row;
    struct bucket bucket;
    struct owner_record record;
    owner->has_sealed = false;
    owner->has_more_parts = false;
    if (!bucket_require(decision, scope.bucket, scope.generation, &bucket, err))
        return err->code == ERR_NO_SUCH_BUCKET;
    if (!decision_read(decision, owner->key, &row, err) ||
        (row.value.ptr && !decode_owner(owner->family, row.value, &record, err)))
        return false;
    AUTO_CIPHER cipher = {0};
    struct error ignored;
    if (!row.value.ptr || !may_need_sealing(&record) ||
        !cipher_unlock(&(struct keyring){.vault = owner->objects->vault}, record.encryption,
                       &cipher, &ignored))
        return true;
    cipher_enable_masking(&cipher);
    owner->has_sealed = !encryption_masks_digests(record.encryption);
    if (owner->has_sealed &&
        !seal_owner(owner, decision, &bucket, scope.object, &record, &cipher, err))
        return false;
    struct upload_id id = owner->family == FAMILY_UPLOAD ? scope.upload : record.manifest.upload;
    struct slice object_scope = scope_object(arena, bucket.scope, scope.object);
    if (record.has_parts &&
        !seal_parts(owner, decision, scope_upload(arena, object_scope, id), &cipher, err))
        return false;
    if (owner->has_sealed)
        seal_counts_add_row(decision);
    return true;
}

/* Appends a struct owner for each row that may need sealing, and moves the bookmark past them. It
 * is left empty at the end of the stage. */
static bool find_owners(const struct objects *objects, struct snapshot *snapshot,
                        struct etag_progress *progress, struct arena *arena, GArray *out,
                        struct error *err) {
    enum family family = stage_families[progress->stage];
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, family, NO_SLICE);
    if (progress->bookmark.len)
        scan_seek(scan, progress->bookmark);
    progress->bookmark = NO_SLICE;
    size_t rows = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row); rows++) {
        if (rows == PAGE_ROWS || out->len == PAGE_OWNERS) {
            progress->bookmark = arena_copy(arena, key);
            break;
        }
        struct owner_record record;
        struct error ignored;
        if (!decode_owner(family, row.value, &record, &ignored) || !may_need_sealing(&record))
            continue;
        struct owner owner = {objects, family, .key = arena_copy(arena, key)};
        g_array_append_val(out, owner);
    }
    return scan_status(scan, err);
}

static bool seal_owners(struct cluster *cluster, GArray *owners, struct arena *arena,
                        bool *has_found, struct error *err) {
    struct task *tasks = arena_new(arena, struct task, owners->len);
    size_t count = owners->len;
    for (size_t i = 0; i < count; i++)
        tasks[i].context = &g_array_index(owners, struct owner, i);
    while (count) {
        cluster_transact_each(cluster, decide_seal, tasks, count);
        size_t unfinished = 0;
        for (size_t i = 0; i < count; i++) {
            struct owner *owner = tasks[i].context;
            if (!tasks[i].succeeded) {
                *err = tasks[i].err;
                return false;
            }
            *has_found |= owner->has_sealed;
            owner->last_part = owner->reached_part;
            if (owner->has_more_parts)
                tasks[unfinished++] = (struct task){.context = owner};
        }
        count = unfinished;
    }
    return true;
}

static void end_stage(struct etag_progress *progress) {
    progress->stage++;
    if (progress->stage == ETAGS_DONE && progress->has_found)
        *progress = (struct etag_progress){.versionstamp = progress->versionstamp};
}

static bool decide_progress(struct decision *decision, void *context, struct error *err) {
    return etag_progress_write(decision, context, err);
}

bool etag_rows_seal_page(const struct objects *objects, struct snapshot *snapshot, bool *has_more,
                         struct error *err) {
    AUTO_ARENA arena = {0};
    struct etag_progress progress;
    if (!etag_progress_find(snapshot, &arena, &progress, err))
        return false;
    *has_more = progress.stage != ETAGS_DONE;
    if (!*has_more)
        return true;
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(struct owner));
    if (!find_owners(objects, snapshot, &progress, &arena, owners, err) ||
        !seal_owners(objects->cluster, owners, &arena, &progress.has_found, err))
        return false;
    if (!progress.bookmark.len)
        end_stage(&progress);
    return cluster_transact(objects->cluster, decide_progress, &progress, err);
}
