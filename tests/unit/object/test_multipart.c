/* Multipart uploads: parts, Complete, Abort and their races. */
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"

static struct upload_name upload;
static struct chosen_part only_part;

static struct slice body(uint32_t variety) {
    return noise(variety, ONE_CHUNK);
}

static void upload_one_part(void) {
    upload = create_upload("key");
    only_part = put_part(&upload, 1, body(1));
}

static void complete(void) {
    assert_ok(try_complete(upload, &only_part, 1));
}

static void abort_upload(void) {
    assert_ok(upload_abort(&node.objects, upload, &problem));
}

static void assert_only_the_object_is_left(struct slice bytes) {
    collect_all();
    assert_object("key", bytes);
    assert_counts_match();
    delete_key("key");
    collect_all();
    assert_nothing_left();
}

NODE_TEST(complete_joins_parts_and_their_checksums_and_moves_no_bytes) {
    struct slice bytes = noise(1, SEVERAL_BATCHES + 1);
    upload = create_upload("key");
    struct chosen_part parts[] = {put_part(&upload, 2, slice_head(bytes, SEVERAL_BATCHES)),
                                  put_part(&upload, PARTS_MAX, slice_skip(bytes, SEVERAL_BATCHES))};
    uint64_t disk_bytes = pack_disk_bytes();
    struct completion completion = {&node.objects,
                                    upload,
                                    .parts = parts,
                                    .part_count = 2,
                                    .checksum = fingerprint_of(bytes).checksum,
                                    .size = bytes.len};
    assert_ok(upload_complete(&completion, &problem));
    ck_assert_uint_eq(pack_disk_bytes(), disk_bytes);
    ck_assert_uint_eq(completion.manifest.fingerprint.md5_parts, 2);
    ck_assert_uint_eq(count_rows(FAMILY_UPLOAD) + count_rows(FAMILY_MARKER), 0);

    struct download download = {0};
    struct part_view view;
    assert_ok(open_download("key", &download));
    assert_ok(reader_find_part(download.reader, 2, &view, &problem));
    ck_assert_uint_eq(view.range.start, SEVERAL_BATCHES);
    ck_assert_uint_eq(view.range.len, 1);
    assert_fails(reader_find_part(download.reader, 3, &view, &problem), ERR_INVALID_PART_NUMBER);
    close_download(&download);
    assert_only_the_object_is_left(bytes);
}

NODE_TEST(complete_refuses_a_wrong_list_and_leaves_the_upload_open) {
    upload_one_part();
    struct chosen_part second = put_part(&upload, 2, body(2));
    struct chosen_part both[] = {only_part, second, only_part};
    assert_fails(try_complete(upload, both, 2), ERR_TOO_SMALL);
    assert_fails(try_complete(upload, both + 1, 2), ERR_INVALID_PART_ORDER);
    struct chosen_part wrong[] = {choose_part(1, body(2)), choose_part(3, body(2))};
    assert_fails(try_complete(upload, wrong, 1), ERR_INVALID_PART);
    assert_fails(try_complete(upload, wrong + 1, 1), ERR_INVALID_PART);
    struct completion completion = {&node.objects,
                                    upload,
                                    .parts = &only_part,
                                    .part_count = 1,
                                    .checksum = fingerprint_of(body(2)).checksum,
                                    .size = SIZE_UNKNOWN};
    assert_fails(upload_complete(&completion, &problem), ERR_BAD_DIGEST);
    complete();
    assert_object("key", body(1));
}

NODE_TEST(an_empty_part_makes_an_empty_object) {
    upload = create_upload("key");
    only_part = put_part(&upload, 1, SLICE(""));
    complete();
    assert_only_the_object_is_left(SLICE(""));
}

NODE_TEST(a_repeated_complete_succeeds_while_its_object_is_there) {
    upload_one_part();
    interrupt_at(AFTER_SNAPSHOT, 0, complete);
    complete();
    assert_interrupted();
    collect_all();
    assert_object("key", body(1));
    put("key", body(2));
    assert_fails(try_complete(upload, &only_part, 1), ERR_NO_SUCH_UPLOAD);
    assert_only_the_object_is_left(body(2));
}

NODE_TEST(an_open_upload_outlasts_every_grace) {
    upload_one_part();
    collect_all();
    complete();
    assert_object("key", body(1));
}

static const size_t part_sizes[] = {ONE_CHUNK, SEVERAL_BATCHES};

