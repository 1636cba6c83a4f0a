#include "src/replication/queue/backfill.h"

#include "src/object/read/version_walk.h"
#include "src/replication/queue/task.h"

enum {
    PAGE_VERSIONS = 1000,
    PAGE_BYTES = 128 * KIB,
};

struct page {
    const struct objects *objects;
    struct slice bucket;
    struct slice only_key; /* Absent for the whole bucket. */
    /* For one key, the version after which the page starts, if `is_continued`. */
    bool is_continued;
    struct version_id after;
    /* The result. */
    bool has_more;
    struct slice last_key; /* In the decision's arena. */
    struct version_id last_place;
};

static bool queue_page(struct decision *decision, struct page *page,
                       const struct replicated_bucket *source, const struct list_query *query,
                       const struct version_id *after, struct error *err) {
    g_autoptr(version_walk_t) walk = NULL;
    if (!version_walk_open(decision->snapshot, &source->bucket, query, after, &walk, err))
        return false;
    page->has_more = false;
    for (size_t count = 1; !page->has_more; count++) {
        struct walked_version version;
        if (!version_walk_next(walk, &version, err))
            return false;
        if (!version.key.ptr || (page->only_key.ptr && !slice_equal(version.key, page->only_key)))
            break;
        struct task_name name = {page->objects, &source->bucket, version.key,
                                 version.manifest.version};
        if (replication_is_owed_anywhere(&source->rules, version.key, &version.manifest) &&
            !task_ensure(decision, &name, err))
            return false;
        page->has_more = count == PAGE_VERSIONS || txn_bytes(decision->txn).len >= PAGE_BYTES;
        page->last_key = page->has_more ? arena_copy(decision->arena, version.key) : NO_SLICE;
        page->last_place = version_id_place(&version.manifest.version);
    }
    return true;
}

static bool decide_bucket_page(struct decision *decision, void *context, struct error *err) {
    struct page *page = context;
    struct replicated_bucket source;
    if (!replication_require(decision, page->bucket, &source, err))
        return false;
    struct replication_state *state = &source.state;
    if (!state->is_backfilling)
        return true;
    bool is_continued = state->backfill_key.len > 0;
    struct list_query query = {.after = is_continued ? state->backfill_key : NO_SLICE};
    if (!queue_page(decision, page, &source, &query, is_continued ? &state->backfill_place : NULL,
                    err))
        return false;
    state->is_backfilling = page->has_more;
    state->backfill_key = page->has_more ? page->last_key : NO_SLICE;
    state->backfill_place = page->has_more ? page->last_place : (struct version_id){0};
    replication_store_state(decision, &source);
    return true;
}

bool backfill_page(const struct objects *objects, struct slice bucket, struct error *err) {
    return cluster_transact(objects->cluster, decide_bucket_page,
                            &(struct page){objects, .bucket = bucket}, err);
}

static bool decide_key_page(struct decision *decision, void *context, struct error *err) {
    struct page *page = context;
    struct replicated_bucket source;
    struct list_query query = {.prefix = page->only_key,
                               .after = page->is_continued ? page->only_key : NO_SLICE};
    return replication_read(decision->snapshot, page->bucket, decision->arena, &source, err) &&
           queue_page(decision, page, &source, &query, page->is_continued ? &page->after : NULL,
                      err);
}

bool backfill_key(const struct objects *objects, const struct replicated_bucket *source,
                  struct slice key, struct error *err) {
    struct page page = {objects, source->bucket.name, .only_key = key};
    page.has_more =
        source->state.is_backfilling && slice_compare(key, source->state.backfill_key) >= 0;
    while (page.has_more) {
        if (!cluster_transact(objects->cluster, decide_key_page, &page, err))
            return false;
        page.is_continued = true;
        page.after = page.last_place;
    }
    return true;
}
