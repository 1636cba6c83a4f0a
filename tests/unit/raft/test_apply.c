/* Applying transactions to a store, without a log. */
#include "keys/records/extent_record.h"
#include "keys/records/reference_record.h"
#include "raft/state/apply.h"
#include "tests/unit/support/unit.h"

#define KEY SLICE("key")

static struct store *store;
static struct overlay *overlay;
static struct progress progress;

static void open_state(void) {
    assert_ok(store_open(temp_path("meta"), (struct store_settings){true, MIB}, &store, &problem));
    overlay = overlay_new(store);
}

static void close_state(void) {
    overlay_free(overlay);
    store_close(store);
}

#define APPLY_TEST(name) TEST_WITH(name, .runs = 1, .set_up = open_state, .tear_down = close_state)

/* Empties the transaction. The nth has the versionstamp n and the timestamp 10 * n. */
static struct outcome apply(struct txn *txn) {
    struct slice bytes = arena_copy(&scratch, txn_bytes(txn));
    txn_release(txn);
    progress.index++;
    return apply_txn(overlay, bytes, progress.index, 10 * progress.index);
}

static void end_group(void) {
    g_autoptr(batch_t) batch = batch_new();
    overlay_write(overlay, batch, &progress);
    store_write(store, batch);
    overlay_free(overlay);
    overlay = overlay_new(store);
}

static uint64_t number_at(struct slice key) {
    uint64_t number;
    assert_ok(number_decode(overlay_get(overlay, key).value, &number, &problem));
    return number;
}

APPLY_TEST(a_delete_that_states_a_size_works_whatever_is_stored) {
    struct txn txn = {0};
    txn_set(&txn, KEY, SLICE("first"));
    txn_set(&txn, SLICE("again"), SLICE("first"));
    apply(&txn);
    end_group();
    txn_delete_seen(&txn, KEY, 99);
    txn_delete_seen(&txn, SLICE("absent"), 5);
    txn_delete_seen(&txn, SLICE("again"), 5);
    txn_set(&txn, SLICE("again"), SLICE("second"));
    ck_assert_int_eq(apply(&txn).verdict, TXN_COMMITTED);
    end_group();
    ck_assert_ptr_null(overlay_get(overlay, KEY).value.ptr);
    ck_assert_ptr_null(overlay_get(overlay, SLICE("absent")).value.ptr);
    ck_assert(slice_is(overlay_get(overlay, SLICE("again")).value, "second"));
}

APPLY_TEST(checks_see_the_state_before_the_mutations) {
    struct txn txn = {0};
    txn_set(&txn, KEY, SLICE("first"));
    txn_check(&txn, KEY, VERSIONSTAMP_ABSENT);
    struct outcome first = apply(&txn);
    ck_assert_int_eq(first.verdict, TXN_COMMITTED);
    txn_delete(&txn, KEY);
    txn_check(&txn, KEY, VERSIONSTAMP_ABSENT);
    ck_assert_int_eq(apply(&txn).verdict, TXN_CHECK_FAILED);
    end_group();
    txn_check(&txn, KEY, first.versionstamp);
    txn_set_versionstamped(&txn, KEY, SLICE("third"));
    ck_assert_int_eq(apply(&txn).verdict, TXN_COMMITTED);
    assert_same_bytes(overlay_get(overlay, SLICE("key0000000000000003\0")).value, SLICE("third"));
    assert_same_bytes(overlay_get(overlay, KEY).value, SLICE("first"));
}

static const struct {
    void (*mutate)(struct txn *txn, struct slice key, struct slice operand);
    uint64_t operand;
    uint64_t want;
} combinations[] = {
    {txn_max, 7, 7}, {txn_sum, 3, 10}, {txn_sum, (uint64_t)-4, 6}, {txn_max, 5, 6}, {txn_max, 9, 9},
};

APPLY_TEST(sum_and_max_combine_with_what_is_stored) {
    for (size_t i = 0; i < G_N_ELEMENTS(combinations); i++) {
        struct txn txn = {0};
        combinations[i].mutate(&txn, KEY, number_encode(&scratch, combinations[i].operand));
        apply(&txn);
        ck_assert_uint_eq(number_at(KEY), combinations[i].want);
    }
}

