#include "src/object/write/complete.h"

#include <inttypes.h>

#include "gc/release/release.h"
#include "src/object/write/checksum_choice.h"

enum {
    PART_BYTES_MIN = 5 * MIB
};

/* The stored parts that the client chose, in its order. */
struct assembly {
    const struct listed_part **parts;
    size_t count;
    bool leaves_parts_out;
};

static bool part_matches(const struct chosen_part *chosen, const struct listed_part *stored) {
    const struct fingerprint *fingerprint = &stored->record.fingerprint;
    return stored->number == chosen->number && etag_matches(fingerprint, chosen->etag) &&
           (!chosen->checksum.kind || checksum_equal(&chosen->checksum, &fingerprint->checksum));
}

static bool match_parts(const struct completion *completion, const GArray *stored,
                        struct arena *arena, struct assembly *out, struct error *err) {
    *out = (struct assembly){arena_new(arena, const struct listed_part *, completion->part_count),
                             completion->part_count, stored->len > completion->part_count};
    const struct listed_part *parts = (const struct listed_part *)stored->data;
    size_t at = 0;
    for (size_t i = 0; i < completion->part_count; i++) {
        const struct chosen_part *chosen = &completion->parts[i];
        while (at < stored->len && parts[at].number < chosen->number)
            at++;
        if (at == stored->len || !part_matches(chosen, &parts[at]))
            return error_explain(err, ERR_INVALID_PART,
                                 "Part %" PRIu64 " is missing, or its ETag or checksum differs.",
                                 chosen->number);
        out->parts[i] = &parts[at];
    }
    for (size_t i = 0; i + 1 < out->count && !completion->original; i++)
        if (out->parts[i]->record.size < PART_BYTES_MIN)
            return error_code(err, ERR_TOO_SMALL);
    return true;
}

static struct checksum md5_of_parts(const struct assembly *assembly) {
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    for (size_t i = 0; i < assembly->count; i++)
        hasher_update(&hasher, checksum_slice(&assembly->parts[i]->record.fingerprint.md5));
    return hasher_finish(&hasher);
}

/* Returns NULL if the part has no checksum of that kind. */
static const struct checksum *checksum_of(const struct part_record *part, enum checksum_kind kind) {
    if (part->fingerprint.checksum.kind == kind)
        return &part->fingerprint.checksum;
    return part->fallback.kind == kind ? &part->fallback : NULL;
}

/* Whether the object can get the default checksum. Every part must have one, and the cipher must be
 * unlocked, because masked checksums cannot be combined. */
static bool can_have_default(const struct assembly *assembly, const struct encryption *encryption,
                             const struct cipher *cipher) {
    for (size_t i = 0; i < assembly->count; i++)
        if (!checksum_of(&assembly->parts[i]->record, CHECKSUM_DEFAULT))
            return false;
    return cipher->kind == encryption->kind && checksum_default_for_object(cipher);
}

static bool combine_checksums(const struct assembly *assembly, enum checksum_kind kind,
                              bool composite, struct fingerprint *out, struct error *err) {
    struct hasher hasher;
    hasher_start(&hasher, kind);
    struct checksum whole = {.kind = kind};
    for (size_t i = 0; i < assembly->count; i++) {
        const struct part_record *part = &assembly->parts[i]->record;
        const struct checksum *checksum = checksum_of(part, kind);
        if (!checksum)
            return error_explain(err, ERR_INVALID_REQUEST,
                                 "Part %u was not uploaded with the object's checksum algorithm.",
                                 assembly->parts[i]->number);
        if (composite)
            hasher_update(&hasher, checksum_slice(checksum));
        else
            checksum_extend(&whole, checksum, part->size);
    }
    out->checksum = composite ? hasher_finish(&hasher) : whole;
    out->checksum_parts = composite ? (uint16_t)assembly->count : 0;
    return true;
}

static bool compute_object_checksum(const struct completion *completion,
                                    const struct upload_record *upload,
                                    const struct assembly *assembly, const struct cipher *cipher,
                                    struct fingerprint *out, struct error *err) {
    enum checksum_kind kind = upload->checksum_kind;
    bool composite = upload->composite;
    if (!kind) {
        kind = completion->checksum.kind;
        composite =
            completion->checksum_scope == CHECKSUM_SCOPE_COMPOSITE || !checksum_is_crc(kind);
    }
    if (!kind)
        return !can_have_default(assembly, &upload->attributes.encryption, cipher) ||
               combine_checksums(assembly, CHECKSUM_DEFAULT, false, out, err);
    if (completion->checksum_scope == (composite ? CHECKSUM_SCOPE_FULL : CHECKSUM_SCOPE_COMPOSITE))
        return error_explain(err, ERR_BAD_DIGEST, "The checksum type is not the upload's.");
    return combine_checksums(assembly, kind, composite, out, err);
}

static bool check_expectations(const struct completion *completion, const struct manifest *manifest,
                               struct error *err) {
    if (completion->size != SIZE_UNKNOWN && completion->size != manifest->size)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The parts do not add up to the stated size.");
    if (completion->checksum.kind &&
        !checksum_equal(&completion->checksum, &manifest->fingerprint.checksum))
        return error_explain(err, ERR_BAD_DIGEST, "The parts do not have the object's checksum.");
    return true;
}

