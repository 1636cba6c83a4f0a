/* Purging: no dead byte is left in any file of the folder, and no live one is touched. */
#include "gc/purge.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/thread/thread.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/nodes.h"
#include "tests/unit/support/power.h"

enum {
    MARK_BYTES = 24,
    SMALL_CHUNK = 1500,
    LARGE_CHUNK = 100 * KIB,
    INLINE_BYTES = 600,
};

static const atomic_bool never;

static bool holds(const char *path, struct slice mark) {
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    if (!listing) {
        g_autofree char *content = NULL;
        size_t len = 0;
        return g_file_get_contents(path, &content, &len, NULL) &&
               memmem(content, len, mark.ptr, mark.len);
    }
    for (const char *name; (name = g_dir_read_name(listing));)
        if (holds(arena_printf(&scratch, "%s/%s", path, name), mark))
            return true;
    return false;
}

static bool holds_an_end(struct slice bytes) {
    return holds(node.folder, slice_head(bytes, MARK_BYTES)) ||
           holds(node.folder, slice_skip(bytes, bytes.len - MARK_BYTES));
}

static void purge(void) {
    assert_ok(gc_purge(node.gc, &problem));
}

static const struct {
    const char *why;
    size_t len;
} chunk_cases[] = {{"a small chunk", SMALL_CHUNK}, {"the edges of a large one", LARGE_CHUNK}};

POWER_TEST_TIMES(a_dead_chunk_is_zeroed_between_its_neighbours, G_N_ELEMENTS(chunk_cases)) {
    struct chunk *chunks = anchor_many(80, chunk_cases[_i].len);
    force_unlink(chunks[7]);
    clean_packs();
    ck_assert_msg(holds_an_end(chunks[7].bytes), "%s", chunk_cases[_i].why);
    purge();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).moved_bytes, 0);
    for (int life = 0; life < 3; life++) {
        ck_assert_msg(!holds_an_end(chunks[7].bytes), "%s", chunk_cases[_i].why);
        ck_assert(!holds(node.folder, sha256_slice(&chunks[7].sha)));
        for (size_t i = 0; i < 80; i++)
            ck_assert_int_eq(chunk_is_readable(&chunks[i].sha), i != 7);
        if (life == 0)
            cut_power(ONLY_SYNCED);
        else
            lose_index();
    }
}

NODE_TEST(what_died_before_a_restart_is_purged) {
    struct chunk *chunks = anchor_many(20, SMALL_CHUNK);
    force_unlink(chunks[7]);
    clean_packs();
    node_restart();
    purge();
    ck_assert(!holds_an_end(chunks[7].bytes));
}

NODE_TEST(a_superseded_copy_goes_with_the_chunk) {
    struct chunk *chunks = anchor_many(20, SMALL_CHUNK);
    chunks[7].is_written_anew = true;
    anchor(chunks[7]);
    force_unlink(chunks[7]);
    purge();
    ck_assert(!holds_an_end(chunks[7].bytes));
}

NODE_TEST(a_pack_with_some_waste_is_rewritten) {
    struct chunk *chunks = anchor_many(400, SMALL_CHUNK);
    for (size_t i = 0; i < 400; i += 20)
        force_unlink(chunks[i]);
    purge();
    ck_assert_uint_le(pack_disk_bytes(),
                      chunk_store_stats(node.chunk_store).stored_bytes + 8 * KIB);
    for (size_t i = 0; i < 400; i++)
        ck_assert_int_eq(chunk_is_readable(&chunks[i].sha), i % 20 != 0);
}

POWER_TEST(a_deleted_inline_object_and_an_overwritten_row_leave) {
    put("kept", noise(1, INLINE_BYTES));
    for (uint32_t round = 1; round <= 3; round++) {
        struct slice object = noise(10 * round, INLINE_BYTES);
        struct slice value = noise(10 * round + 1, INLINE_BYTES);
        put("doomed", object);
        force_row(SLICE("row"), value);
        /* In the later rounds the bytes are in a table by the time that they die. */
        if (round > 1)
            purge();
        delete_key("doomed");
        force_row(SLICE("row"), EMPTY_VALUE);
        ck_assert(holds_an_end(object) && holds_an_end(value));
        purge();
        if (round == 2)
            cut_power(ONLY_SYNCED);
        ck_assert(!holds_an_end(object) && !holds_an_end(value));
        assert_object("kept", noise(1, INLINE_BYTES));
        assert_no_object("doomed");
    }
}

NODE_TEST(the_last_key_of_a_flush_leaves_the_manifest) {
    purge();
    force_row(SLICE("zz-a-secret-name"), EMPTY_VALUE);
    purge();
    force_row(SLICE("zz-a-secret-name"), NO_SLICE);
    purge();
    ck_assert(!holds(node.folder, SLICE("a-secret-name")));
}

