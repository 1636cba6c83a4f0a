#include "src/repack/extent_draft.h"

#include "src/base/hash/crc.h"
#include "src/base/random.h"
#include "src/placement/extents/extent_read.h"
#include "src/placement/extents/extent_write.h"

enum {
    /* Clients' transactions wait while this many chunks are given their homes. */
    PLACINGS_FULL = 4096,
    SAVING_DIVISOR = 16,
    SMALL_DIVISOR = 8, /* An extent is small below this fraction of a full one. */
};

struct drafted_stack {
    struct stack_row old;       /* For a new stack, only its id is set. */
    struct stack_record record; /* Zeroed if the stack is removed. */
};

struct placing {
    struct sha256 sha;
    uint64_t from_stack;
    struct chunk_home home;
};

struct extent_draft {
    struct replicas *replicas;
    uint64_t generation;
    counter_t *written_bytes;
    struct shard_layout replaced;
    struct stack_builder builder;
    uint64_t id;
    GString *body;
    uint32_t crc;
    GString *stack_ids;
    GArray *stacks;
    GArray *placings;
};

bool extent_is_small(uint64_t size, size_t stack_count) {
    return size < EXTENT_FULL_BYTES / SMALL_DIVISOR &&
           stack_count < EXTENT_STACKS_MAX / SMALL_DIVISOR;
}

void old_stack_release(struct old_stack *old) {
    stack_copy_release(&old->copy);
}

/* A count record that cannot be read keeps its chunk. If two jobs have added the same chunk, only
 * the copy that reads use is alive. */
static struct chunk_set find_alive(struct snapshot *snapshot, const struct old_stack *old) {
    const struct stack *stack = old->copy.stack;
    struct chunk_set alive = {0};
    for (size_t i = 0; stack && i < stack->chunk_count; i++) {
        struct count_record count;
        struct error ignored;
        if (stack_find(stack, &stack->chunks[i].sha) != i)
            continue;
        if (old->row.record.dead_chunks == 0 ||
            !rows_read_count(snapshot, &stack->chunks[i].sha, &count, NULL, &ignored) ||
            count.home.stack == old->row.id)
            chunk_set_add(&alive, i);
    }
    return alive;
}

bool old_stack_load(struct replicas *replicas, uint64_t id, struct old_stack *out,
                    struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(replicas->cluster);
    struct row row;
    if (!row_get(snapshot, key_by_id(&arena, FAMILY_STACK, id), &arena, &row, err))
        return false;
    if (!row.value.ptr)
        return true;
    out->row.id = id;
    if (!stack_record_decode(row.value, &out->row.record, err) ||
        !extent_load_stack(replicas, out->row.record.place, &out->copy, err))
        return false;
    out->alive = find_alive(snapshot, out);
    return true;
}

static void begin_extent(struct extent_draft *draft) {
    draft->id = extent_id_new();
    draft->crc = 0;
    g_string_truncate(draft->body, 0);
    g_string_truncate(draft->stack_ids, 0);
    g_array_set_size(draft->stacks, 0);
    g_array_set_size(draft->placings, 0);
}

struct extent_draft *extent_draft_new(struct replicas *replicas, uint64_t generation,
                                      counter_t *written_bytes) {
    struct extent_draft *draft = g_new0(struct extent_draft, 1);
    draft->replicas = replicas;
    draft->generation = generation;
    draft->written_bytes = written_bytes;
    /* Growing the body in steps would leave the smaller buffers behind in the heap. */
    draft->body = g_string_sized_new(EXTENT_BYTES_MAX);
    draft->stack_ids = g_string_new(NULL);
    draft->stacks = g_array_new(FALSE, FALSE, sizeof(struct drafted_stack));
    draft->placings = g_array_new(FALSE, FALSE, sizeof(struct placing));
    begin_extent(draft);
    return draft;
}

void extent_draft_free(struct extent_draft *draft) {
    stack_builder_release(&draft->builder);
    g_string_free(draft->body, TRUE);
    g_string_free(draft->stack_ids, TRUE);
    g_array_unref(draft->stacks);
    g_array_unref(draft->placings);
    g_free(draft);
}

