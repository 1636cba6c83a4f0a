#include "src/repack/plan.h"

#include "src/base/thread/pace.h"
#include "src/chunk/chunker.h"
#include "src/chunk/compress.h"
#include "src/placement/chunks/replica_read.h"

enum {
    PLAN_CHUNKS_FULL = 32768,
    PLAN_STACKS_FULL = 8192,
    /* A new stack takes this much of one version. A read of one byte decodes as much. */
    STRETCH_BYTES = 256 * KIB,
    /* Each batch may be one more layer to decode for the oldest version. */
    BATCHES_MAX = 64,
    RECENT_CHUNKS = 16, /* A stack is compared by this many of its newest chunks. */
    /* The share of a chunk's features that a stack must have. With the first, the chunk looks no
     * further. The last is enough beside a neighbour that has matched. */
    CLOSE_PERCENT = 70,
    MATCH_PERCENT = 35,
    NEIGHBOUR_PERCENT = 15,
};

struct plan {
    struct replicas *replicas;
    uint64_t generation;
    bool takes_everything;
    struct arena arena;
    struct chunk_reader reader;
    GPtrArray *stacks;
    GTree *by_id; /* The values of all three are struct planned_stack. */
    GTree *by_sha;
    GTree *by_feature;
    uint32_t version;
    struct planned_stack *open; /* The new stack that takes this version's unmatched chunks. */
    /* The stack of the last chunk. If that was stacked long ago, only its id is known. */
    struct planned_stack *previous;
    uint64_t previous_id;
};

