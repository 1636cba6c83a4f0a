#include "src/object/lifecycle/expiry_page.h"

#include "src/object/lifecycle/expiry_subject.h"
#include "src/object/read/version_walk.h"
#include "src/object/version/object_lock.h"

struct search {
    struct expiry_page *page;
    struct snapshot *snapshot;
    uint64_t now_ms;
    size_t rows_left;

    /* These describe the previous version in the walk, if it is in this page. */
    bool has_previous;
    uint64_t previous_ms;
    uint64_t noncurrent_seen; /* The noncurrent versions of its key so far, itself included. */
};

static void advance(struct search *search, struct slice key) {
    struct expiry_page *page = search->page;
    search->rows_left--;
    if (!slice_equal(key, page->end.key))
        page->end.key = arena_copy(&page->arena, key);
}

/* Adds the subject to the candidates if it is due. The page must have just advanced to it. */
static void add_if_due(struct search *search, const struct lifecycle_subject *subject,
                       struct version_id version) {
    struct expiry_page *page = search->page;
    if (lifecycle_due(&page->rules, subject).at_ms <= search->now_ms)
        page->candidates[page->count++] =
            (struct expiry_candidate){subject->kind, page->end.key, version, page->end.upload};
}

static bool make_subject(struct search *search, const struct walked_version *version,
                         struct lifecycle_subject *out, struct error *err) {
    const struct expiry_page *page = search->page;
    if (!version->is_latest && !search->has_previous)
        return expiry_subject_of_noncurrent(search->snapshot, &page->bucket, &page->rules,
                                            version->key, &version->manifest, out, err);
    *out = expiry_subject_of_latest(version->key, &version->manifest);
    if (!version->is_latest)
        expiry_subject_supersede(out, search->previous_ms, search->noncurrent_seen);
    return true;
}

static bool visit_version(struct search *search, const struct walked_version *version,
                          struct error *err) {
    const struct manifest *manifest = &version->manifest;
    struct lifecycle_subject subject;
    if (!make_subject(search, version, &subject, err))
        return false;
    search->has_previous = true;
    search->previous_ms = expiry_successor_ms(manifest);
    search->noncurrent_seen = version->is_latest ? 0 : subject.newer_noncurrent + 1;
    advance(search, version->key);
    search->page->end.sequence = manifest->version.sequence;
    /* Object lock does not prevent putting a delete marker on top of the latest version. */
    struct error locked;
    if (version->is_latest ||
        lock_require_deletable(&manifest->attributes.lock, search->now_ms, false, &locked))
        add_if_due(search, &subject, manifest->version);
    return true;
}

static bool search_versions(struct search *search, struct slice prefix, struct error *err) {
    const struct expiry_page *page = search->page;
    struct list_query query = {.prefix = prefix, .after = page->end.key};
    /* This place follows every version with that sequence, even one that is gone. */
    struct version_id after = {.sequence = page->end.sequence, .nonce = UINT64_MAX};
    g_autoptr(version_walk_t) walk = NULL;
    if (!version_walk_open(search->snapshot, &page->bucket, &query, query.after.len ? &after : NULL,
                           &walk, err))
        return false;
    while (search->rows_left) {
        struct walked_version version;
        if (!version_walk_next(walk, &version, err))
            return false;
        if (!version.key.ptr)
            break;
        if (!visit_version(search, &version, err))
            return false;
    }
    return true;
}

static bool visit_upload(void *context, const struct scope *name, struct slice value,
                         struct error *err) {
    struct search *search = context;
    struct upload_record record;
    if (!upload_record_decode(value, &record, err))
        return false;
    advance(search, name->object);
    search->page->end.upload = name->upload;
    struct lifecycle_subject subject = {SUBJECT_UPLOAD, name->object,
                                        .since_ms = record.initiated_ms};
    add_if_due(search, &subject, (struct version_id){0});
    return true;
}

static bool search_uploads(struct search *search, struct slice prefix, struct error *err) {
    struct expiry_page *page = search->page;
    struct upload_id after = page->end.upload;
    struct list_query query = {FAMILY_UPLOAD, prefix, .after = page->end.key,
                               .after_upload = &after, .limit = search->rows_left};
    struct list_visitor visitor = {.entry = visit_upload, .context = search};
    struct list_page listed;
    return listing_run(search->snapshot, &page->bucket, &query, visitor, &page->arena, &listed,
                       err);
}

static unsigned kinds_in_stage(const struct expiry_page *page) {
    if (page->end.stage == STAGE_UPLOADS)
        return 1U << SUBJECT_UPLOAD;
    unsigned history = 1U << SUBJECT_NONCURRENT | 1U << SUBJECT_MARKER;
    return 1U << SUBJECT_CURRENT | (page->bucket.record.versioning ? history : 0);
}

/* Searches until the position's stage (versions or uploads) is finished or the page is full. */
static bool search_stage(struct search *search, struct error *err) {
    struct lifecycle_position *end = &search->page->end;
    g_autoptr(GArray) prefixes =
        lifecycle_prefixes(&search->page->rules, kinds_in_stage(search->page));
    for (size_t i = 0; i < prefixes->len && search->rows_left; i++) {
        struct slice prefix = g_array_index(prefixes, struct slice, i);
        if (slice_compare(slice_head(end->key, prefix.len), prefix) > 0)
            continue;
        if (end->stage == STAGE_VERSIONS ? !search_versions(search, prefix, err)
                                         : !search_uploads(search, prefix, err))
            return false;
    }
    if (search->rows_left)
        *end = (struct lifecycle_position){.stage = end->stage + 1};
    return true;
}

bool expiry_page_read(const struct objects *objects, const struct bucket *bucket,
                      const struct lifecycle_position *start, size_t rows_max,
                      struct expiry_page *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(objects->cluster, &snapshot, err) ||
        !bucket_find(snapshot, bucket->name, &out->arena, &out->bucket, err))
        return false;
    if (out->bucket.record.generation != bucket->record.generation)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    if (!lifecycle_read_rules(snapshot, &out->bucket, &out->arena, &out->rules, err))
        return false;
    out->end = *start;
    out->end.key = arena_copy(&out->arena, start->key);
    out->candidates = arena_new(&out->arena, struct expiry_candidate, rows_max);
    struct search search = {out, snapshot, objects_now_ms(objects), .rows_left = rows_max};
    while (search.rows_left && out->end.stage != STAGE_DONE)
        if (!search_stage(&search, err))
            return false;
    return true;
}

void expiry_page_release(struct expiry_page *page) {
    arena_release(&page->arena);
}