APPLY_TEST(an_unreadable_record_fails_the_transaction_whole) {
    struct sha256 sha = sha256_of(KEY);
    struct slice targets[] = {KEY, key_count(&scratch, &sha), family_prefix(FAMILY_FENCE)};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        struct txn txn = {0};
        txn_set(&txn, targets[i], SLICE("\x02"));
        txn_sum(&txn, KEY, number_encode(&scratch, 1));
        txn_add_anchored(&txn, &sha, 1);
        ck_assert_int_eq(apply(&txn).verdict, TXN_UNREADABLE);
        ck_assert_ptr_null(overlay_get(overlay, targets[i]).value.ptr);
        ck_assert_ptr_null(overlay_get(overlay, KEY).value.ptr);
    }
}

TEST_WITH(an_operation_of_a_newer_format_ends_the_process, .runs = 1, .exit_status = 1,
          .set_up = open_state) {
    apply_txn(overlay, from_hex("7f 00 00 00"), 1, 1);
}

enum {
    CHUNKS = 4
};

struct model {
    uint64_t fence_ts;
    uint64_t commits;
    struct model_chunk {
        bool recorded;
        int64_t count;
        uint64_t queued_ts;
    } chunks[CHUNKS];
};

static struct sha256 sha_at(size_t chunk) {
    return sha256_of(noise((uint32_t)chunk, 8));
}

static uint64_t any_time_near(uint64_t ts) {
    return MAX(ts, 20) - 20 + any_below(40);
}

/* Returns whether the transaction must commit. */
static bool add_any_deltas(struct txn *txn, struct model *model, size_t at, uint64_t commit_ts) {
    struct model_chunk *chunk = &model->chunks[at];
    struct sha256 sha = sha_at(at);
    bool allowed = true;
    for (uint64_t left = 1 + any_below(2); left > 0; left--) {
        uint64_t choice = any_below(4);
        uint64_t anchor_ts = any_time_near(model->fence_ts + 10);
        chunk->count += choice < 2 ? 1 : -1;
        if (choice == 0) {
            txn_add_anchored(txn, &sha, anchor_ts);
            allowed &= anchor_ts >= model->fence_ts;
        } else if (choice == 1) {
            txn_add_copied(txn, &sha);
            allowed &= chunk->recorded;
        } else {
            txn_remove_reference(txn, &sha);
        }
    }
    chunk->recorded = true;
    if (chunk->count > 0)
        chunk->queued_ts = 0;
    else if (!chunk->queued_ts)
        chunk->queued_ts = commit_ts;
    return allowed && chunk->count >= 0;
}

/* Returns whether it must lose its race. */
static bool add_any_reclaim(struct txn *txn, struct model *model) {
    size_t at = any_below(CHUNKS);
    struct model_chunk *chunk = &model->chunks[at];
    struct queue_entry entry = {chunk->queued_ts + any_below(2), sha_at(at)};
    txn_reclaim(txn, &entry);
    bool wins = chunk->queued_ts && entry.queued_ts == chunk->queued_ts;
    if (wins)
        *chunk = (struct model_chunk){0};
    return !wins;
}

static enum verdict apply_any_transaction(struct model *model) {
    uint64_t commit_ts = 10 * (progress.index + 1);
    struct model next = *model;
    struct txn txn = {0};
    next.commits++;
    txn_sum(&txn, KEY, number_encode(&scratch, 1));
    bool loses_race = add_any_reclaim(&txn, &next);
    uint64_t asked_ts = any_below(2) ? any_time_near(commit_ts) : any_below(commit_ts);
    txn_raise_fence(&txn, asked_ts);
    next.fence_ts = CLAMP(asked_ts, next.fence_ts, commit_ts);
    bool commits = true;
    for (size_t at = 0; at < CHUNKS; at++)
        if (any_below(3) == 0)
            commits &= add_any_deltas(&txn, &next, at, commit_ts);

    struct outcome outcome = apply(&txn);
    ck_assert_int_eq(outcome.verdict == TXN_COMMITTED, commits);
    ck_assert_uint_eq(outcome.lost_races, loses_race);
    if (commits)
        *model = next;
    return outcome.verdict;
}

