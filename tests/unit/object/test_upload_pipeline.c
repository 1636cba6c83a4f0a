/* Uploads as a connection feeds them: batches under way on other threads, and small ones together.
 */
#include "src/chunk/chunker.h"
#include "src/object/bucket.h"
#include "tests/unit/support/client.h"

static const struct conditions none;

static bool receive_all(struct attempt *attempt, struct slice bytes, struct checksum *md5) {
    for (size_t at = 0; at < bytes.len; at += 50000)
        if (!attempt_receive(attempt, slice_head(slice_skip(bytes, at), 50000), &problem))
            return false;
    return attempt_end_receiving(attempt, md5, &problem);
}

static struct attempt *begin_upload(const char *key, struct slice bytes) {
    struct attempt *attempt = NULL;
    assert_ok(open_put(name_of(key), &none, SIZE_UNKNOWN, &attempt));
    assert_ok(attempt_receive(attempt, bytes, &problem));
    return attempt;
}

static void upload(const char *key, struct slice bytes) {
    struct attempt *attempt = begin_upload(key, SLICE(""));
    struct checksum md5;
    assert_ok(receive_all(attempt, bytes, &md5));
    struct checksum wanted = fingerprint_of(bytes).md5;
    ck_assert(checksum_equal(&md5, &wanted));
    assert_ok(finish_put(attempt, bytes, none));
}

/* With the first, every batch goes by way of the disk. The last leaves room for three stages. */
static const size_t budgets[] = {512 * KIB, 8 * MIB, 16 * MIB, 128 * MIB};

NODE_TEST_TIMES(an_upload_is_the_same_with_any_number_of_stages, G_N_ELEMENTS(budgets)) {
    struct slice bytes = noise(1, 9 * MIB);
    put("written", bytes);
    uint64_t chunks = chunk_store_stats(node.chunk_store).chunks;
    node.storage.budget.limit = budgets[_i];
    upload("received", bytes);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, chunks);
    ck_assert_uint_eq(budget_used(&node.storage.budget), 0);
    assert_object("received", bytes);
    assert_counts_match();
}

static struct slice stalled_body(uint32_t number) {
    return noise(number, 3 * MIB / 2 + (size_t)number * 1000);
}

NODE_TEST(uploads_that_stall_half_way_keep_nobody_waiting_and_can_all_end) {
    node.storage.budget.limit = 8 * MIB;
    node.storage.budget.patience_ms = 0;
    struct attempt *stalled[24];
    for (uint32_t i = 0; i < G_N_ELEMENTS(stalled); i++)
        stalled[i] =
            begin_upload(arena_printf(&scratch, "%u", i), slice_head(stalled_body(i), MIB));
    upload("bystander", noise(100, 3 * MIB));
    for (uint32_t i = 0; i < G_N_ELEMENTS(stalled); i++) {
        struct checksum md5;
        assert_ok(receive_all(stalled[i], slice_skip(stalled_body(i), MIB), &md5));
        struct checksum wanted = fingerprint_of(stalled_body(i)).md5;
        ck_assert(checksum_equal(&md5, &wanted));
        assert_ok(finish_put(stalled[i], stalled_body(i), none));
        assert_object(arena_printf(&scratch, "%u", i), stalled_body(i));
    }
    assert_counts_match();
}

NODE_TEST(a_batch_that_fails_on_another_thread_fails_the_upload_and_leaves_nothing) {
    struct attempt *attempt = begin_upload("key", noise(1, 7 * MIB));
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    assert_ok(bucket_delete(&node.objects, BUCKET, bucket.record.generation, true, &problem));
    struct checksum md5;
    assert_fails(receive_all(attempt, noise(2, 3 * MIB), &md5), ERR_NO_SUCH_BUCKET);
    attempt_close(attempt);
    collect_all();
    assert_nothing_left();
}

NODE_TEST(an_upload_that_is_dropped_with_batches_under_way_leaves_nothing) {
    struct attempt *attempt = begin_upload("key", noise(1, 7 * MIB));
    attempt_close(attempt);
    collect_all();
    assert_nothing_left();
}

static struct slice small_body(size_t number) {
    /* Some are equal, and some have several chunks. */
    return noise((uint32_t)number % 20, 2000 + number % 20 * 15000);
}

static void *upload_small(void *number) {
    upload(arena_printf(&scratch, "%zu", GPOINTER_TO_SIZE(number)),
           small_body(GPOINTER_TO_SIZE(number)));
    arena_release(&scratch);
    return NULL;
}

NODE_TEST(small_uploads_at_once_each_get_their_own_chunks) {
    GThread *threads[24];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("upload", upload_small, GSIZE_TO_POINTER(i));
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_object(arena_printf(&scratch, "%zu", i), small_body(i));
    assert_counts_match();
}

NODE_TEST(records_that_skip_the_cache_lie_between_others_and_are_replayed) {
    struct chunk bulk[8];
    for (uint32_t i = 0; i < G_N_ELEMENTS(bulk); i++) {
        bulk[i] = chunk_of(noise(10 + i, CHUNK_MAX - i));
        bulk[i].is_bulk = true;
    }
    anchor(some_chunk(1));
    assert_ok(chunk_store_anchor(node.chunk_store, bulk, G_N_ELEMENTS(bulk), 1, &problem));
    anchor(some_chunk(2));
    ck_assert_uint_eq(find_blob(bulk[0]).pack_range.offset % SLAB_ALIGNMENT, 0);
    lose_index();
    for (size_t i = 0; i < G_N_ELEMENTS(bulk); i++)
        ck_assert(chunk_is_readable(&bulk[i].sha));
    for (uint32_t variety = 1; variety <= 2; variety++) {
        struct chunk small = some_chunk(variety);
        ck_assert(chunk_is_readable(&small.sha));
    }
}

static void put_text_after_noise(void) {
    GString *text = g_string_new(NULL);
    for (int line = 0; text->len < MIB; line++)
        g_string_append_printf(text, "line %d of a long report\n", line);
    put("key", arena_join(&scratch, noise(1, MIB / 2), arena_take(&scratch, text)));
}

TEST_WITH(where_no_repack_will_come_text_is_compressed_as_it_lands, .runs = 1,
          .tear_down = node_close) {
    node.holds_format = true;
    node_create();
    put_text_after_noise();
    ck_assert_uint_lt(chunk_store_stats(node.chunk_store).stored_bytes, 3 * MIB / 4);
}
