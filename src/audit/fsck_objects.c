/* This part of fsck checks that every version and every open upload has all its rows and chunks,
 * and that each bucket's usage row matches the versions and the parts found in it. */
#include <inttypes.h>

#include "keys/records/reference_record.h"
#include "src/audit/fsck.h"
#include "src/base/progress_bar.h"
#include "src/object/read/salvage.h"
#include "src/object/version/head.h"
#include "src/object/write/tally.h"
#include "src/placement/extents/stack_survey.h"
#include "src/placement/placement.h"

struct inspection {
    struct fsck *fsck;
    const struct roster *roster;
    struct usage all; /* The totals according to the usage rows. */
    uint64_t buckets;
    struct counters usage;        /* What has been found in the current bucket. */
    struct damaged_object object; /* The object that is being checked. */
    struct stack_survey survey;
};

static void note_fault(struct inspection *inspection, const char *fault, uint64_t missing_bytes) {
    struct damaged_object *object = &inspection->object;
    if (!object->fault || (missing_bytes && !object->missing_bytes))
        object->fault = fault;
    object->missing_bytes += missing_bytes;
}

/* Returns an absent slice if the row is missing or cannot be read. */
static struct slice read_value(const struct inspection *inspection, enum family family,
                               struct slice scope, struct arena *arena) {
    struct row row;
    struct error ignored;
    return row_get(inspection->fsck->snapshot, key_of(arena, family, scope), arena, &row, &ignored)
               ? row.value
               : NO_SLICE;
}

static bool is_owned(const struct inspection *inspection, const struct sha256 *sha) {
    const struct roster *roster = inspection->roster;
    return roster->count <= 1 ||
           placement_owners(roster, sha) & replicas_own_bit(inspection->fsck->replicas, roster);
}

/* The header must list the chunk too, which a row that points to the wrong place would not. */
static bool holds_in_stack(struct inspection *inspection, struct stack_place place,
                           const struct sha256 *sha) {
    struct replicas *replicas = inspection->fsck->replicas;
    g_autoptr(chunk_stack_t) header = NULL;
    struct error ignored;
    return stack_survey_finds(replicas, &inspection->survey, sha) &&
           extent_read_header(replicas, place, &header, &ignored) &&
           stack_find(header, sha) < STACK_CHUNKS_MAX;
}

/* A member of a cluster answers only for the extents that its own shards are enough for. */
static bool is_answerable(const struct inspection *inspection, const struct shard_layout *layout) {
    size_t own = 0;
    for (size_t position = 0; position < layout->count; position++)
        own += drive_set_find(inspection->fsck->replicas->drives, layout->shards[position].drive) !=
               NULL;
    return inspection->roster->count <= 1 || own >= layout->data_shards;
}

static bool has_any_file(const struct replicas *replicas, uint64_t extent) {
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    shard_job_find(replicas->drives, extent, files, &(struct error){0});
    return files->len > 0;
}

/* Returns whether the chunk's count record names a stack. */
static bool check_if_stacked(struct inspection *inspection, const struct chunkref *ref) {
    const struct fsck *fsck = inspection->fsck;
    AUTO_ARENA arena = {0};
    struct count_record count;
    struct stack_record stack;
    struct extent_record extent;
    struct error ignored;
    if (!rows_read_count(fsck->snapshot, &ref->sha, &count, NULL, &ignored) || !count.home.stack)
        return false;
    if (!rows_read_stack(fsck->snapshot, count.home.stack, &stack, &ignored) ||
        !rows_read_extent(fsck->snapshot, stack.place.extent, &arena, &extent, &ignored)) {
        note_fault(inspection, "the row of a chunk's stack or extent is lost", ref->size);
        return true;
    }
    if (!is_answerable(inspection, &extent.layout) ||
        holds_in_stack(inspection, stack.place, &ref->sha))
        return true;
    bool has_file = has_any_file(fsck->replicas, stack.place.extent);
    note_fault(inspection, has_file ? "a chunk is damaged" : "a chunk is missing", ref->size);
    return true;
}

static void check_chunk(struct inspection *inspection, const struct chunkref *ref) {
    struct chunk_store *chunk_store = inspection->fsck->replicas->chunk_store;
    if (sha_set_has(&inspection->fsck->undercounted, &ref->sha))
        note_fault(inspection, "a chunk's count is too low", 0);
    if (chunk_store_holds(chunk_store, &ref->sha) || check_if_stacked(inspection, ref))
        return;
    if (chunk_store_holds_damaged(chunk_store, &ref->sha))
        note_fault(inspection, "a chunk is damaged", ref->size);
    else if (is_owned(inspection, &ref->sha))
        note_fault(inspection, "a chunk is missing", ref->size);
}