static struct slice build_layout(const struct assembly *assembly, struct arena *arena,
                                 uint64_t *size) {
    struct layout_part *parts = arena_new(arena, struct layout_part, assembly->count);
    *size = 0;
    for (size_t i = 0; i < assembly->count; i++) {
        const struct listed_part *part = assembly->parts[i];
        parts[i] = (struct layout_part){part->number, part->record.attempt, *size,
                                        *size + part->record.size};
        *size = parts[i].end;
    }
    return layout_encode(arena, parts, assembly->count);
}

static bool states_checksums(const struct completion *completion) {
    for (size_t i = 0; i < completion->part_count; i++)
        if (completion->parts[i].checksum.kind)
            return true;
    return completion->checksum.kind;
}

static bool unlock(const struct completion *completion, const struct attributes *attributes,
                   enum checksum_kind stored_kind, struct cipher *out, struct error *err) {
    return upload_unlock_checksums(completion->keys, &attributes->encryption,
                                   stored_kind || states_checksums(completion), out, err);
}

static bool assemble(struct decision *decision, const struct completion *completion,
                     const struct upload *upload, const struct cipher *cipher, GArray *stored,
                     struct assembly *out, struct error *err) {
    return upload_read_parts(decision->snapshot, upload, cipher, 0, PARTS_MAX, stored, err) &&
           match_parts(completion, stored, decision->arena, out, err);
}

static void keep_result(struct completion *completion, const struct bucket *bucket,
                        const struct manifest *manifest, const struct cipher *cipher) {
    completion->manifest = *manifest;
    completion->manifest.fingerprint = cipher_unmask(cipher, manifest->fingerprint);
    completion->manifest.attributes =
        (struct attributes){.encryption.kind = manifest->attributes.encryption.kind};
    completion->versioning = bucket->record.versioning;
}

static bool decide_first(struct decision *decision, struct completion *completion,
                         const struct upload *upload, struct error *err) {
    struct arena *arena = decision->arena;
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(struct listed_part));
    struct assembly assembly;
    AUTO_CIPHER cipher = {0};
    if (!unlock(completion, &upload->record.attributes, upload->record.checksum_kind, &cipher,
                err) ||
        !assemble(decision, completion, upload, &cipher, stored, &assembly, err))
        return false;

    struct manifest manifest = {
        .fingerprint = {.md5 = md5_of_parts(&assembly), .md5_parts = (uint16_t)assembly.count},
        .body = BODY_MULTIPART,
        .upload = completion->name.id,
        .attributes = upload->record.attributes,
    };
    struct slice layout = build_layout(&assembly, arena, &manifest.size);
    if (!compute_object_checksum(completion, &upload->record, &assembly, &cipher,
                                 &manifest.fingerprint, err) ||
        !check_expectations(completion, &manifest, err))
        return false;
    manifest.fingerprint =
        cipher_mask(&cipher, original_fingerprint(completion->original, manifest.fingerprint));

    txn_set(decision->txn, key_of(arena, FAMILY_LAYOUT, upload->scope), layout);
    if (assembly.leaves_parts_out)
        release_later(decision, upload->scope, MARKER_PRUNING);
    struct change_notice notice = {&upload->bucket, completion->name.object.key,
                                   .cause = completion->cause};
    if (!upload_close(decision, upload, &notice.usage, err) ||
        !object_publish(completion->objects, decision, notice, &completion->conditions,
                        completion->original, &manifest, err))
        return false;
    keep_result(completion, &upload->bucket, &manifest, &cipher);
    return true;
}

/* Handles an upload that is no longer open. A client whose answer was lost sends the same request
 * again, and must get the same answer. */
static bool decide_repeat(struct decision *decision, struct completion *completion,
                          const struct upload *upload, struct error *err) {
    struct head head;
    if (!head_find(decision->snapshot, &upload->bucket, completion->name.object.key,
                   decision->arena, &head, err))
        return false;
    if (!head_manifest(&head) ||
        memcmp(&head.manifest.upload, &completion->name.id, sizeof(struct upload_id)) != 0)
        return error_code(err, ERR_NO_SUCH_UPLOAD);
    AUTO_CIPHER cipher = {0};
    if (!unlock(completion, &head.manifest.attributes, head.manifest.fingerprint.checksum.kind,
                &cipher, err))
        return false;
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(struct listed_part));
    struct assembly assembly;
    if (!assemble(decision, completion, upload, &cipher, stored, &assembly, err))
        return error_status(err) < 500 && error_code(err, ERR_NO_SUCH_UPLOAD);
    struct checksum md5 =
        completion->original ? completion->original->md5 : md5_of_parts(&assembly);
    keep_result(completion, &upload->bucket, &head.manifest, &cipher);
    if (!checksum_equal(&md5, &completion->manifest.fingerprint.md5))
        return error_code(err, ERR_NO_SUCH_UPLOAD);
    return check_expectations(completion, &completion->manifest, err);
}

static bool decide_complete(struct decision *decision, void *context, struct error *err) {
    struct completion *completion = context;
    struct upload upload = {0};
    if (upload_require(decision, &completion->name, &upload, err))
        return decide_first(decision, completion, &upload, err);
    return err->code == ERR_NO_SUCH_UPLOAD && decide_repeat(decision, completion, &upload, err);
}

bool upload_complete(struct completion *completion, struct error *err) {
    for (size_t i = 1; i < completion->part_count; i++)
        if (completion->parts[i].number <= completion->parts[i - 1].number)
            return error_code(err, ERR_INVALID_PART_ORDER);
    return cluster_transact(completion->objects->cluster, decide_complete, completion, err);
}
