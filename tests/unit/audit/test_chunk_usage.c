/* Sorting the chunks on disk by what keeps them there. */
#include "src/audit/chunk_usage.h"
#include "tests/unit/support/client.h"

enum {
    OBJECTS = 1200,
    OBJECT_BYTES = 2 * KIB,
    STORED_BYTES = OBJECT_BYTES + RECORD_HEADER_SIZE,
};

static struct chunk_usage measure(size_t exact_chunks_max) {
    struct chunk_usage chunk_usage;
    assert_ok(chunk_usage_measure(&node.storage.replicas, exact_chunks_max, NULL, &chunk_usage,
                                  &problem));
    return chunk_usage;
}

NODE_TEST(a_sample_is_near_the_exact_shares) {
    for (uint32_t i = 0; i < OBJECTS; i++) {
        const char *key = arena_printf(&scratch, "%u", i);
        put(key, noise(i, OBJECT_BYTES));
        if (i % 3 == 0)
            delete_key(key);
        else
            put(arena_printf(&scratch, "copy of %u", i), noise(i, OBJECT_BYTES));
    }
    size_t live = OBJECTS * 2 / 3;
    struct chunk_usage exact = measure(OBJECTS);
    ck_assert(!exact.is_sampled);
    ck_assert_uint_eq(exact.stored_bytes[CHUNK_USE_LIVE], live * STORED_BYTES);
    ck_assert_uint_eq(exact.stored_bytes[CHUNK_USE_GRACE], live / 2 * STORED_BYTES);
    ck_assert_uint_eq(exact.savings.deduplication_bytes, live * OBJECT_BYTES);

    struct chunk_usage sampled = measure(OBJECTS / 2);
    ck_assert(sampled.is_sampled);
    ck_assert_double_eq_tol((double)sampled.stored_bytes[CHUNK_USE_LIVE] /
                                (double)sampled.stored_bytes[CHUNK_USE_GRACE],
                            2, 0.3);
    ck_assert_double_eq_tol((double)sampled.savings.deduplication_bytes /
                                (double)exact.savings.deduplication_bytes,
                            1, 0.1);
}

NODE_TEST(what_is_on_its_way_in_or_out_has_its_own_share) {
    put("released", noise(1, SEVERAL_BATCHES));
    delete_key("released");
    anchor(some_chunk(2));
    g_autoptr(attempt_t) attempt = begin_put("running", noise(3, SEVERAL_BATCHES));
    struct chunk_usage chunk_usage = measure(CHUNK_USAGE_EXACT_MAX);
    ck_assert_uint_ge(chunk_usage.stored_bytes[CHUNK_USE_RELEASING], SEVERAL_BATCHES);
    ck_assert_uint_ge(chunk_usage.stored_bytes[CHUNK_USE_UPLOADS], MIB);
    ck_assert_uint_eq(chunk_usage.stored_bytes[CHUNK_USE_ORPHANS], ONE_CHUNK + RECORD_HEADER_SIZE);
    ck_assert_uint_eq(chunk_usage.stored_bytes[CHUNK_USE_LIVE], 0);
}
