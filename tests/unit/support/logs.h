/* logs.h: a Raft log by itself. Helpers that return nothing assert success. */
#pragma once

#include "raft/log/journal.h"
#include "tests/unit/support/unit.h"

#define LOG_OWNER 7

extern struct journal *journal;
extern const char *journal_folder;

/* Starts with an empty log, and with the power watched. */
#define LOG_TEST_TIMES(name, times) \
    TEST_WITH(name, .runs = (times), .set_up = log_create, .tear_down = log_close)
#define LOG_TEST(name) LOG_TEST_TIMES(name, 1)

void log_create(void);
/* Accepts a closed log. */
void log_close(void);
/* Both close it first, and so drop what is not written. */
MUST_USE bool log_try_reopen(void);
void log_reopen(void);

void log_put(uint64_t index, uint64_t term, enum raft_entry_type type, struct slice bytes);
/* Adds a command at the end. */
void log_add(uint64_t term, struct slice bytes);
void log_reset(uint64_t index, uint64_t term, struct slice group);
void assert_entry(uint64_t index, uint64_t term, struct slice bytes);
const char *path_of_segment(uint64_t number);
