/* The builder, the layering and the decoder, on random histories of versions. */
#include "src/chunk/chunker.h"
#include "src/extent/stack_builder.h"
#include "src/extent/stack_decoder.h"
#include "tests/unit/support/near_copies.h"

enum {
    EXTENT_ID = 9
};

enum content {
    PROSE,
    NOISE,
    ZEROS,
    HALF_NOISE,
};

static const struct shape {
    enum content content;
    bool moves_cuts;
    size_t len;
    size_t chunk_min;
    size_t chunk_max;
    size_t edit_stride; /* With 0, a version has nothing in common with the last. */
    size_t versions;    /* The history ends earlier if the stack is full. */
} shapes[] = {
    /* Small enough to damage every byte of. */
    {PROSE, true, 1500, 400, 600, 300, 3},
    {NOISE, false, 1500, 400, 600, 300, 3},
    {NOISE, false, 1500, 300, 400, 1500, 3},
    /* Edits everywhere, in few places, and with moved cuts. */
    {PROSE, false, 64 * KIB, 8 * KIB, 24 * KIB, KIB, 8},
    {NOISE, false, 64 * KIB, 8 * KIB, 24 * KIB, KIB, 8},
    {PROSE, false, 96 * KIB, 4 * KIB, 12 * KIB, 48 * KIB, 8},
    {NOISE, false, 96 * KIB, 4 * KIB, 12 * KIB, 48 * KIB, 8},
    {PROSE, true, 64 * KIB, KIB, 32 * KIB, 2 * KIB, 8},
    {HALF_NOISE, true, 64 * KIB, KIB, 32 * KIB, 2 * KIB, 8},
    {ZEROS, true, 64 * KIB, 8 * KIB, 24 * KIB, 16 * KIB, 8},
    /* The top overflows. */
    {PROSE, true, 300 * KIB, CHUNK_MIN, CHUNK_MAX, 0, 5},
    /* These reach STACK_CHUNKS_MAX. */
    {PROSE, true, 600, 1, 40, 50, 100},
    {NOISE, true, 8 * KIB, 200, 300, 0, 100},
    /* These reach STACK_PLAIN_MAX, the first with versions too large for one layer. */
    {PROSE, false, (size_t)9 * CHUNK_MAX, CHUNK_MAX, CHUNK_MAX, 4 * KIB, 100},
    {NOISE, false, LAYER_PLAIN_MAX, CHUNK_MAX, CHUNK_MAX, 0, 100},
};

enum {
    SMALL_SHAPES = 3
};

/* The distinct chunks of all versions, the oldest first. */
static struct {
    size_t count;
    size_t bytes;
    struct stack_addition chunks[STACK_CHUNKS_MAX];
    size_t version_count;
    size_t starts[STACK_CHUNKS_MAX + 1]; /* Each version's first chunk, and then the count. */
} history;

static struct stack_builder builder;

static void release_builder(void) {
    stack_builder_release(&builder);
}

#define STACK_TEST(name, times) TEST_WITH(name, .runs = (times), .tear_down = release_builder)
#define SHAPE_TEST(name) STACK_TEST(name, G_N_ELEMENTS(shapes))

static struct slice any_content(enum content content, size_t len) {
    if (content == ZEROS)
        return slice_at(arena_zeroed(&scratch, len), len);
    size_t noise_len = content == NOISE ? len : content == HALF_NOISE ? len / 2 : 0;
    struct slice start = any_bytes(noise_len);
    return arena_join(&scratch, start, prose((uint32_t)any_below(UINT32_MAX), len - noise_len));
}

static size_t find_in_history(const struct sha256 *sha) {
    size_t index = 0;
    while (index < history.count && !sha256_equal(&history.chunks[index].sha, sha))
        index++;
    return index;
}

/* Returns false if the stack is full. */
static bool add_to_history(struct slice bytes, bool *starts_version) {
    struct sha256 sha = sha256_of(bytes);
    if (find_in_history(&sha) < history.count)
        return true;
    if (history.count == STACK_CHUNKS_MAX || history.bytes + bytes.len > STACK_PLAIN_MAX)
        return false;
    history.chunks[history.count++] =
        (struct stack_addition){sha, bytes, .starts_batch = *starts_version};
    history.bytes += bytes.len;
    history.version_count += *starts_version;
    history.starts[history.version_count] = history.count;
    *starts_version = false;
    return true;
}

