/* The Raft log: what it keeps, what it lets go, and which damage it refuses. */
#include <fcntl.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/power.h"

enum {
    LARGE_ENTRY = 2 * MIB /* Two of these fill a segment. */
};

static void add_and_write(uint64_t term, struct slice bytes) {
    log_add(term, bytes);
    journal_write(journal, NULL);
}

/* Entries 1 and 2 are in segment 1, 3 and 4 in segment 2, and 5 in segment 3. */
static void fill_three_segments(void) {
    for (uint32_t index = 1; index <= 5; index++)
        add_and_write(1, noise(index, LARGE_ENTRY));
}

static bool has_segment(uint64_t number) {
    return g_file_test(path_of_segment(number), G_FILE_TEST_EXISTS);
}

static void flip_byte(uint64_t segment, uint64_t offset) {
    AUTO_FD fd = open(path_of_segment(segment), O_RDWR | O_CLOEXEC);
    uint8_t byte;
    ck_assert_int_eq(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= 0xff;
    ck_assert_int_eq(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

static uint64_t end_of_entry(uint64_t index) {
    return journal_slot(journal, index)->offset + journal_slot(journal, index)->len;
}

static void cut_log_power(void) {
    journal_folder = power_image(journal_folder, ONLY_SYNCED);
    log_reopen();
}

static void assert_refused(const char *cause) {
    ck_assert_msg(!log_try_reopen(), "the log was accepted");
    ck_assert_msg(strstr(problem.cause, cause), "%s", problem.cause);
}

LOG_TEST(a_change_is_visible_at_once_and_kept_only_once_written) {
    add_and_write(1, SLICE("one"));
    log_add(2, SLICE("two"));
    assert_entry(2, 2, SLICE("two"));
    ck_assert(journal_has_changes(journal));
    ck_assert_uint_eq(journal_stored_index(journal), 1);
    log_reopen();
    assert_entry(1, 1, SLICE("one"));
    ck_assert_uint_eq(journal_last_index(journal), 1);
    ck_assert_uint_eq(journal_term_at(journal, 2), 0);
}

LOG_TEST(entries_that_left_the_cache_are_read_from_their_segments) {
    fill_three_segments();
    ck_assert_ptr_null(journal_slot(journal, 3)->cached);
    for (uint32_t index = 1; index <= 5; index++)
        assert_entry(index, 1, noise(index, LARGE_ENTRY));
}

LOG_TEST(an_entry_replaces_all_from_its_index_on_across_segments) {
    fill_three_segments();
    log_put(2, 2, RAFT_COMMAND, SLICE("new"));
    ck_assert_uint_eq(journal_stored_index(journal), 1);
    journal_write(journal, NULL);
    log_reopen();
    ck_assert_uint_eq(journal_last_index(journal), 2);
    assert_entry(1, 1, noise(1, LARGE_ENTRY));
    assert_entry(2, 2, SLICE("new"));
}

static GMutex callers_lock;

static void replace_second_entry(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&callers_lock);
    log_put(2, 2, RAFT_COMMAND, SLICE("new"));
}

/* Or the node would acknowledge an entry that is not on its disk. */
LOG_TEST(an_entry_that_is_replaced_during_its_sync_is_not_stored) {
    log_add(1, SLICE("one"));
    log_add(1, SLICE("old"));
    interrupt_at(BEFORE_SYNC, 0, replace_second_entry);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&callers_lock);
    journal_write(journal, &callers_lock);
    assert_interrupted();
    ck_assert_uint_eq(journal_stored_index(journal), 1);
    journal_write(journal, NULL);
    log_reopen();
    assert_entry(2, 2, SLICE("new"));
}

LOG_TEST(a_trim_removes_old_segments_and_keeps_the_vote_and_the_group) {
    journal_set_state(journal, (struct journal_state){1, 9, 0});
    log_put(1, 1, RAFT_CHANGE, SLICE("group"));
    fill_three_segments();
    journal_trim(journal, 4);
    journal_write(journal, NULL);
    ck_assert(!has_segment(1) && has_segment(2));
    cut_log_power();
    ck_assert_uint_eq(journal_state(journal).vote, 9);
    ck_assert_ptr_null(journal_slot(journal, 4));
    ck_assert_uint_eq(journal_term_at(journal, 4), 1);
    assert_entry(5, 1, noise(4, LARGE_ENTRY));
    assert_entry(6, 1, noise(5, LARGE_ENTRY));
    ck_assert_uint_eq(journal_base(journal)->group.index, 1);
    assert_same_bytes(slice_of_bytes(journal_base(journal)->group.bytes), SLICE("group"));
}

LOG_TEST(a_reset_drops_every_entry_even_those_above_its_base) {
    fill_three_segments();
    log_reset(3, 2, SLICE("group"));
    journal_write(journal, NULL);
    ck_assert(!has_segment(1) && !has_segment(2));
    cut_log_power();
    ck_assert_uint_eq(journal_last_index(journal), 3);
    ck_assert_uint_eq(journal_term_at(journal, 3), 2);
    ck_assert_ptr_null(journal_slot(journal, 5));
}

/* The simulated cut goes by a file's length, and a log that is reopened has to grow. */
LOG_TEST(the_term_and_the_vote_survive_a_power_cut) {
    log_reopen();
    journal_set_state(journal, (struct journal_state){5, 9, 300});
    journal_write(journal, NULL);
    cut_log_power();
    ck_assert_uint_eq(journal_state(journal).term, 5);
    ck_assert_uint_eq(journal_state(journal).vote, 9);
    ck_assert_uint_eq(journal_state(journal).copied_index, 300);
}

LOG_TEST(a_write_that_does_not_grow_the_segment_is_synced_too) {
    size_t syncs = power_syncs_below(path_of_segment(1));
    add_and_write(1, SLICE("one"));
    ck_assert_uint_eq(power_syncs_below(path_of_segment(1)), syncs + 1);
}

LOG_TEST(the_first_entry_of_a_new_segment_survives_a_power_cut) {
    fill_three_segments();
    cut_log_power();
    assert_entry(5, 1, noise(5, LARGE_ENTRY));
}

enum {
    /* Of a frame with one entry of three bytes. */
    SMALL_FRAME = SEGMENT_FRAME_HEADER + 8
};

LOG_TEST_TIMES(a_torn_last_frame_is_dropped_and_written_over, SMALL_FRAME) {
    add_and_write(1, SLICE("one"));
    add_and_write(1, SLICE("two"));
    flip_byte(1, end_of_entry(1) + _i);
    log_reopen();
    ck_assert_uint_eq(journal_last_index(journal), 1);
    add_and_write(2, SLICE("2"));
    log_reopen();
    assert_entry(1, 1, SLICE("one"));
    assert_entry(2, 2, SLICE("2"));
}

LOG_TEST(a_new_segment_whose_first_frame_is_cut_short_is_used_again) {
    fill_three_segments();
    ck_assert_int_eq(truncate(path_of_segment(3), KIB), 0);
    log_reopen();
    ck_assert_uint_eq(journal_last_index(journal), 4);
    add_and_write(2, SLICE("five"));
    log_reopen();
    assert_entry(5, 2, SLICE("five"));
}

/* A client can upload such bytes. */
LOG_TEST(a_copy_of_a_frame_inside_a_torn_entry_is_not_taken_for_one) {
    add_and_write(1, SLICE("one"));
    struct slice file;
    assert_ok(file_load(path_of_segment(1), &scratch, &file, &problem));
    add_and_write(1, slice_head(file, end_of_entry(1)));
    flip_byte(1, end_of_entry(1));
    log_reopen();
    ck_assert_uint_eq(journal_last_index(journal), 1);
}

LOG_TEST(damage_to_any_byte_before_a_good_frame_is_refused) {
    add_and_write(1, SLICE("one"));
    add_and_write(1, SLICE("two"));
    uint64_t end = end_of_entry(1);
    for (uint64_t offset = 0; offset < end; offset++) {
        flip_byte(1, offset);
        assert_fails(log_try_reopen(), ERR_CORRUPT);
        flip_byte(1, offset);
    }
    log_reopen();
    assert_entry(2, 1, SLICE("two"));
}

LOG_TEST(only_the_last_segment_may_end_in_a_bad_frame) {
    fill_three_segments();
    flip_byte(2, end_of_entry(4) - 1);
    assert_refused("damaged");
}

static const struct {
    uint64_t number;
    const char *cause;
} missing_segments[] = {
    {1, "the entries after 0 are missing"},
    {2, "segment 0000000000000002 is missing"},
};

LOG_TEST_TIMES(a_log_that_lacks_a_segment_is_refused, G_N_ELEMENTS(missing_segments)) {
    fill_three_segments();
    ck_assert_int_eq(unlink(path_of_segment(missing_segments[_i].number)), 0);
    assert_refused(missing_segments[_i].cause);
}

LOG_TEST(a_log_that_has_lost_everything_is_not_taken_for_new) {
    ck_assert_int_eq(truncate(path_of_segment(1), 0), 0);
    assert_refused("empty");
    ck_assert_int_eq(unlink(path_of_segment(1)), 0);
    assert_refused("empty");
}

LOG_TEST(a_log_of_another_node_is_refused) {
    log_close();
    assert_fails(journal_open(journal_folder, LOG_OWNER + 1, false, &journal, &problem),
                 ERR_MEMBERSHIP);
    ck_assert_ptr_nonnull(strstr(problem.cause, "another node's"));
}

TEST_WITH(a_failed_sync_of_the_log_ends_the_process, .runs = 1, .exit_status = 1,
          .set_up = log_create) {
    fail_next_sync();
    add_and_write(1, SLICE("one"));
}

TEST_WITH(an_entry_that_was_damaged_since_the_start_ends_the_process, .runs = 1, .exit_status = 1,
          .set_up = log_create) {
    add_and_write(1, SLICE("one"));
    log_reopen();
    flip_byte(1, end_of_entry(1) - 1);
    g_bytes_unref(log_slot_read(journal_slot(journal, 1)));
}
