#include "src/placement/extents/shard_sources.h"

#include "src/base/io/open_files.h"

static int rank(const struct shard_source *source) {
    return (int)source->site.state + (source->is_named ? 0 : SITE_GONE);
}

static void insert(struct shard_sources *sources, struct shard_source source) {
    size_t place = sources->count++;
    for (; place && rank(&sources->list[place - 1]) > rank(&source); place--)
        sources->list[place] = sources->list[place - 1];
    sources->list[place] = source;
}

static void begin(struct shard_sources *sources, struct replicas *replicas, uint64_t extent) {
    sources->replicas = replicas;
    sources->extent = extent;
    sources->has_doubt = false;
    sources->has_unread_bytes = false;
    sources->has_searched_all = true;
    sources->keeps_file = false;
    sources->open_source = NULL;
    sources->file = NULL;
    sources->count = 0;
}

void shard_sources_close(struct shard_sources *sources) {
    open_file_drop(&sources->file);
    sources->open_source = NULL;
}

/* Equal copies are listed from a random one on, to share the load. */
void shard_sources_of_row(struct shard_sources *sources, struct replicas *replicas,
                          const struct extent_row *extent) {
    const struct shard_layout *layout = &extent->record.layout;
    begin(sources, replicas, extent->id);
    sources->size = extent->record.size;
    sources->shard_size = extent->record.shard_size;
    sources->data_shards = layout->data_shards;
    sources->scope = SEARCH_EVERYWHERE;
    size_t first = layout->data_shards == 1 && layout->count > 1 ? g_random_int() : 0;
    for (size_t turn = 0; turn < layout->count; turn++) {
        size_t position = (first + turn) % layout->count;
        const struct shard *shard = &layout->shards[position];
        insert(sources, (struct shard_source){shard_site_of(replicas, shard->drive),
                                              shard_index_at(layout, position),
                                              .is_named = !shard->is_damaged});
    }
}

/* Without its label, the file can only be taken for a whole copy. */
void shard_sources_of_file(struct shard_sources *sources, struct replicas *replicas,
                           const struct local_shard *file, enum search_scope scope) {
    const struct extent_label *label = &file->info.label;
    begin(sources, replicas, extent_id_of_file(file->id));
    sources->size = label->id ? label->size : MIN(file->info.shard_size, EXTENT_BYTES_MAX);
    sources->shard_size = label->id ? label->shard_size : MAX(sources->size, 1);
    sources->data_shards = MAX(label->data_shards, 1);
    sources->scope = sources->data_shards > 1 ? scope : SEARCH_NOWHERE;
    insert(sources, (struct shard_source){shard_site_of(replicas, file->drive->id),
                                          .index = file->id % SHARDS_MAX});
    shard_sources_search(sources);
}

static void add_found(struct shard_sources *sources, const struct found_shard *found) {
    for (size_t i = 0; i < sources->count; i++)
        if (sources->list[i].site.drive == found->drive && sources->list[i].index == found->index)
            return;
    /* It is appended, since the caller may be going through the list. */
    if (sources->count < G_N_ELEMENTS(sources->list) &&
        (sources->data_shards > 1 || found->index == 0))
        sources->list[sources->count++] = (struct shard_source){
            shard_site_of(sources->replicas, found->drive), .index = found->index};
}

bool shard_sources_search(struct shard_sources *sources) {
    struct replicas *replicas = sources->replicas;
    enum search_scope scope = sources->scope;
    if (scope == SEARCH_NOWHERE)
        return false;
    sources->scope = SEARCH_NOWHERE;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found_shard));
    uint64_t own = cluster_node_id(replicas->cluster);
    sources->has_searched_all = shard_rpc_find(replicas, own, sources->extent, found);
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    for (size_t i = 0; scope == SEARCH_EVERYWHERE && i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        if (member->id != own && !shard_rpc_find(replicas, member->id, sources->extent, found))
            sources->has_searched_all &=
                member->state == MEMBER_JOINING || member->state == MEMBER_LEAVING;
    }
    size_t count = sources->count;
    for (size_t i = 0; i < found->len; i++)
        add_found(sources, &g_array_index(found, struct found_shard, i));
    return sources->count > count;
}

void shard_sources_note_damage(struct shard_sources *sources, struct shard_source *source) {
    if (source->is_named && !source->is_reported && source->site.state != SITE_GONE)
        shard_rpc_report(sources->replicas, source->site, sources->extent);
    source->is_reported = true;
}

void shard_sources_note_failure(struct shard_sources *sources, struct shard_source *source,
                                const struct error *failure) {
    source->has_failed = true;
    if (failure->code == ERR_CORRUPT) {
        shard_sources_note_damage(sources, source);
        return;
    }
    sources->has_doubt = true;
    sources->doubt = *failure;
}
