/* The races of tests/model/repack.pml, on a real node. */
#include <unistd.h>

#include "gc/repacked.h"
#include "src/base/io/file.h"
#include "src/extent/extent_file.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/repacking.h"

/* Three versions of one chunk, each an object. */
enum version {
    OLDEST,
    MIDDLE,
    NEWEST,
    VERSIONS
};

static struct slice versions[VERSIONS];
static const char *keys[VERSIONS]; /* NULL while no object has that version. */

static void upload(enum version version) {
    static const char *const names[] = {"oldest", "middle", "newest"};
    keys[version] = names[version];
    put(keys[version], versions[version]);
}

static void delete_version(enum version version) {
    if (keys[version])
        delete_key(keys[version]);
    keys[version] = NULL;
}

static void sweep_version(enum version version) {
    delete_version(version);
    sweep();
    ck_assert_uint_eq(stack_of(versions[version]).id, 0);
}

/* Two versions lie only in a stack, and the newest waits in a pack. */
static void stack_two_of_three(void) {
    versions[OLDEST] = prose((uint32_t)any_below(UINT32_MAX), ONE_CHUNK);
    versions[MIDDLE] = edit_every(versions[OLDEST], 4 * KIB);
    versions[NEWEST] = edit_every(versions[MIDDLE], 4 * KIB);
    upload(OLDEST);
    pass_time(1);
    upload(MIDDLE);
    stack_backlog();
    drop_surplus();
    ck_assert_uint_eq(stack_of(versions[OLDEST]).record.chunks, 2);
    upload(NEWEST);
}

static void assert_versions_are_safe(void) {
    assert_stacks_match();
    for (enum version version = 0; version < VERSIONS; version++)
        if (keys[version])
            assert_object(keys[version], versions[version]);
}

static void assert_repack_settles(void) {
    assert_versions_are_safe();
    repack_all();
    assert_fully_repacked();
    for (enum version version = 0; version < VERSIONS; version++)
        ck_assert((stack_of(versions[version]).id != 0) == (keys[version] != NULL));
}

static void sweep_the_bottom(void) {
    sweep_version(OLDEST);
}

static void sweep_the_top(void) {
    sweep_version(MIDDLE);
}

static void sweep_everything(void) {
    for (enum version version = 0; version < VERSIONS; version++)
        delete_version(version);
    sweep();
}

static void sweep_and_upload_again(void) {
    sweep_everything();
    upload(MIDDLE);
    upload(NEWEST);
}

static void copy_and_sweep_the_source(void) {
    assert_ok(try_copy(keys[NEWEST], "copy"));
    delete_version(NEWEST);
    keys[NEWEST] = "copy";
    sweep();
}

static void run_a_second_job(void) {
    stack_backlog();
}

static void run_a_second_job_and_upload_again(void) {
    stack_backlog();
    sweep_and_upload_again();
}

static void sweep_and_rewrite(void) {
    sweep_version(MIDDLE);
    rewrite(REWRITE_ALL_DEAD);
}

/* After an orphan scan, the drop looks at every file. */
static void unlink_all_that_may_go(void) {
    pass_time(1);
    run_pass(PASS_ORPHAN);
    drop_surplus();
}

static void (*const rivals[])(void) = {
    sweep_the_bottom,       sweep_the_top,
    sweep_everything,       sweep_and_upload_again,
    run_a_second_job,       run_a_second_job_and_upload_again,
    sweep_and_rewrite,      copy_and_sweep_the_source,
    unlink_all_that_may_go,
};

static void (*rival)(void);

static void run_rival(void) {
    void (*once)(void) = rival;
    rival = NULL;
    once();
}

/* Runs the step once for each snapshot that it takes, and the rival just after that snapshot. */
static void race_at_every_snapshot(void (*prepare)(void), bool (*step)(void), int rival_index) {
    unsigned skip = 0;
    for (; !rival; skip++) {
        stack_two_of_three();
        prepare();
        rival = rivals[rival_index];
        interrupt_at(AFTER_SNAPSHOT, skip, run_rival);
        ck_assert_msg(step() || problem.code == ERR_SOURCE_CHANGED, "%s", problem.cause);
        interrupt_at(AFTER_SNAPSHOT, 0, NULL);
        assert_repack_settles();
        for (enum version version = 0; version < VERSIONS; version++)
            delete_version(version);
        repack_all();
        ck_assert_uint_eq(count_extent_files() + count_rows(FAMILY_SKETCH), 0);
    }
    ck_assert_uint_gt(skip, 3);
}

