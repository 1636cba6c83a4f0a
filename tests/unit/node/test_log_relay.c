#include "src/base/io/file.h"
#include "src/node/copies/copy_files.h"
#include "src/node/copies/copy_log.h"
#include "src/node/copies/drive_witness.h"
#include "src/node/copies/log_relay.h"
#include "tests/unit/support/unit.h"

static struct data_folder folder;
static struct drive_set *drives;
static struct drive *holder;
static struct journal *journal;
static struct log_relay relay;

static void begin_frame(void *context, const struct journal_frame *frame) {
    log_relay_begin(context, frame);
}

static void end_frame(void *context, const struct journal_frame *frame) {
    log_relay_end(context, frame);
}

static void write_entry(size_t len) {
    struct slice bytes = any_bytes(len);
    struct raft_entry entry = {1, RAFT_COMMAND, {(void *)bytes.ptr, bytes.len}, NULL};
    journal_append(journal, journal_last_index(journal) + 1, &entry);
    journal_write(journal, NULL);
}

/* The first of two drives has a copy. The frames that a start witnesses are past. */
static void set_up(void) {
    folder = (struct data_folder){.path = temp_path("data"), .node_id = 7};
    assert_ok(journal_open(temp_path("data/raft"), 7, true, &journal, &problem));
    drives = drive_set_new(temp_path("data/packs"), 7);
    struct drive_set_settings settings = {
        folder.path, {2, {temp_path("a"), temp_path("b")}}, .node_id = 7};
    assert_ok(drive_set_open(drives, &settings, &problem));
    holder = drives->slots[1];
    log_relay_init(&relay, drives, &folder);
    relay.span = journal_set_tap(journal, (struct journal_tap){begin_frame, end_frame, &relay});
    for (int i = 0; i < 3; i++)
        write_entry(100);
    assert_ok(copy_file_clear(holder, true, &problem));
    assert_ok(log_relay_add(&relay, holder, 0, &(uint64_t){0}, &problem));
}

static void tear_down(void) {
    journal_close(journal);
    drive_set_free(drives);
}

#define RELAY_TEST(name) TEST_WITH(name, .runs = 1, .set_up = set_up, .tear_down = tear_down)

static struct log_tail tail_of(struct drive *drive) {
    struct log_tail tail;
    assert_ok(copy_log_read_tail(drive, temp_path("data/raft"), 0, &tail, &problem));
    return tail;
}

static bool is_known_to_be_stale(void) {
    return log_position_is_before(tail_of(holder).end,
                                  drive_witness_read(drives->slots[2]).position);
}

RELAY_TEST(a_copy_follows_the_log_through_seals_and_trims) {
    for (int step = 0; step < 60; step++) {
        struct log_tail before = tail_of(NULL);
        if (any_below(4) == 0)
            journal_seal(journal);
        if (any_below(6) == 0)
            journal_trim(journal, journal_last_index(journal));
        write_entry(1 + any_below(20 * KIB));
        struct log_tail own = tail_of(NULL);
        struct log_tail copy = tail_of(holder);
        ck_assert_mem_eq(&own, &copy, sizeof own);
        if (copy.first_segment <= before.end.segment)
            ck_assert_mem_eq(&copy.confirmed, &before.end, sizeof before.end);
        ck_assert(!is_known_to_be_stale());
    }
    struct journal *copied;
    assert_ok(journal_open(temp_path("a/" COPY_FOLDER), 7, false, &copied, &problem));
    ck_assert_uint_eq(journal_last_index(copied), journal_last_index(journal));
    journal_close(copied);
}

RELAY_TEST(the_first_frame_that_a_dropped_copy_lacks_is_witnessed) {
    log_relay_drop(&relay, DRIVE_BIT(holder));
    ck_assert(!is_known_to_be_stale());
    write_entry(100);
    ck_assert(is_known_to_be_stale());
}

/* A sync that fails or hangs can leave the frame on the disk all the same. */
RELAY_TEST(a_copy_that_got_the_frame_at_which_it_failed_is_stale_after_the_next) {
    drive_report(holder, HEALTH_FAILED, "a test");
    write_entry(100);
    ck_assert_uint_eq(relay.copies, 0);
    drive_report_return(holder);
    assert_ok(
        copy_log_update(holder, temp_path("data/raft"), relay.span, 0, &(uint64_t){0}, &problem));
    ck_assert(!is_known_to_be_stale());
    write_entry(100);
    ck_assert(is_known_to_be_stale());
}

RELAY_TEST(a_reset_drops_the_copies_and_refuses_one_with_an_earlier_state) {
    g_autoptr(GBytes) group = g_bytes_new_static("group", 5);
    journal_reset(journal, &(struct journal_base){50, 1, {50, group}});
    journal_write(journal, NULL);
    ck_assert_uint_eq(relay.copies, 0);
    ck_assert(is_known_to_be_stale());
    assert_fails(log_relay_add(&relay, holder, 0, &(uint64_t){0}, &problem), ERR_UNAVAILABLE);
}
