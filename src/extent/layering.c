#include "src/extent/layering.h"

enum {
    COVERED_PERCENT = 50
};

static size_t find_batch_end(const struct stack *draft, size_t position) {
    do
        position++;
    while (position < draft->chunk_count && !draft->chunks[position].starts_batch);
    return position;
}

struct chunk_set layering_newer_than(const struct stack *stack, size_t position,
                                     struct chunk_set chunks) {
    struct chunk_set newer = {0};
    size_t batch_end = find_batch_end(stack, position);
    FOR_EACH_CHUNK(other, chunks) {
        if (other >= batch_end)
            chunk_set_add(&newer, other);
    }
    return newer;
}

static bool is_covered(const struct stack *draft, size_t position, struct chunk_set top) {
    const struct sketch *sketch = &draft->chunks[position].sketch;
    struct chunk_set newer = layering_newer_than(draft, position, top);
    uint32_t shared = 0;
    FOR_EACH_CHUNK(other, newer) {
        shared |= sketch_shared(sketch, &draft->chunks[other].sketch);
    }
    return sketch_percent(sketch, shared) >= COVERED_PERCENT;
}

/* Moves the covered chunks into a new layer, and also the oldest if the top is too large. */
static void sink(struct stack *draft, struct chunk_set *top, size_t batch_start) {
    struct chunk_set sunk = {0};
    FOR_EACH_CHUNK(position, *top) {
        if (position < batch_start && is_covered(draft, position, *top))
            chunk_set_add(&sunk, position);
    }
    for (*top = chunk_set_without(*top, sunk); stack_plain_bytes(draft, *top) > LAYER_PLAIN_MAX;
         *top = chunk_set_without(*top, sunk))
        chunk_set_add(&sunk, chunk_set_next(*top, 0));
    if (chunk_set_count(sunk))
        draft->layers[draft->layer_count++] = (struct stack_layer){
            .chunks = sunk, .prefix = layering_newer_than(draft, chunk_set_next(sunk, 0), *top)};
}

/* Cuts a batch that would not fit in one layer into several. */
static void limit_batches(struct stack *draft, size_t first) {
    size_t bytes = 0;
    for (struct stack_chunk *chunk = draft->chunks + first;
         chunk < draft->chunks + draft->chunk_count; chunk++) {
        chunk->starts_batch |= bytes == 0 || bytes + chunk->size > LAYER_PLAIN_MAX;
        bytes = (chunk->starts_batch ? 0 : bytes) + chunk->size;
    }
}

void layering_add(struct stack *draft, size_t first) {
    limit_batches(draft, first);
    struct chunk_set top = {0};
    for (size_t position = 0; position < first; position++)
        if (draft->chunks[position].is_top)
            chunk_set_add(&top, position);
    for (size_t end; first < draft->chunk_count; first = end) {
        end = find_batch_end(draft, first);
        for (size_t position = first; position < end; position++)
            chunk_set_add(&top, position);
        sink(draft, &top, first);
    }
    for (size_t position = 0; position < draft->chunk_count; position++)
        draft->chunks[position].is_top = chunk_set_has(top, position);
}