static void assert_state_is(const struct model *model) {
    ck_assert_uint_eq(number_at(KEY), model->commits);
    ck_assert_uint_eq(number_at(family_prefix(FAMILY_FENCE)), model->fence_ts);
    size_t queued = 0;
    for (size_t at = 0; at < CHUNKS; at++) {
        struct model_chunk chunk = model->chunks[at];
        struct queue_entry entry = {chunk.queued_ts, sha_at(at)};
        struct count_record record = {(uint64_t)chunk.count, .queued_ts = chunk.queued_ts};
        assert_same_bytes(overlay_get(overlay, key_count(&scratch, &entry.sha)).value,
                          chunk.recorded ? count_record_encode(&scratch, &record) : NO_SLICE);
        struct row queue_row = overlay_get(overlay, key_queue(&scratch, &entry));
        ck_assert_int_eq(queue_row.value.ptr != NULL, chunk.queued_ts != 0);
        queued += chunk.queued_ts != 0;
    }
    ck_assert_uint_eq(progress.queue_depth, queued);
}

APPLY_TEST(counts_queue_and_fence_follow_a_simple_model) {
    struct model model = {0};
    unsigned seen[TXN_UNREADABLE + 1] = {0};
    for (int group = 0; group < 1500; group++) {
        for (uint64_t left = 1 + any_below(4); left > 0; left--)
            seen[apply_any_transaction(&model)]++;
        end_group();
        assert_state_is(&model);
    }
    ck_assert(seen[TXN_COMMITTED] && seen[TXN_STALE_ANCHOR]);
    ck_assert(seen[TXN_CHUNK_GONE] && seen[TXN_UNDERFLOW]);
}

/* Three stacks of four chunks and 400 bytes, each in the extent with its own id. */
enum {
    STACK_A = 1,
    STACK_B,
    STACK_C,
    NO_COUNT, /* In place of a stack: the chunk has no count record. */
    GENERATION = 3,
};

static void apply_ok(struct txn *txn) {
    ck_assert_int_eq(apply(txn).verdict, TXN_COMMITTED);
}

static struct slice value_at(struct slice key) {
    return overlay_get(overlay, key).value;
}

static void set_value(struct slice key, struct slice value) {
    struct txn txn = {0};
    txn_set(&txn, key, value);
    apply_ok(&txn);
}

static void add_stacks(void) {
    for (uint64_t id = STACK_A; id <= STACK_C; id++) {
        struct stack_record stack = {{id, .len = 400}, .chunks = 4, .plain_bytes = 1000};
        set_value(key_by_id(&scratch, FAMILY_STACK, id), stack_record_encode(&scratch, &stack));
    }
}

static struct sha256 sha_of(const char *name) {
    return sha256_of(slice_of(name));
}

/* Zeroed if there is none. */
static struct count_record count_of(const char *name) {
    struct sha256 sha = sha_of(name);
    struct slice value = value_at(key_count(&scratch, &sha));
    struct count_record record = {0};
    assert_ok(!value.ptr || count_record_decode(value, &record, &problem));
    return record;
}

static void upload_chunk(const char *name) {
    struct sha256 sha = sha_of(name);
    struct txn txn = {0};
    txn_add_anchored(&txn, &sha, 1);
    apply_ok(&txn);
}

static struct queue_entry release_chunk(const char *name) {
    struct sha256 sha = sha_of(name);
    struct txn txn = {0};
    txn_remove_reference(&txn, &sha);
    apply_ok(&txn);
    return (struct queue_entry){count_of(name).queued_ts, sha};
}

static struct outcome reclaim_chunk(struct queue_entry entry) {
    struct txn txn = {0};
    txn_reclaim(&txn, &entry);
    return apply(&txn);
}

/* Its sketch has that feature and the next, or none for 0. */
static void declare_place(struct txn *txn, const char *name, uint64_t from, uint64_t to,
                          uint64_t feature) {
    struct sha256 sha = sha_of(name);
    txn_place(txn, &sha, from,
              &(struct chunk_home){true, to, GENERATION, {feature, feature ? feature + 1 : 0}});
}

static void place_chunk(const char *name, uint64_t from, uint64_t to, uint64_t feature) {
    struct txn txn = {0};
    declare_place(&txn, name, from, to, feature);
    apply_ok(&txn);
}