void extent_draft_recode(struct extent_draft *draft, const struct shard_layout *replaced) {
    draft->replaced = *replaced;
}

/* Without a sketch, no row leads to the chunk. */
static void add_placing(struct extent_draft *draft, const struct sha256 *sha, uint64_t from_stack,
                        uint64_t stack, const struct sketch *sketch) {
    struct placing placing = {*sha, from_stack, {true, stack, .generation = draft->generation}};
    if (sketch)
        memcpy(placing.home.sketch_keys, sketch->keys, sizeof sketch->keys);
    g_array_append_val(draft->placings, placing);
}

void extent_draft_pass_over(struct extent_draft *draft, const struct sha256 *sha,
                            const struct sketch *sketch) {
    add_placing(draft, sha, 0, 0, sketch);
}

void extent_draft_remove(struct extent_draft *draft, const struct stack_row *stack) {
    g_array_append_vals(draft->stacks, &(struct drafted_stack){.old = *stack}, 1);
}

static bool has_row(const struct stack_change *change) {
    return change->old && change->old->row.id;
}

/* The count of an older chunk changes only if the chunk has left the top, or come back to it. */
static void place_chunks(struct extent_draft *draft, const struct stack_change *change, uint64_t id,
                         const struct stack *built) {
    const struct stack_chunk *chunk = built->chunks;
    struct chunk_set kept = has_row(change) ? change->old->alive : (struct chunk_set){0};
    FOR_EACH_CHUNK(position, kept) {
        if (chunk->is_top != change->old->copy.stack->chunks[position].is_top)
            add_placing(draft, &chunk->sha, id, id, chunk->is_top ? &chunk->sketch : NULL);
        chunk++;
    }
    for (; chunk < built->chunks + built->chunk_count; chunk++)
        add_placing(draft, &chunk->sha, change->from_stack, id,
                    chunk->is_top ? &chunk->sketch : NULL);
}

static struct stack_recipe make_recipe(const struct stack_change *change) {
    struct stack_recipe recipe = {.additions = change->additions,
                                  .addition_count = change->addition_count};
    if (change->old) {
        recipe.old = change->old->copy.stack;
        recipe.old_bytes = change->old->copy.bytes;
        recipe.kept = change->old->alive;
    }
    return recipe;
}

bool extent_draft_add(struct extent_draft *draft, const struct stack_change *change,
                      struct error *err) {
    struct stack_recipe recipe = make_recipe(change);
    size_t offset = draft->body->len;
    g_autoptr(chunk_stack_t) built = NULL;
    if (!stack_builder_build(&draft->builder, &recipe, draft->id, draft->body, &built, err))
        return false;
    struct drafted_stack drafted = {has_row(change) ? change->old->row
                                                    : (struct stack_row){.id = random_id()},
                                    stack_describe(built, draft->id, (uint32_t)offset)};
    size_t plain_bytes = drafted.record.plain_bytes;
    if (!change->old && change->may_stay_in_packs &&
        built->len > plain_bytes - plain_bytes / SAVING_DIVISOR) {
        g_string_truncate(draft->body, offset);
        for (size_t i = 0; i < change->addition_count; i++)
            extent_draft_pass_over(draft, &change->additions[i].sha, change->additions[i].sketch);
        return true;
    }
    draft->crc = crc_32c(draft->crc, slice_skip(slice_of_string(draft->body), offset));
    codec_put_fixed(draft->stack_ids, drafted.old.id, 8);
    g_array_append_val(draft->stacks, drafted);
    place_chunks(draft, change, drafted.old.id, built);
    return true;
}

bool extent_draft_is_full(const struct extent_draft *draft) {
    return draft->body->len >= EXTENT_FULL_BYTES || draft->stacks->len >= EXTENT_STACKS_MAX ||
           draft->placings->len >= PLACINGS_FULL;
}