NODE_TEST(an_emptied_store_is_no_larger_than_a_new_one) {
    uint64_t new_bytes = file_tree_disk_bytes(node.folder);
    for (uint32_t i = 0; i < 300; i++)
        force_row(SLICE("row"), noise(i, 8 * KIB));
    force_row(SLICE("row"), NO_SLICE);
    put("large", noise(1, SEVERAL_BATCHES));
    delete_key("large");
    collect_all();
    assert_ok(file_replace(node_path("meta/cut-log-2020"), noise(2, MIB), &problem));
    purge();
    ck_assert_uint_le(file_tree_disk_bytes(node.folder), new_bytes + 16 * KIB);
    ck_assert_uint_eq(pack_disk_bytes(), 0);
}

NODE_TEST(a_quarantined_store_is_reported) {
    assert_ok(folder_create(node_path("meta/damaged-2020"), &problem));
    assert_fails(gc_purge(node.gc, &problem), ERR_UNAVAILABLE);
    ck_assert_ptr_nonnull(strstr(problem.detail, "meta/damaged-2020"));
}

static const char *image;

static void take_image(void) {
    image = power_image(node.folder, ONLY_SYNCED);
}

POWER_TEST_TIMES(a_power_cut_during_a_purge_loses_nothing, 16) {
    struct chunk *chunks = anchor_many(20, SMALL_CHUNK);
    force_unlink(chunks[7]);
    put("kept", noise(100, INLINE_BYTES));
    put("doomed", noise(101, INLINE_BYTES));
    delete_key("doomed");
    interrupt_at(BEFORE_SYNC, (unsigned)_i, take_image);
    purge();
    assert_interrupted();
    node_boot_image(image);
    force_unlink(chunks[7]);
    purge();
    ck_assert(!holds_an_end(chunks[7].bytes) && !holds_an_end(noise(101, INLINE_BYTES)));
    assert_object("kept", noise(100, INLINE_BYTES));
    for (size_t i = 0; i < 20; i++)
        ck_assert_int_eq(chunk_is_readable(&chunks[i].sha), i != 7);
}

static void create_three(void) {
    nodes_create(3, 3);
}

TEST_WITH(every_member_purges_its_own_folder, .runs = 1, .set_up = create_three,
          .tear_down = nodes_close) {
    put("kept", noise(1, ONE_CHUNK));
    put("doomed", noise(2, INLINE_BYTES));
    delete_key("doomed");
    nodes_catch_up();
    for (size_t i = 0; i < 3; i++) {
        use_node(i);
        ck_assert(holds_an_end(noise(2, INLINE_BYTES)));
        purge();
        ck_assert(!holds_an_end(noise(2, INLINE_BYTES)));
    }
    use_node(0);
    put("later", noise(3, INLINE_BYTES));
    nodes_catch_up();
    for (size_t i = 0; i < 3; i++) {
        use_node(i);
        assert_object("kept", noise(1, ONE_CHUNK));
        assert_object("later", noise(3, INLINE_BYTES));
        struct consensus_status status;
        cluster_read_status(node.cluster, &status);
        ck_assert_uint_eq(status.transfers, 0);
    }
}

TEST_WITH(a_member_that_is_down_keeps_nothing_in_the_log, .runs = 1, .set_up = create_three,
          .tear_down = nodes_close) {
    stop_node(2);
    put("doomed", noise(2, INLINE_BYTES));
    delete_key("doomed");
    purge();
    ck_assert(!holds_an_end(noise(2, INLINE_BYTES)));
}

#define NOW_MS START_MS

static const struct {
    const char *why;
    struct purge_history history;
    bool want;
} due_cases[] = {
    {"the last was yesterday", {NOW_MS - DAY_MS, 24}, false},
    {"the last was a week ago, and the node was mostly off", {NOW_MS - 7 * DAY_MS, 2}, true},
    {"the clock was set back a little", {NOW_MS + MINUTE_MS, 1}, false},
    {"the clock was far ahead at the last", {NOW_MS + 20 * DAY_MS, 1}, true},
    {"the clock has stood still for a week", {NOW_MS, 168}, true},
};

TEST_EACH(a_purge_is_due_after_a_week_by_any_measure, due_cases) {
    ck_assert_msg(purge_is_due(due_cases[_i].history, NOW_MS) == due_cases[_i].want, "%s",
                  due_cases[_i].why);
}

NODE_TEST(a_node_that_restarts_daily_purges_after_a_week) {
    put("doomed", noise(102, INLINE_BYTES));
    delete_key("doomed");
    struct slice value = noise(103, INLINE_BYTES);
    struct chunk *chunks = anchor_many(20, SMALL_CHUNK);
    force_unlink(chunks[7]);
    force_row(SLICE("row"), value);
    for (uint64_t day = 0; day <= 7; day++) {
        ck_assert(holds_an_end(chunks[7].bytes));
        node_restart();
        struct unindexed_records unindexed = {.cluster = node.cluster,
                                              .chunk_store = node.chunk_store};
        struct purge *worker = purge_new(node.collector, &unindexed, 100);
        assert_ok(purge_run_if_due(worker, NOW_MS + day * DAY_MS, &problem));
        purge_free(worker);
    }
    ck_assert(!holds_an_end(chunks[7].bytes) && !holds_an_end(noise(102, INLINE_BYTES)));
    ck_assert(holds_an_end(value));
}

