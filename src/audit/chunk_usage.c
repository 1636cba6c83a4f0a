#include "src/audit/chunk_usage.h"

#include "src/object/read/reference_walk.h"

enum {
    INDEX_PAGE = 1024
};

static const enum chunk_use uses_by_holder[HOLDERS] = {
    [HELD_BY_CURRENT] = CHUNK_USE_LIVE,        [HELD_BY_OLD_VERSION] = CHUNK_USE_OLD_VERSIONS,
    [HELD_BY_OPEN_UPLOAD] = CHUNK_USE_UPLOADS, [HELD_BY_STAGING] = CHUNK_USE_UPLOADS,
    [HELD_FOR_RELEASE] = CHUNK_USE_RELEASING,  [HELD_BY_NOTHING] = CHUNK_USE_ORPHANS,
};

struct sampled {
    /* The first 8 bytes of the SHA-256. This field comes first, so that compare_names accepts both
     * this struct and a bare name. */
    uint64_t name;
    uint32_t size;
    enum chunk_use use;
    bool is_stacked; /* On this disk. */
};

/* The referenced chunks whose names begin with `skipped_bits` zeros. */
struct sample {
    GArray *chunks;
    size_t chunks_max;
    unsigned skipped_bits;
    uint64_t referenced_bytes; /* By all versions, sampled or not. */
    /* The uncompressed size of the sampled chunks that belong to versions and are on this disk. */
    uint64_t held_bytes;
    uint64_t held_stored_bytes;     /* What those chunks take. */
    uint64_t held_similarity_bytes; /* What they would take more if no layer had a prefix. */
    const atomic_bool *stop;
};

static uint64_t name_of(const struct sha256 *sha) {
    return cursor_fixed(&(struct cursor){.rest = sha256_slice(sha)}, sizeof(uint64_t));
}

static bool is_in_sample(const struct sample *sample, uint64_t name) {
    return name <= UINT64_MAX >> sample->skipped_bits;
}

static bool is_of_a_version(enum chunk_use use) {
    return use <= CHUNK_USE_OLD_VERSIONS;
}

