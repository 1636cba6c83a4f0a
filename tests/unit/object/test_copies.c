/* Copies and ranges: references in place of bytes. */
#include "src/chunk/chunker.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"

static struct slice cut_out(struct slice bytes, struct byte_range range) {
    return slice_head(slice_skip(bytes, range.start), range.len);
}

static const size_t copy_sizes[] = {0, INLINE_BYTES_MAX, INLINE_BYTES_MAX + 1, SEVERAL_BATCHES};

NODE_TEST_TIMES(a_copy_moves_no_bytes_and_outlives_its_source, G_N_ELEMENTS(copy_sizes)) {
    struct slice bytes = noise(1, copy_sizes[_i]);
    put("source", bytes);
    uint64_t disk_bytes = pack_disk_bytes();
    assert_ok(try_copy("source", "target"));
    assert_ok(try_copy("target", "target"));
    ck_assert_uint_eq(pack_disk_bytes(), disk_bytes);
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).deduplicated_bytes, 0);
    delete_key("source");
    collect_all();
    assert_object("target", bytes);
    delete_key("target");
    collect_all();
    assert_nothing_left();
}

/* Around the size of a batch of references, and beyond a page of the releaser. */
static const size_t reference_counts[] = {767, 768, 769, 8000};

NODE_TEST_TIMES(a_copy_of_many_chunks_commits_in_batches, G_N_ELEMENTS(reference_counts)) {
    struct chunk chunk = chunk_of(noise(1, 2 * KIB));
    put("seed", chunk.bytes);
    struct attempt *attempt = begin_put("source", SLICE(""));
    struct chunkref ref = {chunk.sha, 2 * KIB, ENCODING_PLAIN};
    for (size_t i = 0; i < reference_counts[_i]; i++)
        assert_ok(attempt_reference(attempt, &ref, &problem));
    assert_ok(finish_put(attempt, SLICE(""), (struct conditions){0}));
    assert_ok(try_copy("source", "target"));
    ck_assert_uint_eq(read_count(&chunk.sha).count, 1 + 2 * reference_counts[_i]);

    delete_key("source");
    collect_all();
    ck_assert_uint_eq(read_count(&chunk.sha).count, 1 + reference_counts[_i]);
    struct slice found;
    assert_ok(try_get("target", &found));
    ck_assert_uint_eq(found.len, reference_counts[_i] * chunk.bytes.len);
}

NODE_TEST(a_copy_of_a_range_stores_only_the_chunks_that_its_edges_cut) {
    struct slice bytes = noise(1, 3 * MIB);
    put("source", bytes);
    struct chunk_stats before = chunk_store_stats(node.chunk_store);
    struct upload_name upload = create_upload("target");
    struct byte_range range = {1000, 2 * MIB};
    struct copy_source source = {name_of("source"), .range = &range};
    struct part_record record;
    assert_ok(try_copy_part(&source, &upload, 1, &record));
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, before.chunks + 2);

    struct chosen_part part = choose_part(1, cut_out(bytes, range));
    assert_ok(try_complete(upload, &part, 1));
    delete_key("source");
    collect_all();
    assert_object("target", cut_out(bytes, range));
    range.len = 3 * MIB;
    source.name = name_of("target");
    upload = create_upload("other");
    assert_fails(try_copy_part(&source, &upload, 1, &record), ERR_INVALID_RANGE);
}

static void overwrite_source(void) {
    put("source", noise(2, ONE_CHUNK));
}

NODE_TEST(the_last_commit_of_a_copy_checks_its_source) {
    put("source", noise(1, ONE_CHUNK));
    interrupt_at(AFTER_SNAPSHOT, 0, overwrite_source);
    assert_ok(try_copy("source", "target"));
    assert_object("target", noise(2, ONE_CHUNK));
    assert_counts_match();
}

static void delete_source(void) {
    delete_key("source");
}

NODE_TEST(a_copy_onto_itself_does_not_undo_a_delete) {
    put("source", noise(1, ONE_CHUNK));
    interrupt_at(AFTER_SNAPSHOT, 0, delete_source);
    assert_fails(try_copy("source", "source"), ERR_NO_SUCH_KEY);
    collect_all();
    assert_nothing_left();
}

static void assert_ranges_read(const char *key, struct slice bytes) {
    AUTO_DOWNLOAD download = {0};
    assert_ok(open_download(key, &download));
    struct reader *reader = download.reader;
    for (int i = 0; i < 100; i++) {
        struct byte_range range = {.start = any_below(bytes.len)};
        if (i == 0 && bytes.len > SEVERAL_BATCHES)
            range.start = SEVERAL_BATCHES - 1;
        uint64_t wanted_len = 2 + any_below(2 * (uint64_t)CHUNK_MAX);
        range.len = MIN(wanted_len, bytes.len - range.start);
        reader_seek(reader, range);
        struct slice found;
        assert_ok(read_rest(reader, &found));
        assert_same_bytes(found, cut_out(bytes, range));
    }
}

NODE_TEST(any_range_of_any_kind_of_body_reads_back) {
    struct slice bytes = any_bytes(SEVERAL_BATCHES + MIB);
    put("inline", slice_head(bytes, 500));
    put("chunks", bytes);
    struct upload_name upload = create_upload("parts");
    struct chosen_part parts[] = {put_part(&upload, 3, slice_head(bytes, SEVERAL_BATCHES)),
                                  put_part(&upload, 9, slice_skip(bytes, SEVERAL_BATCHES))};
    assert_ok(try_complete(upload, parts, 2));
    assert_ok(try_copy("parts", "copy"));
    assert_ranges_read("inline", slice_head(bytes, 500));
    assert_ranges_read("chunks", bytes);
    assert_ranges_read("parts", bytes);
    assert_ranges_read("copy", bytes);
}
