/* node.h: a whole node without its listeners, and a clock that the test moves.
 * Collection runs only when the test says so. Helpers that return nothing assert success. */
#pragma once

#include "src/base/clock.h"
#include "src/node/storage.h"
#include "tests/unit/support/unit.h"

#define BUCKET SLICE("bucket")
#define NODE_ID 7
#define GRACE_MS HOUR_MS
#define ORPHAN_GRACE_MS (6 * HOUR_MS)
#define START_MS ((uint64_t)1800000000000)

struct test_node {
    const char *folder;
    _Atomic uint64_t wall_ms;
    bool holds_format; /* Set it before node_create for a store at format 1. */
    struct peers *peers;
    struct storage storage;
    /* These are the storage's. */
    struct objects objects;
    struct cluster *cluster;
    struct chunk_store *chunk_store;
    struct gc *gc;
    struct collector *collector;
    struct gc_counters *counters; /* They start again with each open. */
};

extern struct test_node node;

/* Starts with a new node that has one empty bucket. */
#define NODE_TEST_TIMES(name, times) \
    TEST_WITH(name, .runs = (times), .set_up = node_create, .tear_down = node_close)
#define NODE_TEST(name) NODE_TEST_TIMES(name, 1)

void node_create(void);
/* For the root user. */
MUST_USE bool create_bucket(struct slice name);
MUST_USE bool node_open(void);
/* Accepts a closed node. */
void node_close(void);
void node_restart(void);
/* Of a file or folder in the node's own. */
const char *node_path(const char *name);

/* Sets the wall clock and commits, which is how the replicated clock hears of it. */
void set_wall_clock(uint64_t wall_ms);
void pass_time(uint64_t duration_ms);
void run_pass(enum gc_pass pass);
/* Lets every grace pass and runs every pass, until all that is unreferenced must be gone. */
void collect_all(void);
struct gc_status node_status(void);

struct outcome commit(const struct txn *txn);
/* Behind the back of the layer that owns the row. An absent value deletes. */
void force_row(struct slice key, struct slice value);
struct row read_row(struct slice key);
size_t count_rows(enum family family);
uint64_t read_fence(void);
/* Asserts that the record exists. */
struct count_record read_count(const struct sha256 *sha);

/* Every count equals the references in chunkref rows, and those chunks can be read. */
void assert_counts_match(void);
/* No row of any object, upload or chunk is left, here or in the packs. */
void assert_nothing_left(void);
