#include "src/repack/salvage.h"

#include "src/chunk/chunker.h"
#include "src/placement/chunks/replica_read.h"

enum {
    CENSUS_STEP_ROWS = 4096
};

struct salvage {
    struct repack_job *job;
    const struct old_stack *old;
    struct arena arena;
    struct chunk_reader reader;
    size_t count;
    size_t bytes;
    struct stack_addition additions[STACK_CHUNKS_MAX];
};

static void salvage_release(struct salvage *salvage) {
    chunk_reader_release(&salvage->reader);
    arena_release(&salvage->arena);
}

static bool matches(const struct sha256 *sha, struct slice bytes) {
    struct sha256 actual = sha256_of(bytes);
    return bytes.len && bytes.len <= STACKED_CHUNK_MAX && sha256_equal(&actual, sha);
}

/* Leaves *out absent if the chunk is nowhere intact. */
static bool fetch(struct salvage *salvage, const struct sha256 *sha, struct slice *out,
                  struct error *err) {
    struct slice bytes;
    *out = NO_SLICE;
    if (!chunk_reader_read_one(salvage->job->replicas, &salvage->reader, sha, &bytes, err))
        return err->code == ERR_CORRUPT;
    if (matches(sha, bytes))
        *out = arena_copy(&salvage->arena, bytes);
    return true;
}

static void keep(struct salvage *salvage, struct stack_addition addition) {
    if (!addition.bytes.ptr || salvage->count == STACK_CHUNKS_MAX ||
        salvage->bytes + addition.bytes.len > STACK_PLAIN_MAX)
        return;
    salvage->additions[salvage->count++] = addition;
    salvage->bytes += addition.bytes.len;
}

/* Dead chunks are recovered too, since a living layer may have them in its prefix. */
static bool save_by_header(struct salvage *salvage, struct error *err) {
    const struct stack *stack = salvage->old->copy.stack;
    struct slice *known = arena_new(&salvage->arena, struct slice, stack->chunk_count);
    AUTO_STACK_DECODER decoder = {stack, salvage->old->copy.bytes, .known = known};
    for (size_t layer = 0; layer < stack->layer_count; layer++) {
        FOR_EACH_CHUNK(position, stack->layers[layer].chunks) {
            const struct sha256 *sha = &stack->chunks[position].sha;
            struct slice bytes;
            struct error ignored;
            if (stack_decoder_chunk(&decoder, position, &bytes, &ignored) && matches(sha, bytes))
                known[position] = arena_copy(&salvage->arena, bytes);
            else if (!fetch(salvage, sha, &known[position], err))
                return false;
            if (known[position].len != stack->chunks[position].size)
                known[position] = NO_SLICE;
        }
    }
    bool starts_batch = false;
    for (size_t position = 0; position < stack->chunk_count; position++) {
        const struct stack_chunk *chunk = &stack->chunks[position];
        starts_batch |= chunk->starts_batch;
        if (!chunk_set_has(salvage->old->alive, position) || !known[position].ptr)
            continue;
        keep(salvage,
             (struct stack_addition){chunk->sha, known[position], .starts_batch = starts_batch});
        starts_batch = false;
    }
    return true;
}

void salvage_census_release(struct salvage_census *census) {
    g_clear_pointer(&census->shas, g_hash_table_unref);
}

static bool take_census(struct repack_job *job, struct salvage_census *census, struct error *err) {
    g_autoptr(GHashTable) by_stack =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < census->stacks->len; i++)
        g_hash_table_insert(by_stack, &g_array_index(census->stacks, struct stack_row, i).id,
                            g_array_new(FALSE, FALSE, sizeof(struct sha256)));
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(job->replicas->cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_COUNT, NO_SLICE);
    struct row row;
    size_t rows = 0;
    for (struct slice key; row_next(scan, &key, &row);) {
        if (++rows % CENSUS_STEP_ROWS == 0 && !repack_job_step(job, err))
            return false;
        struct count_record count;
        struct error ignored;
        struct slice sha = key_scope(FAMILY_COUNT, key);
        bool is_readable =
            sha.len == sizeof(struct sha256) && count_record_decode(row.value, &count, &ignored);
        GArray *shas = is_readable ? g_hash_table_lookup(by_stack, &count.home.stack) : NULL;
        census->has_unreadable |= !is_readable;
        if (shas)
            g_array_append_vals(shas, sha.ptr, 1);
    }
    if (!scan_status(scan, err))
        return false;
    census->shas = g_steal_pointer(&by_stack);
    return true;
}

static bool save_by_counts(struct salvage *salvage, struct salvage_census *census, size_t *alive,
                           struct error *err) {
    if (!census->shas && !take_census(salvage->job, census, err))
        return false;
    const GArray *shas = g_hash_table_lookup(census->shas, &salvage->old->row.id);
    *alive = shas->len + census->has_unreadable;
    for (size_t i = 0; i < shas->len; i++) {
        struct stack_addition addition = {g_array_index(shas, struct sha256, i),
                                          .starts_batch = true};
        if (!fetch(salvage, &addition.sha, &addition.bytes, err))
            return false;
        keep(salvage, addition);
    }
    return true;
}

bool salvage_stack(struct repack_job *job, struct extent_draft *draft, const struct old_stack *old,
                   struct salvage_census *census, struct error *err) {
    AUTO(salvage_release) struct salvage salvage = {job, .old = old};
    size_t alive = chunk_set_count(old->alive);
    if (!(old->copy.stack ? save_by_header(&salvage, err)
                          : save_by_counts(&salvage, census, &alive, err)))
        return false;
    struct stack_change change = {
        .additions = salvage.additions, .addition_count = salvage.count, .from_stack = old->row.id};
    if (salvage.count && !extent_draft_add(draft, &change, err))
        return false;
    if (salvage.count == alive)
        extent_draft_remove(draft, &old->row);
    return true;
}