static int compare_names(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Sorts the sample, merges the duplicates of each chunk, and halves the sample until it fits. */
static void compact_sample(struct sample *sample) {
    g_array_sort(sample->chunks, compare_names);
    struct sampled *chunks = (struct sampled *)sample->chunks->data;
    size_t count = 0;
    for (size_t i = 0; i < sample->chunks->len; i++) {
        if (count && chunks[count - 1].name == chunks[i].name)
            chunks[count - 1].use = MIN(chunks[count - 1].use, chunks[i].use);
        else
            chunks[count++] = chunks[i];
    }
    while (count > sample->chunks_max) {
        sample->skipped_bits++;
        while (count && !is_in_sample(sample, chunks[count - 1].name))
            count--;
    }
    g_array_set_size(sample->chunks, (guint)count);
}

static bool add_reference(const struct chunk_reference *reference, void *context,
                          struct error *err) {
    struct sample *sample = context;
    if (sample->stop && *sample->stop)
        return error_set(err, ERR_UNAVAILABLE, "it was cut short");
    enum chunk_use use = uses_by_holder[reference->holder];
    for (size_t i = 0; i < reference->run.count; i++) {
        const struct chunkref *ref = &reference->run.chunks[i];
        struct sampled chunk = {name_of(&ref->sha), ref->size, .use = use};
        if (is_in_sample(sample, chunk.name))
            g_array_append_val(sample->chunks, chunk);
    }
    if (is_of_a_version(use))
        sample->referenced_bytes += run_size(&reference->run);
    if (sample->chunks->len >= 2 * sample->chunks_max)
        compact_sample(sample);
    return true;
}

static struct sampled *find_sampled(const struct sample *sample, const struct sha256 *sha) {
    guint at;
    return g_array_binary_search(sample->chunks, &(uint64_t){name_of(sha)}, compare_names, &at)
               ? &g_array_index(sample->chunks, struct sampled, at)
               : NULL;
}

static enum chunk_use classify_unreferenced(const struct count_record *record,
                                            struct chunk_usage *out) {
    if (!record->queued_ts)
        return CHUNK_USE_ORPHANS;
    if (!out->first_queued_ts || record->queued_ts < out->first_queued_ts)
        out->first_queued_ts = record->queued_ts;
    out->last_queued_ts = MAX(out->last_queued_ts, record->queued_ts);
    return CHUNK_USE_GRACE;
}

/* The shards of an extent that lie on this node's readable drives. */
struct own_shards {
    size_t data;
    size_t redundant; /* Parity and further copies, which are not the chunks' own bytes. */
};

static struct own_shards count_own_shards(const struct replicas *replicas,
                                          const struct shard_layout *layout) {
    struct own_shards own = {0};
    for (size_t position = 0; position < layout->count; position++) {
        const struct drive *drive =
            drive_set_find(replicas->drives, layout->shards[position].drive);
        if (!drive || !drive_is_readable(drive))
            continue;
        if (shard_index_at(layout, position) < layout->data_shards &&
            own.data < layout->data_shards)
            own.data++;
        else
            own.redundant++;
    }
    return own;
}

/* Returns whether this node has a shard of the extent. Sets *own_part to how much of its data. */
static bool find_own_part(const struct replicas *replicas, struct snapshot *snapshot, uint64_t id,
                          double *own_part) {
    AUTO_ARENA arena = {0};
    struct extent_record extent;
    struct error ignored;
    if (!rows_read_extent(snapshot, id, &arena, &extent, &ignored))
        return false;
    struct own_shards own = count_own_shards(replicas, &extent.layout);
    *own_part = (double)own.data / (double)extent.layout.data_shards;
    return own.data || own.redundant;
}

/* A row that cannot be decoded is left to fsck, and its shards count as dead. */
static bool add_redundant_shards(const struct replicas *replicas, struct snapshot *snapshot,
                                 struct chunk_usage *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_EXTENT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct extent_record extent;
        struct error ignored;
        if (extent_record_decode(row.value, &extent, &ignored))
            out->redundant_shard_bytes +=
                (uint64_t)extent.shard_size * count_own_shards(replicas, &extent.layout).redundant;
    }
    return scan_status(scan, err);
}

/* The chunks of the top share its bytes evenly, and the others share the rest. */
static void add_stacked_chunk(struct sample *sample, const struct sha256 *sha,
                              const struct count_record *record, const struct stack_record *stack,
                              double own_part, struct chunk_usage *out) {
    uint32_t lower_chunks = stack->chunks - stack->top_chunks;
    bool is_top = stack->top_chunks && (record->home.sketch_keys[0] || !lower_chunks);
    uint64_t share = is_top ? stack->top_bytes / stack->top_chunks
                            : (stack->place.len - stack->top_bytes) / lower_chunks;
    struct sampled *chunk = find_sampled(sample, sha);
    enum chunk_use use = chunk ? chunk->use : classify_unreferenced(record, out);
    out->stacked_bytes[use] += (uint64_t)((double)(share << sample->skipped_bits) * own_part);
    if (!chunk || !is_of_a_version(use))
        return;
    chunk->is_stacked = true;
    sample->held_bytes += chunk->size;
    sample->held_stored_bytes += share;
    sample->held_similarity_bytes += is_top ? 0 : stack->similarity_saving / lower_chunks;
}

static bool add_stacked_chunks(const struct replicas *replicas, struct snapshot *snapshot,
                               struct sample *sample, struct chunk_usage *out, struct error *err) {
    if (extent_store_files(replicas->extents) == 0)
        return true;
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_COUNT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct sha256 sha;
        cursor_copy(&(struct cursor){.rest = key_scope(FAMILY_COUNT, key)}, sha.bytes, sizeof sha);
        if (!is_in_sample(sample, name_of(&sha)))
            break;
        struct count_record record;
        struct stack_record stack;
        struct error ignored;
        if (!count_record_decode(row.value, &record, &ignored) || !record.home.stack ||
            !rows_read_stack(snapshot, record.home.stack, &stack, &ignored))
            continue;
        double own_part;
        if (find_own_part(replicas, snapshot, stack.place.extent, &own_part))
            add_stacked_chunk(sample, &sha, &record, &stack, own_part, out);
    }
    return scan_status(scan, err);
}