static void leave_as_it_is(void) {
}

NODE_TEST_TIMES(a_job_loses_nothing_to_a_rival_at_any_moment, G_N_ELEMENTS(rivals)) {
    race_at_every_snapshot(leave_as_it_is, try_stack_backlog, _i);
}

static bool try_rewrite(void) {
    return rewrite_wasteful(repack_job(), REWRITE_ALL_DEAD, &problem);
}

NODE_TEST_TIMES(a_rewrite_loses_nothing_to_a_rival_at_any_moment, G_N_ELEMENTS(rivals)) {
    race_at_every_snapshot(sweep_the_bottom, try_rewrite, _i);
}

static void stack_and_raise_the_fence(void) {
    stack_backlog();
    sweep();
    repacked_packs_note(&node.collector->repacked_packs,
                        find_blob(chunk_of(versions[NEWEST])).pack_range.pack, 0);
}

static bool try_drop_copies(void) {
    return pack_copies_drop(&(struct pack_copies){0}, node.collector, &problem);
}

/* In the model, UNFENCED_COPY. The rival comes while the drop checks the stack. */
NODE_TEST(a_drop_with_an_old_snapshot_keeps_what_was_swept_and_uploaded_again) {
    stack_two_of_three();
    stack_and_raise_the_fence();
    interrupt_at(AFTER_SNAPSHOT, 0, sweep_and_upload_again);
    assert_ok(try_drop_copies());
    assert_interrupted();
    ck_assert_uint_eq(stack_of(versions[NEWEST]).id, 0);
    ck_assert(is_held(chunk_of(versions[NEWEST])));
    assert_repack_settles();
}

NODE_TEST(a_copy_stays_until_the_fence_has_passed_its_stamp) {
    stack_two_of_three();
    stack_and_raise_the_fence();
    struct chunk newest = chunk_of(versions[NEWEST]);
    upload(NEWEST);
    assert_ok(try_drop_copies());
    ck_assert(is_held(newest));
    sweep();
    assert_ok(try_drop_copies());
    ck_assert(!is_held(newest));
    assert_versions_are_safe();
}

/* In the model, REVIVE. */
NODE_TEST(a_swept_chunk_is_dead_in_its_stack_for_good) {
    stack_two_of_three();
    sweep_version(MIDDLE);
    upload(MIDDLE);
    drop_surplus();
    ck_assert(is_held(chunk_of(versions[MIDDLE])) && !stack_of(versions[MIDDLE]).id);
    ck_assert_uint_eq(stack_of(versions[OLDEST]).record.dead_chunks, 1);
    assert_repack_settles();
}

static struct extent_draft *new_draft(void) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    return extent_draft_new(repack_job()->replicas, bucket.record.generation,
                            &repack_job()->written_bytes);
}

/* Builds the stack with the newest version on top, and does not commit it. */
static struct extent_draft *draft_the_newest(void) {
    struct extent_draft *draft = new_draft();
    AUTO_OLD_STACK old = {0};
    assert_ok(
        old_stack_load(repack_job()->replicas, stack_of(versions[MIDDLE]).id, &old, &problem));
    struct stack_addition newest = {sha256_of(versions[NEWEST]), versions[NEWEST],
                                    .starts_batch = true};
    assert_ok(extent_draft_add(draft, &(struct stack_change){&old, &newest, .addition_count = 1},
                               &problem));
    return draft;
}

NODE_TEST(chunks_that_die_before_the_commit_are_dead_in_the_new_stack) {
    stack_two_of_three();
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    sweep_version(MIDDLE);
    sweep_version(NEWEST);
    assert_ok(extent_draft_commit(draft, &problem));
    struct stack_record stack = stack_of(versions[OLDEST]).record;
    ck_assert(stack.chunks == 3 && stack.dead_chunks == 2);
    assert_repack_settles();
}

