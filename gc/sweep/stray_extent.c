#include "gc/sweep/stray_extent.h"

#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/extent/extent_file.h"
#include "src/placement/extents/stack_survey.h"

#include <inttypes.h>

struct rescue {
    struct replicas *replicas;
    struct stack_survey survey;
    struct shard_sources sources;
    uint64_t saved_chunks;
};

static void rescue_release(struct rescue *rescue) {
    stack_survey_release(&rescue->survey);
}

/* The other nodes' packs are not asked. A surplus copy here costs little, and repair drops it. */
static bool find_needed(struct rescue *rescue, const struct stack *stack, struct chunk_set *out,
                        struct error *err) {
    struct replicas *replicas = rescue->replicas;
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    uint64_t whole_stack = 0; /* Mostly all the chunks have moved to this one. */
    for (size_t i = 0; i < stack->chunk_count; i++) {
        const struct sha256 *sha = &stack->chunks[i].sha;
        struct count_record count;
        bool is_counted;
        if (!rows_read_count(snapshot, sha, &count, &is_counted, err))
            return false;
        if (!is_counted || (count.home.stack && count.home.stack == whole_stack))
            continue;
        bool is_stacked = stack_survey_finds(replicas, &rescue->survey, sha);
        whole_stack = is_stacked && rescue->survey.is_whole ? count.home.stack : 0;
        if (!is_stacked && !chunk_store_holds(replicas->chunk_store, sha))
            chunk_set_add(out, i);
    }
    return true;
}

static bool save_chunks(struct rescue *rescue, struct stack_place place, struct chunk_set needed,
                        struct error *err) {
    struct replicas *replicas = rescue->replicas;
    AUTO_STACK_COPY copy = {0};
    if (!disk_reserve_require(replicas->reserve, err))
        return false;
    extent_load_stack_from(&rescue->sources, place, &copy);
    stack_copy_verify(&copy);
    AUTO_STACK_DECODER decoder = {copy.stack, .bytes = copy.bytes};
    struct chunk chunks[STACK_CHUNKS_MAX];
    size_t count = 0;
    FOR_EACH_CHUNK(position, needed) {
        if (!chunk_set_has(copy.intact, position))
            continue;
        chunks[count] = (struct chunk){copy.stack->chunks[position].sha, .is_bulk = true};
        if (!stack_decoder_chunk(&decoder, position, &chunks[count++].bytes, err))
            return false;
    }
    if (count && !chunk_store_anchor(replicas->chunk_store, chunks, count,
                                     cluster_now(replicas->cluster), err))
        return false;
    rescue->saved_chunks += count;
    return true;
}

static bool rescue_stacks(struct rescue *rescue, struct stack_walk *walk, bool *lacks_some,
                          struct error *err) {
    for (struct stack_place place;; pace_rest()) {
        g_autoptr(chunk_stack_t) stack = stack_walk_next(walk, &place);
        struct chunk_set needed = {0};
        uint64_t saved_before = rescue->saved_chunks;
        if (!stack)
            return true;
        if (!find_needed(rescue, stack, &needed, err) ||
            (chunk_set_count(needed) && !save_chunks(rescue, place, needed, err)))
            return false;
        *lacks_some |= rescue->saved_chunks - saved_before < chunk_set_count(needed);
    }
}

static bool refuse_damaged(uint64_t id, struct error *err) {
    return error_set(err, ERR_CORRUPT,
                     "extent " EXTENT_ID_FORMAT " has no row and is damaged: remove its file if "
                     "'talus admin damage' names no object",
                     id);
}

/* The other nodes unlink their shards meanwhile, so a gap in an extent of several is normal. */
static bool require_no_doubt(const struct shard_sources *sources, const struct stack_walk *walk,
                             bool was_replaced, struct error *err) {
    if (was_replaced || !walk->has_gap)
        return true;
    if (sources->has_doubt || !sources->has_searched_all)
        return error_set(err, ERR_UNAVAILABLE,
                         "a drive that may have shards of extent " EXTENT_ID_FORMAT " is away",
                         sources->extent);
    return (sources->data_shards > 1 && !sources->has_unread_bytes) ||
           refuse_damaged(sources->extent, err);
}

bool stray_extent_rescue(struct collector *collector, const struct local_shard *file,
                         bool was_replaced, struct error *err) {
    /* A node that is behind the log would look for the chunks where they no longer are. */
    if (!cluster_catch_up(collector->cluster, &(uint64_t){0}, err))
        return false;
    AUTO(rescue_release) struct rescue rescue = {.replicas = collector->replicas};
    uint64_t id = extent_id_of_file(file->id);
    shard_sources_of_file(&rescue.sources, collector->replicas, file,
                          was_replaced ? SEARCH_HERE : SEARCH_EVERYWHERE);
    AUTO_STACK_WALK walk = shard_gather_walk(&rescue.sources);
    bool lacks_some = false;
    bool succeeded = rescue_stacks(&rescue, &walk, &lacks_some, err);
    if (rescue.saved_chunks) {
        log_info("extent " EXTENT_ID_FORMAT " has no row: %" PRIu64
                 " of its chunks are kept in packs",
                 id, rescue.saved_chunks);
        collector->replicas->repair_requests++;
        /* The orphan scan then finds those whose counts name a lost stack, and has it healed. */
        collector->has_rescued_chunks = true;
    }
    /* If not even a label can be read, the errors may pass, and nothing has been looked into. */
    bool is_unread = !file->info.label.id && rescue.sources.has_unread_bytes;
    return succeeded && (!lacks_some || refuse_damaged(id, err)) &&
           require_no_doubt(&rescue.sources, &walk, was_replaced && !is_unread, err);
}