static bool add_indexed_chunk(struct snapshot *snapshot, struct sample *sample,
                              const struct indexed_chunk *indexed, struct chunk_usage *out,
                              struct error *err) {
    const struct sampled *chunk = find_sampled(sample, &indexed->sha);
    AUTO_ARENA arena = {0};
    struct row row = {0};
    struct count_record record;
    if (!chunk && !row_get(snapshot, key_count(&arena, &indexed->sha), &arena, &row, err))
        return false;
    if (!row.value.ptr || !count_record_decode(row.value, &record, err))
        record = (struct count_record){0};
    enum chunk_use use = chunk ? chunk->use : classify_unreferenced(&record, out);
    out->stored_bytes[use] += indexed->pack_range.length;
    if (chunk && is_of_a_version(use) && !chunk->is_stacked) {
        sample->held_bytes += chunk->size;
        sample->held_stored_bytes +=
            MIN(indexed->pack_range.length - RECORD_HEADER_SIZE, chunk->size);
    }
    return true;
}

static bool add_indexed_chunks(struct chunk_store *chunk_store, struct snapshot *snapshot,
                               struct sample *sample, struct chunk_usage *out, struct error *err) {
    struct sha256 last;
    for (const struct sha256 *after = NULL;; after = &last) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        if (!chunk_store_list(chunk_store, after, INDEX_PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++) {
            const struct indexed_chunk *indexed = &g_array_index(page, struct indexed_chunk, i);
            if (!is_in_sample(sample, name_of(&indexed->sha)))
                return true;
            if (!add_indexed_chunk(snapshot, sample, indexed, out, err))
                return false;
            last = indexed->sha;
        }
        if (page->len < INDEX_PAGE)
            return true;
    }
}

static void add_savings(const struct sample *sample, struct chunk_usage *out) {
    uint64_t distinct_bytes = 0;
    for (size_t i = 0; i < sample->chunks->len; i++) {
        const struct sampled *chunk = &g_array_index(sample->chunks, struct sampled, i);
        distinct_bytes += is_of_a_version(chunk->use) ? chunk->size : 0;
    }
    distinct_bytes = MIN(distinct_bytes << sample->skipped_bits, sample->referenced_bytes);
    uint64_t saved = sample->held_bytes - MIN(sample->held_stored_bytes, sample->held_bytes);
    uint64_t by_similarity = MIN(sample->held_similarity_bytes, saved);
    double scale = (double)distinct_bytes / (double)MAX(sample->held_bytes, 1);
    out->savings = (struct savings){sample->referenced_bytes - distinct_bytes,
                                    (uint64_t)(scale * (double)by_similarity),
                                    (uint64_t)(scale * (double)(saved - by_similarity))};
}

bool chunk_usage_measure(const struct replicas *replicas, size_t exact_chunks_max,
                         const atomic_bool *stop, struct chunk_usage *out, struct error *err) {
    *out = (struct chunk_usage){0};
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct sampled));
    struct sample sample = {chunks, .chunks_max = exact_chunks_max, .stop = stop};
    while (replicas_count_chunks(replicas) >> sample.skipped_bits > exact_chunks_max)
        sample.skipped_bits++;
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    if (!reference_walk(snapshot, add_reference, &sample, err))
        return false;
    compact_sample(&sample);
    if (!add_stacked_chunks(replicas, snapshot, &sample, out, err) ||
        !add_redundant_shards(replicas, snapshot, out, err) ||
        !add_indexed_chunks(replicas->chunk_store, snapshot, &sample, out, err))
        return false;
    add_savings(&sample, out);
    out->is_sampled = sample.skipped_bits > 0;
    return true;
}
