/* The Raft log against an array, under random changes, writes and restarts. */
#include "tests/unit/support/logs.h"

enum {
    STEPS = 400,
    INDEXES = 4 * STEPS,
    POOL_BYTES = 2 * MIB,
};

struct model_entry {
    uint64_t term;
    bool is_group;
    struct slice bytes;
};

/* A trim forgets nothing here, so the group is always found by looking back. */
struct model {
    struct journal_state state;
    uint64_t base_index;
    uint64_t last_index;
    struct model_entry entries[INDEXES];
};

static struct model visible;
static struct model written;
static struct slice pool;

/* Large often enough to fill several segments, and the cache. */
static struct slice any_entry(void) {
    size_t len = 1 + any_below(any_below(4) ? 100 : MIB);
    return slice_at(pool.ptr + any_below(POOL_BYTES - len), len);
}

static void put_at(uint64_t index) {
    struct model_entry entry = {visible.state.term, any_below(8) == 0, any_entry()};
    log_put(index, entry.term, entry.is_group ? RAFT_CHANGE : RAFT_COMMAND, entry.bytes);
    visible.entries[index] = entry;
    visible.last_index = index;
}

static void append(void) {
    put_at(visible.last_index + 1);
}

static void begin_term(void) {
    visible.state.term++;
    visible.state.vote = any_number();
    visible.state.copied_index = any_number();
    journal_set_state(journal, visible.state);
}

static void overwrite(void) {
    begin_term();
    put_at(visible.base_index + 1 + any_below(visible.last_index - visible.base_index + 1));
}

static void trim(void) {
    uint64_t stored_index = journal_stored_index(journal);
    if (stored_index <= visible.base_index)
        return;
    visible.base_index += 1 + any_below(stored_index - visible.base_index);
    journal_trim(journal, visible.base_index);
}

static void reset(void) {
    uint64_t index = visible.base_index + 1 + any_below(3);
    struct model_entry entry = {visible.state.term, true, slice_head(any_entry(), 100)};
    log_reset(index, entry.term, entry.bytes);
    visible.entries[index] = entry;
    visible.base_index = index;
    visible.last_index = index;
}

static void write_changes(void) {
    journal_write(journal, NULL);
    ck_assert_uint_eq(journal_stored_index(journal), visible.last_index);
    written = visible;
}

static void restart(void) {
    log_reopen();
    visible = written;
}

static void assert_same_group(void) {
    uint64_t index = visible.last_index;
    while (index && !visible.entries[index].is_group)
        index--;
    struct group_entry group = journal_group_at(journal, visible.last_index);
    g_autoptr(GBytes) bytes = group.bytes;
    ck_assert_uint_eq(group.index, index);
    assert_same_bytes(bytes ? slice_of_bytes(bytes) : NO_SLICE, visible.entries[index].bytes);
}

static void assert_as_modelled(void) {
    struct journal_state state = journal_state(journal);
    ck_assert_mem_eq(&state, &visible.state, sizeof state);
    ck_assert_uint_eq(journal_base(journal)->index, visible.base_index);
    ck_assert_uint_eq(journal_base(journal)->term, visible.entries[visible.base_index].term);
    ck_assert_uint_eq(journal_last_index(journal), visible.last_index);
    for (uint64_t index = visible.base_index + 1; index <= visible.last_index; index++)
        assert_entry(index, visible.entries[index].term, visible.entries[index].bytes);
    assert_same_group();
}

static const struct {
    void (*run)(void);
    uint64_t percent;
} steps[] = {
    {append, 50}, {write_changes, 26}, {overwrite, 5}, {begin_term, 4},
    {trim, 6},    {reset, 2},          {restart, 7},
};

static void take_any_step(void) {
    size_t chosen = 0;
    for (uint64_t roll = any_below(100); roll >= steps[chosen].percent; chosen++)
        roll -= steps[chosen].percent;
    steps[chosen].run();
}

LOG_TEST(the_log_behaves_as_an_array_that_a_restart_takes_back_to_its_last_write) {
    pool = any_bytes(POOL_BYTES);
    begin_term();
    write_changes();
    for (int step = 0; step < STEPS; step++) {
        take_any_step();
        assert_as_modelled();
    }
}