NODE_TEST(a_commit_fails_if_its_stack_has_moved) {
    stack_two_of_three();
    sweep_version(OLDEST);
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    upload(OLDEST);
    stack_backlog();
    drop_surplus();
    ck_assert_uint_eq(stack_of(versions[OLDEST]).id, stack_of(versions[MIDDLE]).id);
    assert_fails(extent_draft_commit(draft, &problem), ERR_SOURCE_CHANGED);
    assert_repack_settles();
}

NODE_TEST(a_chunk_that_is_stacked_twice_keeps_one_place) {
    stack_two_of_three();
    stack_backlog();
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    assert_ok(extent_draft_commit(draft, &problem));
    assert_repack_settles();
    ck_assert_uint_eq(stack_of(versions[NEWEST]).record.chunks, VERSIONS);
}

static struct plan *plan_the_newest(uint64_t *generation) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    *generation = bucket.record.generation;
    struct plan *plan = plan_new(repack_job()->replicas, *generation);
    struct chunkref newest = {sha256_of(versions[NEWEST]), .size = (uint32_t)versions[NEWEST].len};
    plan_begin_version(plan);
    assert_ok(plan_add_run(plan, &(struct run){1, .chunks = {newest}}, &problem));
    return plan;
}

NODE_TEST(a_plan_that_another_job_has_carried_out_changes_nothing) {
    stack_two_of_three();
    uint64_t generation;
    g_autoptr(plan_t) plan = plan_the_newest(&generation);
    stack_backlog();
    struct stack_place place = stack_of(versions[NEWEST]).record.place;
    assert_ok(repack_job_carry_out(repack_job(), plan, generation, &problem));
    ck_assert(stack_place_equal(stack_of(versions[NEWEST]).record.place, place));
    ck_assert_uint_eq(count_rows(FAMILY_SKETCH), SKETCH_KEYS);
    assert_repack_settles();
}

static void raise_the_fence(void) {
    uint64_t fence_ts;
    pass_time(1);
    assert_ok(collector_raise_fence(node.collector, 0, &fence_ts, &problem));
}

static void unlink_the_new_file(void) {
    ck_assert_uint_eq(count_extent_files(), 2);
    unlink_all_that_may_go();
    ck_assert_uint_eq(count_extent_files(), 1);
}

/* In the model, NO_REFUSAL. The snapshot is the one on which the commit was decided. */
static const struct {
    enum moment moment;
    void (*rival)(void);
} fences[] = {
    {BEFORE_SYNC, raise_the_fence},
    {AFTER_SNAPSHOT, raise_the_fence},
    {AFTER_SNAPSHOT, unlink_the_new_file},
};

NODE_TEST_TIMES(an_extent_that_the_fence_has_passed_is_anchored_again, G_N_ELEMENTS(fences)) {
    stack_two_of_three();
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    interrupt_at(fences[_i].moment, 0, fences[_i].rival);
    assert_ok(extent_draft_commit(draft, &problem));
    assert_interrupted();
    uint64_t id = stack_of(versions[NEWEST]).record.place.extent;
    struct extent_file_info info;
    assert_ok(extent_file_inspect(node_path("packs"), id, &info, &problem));
    ck_assert(info.is_complete);
    ck_assert_uint_ge(info.label.written_at_ts, read_fence());
    assert_repack_settles();
}

static void look_at_every_file(void) {
    struct extent_files files = {.needs_full_scan = true};
    assert_ok(extent_files_unlink(&files, node.collector, &problem));
    extent_files_release(&files);
    ck_assert_uint_eq(count_extent_files(), 2);
}

/* In the model, UNFENCED_FILE. */
NODE_TEST(a_file_without_a_row_stays_while_it_may_still_commit) {
    stack_two_of_three();
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    interrupt_at(AFTER_SNAPSHOT, 0, look_at_every_file);
    assert_ok(extent_draft_commit(draft, &problem));
    assert_interrupted();
    assert_repack_settles();
}