static void make_history(const struct shape *shape) {
    memset(&history, 0, sizeof history);
    struct slice bytes = NO_SLICE;
    size_t sizes[STACK_CHUNKS_MAX] = {0};
    for (size_t version = 0; version < shape->versions; version++) {
        bytes = version && shape->edit_stride ? edit_every(bytes, shape->edit_stride)
                                              : any_content(shape->content, shape->len);
        bool starts_version = true;
        struct slice rest = bytes;
        for (size_t i = 0; rest.len; rest = slice_skip(rest, sizes[i++])) {
            if (version == 0 || shape->moves_cuts)
                sizes[i] = shape->chunk_min + any_below(shape->chunk_max - shape->chunk_min + 1);
            if (!add_to_history(slice_head(rest, sizes[i]), &starts_version))
                return;
        }
    }
}

/* In the scratch arena. A zeroed struct is the stack before the first version. */
struct built {
    struct stack stack;
    struct slice bytes;
    uint32_t offset;
};

static struct slice bytes_at(const struct built *built, size_t position) {
    return history.chunks[find_in_history(&built->stack.chunks[position].sha)].bytes;
}

static void *copy_to_scratch(const void *data, size_t size) {
    return memcpy(arena_alloc(&scratch, size), data, size);
}

static void assert_decodes(const struct built *built) {
    AUTO_STACK_DECODER decoder = {&built->stack, .bytes = built->bytes};
    for (size_t turn = 0, first = any_below(STACK_CHUNKS_MAX); turn < built->stack.chunk_count;
         turn++) {
        size_t position = (first + turn) % built->stack.chunk_count;
        struct slice chunk;
        assert_ok(stack_decoder_chunk(&decoder, position, &chunk, &problem));
        assert_same_bytes(chunk, bytes_at(built, position));
    }
}

/* Keeps some chunks, and adds the versions from `first` to before `end`. Asserts that the result
 * has exactly those, and that its row can be stored. */
static struct built rebuild(const struct built *old, struct chunk_set kept, size_t first,
                            size_t end) {
    struct stack_recipe recipe = {old->bytes.ptr ? &old->stack : NULL, old->bytes, kept,
                                  history.chunks + history.starts[first],
                                  history.starts[end] - history.starts[first]};
    struct built built = {.offset = (uint32_t)any_below(10)};
    g_autoptr(GString) extent = g_string_new_len("0123456789", built.offset);
    g_autoptr(chunk_stack_t) stack = NULL;
    assert_ok(stack_builder_build(&builder, &recipe, EXTENT_ID, extent, &stack, &problem));
    built.bytes = arena_copy(&scratch, slice_skip(slice_of_string(extent), built.offset));
    built.stack = *stack;
    built.stack.chunks = copy_to_scratch(stack->chunks, stack->chunk_count * sizeof *stack->chunks);
    built.stack.layers = copy_to_scratch(stack->layers, stack->layer_count * sizeof *stack->layers);

    ck_assert_uint_eq(stack->len, built.bytes.len);
    ck_assert_uint_eq(stack->chunk_count, chunk_set_count(kept) + recipe.addition_count);
    const struct stack_chunk *next = stack->chunks;
    FOR_EACH_CHUNK(position, kept) {
        ck_assert_ptr_nonnull(old->stack.chunks);
        ck_assert(sha256_equal(&next++->sha, &old->stack.chunks[position].sha));
    }
    for (size_t i = 0; i < recipe.addition_count; i++)
        ck_assert(sha256_equal(&next++->sha, &recipe.additions[i].sha));
    assert_decodes(&built);
    struct stack_record row = stack_describe(stack, EXTENT_ID, built.offset);
    assert_ok(stack_record_decode(stack_record_encode(&scratch, &row), &row, &problem));
    return built;
}

static struct built build_all(void) {
    return rebuild(&(struct built){0}, (struct chunk_set){0}, 0, history.version_count);
}

static struct chunk_set chunks_of_version(const struct built *built, size_t version) {
    struct chunk_set chunks = {0};
    for (size_t index = history.starts[version]; index < history.starts[version + 1]; index++) {
        size_t position = stack_find(&built->stack, &history.chunks[index].sha);
        if (position < STACK_CHUNKS_MAX)
            chunk_set_add(&chunks, position);
    }
    return chunks;
}

static struct chunk_set all_but_version(const struct built *built, size_t version) {
    return chunk_set_without(stack_all_chunks(&built->stack), chunks_of_version(built, version));
}

