/* Applying transactions to a store, without a log. */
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
