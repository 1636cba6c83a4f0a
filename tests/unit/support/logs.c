#include "tests/unit/support/logs.h"

#include <inttypes.h>

#include "tests/unit/support/power.h"

struct journal *journal;
const char *journal_folder;

void log_create(void) {
    power_watch();
    journal_folder = temp_path("raft");
    assert_ok(journal_open(journal_folder, LOG_OWNER, true, &journal, &problem));
}

void log_close(void) {
    g_clear_pointer(&journal, journal_close);
}

bool log_try_reopen(void) {
    log_close();
    return journal_open(journal_folder, LOG_OWNER, false, &journal, &problem) &&
           journal_resume(journal, &problem);
}

void log_reopen(void) {
    assert_ok(log_try_reopen());
}

void log_put(uint64_t index, uint64_t term, enum raft_entry_type type, struct slice bytes) {
    struct raft_entry entry = {term, type, {(void *)bytes.ptr, bytes.len}, NULL};
    journal_append(journal, index, &entry);
}

void log_add(uint64_t term, struct slice bytes) {
    log_put(journal_last_index(journal) + 1, term, RAFT_COMMAND, bytes);
}

/* The entry that made the group is the base itself. */
void log_reset(uint64_t index, uint64_t term, struct slice group) {
    g_autoptr(GBytes) bytes = g_bytes_new(group.ptr, group.len);
    journal_reset(journal, &(struct journal_base){index, term, {index, bytes}});
}

void assert_entry(uint64_t index, uint64_t term, struct slice bytes) {
    const struct log_slot *log_slot = journal_slot(journal, index);
    ck_assert_msg(log_slot, "entry %" PRIu64 " is missing", index);
    ck_assert_uint_eq(journal_term_at(journal, index), term);
    g_autoptr(GBytes) found = log_slot_read(log_slot);
    assert_same_bytes(slice_of_bytes(found), bytes);
}

const char *path_of_segment(uint64_t number) {
    return arena_printf(&scratch, "%s/%016" PRIx64 ".segment", journal_folder, number);
}