static struct counters waste_of(uint64_t extent) {
    struct counters waste;
    assert_ok(
        counters_decode(value_at(key_by_id(&scratch, FAMILY_WASTE, extent)), &waste, &problem));
    return waste;
}

/* The dead chunks of each stack, the stacked count, and which of the chunks x and y each of the
 * features 1 to 4 leads to. Asserts that the waste agrees. */
static const char *describe_homes(void) {
    GString *text = g_string_new("dead ");
    for (uint64_t id = STACK_A; id <= STACK_C; id++) {
        struct stack_record stack;
        assert_ok(
            stack_record_decode(value_at(key_by_id(&scratch, FAMILY_STACK, id)), &stack, &problem));
        ck_assert_uint_eq(waste_of(id).fields[WASTE_DEAD_BYTES], 100 * (uint64_t)stack.dead_chunks);
        g_string_append_printf(text, "%u", stack.dead_chunks);
    }
    g_string_append_printf(text, " stacked %u rows ", (unsigned)number_at(STACKED_CHUNKS_KEY));
    struct sha256 x = sha_of("x");
    for (uint64_t feature = 1; feature <= 4; feature++) {
        struct slice row = value_at(sketch_key(&scratch, GENERATION, feature));
        bool is_x = slice_equal(row, sketch_row_encode(&scratch, &x));
        g_string_append_c(text, is_x ? 'x' : row.ptr ? 'y' : '-');
    }
    return arena_take(&scratch, text).ptr;
}

/* The chunk lies at `before` with the features 1 and 2, and is to get the features 3 and 4. */
static const struct {
    const char *why;
    uint64_t before;
    uint64_t from;
    uint64_t to;
    uint64_t after;
    const char *want;
} placings[] = {
    {"a chunk leaves its pack", 0, 0, STACK_A, STACK_A, "dead 000 stacked 1 rows --xx"},
    {"or is passed over", 0, 0, 0, 0, "dead 000 stacked 0 rows --xx"},
    {"it changes only its sketch", STACK_A, STACK_A, STACK_A, STACK_A,
     "dead 000 stacked 1 rows --xx"},
    {"it is saved from a stack", STACK_A, STACK_A, STACK_B, STACK_B,
     "dead 100 stacked 1 rows --xx"},
    {"or goes back to packs", STACK_A, STACK_A, 0, 0, "dead 100 stacked 0 rows --xx"},

    {"a swept chunk is born dead", NO_COUNT, 0, STACK_A, 0, "dead 100 stacked 0 rows ----"},
    {"also if it was saved", NO_COUNT, STACK_A, STACK_B, 0, "dead 010 stacked 0 rows ----"},
    {"its reclaim has counted it", NO_COUNT, STACK_A, STACK_A, 0, "dead 000 stacked 0 rows ----"},
    {"nothing is left to pass over", NO_COUNT, 0, 0, 0, "dead 000 stacked 0 rows ----"},

    {"a new upload is not in the old stack", 0, STACK_A, STACK_A, 0,
     "dead 000 stacked 0 rows xx--"},
    {"nor in what is saved from it", 0, STACK_A, STACK_B, 0, "dead 010 stacked 0 rows xx--"},

    {"another job was first", STACK_C, 0, STACK_A, STACK_C, "dead 100 stacked 1 rows xx--"},
    {"also with the same stack", STACK_A, 0, STACK_A, STACK_A, "dead 100 stacked 1 rows xx--"},
    {"or saved it first", STACK_C, STACK_A, STACK_B, STACK_C, "dead 010 stacked 1 rows xx--"},
    {"passing over takes no home away", STACK_C, 0, 0, STACK_C, "dead 000 stacked 1 rows xx--"},
    {"nor does a change of sketch", STACK_C, STACK_A, STACK_A, STACK_C,
     "dead 000 stacked 1 rows xx--"},
};

