#include "src/object/read/damaged_objects.h"

#include "src/base/log.h"
#include "src/object/read/reference_walk.h"
#include "src/placement/chunks/chunk_rpc.h"
#include "src/placement/extents/stack_survey.h"

struct search {
    const struct objects *objects;
    damage_visitor *visit;
    void *context;
    /* The upload whose rows are being summed up. Its names borrow from the arena. */
    struct arena arena;
    struct slice upload_scope;
    struct damaged_object object;
    struct stack_survey survey;
};

/* Removes from `lacking` the chunks that the member `id` holds. */
static void remove_held_chunks(struct replicas *replicas, uint64_t id, struct selection *lacking) {
    AUTO_CALL call = {0};
    bool is_held[RUN_CHUNKS_MAX];
    struct error ignored;
    if (!chunk_rpc_begin_probe(replicas, &call, id, lacking, false, &ignored) ||
        !chunk_rpc_read_flags(&call, lacking->count, is_held, &ignored))
        return;
    size_t count = lacking->count;
    lacking->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_held[i])
            selection_add(lacking, lacking->positions[i]);
}

static bool is_at_hand(struct replicas *replicas, struct stack_survey *survey,
                       const struct sha256 *sha) {
    return chunk_store_holds(replicas->chunk_store, sha) ||
           stack_survey_finds(replicas, survey, sha);
}

static uint64_t count_missing_bytes(struct replicas *replicas, struct stack_survey *survey,
                                    const struct run *run) {
    struct chunk chunks[RUN_CHUNKS_MAX];
    struct selection lacking = {.chunks = chunks};
    for (size_t i = 0; i < run->count; i++) {
        chunks[i].sha = run->chunks[i].sha;
        if (!is_at_hand(replicas, survey, &chunks[i].sha))
            selection_add(&lacking, i);
    }
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    /* Ask every member twice, because a copy can move from a node that has not been asked yet to
     * one that has. */
    for (size_t asked = 0; asked < 2 * roster->count && lacking.count; asked++)
        remove_held_chunks(replicas, roster->members[asked % roster->count].id, &lacking);
    /* A chunk may have been repacked meanwhile, and dropped by nodes that are ahead of this one. */
    uint64_t bytes = 0;
    struct error ignored;
    if (lacking.count && !cluster_catch_up(replicas->cluster, &(uint64_t){0}, &ignored))
        log_warning("the search for damage may be out of date: %s", ignored.cause);
    for (size_t i = 0; i < lacking.count; i++)
        if (!is_at_hand(replicas, survey, &chunks[lacking.positions[i]].sha))
            bytes += run->chunks[lacking.positions[i]].size;
    return bytes;
}

static void report_upload(struct search *search) {
    if (search->object.missing_bytes)
        search->visit(&search->object, search->context);
    search->object.missing_bytes = 0;
    search->upload_scope = NO_SLICE;
    arena_release(&search->arena);
}

static bool search_reference(const struct chunk_reference *reference, void *context,
                             struct error *err) {
    struct search *search = context;
    if (reference->holder > HELD_BY_OPEN_UPLOAD)
        return true;
    if (reference->is_unreadable)
        return error_set(err, ERR_CORRUPT, "a chunkref is damaged or of a newer format");
    uint64_t missing_bytes =
        count_missing_bytes(search->objects->replicas, &search->survey, &reference->run);
    if (missing_bytes && !slice_equal(reference->upload_scope, search->upload_scope)) {
        report_upload(search);
        search->upload_scope = arena_copy(&search->arena, reference->upload_scope);
        struct scope name = scope_parse(&search->arena, search->upload_scope);
        search->object =
            (struct damaged_object){name.bucket, name.object, reference->version,
                                    .is_open_upload = reference->holder == HELD_BY_OPEN_UPLOAD};
    }
    search->object.missing_bytes += missing_bytes;
    return true;
}

bool damage_list(const struct objects *objects, damage_visitor *visit, void *context,
                 struct error *err) {
    AUTO_READ_VIEW view;
    if (!read_view_open(&view, objects, err))
        return false;
    struct search search = {objects, visit, .context = context};
    bool succeeded = reference_walk(view.snapshot, search_reference, &search, err);
    report_upload(&search);
    stack_survey_release(&search.survey);
    return succeeded;
}
