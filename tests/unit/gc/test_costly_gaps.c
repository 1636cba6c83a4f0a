/* Listings that step over dead rows get those compacted. */
#include "gc/sweep/costly_gaps.h"
#include "keys/schema/key.h"
#include "tests/unit/support/unit.h"

enum {
    ROWS = 4000,
    ROW_BYTES = KIB,
    LISTINGS = 20,
};

static struct store *store;
static struct costly_gaps gaps;
static unsigned passed_mib;
static bool is_due;
static const atomic_bool never;

static void note_gap(void *unused G_GNUC_UNUSED, struct slice begin, struct slice end,
                     unsigned mib) {
    passed_mib += mib;
    is_due |= costly_gaps_note(&gaps, begin, end, mib);
}

static struct slice key_at(enum family family, unsigned number) {
    return key_of(&scratch, family, slice_of(arena_printf(&scratch, "%06u", number)));
}

static void list_often(enum family family) {
    passed_mib = 0;
    for (int i = 0; i < LISTINGS; i++) {
        g_autoptr(scan_t) scan =
            scan_open(store_latest(store), family_prefix(family), STORE_KEYS_END);
        for (struct slice key, value; scan_next(scan, &key, &value);)
            continue;
    }
}

static const struct {
    const char *why;
    enum family family;
    unsigned distinct_keys;
    bool deletes;
    bool is_due;
} histories[] = {
    {"deleted keys", FAMILY_MANIFEST, ROWS, true, true},
    {"one key that is written often", FAMILY_MANIFEST, 1, false, true},
    {"live keys", FAMILY_MANIFEST, ROWS, false, false},
    {"a queue", FAMILY_QUEUE, ROWS, true, false},
};

TEST_EACH(dead_rows_that_listings_pass_are_compacted, histories) {
    enum family family = histories[_i].family;
    assert_ok(
        store_open(temp_path("meta"), (struct store_settings){true, 16 * MIB}, &store, &problem));
    store_watch_gaps(store, (struct gap_watcher){.passed = note_gap});
    g_autoptr(batch_t) batch = batch_new();
    for (unsigned i = 0; i < ROWS; i++) {
        batch_put(batch, key_at(family, i % histories[_i].distinct_keys), noise(i, ROW_BYTES));
        if (histories[_i].deletes)
            batch_delete(batch, key_at(family, i), ROW_BYTES);
    }
    store_write(store, batch);

    list_often(family);
    ck_assert_msg(is_due == histories[_i].is_due, "%s", histories[_i].why);
    costly_gaps_compact(&gaps, store, &never);
    list_often(family);
    ck_assert_msg((passed_mib > 0) == (family == FAMILY_QUEUE), "%s", histories[_i].why);
    costly_gaps_release(&gaps);
    store_close(store);
}