TEST_WITH(a_placing_counts_only_from_the_home_that_it_names, .runs = G_N_ELEMENTS(placings),
          .set_up = open_state, .tear_down = close_state) {
    add_stacks();
    bool has_count = placings[_i].before != NO_COUNT;
    if (has_count) {
        upload_chunk("x");
        place_chunk("x", 0, placings[_i].before, 1);
    }
    place_chunk("x", placings[_i].from, placings[_i].to, 3);
    end_group();
    struct count_record record = count_of("x");
    ck_assert_msg(record.home.stack == placings[_i].after && record.count == has_count &&
                      record.home.is_examined == has_count &&
                      g_str_equal(describe_homes(), placings[_i].want),
                  "%s: %s", placings[_i].why, describe_homes());
}

APPLY_TEST(a_home_lasts_until_the_reclaim_and_no_longer) {
    add_stacks();
    upload_chunk("x");
    struct queue_entry entry = release_chunk("x");
    place_chunk("x", 0, STACK_A, 1);
    ck_assert_uint_eq(count_of("x").queued_ts, entry.queued_ts);
    upload_chunk("x");
    ck_assert_uint_eq(reclaim_chunk(entry).lost_races, 1);
    entry = release_chunk("x");
    ck_assert_str_eq(describe_homes(), "dead 000 stacked 1 rows xx--");

    ck_assert_uint_eq(reclaim_chunk(entry).lost_races, 0);
    ck_assert_uint_eq(reclaim_chunk(entry).lost_races, 1);
    upload_chunk("x");
    ck_assert(!count_of("x").home.is_examined);
    ck_assert_str_eq(describe_homes(), "dead 100 stacked 0 rows ----");
}

APPLY_TEST(a_sketch_row_goes_only_with_the_chunk_that_it_leads_to) {
    add_stacks();
    upload_chunk("x");
    upload_chunk("y");
    place_chunk("x", 0, 0, 1);
    place_chunk("y", 0, STACK_A, 2);
    ck_assert_str_eq(describe_homes(), "dead 000 stacked 1 rows xyy-");
    reclaim_chunk(release_chunk("x"));
    ck_assert_str_eq(describe_homes(), "dead 000 stacked 1 rows -yy-");
    place_chunk("y", STACK_A, STACK_A, 0);
    ck_assert_str_eq(describe_homes(), "dead 000 stacked 1 rows ----");
}

APPLY_TEST(waste_keeps_the_first_death_and_never_exceeds_the_stack) {
    add_stacks();
    upload_chunk("x");
    place_chunk("x", 0, STACK_A, 0);
    uint64_t first_ts = reclaim_chunk(release_chunk("x")).commit_ts;
    for (int i = 0; i < 5; i++)
        place_chunk("y", 0, STACK_A, 0);
    ck_assert_str_eq(describe_homes(), "dead 400 stacked 0 rows ----");
    ck_assert_uint_eq(~waste_of(STACK_A).fields[WASTE_INVERTED_TS], first_ts);
}

APPLY_TEST(a_missing_or_unreadable_hint_does_not_stop_a_reclaim) {
    add_stacks();
    set_value(key_by_id(&scratch, FAMILY_STACK, STACK_A), SLICE("\x02"));
    set_value(key_by_id(&scratch, FAMILY_WASTE, STACK_B), SLICE("\x02"));
    set_value(STACKED_CHUNKS_KEY, SLICE("\x02"));
    const uint64_t stacks[] = {STACK_A, STACK_B, 99};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        upload_chunk("x");
        place_chunk("x", 0, stacks[i], 1);
        ck_assert_uint_eq(count_of("x").home.stack, stacks[i]);
        reclaim_chunk(release_chunk("x"));
        ck_assert_uint_eq(count_of("x").home.stack, 0);
    }
    ck_assert_ptr_null(value_at(key_by_id(&scratch, FAMILY_STACK, 99)).ptr);
}

APPLY_TEST(an_unreadable_count_undoes_every_placing) {
    add_stacks();
    upload_chunk("x");
    struct sha256 y = sha_of("y");
    set_value(key_count(&scratch, &y), SLICE("\x02"));
    struct txn txn = {0};
    declare_place(&txn, "x", 0, STACK_A, 1);
    declare_place(&txn, "swept", 0, STACK_A, 0);
    declare_place(&txn, "y", 0, STACK_A, 3);
    ck_assert_int_eq(apply(&txn).verdict, TXN_UNREADABLE);
    ck_assert(!count_of("x").home.is_examined);
    ck_assert_str_eq(describe_homes(), "dead 000 stacked 0 rows ----");
}
