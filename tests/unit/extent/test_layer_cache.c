/* The cache of headers and decoded layers. */
#include "src/extent/layer_cache.h"
#include "tests/unit/support/unit.h"

static struct layer_cache cache;

static void release_cache(void) {
    layer_cache_release(&cache);
}

#define CACHE_TEST(name) TEST_WITH(name, .runs = 1, .tear_down = release_cache)

static size_t held_bytes;

static void note_freed(void *len) {
    held_bytes -= GPOINTER_TO_SIZE(len);
}

static void put_layer(struct stack_place place, size_t layer, size_t len) {
    static char zeros[LAYER_PLAIN_MAX];
    g_autoptr(GBytes) plain =
        g_bytes_new_with_free_func(zeros, len, note_freed, GSIZE_TO_POINTER(len));
    held_bytes += len;
    layer_cache_put_layer(&cache, place, layer, plain);
}

static size_t cached_len(struct stack_place place, size_t layer) {
    g_autoptr(GBytes) plain = layer_cache_get_layer(&cache, place, layer);
    return plain ? g_bytes_get_size(plain) : 0;
}

static struct stack_place place_at(uint64_t extent, uint64_t offset) {
    return (struct stack_place){extent, .offset = (uint32_t)offset};
}

CACHE_TEST(the_cache_stays_in_its_bound) {
    for (int round = 0; round < 2000; round++) {
        struct stack_place place = place_at(any_below(8), any_below(8));
        put_layer(place, any_below(4), 1 + any_below(LAYER_PLAIN_MAX));
        ck_assert_uint_le(held_bytes, LAYER_CACHE_BYTES);
    }
    ck_assert_uint_gt(held_bytes, LAYER_CACHE_BYTES - 2 * LAYER_PLAIN_MAX);
    release_cache();
    ck_assert_uint_eq(held_bytes, 0);
}

CACHE_TEST(headers_count_against_the_bound) {
    g_autoptr(chunk_stack_t) stack = stack_new();
    stack->chunk_count = STACK_CHUNKS_MAX;
    for (size_t i = 0; i <= LAYER_CACHE_BYTES / (STACK_CHUNKS_MAX * sizeof *stack->chunks); i++)
        layer_cache_put_stack(&cache, place_at(1, i), stack);
    ck_assert_ptr_null(layer_cache_get_stack(&cache, place_at(1, 0)));
}

CACHE_TEST(the_least_recently_used_goes_first) {
    put_layer(place_at(1, 0), 0, 5);
    put_layer(place_at(1, 0), 1, 6);
    for (size_t i = 0; i < LAYER_CACHE_BYTES / LAYER_PLAIN_MAX; i++) {
        put_layer(place_at(2, 0), i, LAYER_PLAIN_MAX);
        ck_assert_uint_eq(cached_len(place_at(1, 0), 0), 5);
    }
    ck_assert_uint_eq(cached_len(place_at(1, 0), 1), 0);
}

CACHE_TEST(an_entry_is_found_only_by_its_extent_offset_and_layer) {
    put_layer(place_at(2, 1), 1, 5);
    ck_assert_uint_eq(cached_len(place_at(2, 1), 1), 5);
    ck_assert_uint_eq(cached_len(place_at(1, 2), 1), 0);
    ck_assert_uint_eq(cached_len(place_at(2, 2), 0), 0);
    ck_assert_uint_eq(cached_len(place_at(3, 1), 0), 0);
    ck_assert_ptr_null(layer_cache_get_stack(&cache, place_at(2, 1)));
}