NODE_TEST_TIMES(a_replaced_part_is_released, G_N_ELEMENTS(part_sizes)) {
    upload = create_upload("key");
    put_part(&upload, 1, noise(2, part_sizes[_i]));
    only_part = put_part(&upload, 1, body(1));
    ck_assert_uint_eq(node_status().pending_releases, part_sizes[_i] == SEVERAL_BATCHES);
    collect_all();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 1);
    complete();
    assert_only_the_object_is_left(body(1));
}

NODE_TEST_TIMES(a_part_left_out_of_complete_is_released, G_N_ELEMENTS(part_sizes)) {
    upload_one_part();
    put_part(&upload, 2, noise(2, part_sizes[_i]));
    complete();
    collect_all();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 1);
    ck_assert_uint_eq(count_rows(FAMILY_PART), 1);
    assert_only_the_object_is_left(body(1));
}

static void delete_object(void) {
    delete_key("key");
}

NODE_TEST(a_delete_during_the_pruning_of_parts_leaks_nothing) {
    upload_one_part();
    put_part(&upload, 2, body(2));
    complete();
    interrupt_at(AFTER_SNAPSHOT, 1, delete_object);
    run_pass(PASS_RELEASE);
    assert_interrupted();
    collect_all();
    assert_nothing_left();
}

NODE_TEST(abort_releases_every_part) {
    upload_one_part();
    put_part(&upload, 2, noise(2, SEVERAL_BATCHES));
    abort_upload();
    assert_fails(upload_abort(&node.objects, upload, &problem), ERR_NO_SUCH_UPLOAD);
    collect_all();
    assert_nothing_left();
}

static void replace_part(void) {
    put_part(&upload, 1, body(2));
}

NODE_TEST(complete_checks_that_no_part_was_replaced) {
    upload_one_part();
    interrupt_at(AFTER_SNAPSHOT, 0, replace_part);
    assert_fails(try_complete(upload, &only_part, 1), ERR_INVALID_PART);
    assert_no_object("key");
}

static void add_part(void) {
    put_part(&upload, 2, body(2));
}

NODE_TEST(complete_releases_a_part_that_arrived_after_it_read_them) {
    upload_one_part();
    interrupt_at(AFTER_SNAPSHOT, 0, add_part);
    complete();
    assert_interrupted();
    collect_all();
    ck_assert(!is_held(some_chunk(2)));
    assert_only_the_object_is_left(body(1));
}

NODE_TEST(an_abort_that_loses_to_complete_takes_nothing) {
    upload_one_part();
    interrupt_at(AFTER_SNAPSHOT, 0, complete);
    assert_fails(upload_abort(&node.objects, upload, &problem), ERR_NO_SUCH_UPLOAD);
    assert_only_the_object_is_left(body(1));
}

NODE_TEST(a_complete_that_loses_to_abort_makes_no_object) {
    upload_one_part();
    interrupt_at(AFTER_SNAPSHOT, 0, abort_upload);
    assert_fails(try_complete(upload, &only_part, 1), ERR_NO_SUCH_UPLOAD);
    collect_all();
    assert_nothing_left();
}

NODE_TEST_TIMES(a_part_that_loses_to_complete_changes_nothing, G_N_ELEMENTS(part_sizes)) {
    upload_one_part();
    struct slice bytes = noise(2, part_sizes[_i]);
    struct attempt *attempt = begin_part(&upload, 1, bytes);
    interrupt_at(AFTER_SNAPSHOT, 0, complete);
    assert_fails(finish_part(attempt, bytes), ERR_NO_SUCH_UPLOAD);
    assert_only_the_object_is_left(body(1));
}

NODE_TEST(every_batch_of_a_part_checks_that_the_upload_is_open) {
    upload = create_upload("key");
    struct attempt *attempt = begin_part(&upload, 1, noise(1, 3 * MIB));
    interrupt_at(AFTER_SNAPSHOT, 0, abort_upload);
    assert_fails(attempt_write(attempt, noise(2, 2 * MIB), &problem), ERR_NO_SUCH_UPLOAD);
    attempt_close(attempt);
    collect_all();
    assert_nothing_left();
}

NODE_TEST(two_tries_at_one_part_do_not_mix) {
    upload = create_upload("key");
    struct slice first = noise(1, 3 * MIB);
    struct slice second = noise(2, 3 * MIB);
    struct attempt *slow = begin_part(&upload, 1, first);
    struct attempt *fast = begin_part(&upload, 1, second);
    ck_assert_uint_eq(node_status().staging_attempts, 2);
    assert_ok(finish_part(fast, second));
    assert_ok(finish_part(slow, first));
    only_part = choose_part(1, first);
    complete();
    assert_only_the_object_is_left(first);
}