static int compare_numbers(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void free_stack(void *data) {
    struct planned_stack *stack = data;
    g_ptr_array_unref(stack->chunks);
    g_array_unref(stack->old_sketches);
    g_free(stack);
}

struct plan *plan_new(struct replicas *replicas, uint64_t generation) {
    struct plan *plan = g_new0(struct plan, 1);
    plan->replicas = replicas;
    plan->generation = generation;
    plan->takes_everything = replicas->repacks_everything;
    plan->stacks = g_ptr_array_new_with_free_func(free_stack);
    plan->by_id = g_tree_new(compare_numbers);
    plan->by_sha = g_tree_new(sha256_compare);
    plan->by_feature = g_tree_new(compare_numbers);
    return plan;
}

void plan_free(struct plan *plan) {
    g_tree_unref(plan->by_feature);
    g_tree_unref(plan->by_sha);
    g_tree_unref(plan->by_id);
    g_ptr_array_unref(plan->stacks);
    chunk_reader_release(&plan->reader);
    arena_release(&plan->arena);
    g_free(plan);
}

void plan_begin_version(struct plan *plan) {
    plan->version++;
    plan->open = NULL;
    plan->previous = NULL;
    plan->previous_id = 0;
}

bool plan_is_full(const struct plan *plan) {
    return g_tree_nnodes(plan->by_sha) >= PLAN_CHUNKS_FULL || plan->stacks->len >= PLAN_STACKS_FULL;
}

const GPtrArray *plan_stacks(const struct plan *plan) {
    return plan->stacks;
}

static struct planned_stack *new_stack(struct plan *plan, uint64_t id) {
    struct planned_stack *stack = g_new0(struct planned_stack, 1);
    stack->id = id;
    stack->chunks = g_ptr_array_new();
    stack->old_sketches = g_array_new(FALSE, FALSE, sizeof(struct sketch));
    g_ptr_array_add(plan->stacks, stack);
    return stack;
}

/* A stack that cannot be read gets no sketches, and so matches nothing. */
static struct planned_stack *find_old_stack(struct plan *plan, struct snapshot *snapshot,
                                            uint64_t id) {
    struct planned_stack *stack = g_tree_lookup(plan->by_id, &id);
    if (stack)
        return stack;
    stack = new_stack(plan, id);
    g_tree_insert(plan->by_id, &stack->id, stack);
    struct stack_record record;
    g_autoptr(chunk_stack_t) header = NULL;
    struct error ignored;
    if (!rows_read_stack(snapshot, id, &record, &ignored) ||
        !extent_read_header(plan->replicas, record.place, &header, &ignored))
        return stack;
    for (size_t i = header->chunk_count; i-- > 0;) {
        stack->batch_count += header->chunks[i].starts_batch;
        if (header->chunks[i].is_top && stack->old_sketches->len < RECENT_CHUNKS)
            g_array_append_val(stack->old_sketches, header->chunks[i].sketch);
    }
    /* The dead chunks will be left out, and are taken to be of the average size. */
    stack->chunk_count = record.chunks - record.dead_chunks;
    stack->plain_bytes = record.plain_bytes * stack->chunk_count / record.chunks;
    stack->batch_count = stack->batch_count * stack->chunk_count / record.chunks;
    return stack;
}

static size_t batch_bytes(const struct plan *plan, const struct planned_stack *stack) {
    return stack->last_version == plan->version ? stack->batch_bytes : 0;
}

static bool has_room(const struct plan *plan, const struct planned_stack *stack, size_t size) {
    return stack->chunk_count < STACK_CHUNKS_MAX && stack->plain_bytes + size <= STACK_PLAIN_MAX &&
           batch_bytes(plan, stack) + size <= LAYER_PLAIN_MAX &&
           (stack->batch_count < BATCHES_MAX || stack->last_version == plan->version);
}

/* Returns the percentage of the chunk's features that the stack has, or 0 if it has no room. */
static unsigned rate(const struct plan *plan, const struct planned_stack *stack,
                     const struct planned_chunk *chunk) {
    if (!stack || !has_room(plan, stack, chunk->size))
        return 0;
    uint32_t shared = 0;
    for (size_t i = 0; i < stack->old_sketches->len; i++)
        shared |=
            sketch_shared(&chunk->sketch, &g_array_index(stack->old_sketches, struct sketch, i));
    const GPtrArray *chunks = stack->chunks;
    for (size_t i = chunks->len - MIN(chunks->len, RECENT_CHUNKS); i < chunks->len; i++)
        shared |=
            sketch_shared(&chunk->sketch, &((struct planned_chunk *)chunks->pdata[i])->sketch);
    return sketch_percent(&chunk->sketch, shared);
}

static void add_chunk(struct plan *plan, struct planned_stack *stack, struct planned_chunk *chunk) {
    stack->chunk_count++;
    stack->plain_bytes += chunk->size;
    g_ptr_array_insert(stack->chunks, chunk->version ? -1 : 0, chunk);
    g_tree_insert(plan->by_sha, &chunk->sha, stack);
    if (!chunk->version)
        return;
    stack->batch_bytes = batch_bytes(plan, stack) + chunk->size;
    stack->batch_count += stack->last_version != plan->version;
    stack->last_version = plan->version;
    for (size_t i = 0; i < SKETCH_KEYS && chunk->sketch.keys[i]; i++)
        g_tree_insert(plan->by_feature, &chunk->sketch.keys[i], stack);
}

/* Where a chunk could go. */
struct search {
    struct planned_chunk *chunk;
    uint64_t probes[SKETCH_PROBES];
    struct planned_stack *best;
    unsigned best_percent;
    size_t loose_count; /* Similar chunks that were passed over, and still lie in packs. */
    struct planned_chunk loose[SKETCH_PROBES];
};

static void consider(const struct plan *plan, struct search *search, struct planned_stack *stack) {
    unsigned percent = stack == search->best ? 0 : rate(plan, stack, search->chunk);
    if (percent > search->best_percent) {
        search->best = stack;
        search->best_percent = percent;
    }
}

static void consider_loose(struct plan *plan, struct search *search, const struct sha256 *sha) {
    for (size_t i = 0; i < search->loose_count; i++)
        if (sha256_equal(&search->loose[i].sha, sha))
            return;
    AUTO_CHUNK_READER reader = {0};
    struct slice bytes;
    struct error ignored;
    if (!chunk_reader_read_one(plan->replicas, &reader, sha, &bytes, &ignored))
        return;
    struct planned_chunk loose = {*sha, (uint32_t)bytes.len, .sketch = sketch_of(bytes, NULL)};
    const struct sketch *own = &search->chunk->sketch;
    if (sketch_percent(own, sketch_shared(own, &loose.sketch)) >= NEIGHBOUR_PERCENT)
        search->loose[search->loose_count++] = loose;
}

/* The rows are only hints, so one that cannot be read leads nowhere. */
static void follow_row(struct plan *plan, struct snapshot *snapshot, struct search *search,
                       uint64_t feature) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct sha256 sha;
    struct count_record count;
    struct error ignored;
    if (!row_get(snapshot, sketch_key(&arena, plan->generation, feature), &arena, &row, &ignored) ||
        !row.value.ptr || !sketch_row_decode(row.value, &sha, &ignored) ||
        !rows_read_count(snapshot, &sha, &count, NULL, &ignored))
        return;
    struct planned_stack *planned = g_tree_lookup(plan->by_sha, &sha);
    if (planned)
        consider(plan, search, planned);
    else if (count.home.stack)
        consider(plan, search, find_old_stack(plan, snapshot, count.home.stack));
    else if (count.home.is_examined && count.count)
        consider_loose(plan, search, &sha);
}

static void look_up(struct plan *plan, struct snapshot *snapshot, struct search *search) {
    for (size_t i = 0;
         i < SKETCH_PROBES && search->probes[i] && search->best_percent < CLOSE_PERCENT; i++) {
        struct planned_stack *planned = g_tree_lookup(plan->by_feature, &search->probes[i]);
        if (planned)
            consider(plan, search, planned);
        else
            follow_row(plan, snapshot, search, search->probes[i]);
    }
}

