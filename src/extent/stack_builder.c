#include "src/extent/stack_builder.h"

#include "src/chunk/compress.h"
#include "src/extent/layering.h"
#include "src/extent/stack_decoder.h"

enum {
    NOT_KEPT = STACK_CHUNKS_MAX,
    POOR_RATIO = 3,
    SIMILAR_PERCENT = 15,
};

struct build {
    struct stack_builder *builder;
    const struct stack_recipe *recipe;
    struct stack_decoder old;
    struct stack *draft; /* As layering.h wants it. */
    struct stack *built; /* The same chunks, with the finished layers. */
    size_t kept_count;
    size_t old_positions[STACK_CHUNKS_MAX]; /* By new position. */
    size_t new_positions[STACK_CHUNKS_MAX]; /* By old position. */
    struct chunk_set encoded;               /* The chunks of the layers that were not copied. */
};

static void build_release(struct build *build) {
    stack_decoder_trim(&build->old);
    stack_unref(build->draft);
    stack_unref(build->built);
}

void stack_builder_release(struct stack_builder *builder) {
    g_clear_pointer(&builder->compressor, compressor_free);
    if (builder->frames)
        g_string_free(g_steal_pointer(&builder->frames), TRUE);
}

static bool load_chunk(struct build *build, size_t position, struct slice *out, struct error *err) {
    if (position < build->kept_count)
        return stack_decoder_chunk(&build->old, build->old_positions[position], out, err);
    *out = build->recipe->additions[position - build->kept_count].bytes;
    return true;
}

/* Returns the new positions of those of the old chunks that are kept. */
static struct chunk_set renumber(const struct build *build, struct chunk_set old_chunks) {
    struct chunk_set chunks = {0};
    FOR_EACH_CHUNK(position, old_chunks) {
        if (build->new_positions[position] != NOT_KEPT)
            chunk_set_add(&chunks, build->new_positions[position]);
    }
    return chunks;
}

static void list_chunks(struct build *build) {
    const struct stack_recipe *recipe = build->recipe;
    struct stack *draft = build->draft;
    bool starts_batch = false;
    for (size_t i = 0; recipe->old && i < recipe->old->chunk_count; i++) {
        starts_batch |= recipe->old->chunks[i].starts_batch;
        build->new_positions[i] = chunk_set_has(recipe->kept, i) ? draft->chunk_count : NOT_KEPT;
        if (build->new_positions[i] == NOT_KEPT)
            continue;
        build->old_positions[draft->chunk_count] = i;
        draft->chunks[draft->chunk_count] = recipe->old->chunks[i];
        draft->chunks[draft->chunk_count++].starts_batch = starts_batch;
        starts_batch = false;
    }
    build->kept_count = draft->chunk_count;
    g_assert(build->kept_count + recipe->addition_count <= STACK_CHUNKS_MAX);
    for (size_t i = 0; i < recipe->addition_count; i++) {
        const struct stack_addition *addition = &recipe->additions[i];
        draft->chunks[draft->chunk_count++] = (struct stack_chunk){
            addition->sha, (uint32_t)addition->bytes.len, addition->starts_batch,
            .sketch = addition->sketch ? *addition->sketch : sketch_of(addition->bytes, NULL)};
    }
}

/* Gives the draft the old layers below the top, without the chunks that go. A layer that loses its
 * oldest chunks keeps only the prefix that is newer than the rest. Returns false if a layer loses
 * part of that. */
static bool keep_lower_layers(struct build *build) {
    const struct stack *old = build->recipe->old;
    for (size_t i = old ? old->layer_count : 0; i-- > 0;) {
        const struct stack_layer *layer = &old->layers[i];
        struct chunk_set chunks = renumber(build, layer->chunks);
        if (old->chunks[chunk_set_next(layer->chunks, 0)].is_top || !chunk_set_count(chunks))
            continue;
        size_t oldest = build->old_positions[chunk_set_next(chunks, 0)];
        struct chunk_set prefix = layering_newer_than(old, oldest, layer->prefix);
        if (!chunk_set_is_within(prefix, build->recipe->kept))
            return false;
        build->draft->layers[build->draft->layer_count++] =
            (struct stack_layer){.chunks = chunks, .prefix = renumber(build, prefix)};
    }
    return true;
}

/* A lower chunk that has no prefix may be next in line for the top. */
static bool keeps_top(const struct build *build) {
    const struct stack *old = build->recipe->old;
    return !old || chunk_set_count(renumber(build, stack_top_chunks(old))) > 0;
}

