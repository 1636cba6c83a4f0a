/* copy_parts.c brings a version that was uploaded in parts, as a multipart upload with the same
 * parts. Several come at a time, and each is tried again by itself. */
#include "raft/state/rows.h"
#include "src/base/thread/thread.h"
#include "src/import/version/copy.h"
#include "src/object/write/checksum_choice.h"
#include "src/object/write/complete.h"

enum {
    HELPERS_PER_OBJECT = 7,
    HELPERS_PER_RUN = 32,
};

struct part {
    uint64_t start;
    uint64_t size;
    struct part_record record;
};

struct assembly;
typedef bool part_fn(struct assembly *assembly, struct import_link *link, size_t index,
                     struct error *err);

struct assembly {
    struct version_copy *copy;
    struct upload upload;
    struct part *parts;
    size_t count;
    bool has_true_sizes;
    /* These describe the round that is going through the parts. */
    part_fn *work;
    atomic_size_t next;
    atomic_bool has_failed;
    struct error failure;
};

/* No user can have this name, so it tells an import's uploads from all others. */
static struct slice initiator_for(struct arena *arena, struct slice remote) {
    return arena_join(arena, SLICE("import:"), remote);
}

/* Where the source hides the sizes, parts like the first are the likeliest. The ETag shows whether
 * that was right. */
static void guess_sizes(struct assembly *assembly, uint64_t first, uint64_t total) {
    g_assert(assembly->count > 0);
    size_t last = assembly->count - 1;
    bool fits = first && last && total / first >= last && total - first * last <= first;
    uint64_t size = fits ? first : total / assembly->count;
    for (size_t i = 0; i < last; i++)
        assembly->parts[i].size = size;
    assembly->parts[last].size = total - size * last;
}

static bool find_sizes(struct assembly *assembly, struct error *err) {
    struct version_copy *copy = assembly->copy;
    uint64_t total = copy->source.entry->size;
    uint64_t left = total;
    bool is_known = true;
    for (size_t i = 0; i < assembly->count && is_known && assembly->count > 1; i++) {
        uint64_t *size = &assembly->parts[i].size;
        for (struct import_retry retry = {0}; !source_part_size(
                 &copy->link->remote, &copy->source, (unsigned)i + 1, size, &is_known, err);)
            if (!import_retry(copy->link, &retry, err))
                return false;
        is_known = is_known && *size <= left;
        left -= is_known ? *size : 0;
    }
    assembly->has_true_sizes = assembly->count == 1 || (is_known && !left);
    if (!assembly->has_true_sizes || assembly->count == 1)
        guess_sizes(assembly, assembly->parts[0].size, total);
    for (size_t i = 1; i < assembly->count; i++)
        assembly->parts[i].start = assembly->parts[i - 1].start + assembly->parts[i - 1].size;
    return true;
}

struct intake {
    struct version_copy *copy;
    struct attempt *attempt;
    struct hasher checksum;
};

static bool take_bytes(void *context, struct slice bytes, struct error *err) {
    struct intake *intake = context;
    hasher_update(&intake->checksum, bytes);
    copy_count(intake->copy, bytes.len);
    return attempt_receive(intake->attempt, bytes, err);
}

static bool store_part(struct assembly *assembly, struct import_link *link, size_t index,
                       struct error *err) {
    struct version_copy *copy = assembly->copy;
    const struct objects *objects = link->run->objects;
    struct part *part = &assembly->parts[index];
    g_autoptr(attempt_t) attempt = NULL;
    if (!part_begin(objects, &assembly->upload, copy->source.entry->key, (uint16_t)(index + 1),
                    &copy->cipher, part->size, &attempt, err) ||
        !attempt_require_quota(attempt, part->size, err))
        return false;
    attempt_allow_reuse(attempt);
    struct intake intake = {copy, .attempt = attempt};
    enum checksum_kind kind = copy->description.checksum.kind;
    hasher_start(
        &intake.checksum,
        kind ? kind : checksum_fallback_for_part(objects, &assembly->upload, &copy->cipher, kind));
    if (!source_read(&link->remote, &copy->source, part->start, part->size,
                     (struct remote_sink){.write = take_bytes, .context = &intake}, err) ||
        !attempt_end_receiving(attempt, &part->record.fingerprint.md5, err))
        return false;
    *(kind ? &part->record.fingerprint.checksum : &part->record.fallback) =
        hasher_finish(&intake.checksum);
    return attempt_finish(attempt, part_publish, &part->record, err);
}