static void check_attempt(struct inspection *inspection, struct slice scope, uint64_t size) {
    for (uint64_t offset = 0; offset < size;) {
        AUTO_ARENA arena = {0};
        struct slice value =
            read_value(inspection, FAMILY_CHUNKREF, scope_offset(&arena, scope, offset), &arena);
        struct run run;
        struct error ignored;
        if (!run_decode(value, &run, &ignored) || run_size(&run) == 0 ||
            run_size(&run) > size - offset) {
            note_fault(inspection, "a chunkref is missing or does not fit", size - offset);
            return;
        }
        for (size_t i = 0; i < run.count; i++)
            check_chunk(inspection, &run.chunks[i]);
        offset += run_size(&run);
    }
}

static void check_inline(struct inspection *inspection, struct slice scope,
                         const struct manifest *manifest, struct arena *arena) {
    struct slice value = read_value(inspection, FAMILY_INLINE, scope, arena);
    struct sealed payload;
    struct error ignored;
    bool is_plain = manifest->attributes.encryption.kind == ENCRYPTION_NONE;
    if (!sealed_inline_decode(value, &payload, &ignored) ||
        is_plain != (payload.encoding == ENCODING_PLAIN) ||
        (is_plain && payload.bytes.len != manifest->size))
        note_fault(inspection, "its payload is missing or does not fit", manifest->size);
}

static void check_parts(struct inspection *inspection, struct slice upload_scope, uint64_t size,
                        struct arena *arena) {
    struct layout layout;
    struct error ignored;
    if (!layout_decode(read_value(inspection, FAMILY_LAYOUT, upload_scope, arena), &layout,
                       &ignored) ||
        layout_at(&layout, layout.count - 1).end != size) {
        note_fault(inspection, "its list of parts is missing or does not fit", size);
        return;
    }
    for (size_t i = 0; i < layout.count; i++) {
        struct layout_part part = layout_at(&layout, i);
        struct slice scope = scope_part(arena, upload_scope, part.number);
        struct part_record record;
        if (!part_record_decode(read_value(inspection, FAMILY_PART, scope, arena), &record,
                                &ignored))
            note_fault(inspection, "a part's record is missing", 0);
        check_attempt(inspection, scope_attempt(arena, scope, part.attempt), part.end - part.start);
    }
}

static void check_body(struct inspection *inspection, struct slice object_scope,
                       const struct manifest *manifest, struct arena *arena) {
    struct slice scope = plain_body_scope(arena, object_scope, manifest->upload);
    if (manifest->body == BODY_MULTIPART)
        check_parts(inspection, scope_upload(arena, object_scope, manifest->upload), manifest->size,
                    arena);
    else if (manifest->body == BODY_CHUNKS)
        check_attempt(inspection, scope, manifest->size);
    else if (manifest->size)
        check_inline(inspection, scope, manifest, arena);
}

static void check_version(struct inspection *inspection, const struct salvaged *found,
                          struct arena *arena) {
    struct manifest manifest;
    struct error ignored;
    progress_bar_show("Checking objects", inspection->fsck->versions++,
                      inspection->all.objects + inspection->all.versions);
    inspection->usage.fields[found->family == FAMILY_MANIFEST ? USAGE_OBJECTS : USAGE_VERSIONS]++;
    if (!manifest_decode(found->row.value, &manifest, &ignored)) {
        note_fault(inspection, "its manifest cannot be read", 0);
        return;
    }
    inspection->object.version = manifest.version;
    inspection->usage.fields[USAGE_BYTES] += manifest.size;
    check_body(inspection, found->object_scope, &manifest, arena);
}

/* An upload from format 1 may be uncounted, and then adds only what its tally says. */
static void count_parts(struct inspection *inspection, struct slice upload_scope, uint64_t bytes,
                        struct arena *arena) {
    struct counters tally;
    struct error ignored;
    if (!counters_decode(read_value(inspection, FAMILY_TALLY, upload_scope, arena), &tally,
                         &ignored))
        return;
    inspection->usage.fields[USAGE_PART_BYTES] += tally.fields[TALLY_BYTES];
    if (tally_is_counted(&tally) && tally.fields[TALLY_BYTES] != bytes)
        fsck_problem(inspection->fsck, PROBLEM_USAGE,
                     "an open upload in the bucket %.*s has %" PRIu64
                     " bytes, but should have %" PRIu64,
                     SLICE_ARGS(inspection->object.bucket), bytes, tally.fields[TALLY_BYTES]);
}