/* If a newer version has gone, the stack is layered again from its oldest chunk on. Most of the
 * layers come out as they were, and are still copied. */
static bool plan_layers(struct build *build, struct error *err) {
    struct stack *draft = build->draft;
    if (keep_lower_layers(build) && keeps_top(build)) {
        layering_add(draft, build->kept_count);
        return true;
    }
    for (size_t position = 0; position < build->kept_count; position++) {
        struct slice bytes;
        if (!load_chunk(build, position, &bytes, err))
            return false;
        draft->chunks[position].sketch = sketch_of(bytes, NULL);
    }
    draft->layer_count = 0;
    layering_add(draft, 0);
    return true;
}

/* Returns the old layer that has exactly these chunks and needs no other prefix, or NULL. */
static const struct stack_layer *find_same_layer(const struct build *build,
                                                 const struct stack_layer *wanted) {
    size_t first = chunk_set_next(wanted->chunks, 0);
    const struct stack *old = build->recipe->old;
    if (!old || first >= build->kept_count)
        return NULL;
    const struct stack_layer *layer = &old->layers[old->chunks[build->old_positions[first]].layer];
    bool is_same = chunk_set_is_within(layer->chunks, build->recipe->kept) &&
                   chunk_set_is_within(layer->prefix, build->recipe->kept) &&
                   chunk_set_equal(renumber(build, layer->chunks), wanted->chunks) &&
                   chunk_set_equal(renumber(build, layer->prefix), wanted->prefix);
    return is_same ? layer : NULL;
}

static bool copy_if_same(struct build *build, struct stack_layer layer) {
    const struct stack_layer *same = find_same_layer(build, &layer);
    if (!same)
        return false;
    layer.kind = same->kind;
    layer.frame_len = same->frame_len;
    layer.crc = same->crc;
    slice_append(
        build->builder->frames,
        slice_head(slice_skip(build->recipe->old_bytes, same->frame_offset), same->frame_len));
    build->built->layers[build->built->layer_count++] = layer;
    return true;
}

static void add_frame(struct build *build, struct stack_layer layer, struct slice frame) {
    layer.frame_len = (uint32_t)frame.len;
    layer.crc = stack_layer_crc(build->built, &layer, frame);
    slice_append(build->builder->frames, frame);
    build->built->layers[build->built->layer_count++] = layer;
    FOR_EACH_CHUNK(position, layer.chunks) {
        chunk_set_add(&build->encoded, position);
    }
}

/* Each chunk that does not compress is a layer of its own, so that a read checks no other. */
static bool add_plain_layers(struct build *build, struct chunk_set chunks, struct error *err) {
    FOR_EACH_CHUNK(position, chunks) {
        struct stack_layer layer = {.kind = LAYER_PLAIN};
        chunk_set_add(&layer.chunks, position);
        struct slice bytes;
        if (copy_if_same(build, layer))
            continue;
        if (!load_chunk(build, position, &bytes, err))
            return false;
        add_frame(build, layer, bytes);
    }
    return true;
}

/* Appends the chunks at *end, and clears *looks_random unless all of them do. */
static bool gather(struct build *build, struct chunk_set chunks, char **end, bool *looks_random,
                   struct error *err) {
    FOR_EACH_CHUNK(position, chunks) {
        struct slice bytes;
        if (!load_chunk(build, position, &bytes, err))
            return false;
        *end = mempcpy(*end, bytes.ptr, bytes.len);
        *looks_random &= compress_looks_random(bytes);
    }
    return true;
}

/* Most of a store's bytes are in top layers, so those get the thorough search. But on data that
 * shrinks little, that search is slowest and gains only a few percent. It is not worth repeating
 * for a top that each new version replaces. */
static enum compress_effort top_effort(const struct build *build) {
    const struct stack *old = build->recipe->old;
    if (!old || !build->recipe->addition_count)
        return EFFORT_THOROUGH;
    size_t plain_len = stack_plain_bytes(old, old->layers[0].chunks);
    size_t frame_len = old->layers[0].frame_len;
    return frame_len * POOR_RATIO > plain_len ? EFFORT_QUICK : EFFORT_THOROUGH;
}