static struct built drop_version(const struct built *built, size_t version) {
    return rebuild(built, all_but_version(built, version), 0, 0);
}

static struct slice frame_of(const struct built *built, const struct stack_layer *layer) {
    return slice_head(slice_skip(built->bytes, layer->frame_offset), layer->frame_len);
}

static bool is_top(const struct built *built, const struct stack_layer *layer) {
    return chunk_set_is_within(layer->chunks, stack_top_chunks(&built->stack));
}

static void assert_lower_frames_copied(const struct built *old, struct chunk_set kept,
                                       const struct built *built) {
    for (size_t i = 0; i < old->stack.layer_count; i++) {
        const struct stack_layer *layer = &old->stack.layers[i];
        if (is_top(old, layer) || !chunk_set_is_within(layer->chunks, kept))
            continue;
        const struct sha256 *sha = &old->stack.chunks[chunk_set_next(layer->chunks, 0)].sha;
        const struct stack_layer *copy =
            &built->stack.layers[built->stack.chunks[stack_find(&built->stack, sha)].layer];
        ck_assert_uint_eq(copy->crc, layer->crc);
        assert_same_bytes(frame_of(built, copy), frame_of(old, layer));
    }
}

struct reading {
    struct slice bytes;
    size_t end; /* Of the furthest read. */
};

static bool read_stack(void *context, uint32_t offset, char *out, size_t len,
                       struct error *err G_GNUC_UNUSED) {
    struct reading *reading = context;
    ck_assert_uint_le(offset + len, reading->bytes.len);
    memcpy(out, reading->bytes.ptr + offset, len);
    reading->end = MAX(reading->end, offset + len);
    return true;
}

/* Of a version that is too large for one layer, this holds for the last chunk. */
static void assert_newest_is_on_top(const struct built *built, size_t version) {
    struct chunk_set newest = chunks_of_version(built, version);
    if (stack_plain_bytes(&built->stack, newest) > LAYER_PLAIN_MAX) {
        newest = (struct chunk_set){0};
        chunk_set_add(&newest, built->stack.chunk_count - 1);
    }
    ck_assert(chunk_set_is_within(newest, stack_top_chunks(&built->stack)));
    struct reading reading = {.bytes = built->bytes};
    AUTO_STACK_DECODER decoder = {&built->stack, .read = read_stack, .context = &reading};
    FOR_EACH_CHUNK(position, newest) {
        struct slice chunk;
        assert_ok(stack_decoder_chunk(&decoder, position, &chunk, &problem));
        assert_same_bytes(chunk, bytes_at(built, position));
    }
    ck_assert_uint_le(reading.end, stack_describe(&built->stack, EXTENT_ID, 0).top_bytes);
}

/* The top is left out, since it may have been compressed with another effort. */
static void assert_same_layers(const struct built *got, const struct built *wanted) {
    ck_assert(chunk_set_equal(stack_top_chunks(&got->stack), stack_top_chunks(&wanted->stack)));
    for (size_t position = 0; position < wanted->stack.chunk_count; position++) {
        const struct stack_layer *a = &got->stack.layers[got->stack.chunks[position].layer];
        const struct stack_layer *b = &wanted->stack.layers[wanted->stack.chunks[position].layer];
        ck_assert(is_top(wanted, b) ||
                  (chunk_set_equal(a->chunks, b->chunks) && chunk_set_equal(a->prefix, b->prefix)));
    }
}

SHAPE_TEST(versions_one_at_a_time_get_the_layers_of_all_at_once) {
    make_history(&shapes[_i]);
    struct built nightly = {0};
    for (size_t version = 0; version < history.version_count; version++) {
        struct built old = nightly;
        nightly = rebuild(&old, stack_all_chunks(&old.stack), version, version + 1);
        assert_lower_frames_copied(&old, stack_all_chunks(&old.stack), &nightly);
        assert_newest_is_on_top(&nightly, version);
    }
    struct built at_once = build_all();
    ck_assert_ptr_nonnull(nightly.stack.chunks);
    assert_same_layers(&nightly, &at_once);
    ck_assert(shapes[_i].versions < 100 || history.count == STACK_CHUNKS_MAX ||
              history.bytes == STACK_PLAIN_MAX);
}

