/* A whole node, from the first write to the last byte returned. */
#include "src/chunk/chunker.h"
#include "tests/unit/support/client.h"

static const size_t sizes[] = {
    0, 1, INLINE_BYTES_MAX, INLINE_BYTES_MAX + 1, CHUNK_MAX + 1, 2 * MIB, SEVERAL_BATCHES,
};

NODE_TEST_TIMES(an_object_is_stored_reopened_and_given_back, G_N_ELEMENTS(sizes)) {
    struct slice bytes = any_bytes(sizes[_i]);
    put("key", bytes);
    assert_object("key", bytes);
    ck_assert_int_eq(chunk_store_stats(node.chunk_store).chunks > 0, bytes.len > INLINE_BYTES_MAX);
    node_restart();
    collect_all();
    assert_object("key", bytes);
    assert_counts_match();

    delete_key("key");
    assert_no_object("key");
    collect_all();
    assert_nothing_left();
    node_restart();
    assert_nothing_left();
}

NODE_TEST(repeated_bytes_are_stored_once) {
    struct slice bytes = noise(1, SEVERAL_BATCHES);
    put("first", bytes);
    uint64_t stored_bytes = chunk_store_stats(node.chunk_store).stored_bytes;
    put("second", bytes);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).stored_bytes, stored_bytes);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).deduplicated_bytes, bytes.len);
    delete_key("first");
    collect_all();
    assert_object("second", bytes);
}

NODE_TEST(the_threads_of_collection_start_and_stop) {
    gc_start(node.gc);
    put("kept", noise(1, ONE_CHUNK));
    put("deleted", noise(2, SEVERAL_BATCHES));
    delete_key("deleted");
    collect_all();
    node_restart();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 1);
    assert_object("kept", noise(1, ONE_CHUNK));
}