static bool has_similar_chunks(const struct stack *draft, struct chunk_set chunks) {
    FOR_EACH_CHUNK(position, chunks) {
        const struct sketch *sketch = &draft->chunks[position].sketch;
        for (size_t other = chunk_set_next(chunks, 0); other < position;
             other = chunk_set_next(chunks, other + 1))
            if (sketch_percent(sketch, sketch_shared(sketch, &draft->chunks[other].sketch)) >=
                SIMILAR_PERCENT)
                return true;
    }
    return false;
}

/* A lower layer is mostly long matches, which a quick search finds as well. */
static bool add_layer(struct build *build, struct stack_layer layer, struct error *err) {
    if (!chunk_set_count(layer.chunks) || copy_if_same(build, layer))
        return true;
    size_t prefix_len = stack_plain_bytes(build->draft, layer.prefix);
    size_t plain_len = stack_plain_bytes(build->draft, layer.chunks);
    g_autofree char *buffer = g_malloc(prefix_len + 2 * plain_len);
    char *end = buffer;
    bool looks_random = true;
    if (!gather(build, layer.prefix, &end, &looks_random, err) ||
        !gather(build, layer.chunks, &end, &looks_random, err))
        return false;
    struct compress_plan plan = {prefix_len ? EFFORT_QUICK : top_effort(build),
                                 prefix_len || has_similar_chunks(build->draft, layer.chunks)};
    if (looks_random)
        plan.effort = EFFORT_QUICK;
    struct slice frame =
        compressor_run(build->builder->compressor, plan, slice_at(buffer, prefix_len),
                       slice_at(buffer + prefix_len, plain_len), end);
    if (!frame.ptr)
        return add_plain_layers(build, layer.chunks, err);
    layer.kind = LAYER_ZSTD;
    add_frame(build, layer, frame);
    return true;
}

static bool add_layers(struct build *build, struct error *err) {
    const struct stack *draft = build->draft;
    build->built->chunk_count = draft->chunk_count;
    memcpy(build->built->chunks, draft->chunks, draft->chunk_count * sizeof *draft->chunks);
    const struct stack *old = build->recipe->old;
    if (old && old->chunk_count == build->kept_count && !build->recipe->addition_count) {
        for (size_t i = 0; i < old->layer_count; i++)
            copy_if_same(build, old->layers[i]);
        return true;
    }
    if (!add_layer(build, (struct stack_layer){.chunks = stack_top_chunks(draft)}, err))
        return false;
    for (size_t i = draft->layer_count; i-- > 0;)
        if (!add_layer(build, draft->layers[i], err))
            return false;
    return true;
}

static bool is_as_planned(const struct build *build, const struct stack *parsed,
                          struct slice bytes) {
    if (!parsed || parsed->len != bytes.len || parsed->chunk_count != build->draft->chunk_count)
        return false;
    for (size_t i = 0; i < parsed->chunk_count; i++)
        if (!sha256_equal(&parsed->chunks[i].sha, &build->draft->chunks[i].sha))
            return false;
    return chunk_set_equal(stack_intact_chunks(parsed, bytes), stack_all_chunks(parsed)) &&
           chunk_set_equal(stack_verified_chunks(parsed, bytes, build->encoded), build->encoded);
}

bool stack_builder_build(struct stack_builder *builder, const struct stack_recipe *recipe,
                         uint64_t extent_id, GString *extent, struct stack **out,
                         struct error *err) {
    if (!builder->compressor) {
        builder->compressor = compressor_new();
        builder->frames = g_string_new(NULL);
    }
    g_string_truncate(builder->frames, 0);
    AUTO(build_release)
    struct build build = {builder,
                          recipe,
                          {recipe->old, .bytes = recipe->old_bytes},
                          stack_new(),
                          .built = stack_new()};
    list_chunks(&build);
    if (!plan_layers(&build, err) || !add_layers(&build, err))
        return false;
    stack_decoder_trim(&build.old);
    size_t offset = extent->len;
    stack_put_header(extent, extent_id, build.built);
    slice_append(extent, slice_of_string(builder->frames));
    struct slice bytes = slice_skip(slice_of_string(extent), offset);
    g_autoptr(chunk_stack_t) parsed = stack_parse(bytes, extent_id, (uint32_t)offset);
    if (!is_as_planned(&build, parsed, bytes)) {
        g_string_truncate(extent, offset);
        return error_set(err, ERR_CORRUPT, "a new stack does not decode to its chunks");
    }
    *out = g_steal_pointer(&parsed);
    return true;
}