/* Otherwise a commit that keeps failing would fill the disk until the next orphan scan. */
NODE_TEST(the_background_unlinks_a_file_whose_commit_has_failed) {
    stack_two_of_three();
    g_autoptr(extent_draft_t) draft = draft_the_newest();
    repack_all();
    assert_fails(extent_draft_commit(draft, &problem), ERR_SOURCE_CHANGED);
    struct repacked repacked = {0};
    for (int minute = 1; minute <= 15; minute++) {
        pass_time(MINUTE_MS);
        assert_ok(repacked_drop(&repacked, node.collector, MINUTE_MS, &problem));
        ck_assert_msg(minute > 5 || count_extent_files() == 2, "a slow commit would lose its file");
    }
    extent_files_release(&repacked.extent_files);
    ck_assert_uint_eq(count_extent_files(), 1);
    assert_versions_are_safe();
}

static const char *find_draft(void) {
    g_autoptr(GDir) folder = g_dir_open(node_path("packs"), 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".draft"))
            return node_path(arena_printf(&scratch, "packs/%s", name));
    return NULL;
}

static void change_the_draft(void) {
    flip_byte_of_file(find_draft(), KIB);
}

static void cut_the_draft_short(void) {
    ck_assert_int_eq(truncate(find_draft(), KIB), 0);
}

/* In the model, NO_VERIFY. */
NODE_TEST_TIMES(an_extent_that_the_disk_does_not_return_never_commits, 2) {
    stack_two_of_three();
    interrupt_at(BEFORE_SYNC, 0, _i ? cut_the_draft_short : change_the_draft);
    assert_fails(try_stack_backlog(), ERR_CORRUPT);
    ck_assert_ptr_null(find_draft());
    ck_assert_uint_eq(count_extent_files(), 1);
    drop_surplus();
    ck_assert(is_held(chunk_of(versions[NEWEST])) && !stack_of(versions[NEWEST]).id);
    assert_repack_settles();
}

enum {
    LARGE_BYTES = MIB
};

static struct slice read_one_piece(struct download *download) {
    struct piece piece;
    assert_ok(reader_next(download->reader, true, &piece, &problem));
    return arena_copy(&scratch, piece.bytes);
}

/* The chunks leave their packs, or an extent that is rewritten without the other version. */
NODE_TEST_TIMES(an_open_reader_follows_its_chunks, 2) {
    struct slice first = prose(1, LARGE_BYTES);
    struct slice second = edit_every(first, 4 * KIB);
    put("first", first);
    pass_time(1);
    put("second", second);
    bool starts_in_packs = _i;
    if (!starts_in_packs) {
        repack_all();
        delete_key("first");
        sweep();
    }
    AUTO_DOWNLOAD download = {0};
    assert_ok(open_download("second", &download));
    struct slice start = read_one_piece(&download);
    struct sha256 first_chunk = sha256_of(start);
    uint64_t extent = stack_of(start).record.place.extent;
    repack_all();
    ck_assert(!chunk_is_readable(&first_chunk));
    ck_assert(!g_file_test(path_of_extent(extent), G_FILE_TEST_EXISTS));
    struct slice rest;
    assert_ok(read_rest(download.reader, &rest));
    assert_same_bytes(arena_join(&scratch, start, rest), second);
}

static void stack_the_newest_and_drop(void) {
    stack_backlog();
    drop_surplus();
}

/* The read looks for the chunk where a snapshot has it, and by then it has gone from there. */
NODE_TEST_TIMES(a_read_finds_a_chunk_that_moves_after_it_was_located, 2) {
    stack_two_of_three();
    AUTO_DOWNLOAD download = {0};
    enum version version = _i ? MIDDLE : OLDEST;
    assert_ok(open_download(keys[version], &download));
    interrupt_at(AFTER_SNAPSHOT, 0, stack_the_newest_and_drop);
    assert_same_bytes(read_one_piece(&download), versions[version]);
    assert_interrupted();
    ck_assert_uint_eq(node.storage.replicas.missing_reads, 0);
}