static bool read_part_again(struct assembly *assembly, struct import_link *link, size_t index,
                            struct error *err) {
    const struct part *part = &assembly->parts[index];
    return copy_read_again(link, assembly->copy, part->start, part->size,
                           &part->record.fingerprint.md5, err);
}

static void work_on_parts(struct assembly *assembly, struct import_link *link) {
    struct error err;
    for (size_t index; !assembly->has_failed && (index = assembly->next++) < assembly->count;)
        for (struct import_retry retry = {0}; !assembly->work(assembly, link, index, &err);) {
            if (!assembly->has_failed && import_retry(link, &retry, &err))
                continue;
            if (!atomic_exchange(&assembly->has_failed, true))
                assembly->failure = err;
            return;
        }
}

static void *help(void *data) {
    struct assembly *assembly = data;
    AUTO_IMPORT_LINK link = import_link_open(assembly->copy->link->run);
    work_on_parts(assembly, &link);
    return NULL;
}

static bool for_each_part(struct assembly *assembly, part_fn *work, struct error *err) {
    struct import_run *run = assembly->copy->link->run;
    GThread *helpers[HELPERS_PER_OBJECT];
    size_t count = 0;
    assembly->work = work;
    assembly->next = 0;
    for (; count < MIN(HELPERS_PER_OBJECT, assembly->count - 1); count++)
        if (++run->helpers > HELPERS_PER_RUN ||
            !(helpers[count] = thread_try_start("import", help, assembly))) {
            run->helpers--;
            break;
        }
    work_on_parts(assembly, assembly->copy->link);
    for (size_t i = 0; i < count; i++)
        g_thread_join(helpers[i]);
    run->helpers -= (unsigned)count;
    if (!assembly->has_failed)
        return true;
    *err = assembly->failure;
    /* The part has had its tries, so the whole object need not be read as many times again. */
    if (err->code == ERR_UNAVAILABLE || err->code == ERR_SLOW_DOWN)
        err->code = ERR_REMOTE_REFUSES;
    return false;
}

/* Not every source says which type its checksum has, so both are computed. */
static enum checksum_scope match_checksum(const struct assembly *assembly) {
    const struct checksum *wanted = &assembly->copy->description.checksum;
    if (!wanted->kind)
        return CHECKSUM_SCOPE_UNSAID;
    struct checksum full = {.kind = wanted->kind};
    struct hasher hasher;
    hasher_start(&hasher, wanted->kind);
    for (size_t i = 0; i < assembly->count; i++) {
        const struct checksum *checksum = &assembly->parts[i].record.fingerprint.checksum;
        hasher_update(&hasher, checksum_slice(checksum));
        if (checksum_is_crc(wanted->kind))
            checksum_extend(&full, checksum, assembly->parts[i].size);
    }
    struct checksum composite = hasher_finish(&hasher);
    if (checksum_equal(&composite, wanted))
        return CHECKSUM_SCOPE_COMPOSITE;
    return checksum_is_crc(wanted->kind) && checksum_equal(&full, wanted) ? CHECKSUM_SCOPE_FULL
                                                                          : CHECKSUM_SCOPE_UNSAID;
}

static bool matches_etag(const struct assembly *assembly) {
    struct hasher hasher;
    hasher_start(&hasher, CHECKSUM_MD5);
    for (size_t i = 0; i < assembly->count; i++)
        hasher_update(&hasher, checksum_slice(&assembly->parts[i].record.fingerprint.md5));
    struct checksum md5 = hasher_finish(&hasher);
    return checksum_equal(&md5, &assembly->copy->original.md5);
}