/* The rest is about a store alone. */

static struct store *store;

static void open_store(void) {
    node.folder = temp_path("store");
    assert_ok(store_open(node.folder, (struct store_settings){true, MIB}, &store, &problem));
}

static void close_store(void) {
    store_close(store);
}

#define STORE_TEST(name) TEST_WITH(name, .runs = 1, .set_up = open_store, .tear_down = close_store)

static void write_row(uint32_t row, struct slice value) {
    g_autoptr(batch_t) batch = batch_new();
    struct slice key = slice_of(arena_printf(&scratch, "row%06u", row));
    if (value.ptr)
        batch_put(batch, key, value);
    else
        batch_delete(batch, key, 0);
    store_write(store, batch);
}

static bool expunge(void) {
    return store_expunge(store, 200, &never, &problem);
}

STORE_TEST(an_old_snapshot_fails_the_purge_until_it_is_released) {
    write_row(1, noise(1, KIB));
    struct snapshot *snapshot = store_snapshot(store);
    write_row(1, NO_SLICE);
    assert_fails(expunge(), ERR_SLOW_DOWN);
    snapshot_release(snapshot);
    assert_ok(expunge());
    ck_assert(!holds_an_end(noise(1, KIB)));
}

STORE_TEST(an_open_scan_fails_the_purge_until_it_is_closed) {
    write_row(1, noise(1, KIB));
    assert_ok(expunge());
    write_row(1, NO_SLICE);
    struct scan *scan = scan_open(store_latest(store), SLICE(""), STORE_KEYS_END);
    assert_fails(expunge(), ERR_SLOW_DOWN);
    scan_close(scan);
    assert_ok(expunge());
    ck_assert(!holds_an_end(noise(1, KIB)));
}

STORE_TEST(a_row_that_a_snapshot_kept_in_the_deepest_level_leaves) {
    write_row(1, noise(1, KIB));
    assert_ok(expunge());
    struct snapshot *snapshot = store_snapshot(store);
    write_row(1, noise(2, KIB));
    store_compact(store, SLICE(""), STORE_KEYS_END);
    snapshot_release(snapshot);
    assert_ok(expunge());
    ck_assert(!holds_an_end(noise(1, KIB)) && holds_an_end(noise(2, KIB)));
}

static size_t count_tables_not_in(GHashTable *names) {
    size_t count = 0;
    g_autoptr(GDir) listing = g_dir_open(node.folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));)
        count += g_str_has_suffix(name, ".ldb") && g_hash_table_add(names, g_strdup(name));
    return count;
}

STORE_TEST(only_the_tables_that_changed_are_rewritten) {
    struct slice filler = noise(0, 32 * KIB);
    for (uint32_t row = 0; row < 1000; row++)
        write_row(row, row == 500 ? noise(1, KIB) : filler);
    assert_ok(expunge());
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ck_assert_uint_ge(count_tables_not_in(names), 4);
    assert_ok(expunge());
    ck_assert_uint_eq(count_tables_not_in(names), 0);
    write_row(500, SLICE("new"));
    assert_ok(expunge());
    ck_assert_uint_eq(count_tables_not_in(names), 1);
    ck_assert(!holds_an_end(noise(1, KIB)));
}

static atomic_bool is_calm;

static void *write_and_compact(void *unused G_GNUC_UNUSED) {
    struct slice filler = noise(0, 8 * KIB);
    for (uint32_t i = 0; i < 100000 && !is_calm; i++) {
        g_autoptr(snapshot_t) snapshot = store_snapshot(store);
        write_row(i * 7919 % 2000 * 2, filler);
        if (i % 1500 == 0)
            store_compact(store, SLICE(""), STORE_KEYS_END);
    }
    arena_release(&scratch);
    return NULL;
}

STORE_TEST(writers_and_compactions_do_not_keep_a_dead_row) {
    GThread *rival = thread_start("rival", write_and_compact, NULL);
    for (uint32_t round = 1; round <= 8; round++) {
        uint32_t row = (uint32_t)any_below(2000) * 2 + 1;
        write_row(row, noise(round, KIB));
        clock_sleep(any_below(50));
        write_row(row, round % 2 ? NO_SLICE : SLICE("new"));
        assert_ok(store_expunge(store, MINUTE_MS, &never, &problem));
        ck_assert(!holds_an_end(noise(round, KIB)));
    }
    is_calm = true;
    g_thread_join(rival);
}
