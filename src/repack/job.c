#include "src/repack/job.h"

#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/placement/chunks/replica_read.h"
#include "src/repack/extent_draft.h"

bool repack_job_step(struct repack_job *job, struct error *err) {
    pace_rest();
    return !job->stopping || error_explain(err, ERR_UNAVAILABLE, "The node is shutting down.");
}

static const struct planned_chunk *chunk_at(const struct planned_stack *stack, size_t position) {
    return stack->chunks->pdata[position];
}

static size_t count_bytes(const struct planned_stack *stack) {
    size_t bytes = 0;
    for (size_t i = 0; i < stack->chunks->len; i++)
        bytes += chunk_at(stack, i)->size;
    return bytes;
}

/* Such chunks are passed over without being read again. */
static bool cannot_shrink(const struct planned_stack *stack) {
    for (size_t i = 0; i < stack->chunks->len; i++)
        if (!chunk_at(stack, i)->is_incompressible)
            return false;
    return !stack->has_match;
}

static bool awaits_stack(struct repack_job *job, const struct sha256 *sha) {
    struct count_record count;
    bool is_present;
    struct error ignored;
    return rows_read_count(store_latest(cluster_store(job->replicas->cluster)), sha, &count,
                           &is_present, &ignored) &&
           is_present && !count.home.stack;
}

/* Leaves out the chunks that have been swept, damaged or stacked since the plan was made. */
static bool load_additions(struct repack_job *job, const struct planned_stack *stack,
                           struct arena *arena, struct stack_change *change, struct error *err) {
    struct stack_addition *additions = arena_new(arena, struct stack_addition, stack->chunks->len);
    change->additions = additions;
    AUTO_CHUNK_READER reader = {0};
    uint32_t version = UINT32_MAX;
    for (size_t i = 0; i < stack->chunks->len; i++) {
        const struct planned_chunk *chunk = chunk_at(stack, i);
        struct slice bytes;
        if (!awaits_stack(job, &chunk->sha))
            continue;
        if (!chunk_reader_read_one(job->replicas, &reader, &chunk->sha, &bytes, err)) {
            if (err->code != ERR_CORRUPT)
                return false;
        } else if (bytes.len == chunk->size) {
            additions[change->addition_count++] = (struct stack_addition){
                chunk->sha, arena_copy(arena, bytes), chunk->version != version, &chunk->sketch};
            version = chunk->version;
        }
    }
    return true;
}

/* The stack may have changed since the plan was made. */
static bool can_take(const struct old_stack *old, const struct planned_stack *stack) {
    return stack_copy_is_whole(&old->copy) &&
           chunk_set_count(old->alive) + stack->chunks->len <= STACK_CHUNKS_MAX &&
           stack_plain_bytes(old->copy.stack, old->alive) + count_bytes(stack) <= STACK_PLAIN_MAX;
}

static bool write_stack(struct repack_job *job, struct extent_draft *draft,
                        const struct planned_stack *stack, struct error *err) {
    if (!job->moves_everything && cannot_shrink(stack)) {
        for (size_t i = 0; i < stack->chunks->len; i++)
            extent_draft_pass_over(draft, &chunk_at(stack, i)->sha, &chunk_at(stack, i)->sketch);
        return true;
    }
    AUTO_ARENA arena = {0};
    AUTO_OLD_STACK old = {0};
    struct stack_change change = {.may_stay_in_packs = !job->moves_everything};
    if (!load_additions(job, stack, &arena, &change, err))
        return false;
    struct error failure;
    if (stack->id && old_stack_load(job->replicas, stack->id, &old, &failure) &&
        can_take(&old, stack))
        change.old = &old;
    /* One bad chunk must not hold up the rest of the bucket. It stays in its pack for the scrub. */
    if (change.addition_count && !extent_draft_add(draft, &change, &failure))
        log_error("repack: some chunks stay in their packs: %s", failure.cause);
    return true;
}

bool repack_job_carry_out(struct repack_job *job, const struct plan *plan, uint64_t generation,
                          struct error *err) {
    const GPtrArray *stacks = plan_stacks(plan);
    g_autoptr(extent_draft_t) draft =
        extent_draft_new(job->replicas, generation, &job->written_bytes);
    for (size_t i = 0; i < stacks->len; i++) {
        const struct planned_stack *stack = stacks->pdata[i];
        if (!repack_job_step(job, err) ||
            (stack->chunks->len && !write_stack(job, draft, stack, err)) ||
            (extent_draft_is_full(draft) && !extent_draft_commit(draft, err)))
            return false;
        job->job_percent = 100 * i / stacks->len;
    }
    return extent_draft_commit(draft, err);
}