static struct planned_stack *find_open_stack(struct plan *plan, size_t size) {
    if (!plan->open || batch_bytes(plan, plan->open) >= STRETCH_BYTES ||
        !has_room(plan, plan->open, size))
        plan->open = new_stack(plan, 0);
    return plan->open;
}

/* The chunks just before a match were perhaps only missed by the lookup. */
static void extend_backwards(struct plan *plan, struct planned_stack *stack) {
    struct planned_stack *open = plan->open;
    while (open && plan->previous == open && stack != open && open->chunks->len &&
           !open->has_match) {
        struct planned_chunk *last = open->chunks->pdata[open->chunks->len - 1];
        if (rate(plan, stack, last) < MATCH_PERCENT)
            return;
        g_ptr_array_remove_index(open->chunks, open->chunks->len - 1);
        open->chunk_count--;
        open->plain_bytes -= last->size;
        open->batch_bytes -= last->size;
        add_chunk(plan, stack, last);
    }
}

static bool is_good_neighbour(const struct plan *plan, const struct search *search) {
    const struct planned_stack *previous = plan->previous;
    return previous && previous != plan->open && batch_bytes(plan, previous) < STRETCH_BYTES &&
           rate(plan, previous, search->chunk) >= NEIGHBOUR_PERCENT;
}

static struct planned_stack *choose_stack(struct plan *plan, const struct search *search) {
    bool is_match = search->best_percent >= MATCH_PERCENT;
    if (is_match)
        extend_backwards(plan, search->best);
    if (is_match && has_room(plan, search->best, search->chunk->size))
        return search->best;
    return !search->loose_count && is_good_neighbour(plan, search) ? plan->previous : NULL;
}

static void place(struct plan *plan, struct snapshot *snapshot, struct search *search) {
    if (plan->previous_id)
        plan->previous = find_old_stack(plan, snapshot, plan->previous_id);
    consider(plan, search, plan->previous);
    look_up(plan, snapshot, search);
    struct planned_stack *matched = choose_stack(plan, search);
    struct planned_stack *stack = matched ? matched : find_open_stack(plan, search->chunk->size);
    stack->has_match |= matched || search->loose_count;
    add_chunk(plan, stack, search->chunk);
    for (size_t i = 0; i < search->loose_count; i++) {
        if (!has_room(plan, stack, search->loose[i].size))
            break;
        struct planned_chunk *loose = arena_new(&plan->arena, struct planned_chunk, 1);
        *loose = search->loose[i];
        add_chunk(plan, stack, loose);
    }
    plan->previous = stack;
    plan->previous_id = 0;
}

/* Returns whether the chunk is new. If it is not, its stack becomes the previous one. */
static bool is_new(struct plan *plan, struct snapshot *snapshot, const struct chunkref *ref) {
    struct planned_stack *planned = g_tree_lookup(plan->by_sha, &ref->sha);
    struct count_record count = {0};
    struct error ignored;
    if (!planned && (ref->encoding == ENCODING_PLAIN || plan->takes_everything) &&
        rows_read_count(snapshot, &ref->sha, &count, NULL, &ignored) && count.count &&
        !(plan->takes_everything ? count.home.stack : count.home.is_examined))
        return true;
    plan->previous = planned;
    /* A stack holds the chunks of one bucket, and only a sketch row can vouch for that. */
    plan->previous_id = count.home.sketch_keys[0] && count.home.generation == plan->generation
                            ? count.home.stack
                            : 0;
    return false;
}

/* Bytes that look random may still repeat themselves, and nothing has tried zstd on them yet. */
static bool is_incompressible(struct slice bytes) {
    if (!compress_looks_random(bytes))
        return false;
    g_autofree char *scratch = g_malloc(bytes.len);
    return !compress_if_smaller(bytes, scratch).ptr;
}

bool plan_add_run(struct plan *plan, const struct run *run, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(plan->replicas->cluster);
    for (size_t i = 0; i < run->count; i++, pace_rest()) {
        const struct chunkref *ref = &run->chunks[i];
        struct slice bytes;
        if (!is_new(plan, snapshot, ref))
            continue;
        if (!chunk_reader_read_one(plan->replicas, &plan->reader, &ref->sha, &bytes, err)) {
            if (err->code != ERR_CORRUPT)
                return false;
            continue;
        }
        bool is_plain = ref->encoding == ENCODING_PLAIN;
        if ((is_plain && bytes.len != ref->size) || bytes.len > STACKED_CHUNK_MAX)
            continue;
        struct search search = {.chunk = arena_new(&plan->arena, struct planned_chunk, 1)};
        *search.chunk = (struct planned_chunk){ref->sha, (uint32_t)bytes.len, plan->version,
                                               .is_incompressible = is_incompressible(bytes)};
        /* Without a sketch, a chunk that nothing will ever resemble costs no rows. */
        if (is_plain)
            search.chunk->sketch = sketch_of(bytes, search.probes);
        place(plan, snapshot, &search);
    }
    return true;
}