static void check_open_upload(struct inspection *inspection, const struct salvaged *found,
                              struct arena *arena) {
    struct error ignored;
    inspection->object.is_open_upload = true;
    struct slice scope = scope_upload(arena, found->object_scope, found->name.upload);
    g_autoptr(scan_t) scan = rows_scan(inspection->fsck->snapshot, arena, FAMILY_PART, scope);
    bool is_readable = upload_record_decode(found->row.value, &(struct upload_record){0}, &ignored);
    uint64_t bytes = 0;
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct part_record part;
        if (!part_record_decode(row.value, &part, &ignored)) {
            is_readable = false;
            continue;
        }
        check_attempt(inspection, scope_attempt(arena, key_scope(FAMILY_PART, key), part.attempt),
                      part.size);
        bytes += part.size;
    }
    count_parts(inspection, scope, bytes, arena);
    if (!is_readable || !scan_status(scan, &ignored))
        note_fault(inspection, "its record or a part's cannot be read", 0);
}

static bool check_row(const struct salvaged *found, void *context,
                      struct error *err G_GNUC_UNUSED) {
    struct inspection *inspection = context;
    AUTO_ARENA arena = {0};
    inspection->object = (struct damaged_object){found->name.bucket, .key = found->name.object};
    (found->family == FAMILY_UPLOAD ? check_open_upload : check_version)(inspection, found, &arena);
    if (inspection->object.fault)
        inspection->fsck->report_object(&inspection->object, inspection->fsck->context);
    return true;
}

static void check_usage(const struct inspection *inspection, const struct bucket *bucket) {
    AUTO_ARENA arena = {0};
    struct counters stored;
    struct error ignored;
    const uint64_t *found = inspection->usage.fields;
    if (!counters_decode(read_value(inspection, FAMILY_USAGE, bucket->scope, &arena), &stored,
                         &ignored))
        return;
    if (found[USAGE_PART_BYTES] != stored.fields[USAGE_PART_BYTES])
        fsck_problem(
            inspection->fsck, PROBLEM_USAGE,
            "the bucket %.*s has %" PRIu64 " bytes in open uploads, but should have %" PRIu64,
            SLICE_ARGS(bucket->name), found[USAGE_PART_BYTES], stored.fields[USAGE_PART_BYTES]);
    stored.fields[USAGE_PART_BYTES] = found[USAGE_PART_BYTES];
    if (memcmp(stored.fields, found, sizeof stored.fields) != 0)
        fsck_problem(inspection->fsck, PROBLEM_USAGE,
                     "the bucket %.*s has %" PRIu64 " objects, %" PRIu64
                     " other versions and %" PRIu64 " bytes, but should have %" PRIu64 ", %" PRIu64
                     " and %" PRIu64,
                     SLICE_ARGS(bucket->name), found[USAGE_OBJECTS], found[USAGE_VERSIONS],
                     found[USAGE_BYTES], stored.fields[USAGE_OBJECTS],
                     stored.fields[USAGE_VERSIONS], stored.fields[USAGE_BYTES]);
}

static bool check_bucket(const struct salvage *salvage, const struct bucket *bucket,
                         struct error *err) {
    static const enum family families[] = {FAMILY_MANIFEST, FAMILY_VERSION, FAMILY_UPLOAD};
    struct inspection *inspection = salvage->context;
    inspection->buckets++;
    inspection->usage = (struct counters){0};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (!salvage_rows(salvage, bucket, families[i], check_row, err))
            return false;
    check_usage(inspection, bucket);
    return true;
}

static void report_loss(const char *what, void *context) {
    const struct inspection *inspection = context;
    fsck_problem(inspection->fsck, PROBLEM_ROW, "%s", what);
}

void fsck_check_objects(struct fsck *fsck) {
    AUTO_ROSTER roster = cluster_roster(fsck->replicas->cluster);
    struct inspection inspection = {fsck, .roster = roster};
    struct salvage salvage = {fsck->snapshot, report_loss, &inspection};
    struct objects objects = {.cluster = fsck->replicas->cluster};
    struct error err;
    struct error later;
    bool has_totals = bucket_total_usage(&objects, &inspection.all, &err);
    if (!salvage_buckets(&salvage, check_bucket, has_totals ? &err : &later) || !has_totals)
        fsck_problem(fsck, PROBLEM_USAGE, "%s", err.cause);
    else if (inspection.buckets != inspection.all.buckets)
        fsck_problem(fsck, PROBLEM_USAGE, "there are %" PRIu64 " buckets, but should be %" PRIu64,
                     inspection.buckets, inspection.all.buckets);
    stack_survey_release(&inspection.survey);
}