static bool verify(struct assembly *assembly, enum checksum_scope scope, struct error *err) {
    struct version_copy *copy = assembly->copy;
    const struct source_description *description = &copy->description;
    struct evidence evidence = {
        matches_etag(assembly), scope != CHECKSUM_SCOPE_UNSAID,
        assembly->has_true_sizes &&
            (description->is_checksum_of_parts || checksum_is_crc(description->checksum.kind))};
    if (!assembly->has_true_sizes && !evidence.matches_etag && scope != CHECKSUM_SCOPE_COMPOSITE)
        copy->flags |= LEDGER_LOST_PARTS;
    bool needs_second_read;
    return copy_weigh(copy, evidence, &needs_second_read, err) &&
           (!needs_second_read || for_each_part(assembly, read_part_again, err));
}

static bool fill_and_complete(struct assembly *assembly, struct upload_name name,
                              struct error *err) {
    struct version_copy *copy = assembly->copy;
    const struct objects *objects = copy->link->run->objects;
    if (!for_each_part(assembly, store_part, err))
        return false;
    struct chosen_part *chosen = arena_new(&copy->arena, struct chosen_part, assembly->count);
    for (size_t i = 0; i < assembly->count; i++) {
        chosen[i].number = i + 1;
        chosen[i].etag = arena_copy(&copy->arena,
                                    slice_of(etag_of(&assembly->parts[i].record.fingerprint).text));
    }
    struct keyring keys = {.vault = objects->vault};
    struct completion completion = {.objects = objects,
                                    .name = name,
                                    .parts = chosen,
                                    .part_count = assembly->count,
                                    .checksum_scope = match_checksum(assembly),
                                    .size = copy->source.entry->size,
                                    .keys = &keys,
                                    .original = &copy->original};
    if (completion.checksum_scope)
        completion.checksum = copy->description.checksum;
    return verify(assembly, completion.checksum_scope, err) && upload_complete(&completion, err);
}

bool copy_in_parts(struct version_copy *copy, struct error *err) {
    struct remote_link *link = &copy->link->remote;
    const struct import_run *run = copy->link->run;
    struct assembly assembly = {
        .copy = copy, .upload.bucket = copy->bucket, .count = copy->original.md5_parts};
    assembly.parts = arena_new(&copy->arena, struct part, assembly.count);
    if (!source_head(link, &copy->source, &copy->arena, &copy->description, err) ||
        !copy_prepare(copy, err) ||
        !source_complete(link, &copy->source, &copy->arena, &copy->description, err) ||
        !find_sizes(&assembly, err))
        return false;
    struct upload_record *record = &assembly.upload.record;
    record->initiator = initiator_for(&copy->arena, run->job.name);
    record->attributes = copy->description.attributes;
    record->attributes.encryption = cipher_encryption(&copy->cipher);
    struct upload_name name = {.object = {copy->bucket.name, copy->source.entry->key,
                                          .generation = copy->bucket.record.generation}};
    if (!upload_create(run->objects, name.object, *record, &name.id, err))
        return false;
    assembly.upload.id = name.id;
    if (fill_and_complete(&assembly, name, err))
        return true;
    /* If this fails too, copy_abort_leftovers finds the upload. */
    struct error ignored;
    bool is_aborted G_GNUC_UNUSED = upload_abort(run->objects, name, &ignored);
    return false;
}

bool copy_abort_leftovers(const struct objects *objects, struct slice remote, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(objects->cluster, &snapshot, err))
        return false;
    struct slice initiator = initiator_for(&arena, remote);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_UPLOAD, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct upload_record record;
        struct error unreadable;
        if (!upload_record_decode(row.value, &record, &unreadable) ||
            !slice_equal(record.initiator, initiator))
            continue;
        struct scope scope = scope_parse(&arena, key_scope(FAMILY_UPLOAD, key));
        struct upload_name name = {{scope.bucket, scope.object, .generation = scope.generation},
                                   scope.upload};
        if (!upload_abort(import_as_actor(objects, remote, &arena), name, err) &&
            error_status(err) != 404)
            return false;
    }
    return scan_status(scan, err);
}