static void add_waste(struct decision *decision, struct cluster *cluster, uint64_t extent,
                      uint64_t bytes) {
    struct slice key = key_by_id(decision->arena, FAMILY_WASTE, extent);
    struct counters dead = {{[WASTE_DEAD_BYTES] = bytes}};
    struct counters since = {{[WASTE_INVERTED_TS] = ~cluster_now(cluster)}};
    txn_sum(decision->txn, key, counters_encode(decision->arena, &dead));
    txn_max(decision->txn, key, counters_encode(decision->arena, &since));
}

/* Makes the stack's old bytes waste. Sets *deaths to the chunks that died since it was loaded. */
static bool leave_old_place(struct decision *decision, const struct extent_draft *draft,
                            const struct stack_row *old, uint32_t *deaths, struct error *err) {
    struct row row;
    struct stack_record now = {0};
    if (!decision_read(decision, key_by_id(decision->arena, FAMILY_STACK, old->id), &row, err) ||
        (row.value.ptr && !stack_record_decode(row.value, &now, err)))
        return false;
    if (!stack_place_equal(now.place, old->record.place))
        return error_set(err, ERR_SOURCE_CHANGED, "another node has moved a stack");
    *deaths = now.dead_chunks - old->record.dead_chunks;
    add_waste(decision, draft->replicas->cluster, now.place.extent,
              now.place.len - stack_record_dead_bytes(&now));
    return true;
}

static bool declare_stack(struct decision *decision, const struct extent_draft *draft,
                          const struct drafted_stack *drafted, struct error *err) {
    struct slice key = key_by_id(decision->arena, FAMILY_STACK, drafted->old.id);
    struct stack_record record = drafted->record;
    uint32_t deaths = 0;
    if (!drafted->old.record.place.extent)
        txn_check(decision->txn, key, VERSIONSTAMP_ABSENT);
    else if (!leave_old_place(decision, draft, &drafted->old, &deaths, err))
        return false;
    if (!record.place.extent) {
        txn_delete(decision->txn, key);
        return true;
    }
    record.dead_chunks = MIN(deaths, record.chunks);
    txn_set(decision->txn, key, stack_record_encode(decision->arena, &record));
    if (deaths)
        add_waste(decision, draft->replicas->cluster, draft->id, stack_record_dead_bytes(&record));
    return true;
}

static bool decide_commit(struct decision *decision, void *context, struct error *err) {
    const struct extent_draft *draft = context;
    if (draft->body->len &&
        extent_is_small(draft->body->len, draft->stack_ids->len / sizeof(uint64_t)))
        txn_set(decision->txn, key_by_id(decision->arena, FAMILY_WASTE, draft->id), EMPTY_VALUE);
    for (size_t i = 0; i < draft->stacks->len; i++)
        if (!declare_stack(decision, draft, &g_array_index(draft->stacks, struct drafted_stack, i),
                           err))
            return false;
    for (size_t i = 0; i < draft->placings->len; i++) {
        const struct placing *placing = &g_array_index(draft->placings, struct placing, i);
        txn_place(decision->txn, &placing->sha, placing->from_stack, &placing->home);
    }
    return true;
}

bool extent_draft_commit(struct extent_draft *draft, struct error *err) {
    /* The CRC was made as each stack was verified, so it shows memory that has gone bad since. */
    if (crc_32c(0, slice_of_string(draft->body)) != draft->crc) {
        begin_extent(draft);
        return error_set(err, ERR_INTERNAL, "an extent has changed in memory");
    }
    struct extent_record record = {draft->generation, .layout = draft->replaced,
                                   .stack_ids = slice_of_string(draft->stack_ids)};
    bool succeeded =
        draft->body->len
            ? extent_write(draft->replicas, draft->id, record, slice_of_string(draft->body),
                           decide_commit, draft, err)
            : cluster_transact_as_is(draft->replicas->cluster, decide_commit, draft, err);
    *draft->written_bytes += succeeded ? draft->body->len : 0;
    begin_extent(draft);
    return succeeded;
}