SHAPE_TEST(dropping_the_oldest_copies_the_other_frames) {
    make_history(&shapes[_i]);
    struct built built = build_all();
    for (size_t version = 0; version < MIN(history.version_count - 1, 3); version++) {
        struct built old = built;
        built = drop_version(&old, version);
        assert_lower_frames_copied(&old, all_but_version(&old, version), &built);
        assert_newest_is_on_top(&built, history.version_count - 1);
    }
}

enum death {
    NONE_DIES,
    OLDEST_DIES,
    MIDDLE_DIES,
    NEWEST_DIES,
    TOP_DIES,
    SOME_DIE,
    ALL_BUT_ONE_DIE,
    ALL_DIE,
    DEATHS
};

/* The stack has been given that many versions. */
static struct chunk_set find_survivors(const struct built *built, enum death death,
                                       size_t versions) {
    struct chunk_set all = stack_all_chunks(&built->stack);
    struct chunk_set some = {0};
    switch (death) {
    case OLDEST_DIES:
        return all_but_version(built, 0);
    case MIDDLE_DIES:
        return all_but_version(built, versions / 2);
    case NEWEST_DIES:
        return all_but_version(built, versions - 1);
    case TOP_DIES:
        return chunk_set_without(all, stack_top_chunks(&built->stack));
    case SOME_DIE:
        FOR_EACH_CHUNK(position, all) {
            if (any_below(4))
                chunk_set_add(&some, position);
        }
        return some;
    case ALL_BUT_ONE_DIE:
        chunk_set_add(&some, any_below(built->stack.chunk_count));
        return some;
    default:
        return death == ALL_DIE ? some : all;
    }
}

SHAPE_TEST(whatever_dies_the_rest_decodes) {
    make_history(&shapes[_i]);
    struct built built = build_all();
    for (enum death death = 0; death < DEATHS; death++) {
        struct chunk_set kept = find_survivors(&built, death, history.version_count);
        if (chunk_set_count(kept))
            rebuild(&built, kept, 0, 0);
    }
}

SHAPE_TEST(versions_come_while_chunks_die) {
    for (size_t bytes = 0, round = 0; bytes < 2 * MIB && round < 6; round++) {
        make_history(&shapes[_i]);
        bytes += history.bytes;
        struct built built = rebuild(&(struct built){0}, (struct chunk_set){0}, 0, 1);
        for (size_t first = 1, end; first < history.version_count; first = end) {
            struct chunk_set kept = find_survivors(&built, any_below(DEATHS), first);
            end = first + (chunk_set_count(kept) ? any_below(3) : 1);
            end = MIN(end, history.version_count);
            built = rebuild(&built, kept, first, end);
            if (end > first)
                assert_newest_is_on_top(&built, end - 1);
        }
    }
}

/* Versions of one chunk, each with a secret of its own. */
static void make_secrets(struct slice *secrets, size_t count) {
    struct slice common = any_bytes(CHUNK_MIN);
    for (size_t i = 0; i < count; i++) {
        secrets[i] = any_bytes(64);
        add_to_history(arena_join(&scratch, secrets[i], common), &(bool){true});
    }
}

static bool contains(const struct built *built, struct slice secret) {
    return memmem(built->bytes.ptr, built->bytes.len, secret.ptr + 8, secret.len - 16) != NULL;
}

STACK_TEST(a_dead_chunk_leaves_no_byte_and_costs_the_others_little, 1) {
    struct slice secrets[10];
    make_secrets(secrets, G_N_ELEMENTS(secrets));
    struct built built = build_all();
    ck_assert_uint_lt(built.bytes.len, CHUNK_MIN + 3 * KIB);
    for (size_t version = 0; version < G_N_ELEMENTS(secrets); version++) {
        struct built rest = drop_version(&built, version);
        ck_assert(contains(&built, secrets[version]) && !contains(&rest, secrets[version]));
        ck_assert_uint_lt(rest.bytes.len, built.bytes.len);
    }
}

static struct chunk_set find_decodable(const struct built *built, const struct slice *known) {
    AUTO_STACK_DECODER decoder = {&built->stack, built->bytes, .known = known};
    struct chunk_set decodable = {0};
    for (size_t position = 0; position < built->stack.chunk_count; position++) {
        struct slice chunk;
        if (stack_decoder_chunk(&decoder, position, &chunk, &problem)) {
            assert_same_bytes(chunk, bytes_at(built, position));
            chunk_set_add(&decodable, position);
        } else if (problem.code != ERR_CORRUPT) {
            ck_abort_msg("%s", problem.cause);
        }
    }
    return decodable;
}

