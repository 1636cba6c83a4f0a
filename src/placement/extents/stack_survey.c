#include "src/placement/extents/stack_survey.h"

enum {
    REMEMBERED_EXTENTS_MAX = 65536
};

void stack_survey_release(struct stack_survey *survey) {
    g_clear_pointer(&survey->whole_extents, g_hash_table_unref);
    stack_copy_release(&survey->copy);
}

static bool was_found(const GArray *found, const struct shard_source *source) {
    for (size_t i = 0; i < found->len; i++) {
        const struct found_shard *shard = &g_array_index(found, struct found_shard, i);
        if (shard->drive == source->site.drive && shard->index == source->index)
            return shard->seems_whole;
    }
    return false;
}

/* A node is asked only if the answers so far do not name the shard. */
static bool has_enough_files(struct replicas *replicas, uint64_t id) {
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    struct error ignored;
    if (extent_store_is_suspect(replicas->extents, id) ||
        !extent_row_get(store_latest(cluster_store(replicas->cluster)), id, &arena, &extent,
                        &ignored) ||
        !extent.id)
        return false;
    struct shard_sources sources;
    shard_sources_of_row(&sources, replicas, &extent);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found_shard));
    size_t whole = 0;
    for (size_t i = 0; i < sources.count && whole < sources.data_shards; i++) {
        const struct shard_source *source = &sources.list[i];
        if (!source->is_named || source->site.state >= SITE_AWAY)
            continue;
        if (!was_found(found, source))
            shard_rpc_find(replicas, source->site.node, id, found);
        whole += was_found(found, source);
    }
    return whole == sources.data_shards;
}

static bool is_extent_whole(struct replicas *replicas, struct stack_survey *survey, uint64_t id) {
    if (!survey->whole_extents)
        survey->whole_extents = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (g_hash_table_contains(survey->whole_extents, &id))
        return true;
    if (!has_enough_files(replicas, id))
        return false;
    if (g_hash_table_size(survey->whole_extents) == REMEMBERED_EXTENTS_MAX)
        g_hash_table_remove_all(survey->whole_extents);
    g_hash_table_add(survey->whole_extents, g_memdup2(&id, sizeof id));
    return true;
}

bool stack_survey_finds(struct replicas *replicas, struct stack_survey *survey,
                        const struct sha256 *sha) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct stack_record record;
    struct error ignored;
    if (!extent_locate(snapshot, sha, &record, &ignored) || !record.place.extent)
        return false;
    if (!stack_place_equal(survey->place, record.place)) {
        survey->place = record.place;
        stack_copy_release(&survey->copy);
        survey->is_whole = is_extent_whole(replicas, survey, record.place.extent);
        /* What could be read counts even if a drive is away. */
        if (!survey->is_whole && extent_load_stack(replicas, record.place, &survey->copy, &ignored))
            stack_copy_verify(&survey->copy);
    }
    return survey->is_whole || stack_copy_has(&survey->copy, sha);
}