static void flip(const struct built *built, size_t at, uint8_t bits) {
    ((uint8_t *)built->bytes.ptr)[at] ^= bits;
}

/* Returns those chunks. */
static struct chunk_set assert_intact_chunks_decode(const struct built *built) {
    struct chunk_set intact = stack_intact_chunks(&built->stack, built->bytes);
    struct chunk_set all = stack_all_chunks(&built->stack);
    ck_assert(chunk_set_equal(intact, find_decodable(built, NULL)) &&
              chunk_set_equal(intact, stack_verified_chunks(&built->stack, built->bytes, all)));
    return intact;
}

STACK_TEST(any_flipped_byte_is_found, SMALL_SHAPES) {
    make_history(&shapes[_i]);
    struct built built = build_all();
    for (size_t at = 0; at < built.bytes.len; at++) {
        uint8_t bits = (uint8_t)(1 + any_below(UINT8_MAX));
        flip(&built, at, bits);
        if (at < built.stack.header_len)
            ck_assert_ptr_null(stack_parse(built.bytes, EXTENT_ID, built.offset));
        else
            ck_assert_uint_lt(chunk_set_count(assert_intact_chunks_decode(&built)), history.count);
        flip(&built, at, bits);
    }
}

STACK_TEST(a_stack_that_is_cut_short_keeps_its_upper_layers, SMALL_SHAPES) {
    make_history(&shapes[_i]);
    struct built built = build_all();
    size_t below = 0;
    for (size_t i = built.stack.layer_count; i-- > 0;) {
        const struct stack_layer *layer = &built.stack.layers[i];
        below += chunk_set_count(layer->chunks);
        built.bytes.len = layer->frame_offset + any_below(layer->frame_len);
        ck_assert_uint_eq(chunk_set_count(assert_intact_chunks_decode(&built)),
                          history.count - below);
    }
}

SHAPE_TEST(known_chunks_stand_in_for_a_damaged_layer) {
    make_history(&shapes[_i]);
    struct built built = build_all();
    for (int round = 0; round < 3; round++) {
        const struct stack_layer *layer =
            &built.stack.layers[round ? any_below(built.stack.layer_count) : 0];
        size_t at = layer->frame_offset + any_below(layer->frame_len);
        flip(&built, at, 1);
        struct chunk_set intact = assert_intact_chunks_decode(&built);
        ck_assert(chunk_set_equal(chunk_set_without(intact, layer->chunks), intact));
        struct slice known[STACK_CHUNKS_MAX] = {0};
        FOR_EACH_CHUNK(position, layer->chunks) {
            known[position] = bytes_at(&built, position);
        }
        ck_assert_uint_eq(chunk_set_count(find_decodable(&built, known)), history.count);
        flip(&built, at, 1);
    }
}

static void assert_build_fails(const struct stack_recipe *recipe) {
    g_autoptr(GString) extent = g_string_new("before");
    struct stack *stack = NULL;
    assert_fails(stack_builder_build(&builder, recipe, EXTENT_ID, extent, &stack, &problem),
                 ERR_CORRUPT);
    assert_same_bytes(slice_of_string(extent), SLICE("before"));
}

STACK_TEST(damage_is_never_carried_into_a_new_stack, SMALL_SHAPES) {
    make_history(&shapes[_i]);
    struct built old = rebuild(&(struct built){0}, (struct chunk_set){0}, 0, 2);
    struct stack_recipe recipe = {&old.stack, old.bytes, stack_all_chunks(&old.stack),
                                  .additions = history.chunks + history.starts[2]};
    for (recipe.addition_count = 0; recipe.addition_count <= 1; recipe.addition_count++) {
        for (size_t i = 0; i < old.stack.layer_count; i++) {
            flip(&old, old.stack.layers[i].frame_offset, 1);
            assert_build_fails(&recipe);
            flip(&old, old.stack.layers[i].frame_offset, 1);
        }
    }
}

STACK_TEST(a_chunk_that_does_not_match_its_name_is_refused, SMALL_SHAPES) {
    make_history(&shapes[_i]);
    for (size_t i = 0; i < history.count; i++) {
        history.chunks[i].sha.bytes[0] ^= 1;
        assert_build_fails(
            &(struct stack_recipe){.additions = history.chunks, .addition_count = history.count});
        history.chunks[i].sha.bytes[0] ^= 1;
    }
}
