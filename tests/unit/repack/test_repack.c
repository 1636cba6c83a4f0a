/* What repack stacks, when it rewrites, and what it saves from damage. */
#include <sys/stat.h>
#include <unistd.h>

#include "keys/records/backlog_record.h"
#include "keys/schema/hlc.h"
#include "src/chunk/chunker.h"
#include "src/extent/extent_label.h"
#include "src/repack/backfill.h"
#include "src/repack/backlog.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/repacking.h"
#include "tests/unit/support/versions.h"

static const struct {
    const char *why;
    struct waste_view view;
    bool want;
} wastes[] = {
    {"nothing is dead", {1000, 0, false, 30 * DAY_MS}, false},
    {"nor in an extent of under ten bytes", {9, 0, false, 0}, false},
    {"less than a tenth waits", {1000, 99, true, 7 * DAY_MS - 1}, false},
    {"a tenth goes at once", {1000, 100, true, 0}, true},
    {"so does more than all, by a wrong estimate", {1000, 1001, true, 0}, true},
    {"one byte goes after seven days", {1000, 1, true, 7 * DAY_MS}, true},
    {"so does a chunk whose share rounds to nothing", {1000, 0, true, 7 * DAY_MS}, true},
};

TEST_EACH(a_rewrite_needs_a_dead_tenth_or_seven_days, wastes) {
    ck_assert_msg(rewrite_is_due(wastes[_i].view) == wastes[_i].want, "%s", wastes[_i].why);
}

static const char *key_for(size_t number) {
    return arena_printf(&scratch, "%zu", number);
}

/* Their keys are their numbers. */
static void put_versions(struct slice first, struct slice *versions, size_t count,
                         bool is_nightly) {
    for (size_t i = 0; i < count; i++) {
        versions[i] = i ? edit_every(versions[i - 1], 4 * KIB) : first;
        pass_time(1);
        put(key_for(i), versions[i]);
        if (is_nightly || i == count - 1)
            repack_all();
    }
}

static void assert_no_repack_rows(void) {
    for (enum family family = FAMILY_EXTENT; family <= FAMILY_BACKLOG; family++)
        ck_assert_msg(count_rows(family) == 0, "%s has rows", family_prefix(family).ptr);
    ck_assert_uint_eq(count_extent_files(), 0);
}

NODE_TEST_TIMES(near_copies_take_little_more_than_one_and_the_space_returns, 4) {
    bool is_nightly = _i & 1;
    bool is_noise = _i & 2;
    struct slice versions[5];
    size_t len = 600 * KIB;
    put_versions(is_noise ? noise(1, len) : prose(1, len), versions, 5, is_nightly);
    assert_fully_repacked();
    ck_assert_uint_lt(replicas_stored_bytes(&node.storage.replicas),
                      (is_noise ? len : len / 2) * 3 / 2);
    node_restart();
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        assert_object(key_for(i), versions[i]);
        delete_key(key_for(i));
        repack_all();
        assert_fully_repacked();
    }
    assert_no_repack_rows();
    collect_all();
    assert_nothing_left();
}

NODE_TEST(what_cannot_shrink_stays_in_its_pack_until_a_near_copy_comes) {
    struct chunk chunk = some_chunk(1);
    put("a", chunk.bytes);
    repack_all();
    ck_assert(is_held(chunk) && read_count(&chunk.sha).home.is_examined);
    ck_assert_uint_eq(count_extent_files(), 0);
    put("b", edit_every(chunk.bytes, 4 * KIB));
    repack_all();
    ck_assert(!is_held(chunk));
    ck_assert_uint_eq(stack_of(chunk.bytes).record.chunks, 2);
    assert_fully_repacked();
}

NODE_TEST(noise_that_repeats_itself_is_compressed) {
    struct slice half = noise(1, ONE_CHUNK / 2);
    struct slice bytes = arena_join(&scratch, half, half);
    put("key", bytes);
    repack_all();
    struct stack_row stack = stack_of(bytes);
    ck_assert_uint_ne(stack.id, 0);
    ck_assert_uint_lt(stack.record.place.len, half.len + KIB);
}

NODE_TEST(a_version_waits_until_it_has_settled) {
    struct slice bytes = prose(1, REPACK_BYTES_MIN);
    put("small", slice_skip(bytes, 1));
    ck_assert_uint_eq(count_rows(FAMILY_BACKLOG), 0);
    put("a", bytes);
    uint64_t modified_ms = find_version("a", NULL).manifest.modified_ms;
    for (int is_due = false; is_due <= true; is_due++) {
        bool has_worked = false;
        struct backlog_cutoff cutoff = {.modified_ms = modified_ms - !is_due};
        assert_ok(backlog_run_round(repack_job(), cutoff, &has_worked, &problem));
        ck_assert(has_worked == is_due && (stack_of(bytes).id != 0) == is_due);
    }
}

NODE_TEST(every_part_of_an_upload_is_stacked) {
    struct slice bytes = prose(1, SEVERAL_BATCHES + ONE_CHUNK);
    struct upload_name name = create_upload("a");
    struct chosen_part parts[] = {put_part(&name, 2, slice_head(bytes, SEVERAL_BATCHES)),
                                  put_part(&name, 5, slice_skip(bytes, SEVERAL_BATCHES))};
    assert_ok(try_complete(name, parts, G_N_ELEMENTS(parts)));
    repack_all();
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, 0);
    assert_object("a", bytes);
}

static void put_in_other_bucket(const char *key, struct slice bytes) {
    struct object_name name = {SLICE("other"), .key = slice_of(key)};
    assert_ok(try_put(name, bytes, (struct conditions){0}));
}

/* The other bucket's object begins with the very chunks of the first, and goes on with similar
 * ones. So both its neighbours and its sketches would lead to the first bucket's stack. */
NODE_TEST_TIMES(a_stack_holds_chunks_of_one_bucket, 2) {
    assert_ok(create_bucket(SLICE("other")));
    struct slice bytes = prose(1, 240 * KIB);
    size_t cut = chunker_cut(bytes, true);
    put("a", bytes);
    size_t chunks = count_rows(FAMILY_COUNT);
    if (_i)
        stack_backlog();
    put_in_other_bucket("a", arena_join(&scratch, slice_head(bytes, cut),
                                        edit_every(slice_skip(bytes, cut), 4 * KIB)));
    repack_all();
    assert_fully_repacked();
    ck_assert_uint_eq(stack_of(slice_head(bytes, cut)).record.chunks, chunks);
    ck_assert_uint_eq(count_rows(FAMILY_STACK), 2);
    ck_assert_uint_eq(count_rows(FAMILY_EXTENT), 2);
}

static uint64_t extent_of(struct slice chunk) {
    return stack_of(chunk).record.place.extent;
}

NODE_TEST(a_few_dead_bytes_are_rewritten_seven_days_after_the_first_death) {
    for (uint32_t i = 0; i < 30; i++)
        put(key_for(i), prose(i, ONE_CHUNK));
    repack_all();
    pass_time(30 * DAY_MS);
    struct slice kept = prose(2, ONE_CHUNK);
    uint64_t extent = extent_of(kept);
    delete_key("0");
    sweep();
    uint64_t death_ms = hlc_to_ms(cluster_now(node.cluster));
    pass_time(3 * DAY_MS);
    delete_key("1");
    sweep();
    set_wall_clock(death_ms + 7 * DAY_MS - SECOND_MS);
    rewrite(REWRITE_DUE);
    ck_assert_uint_eq(extent_of(kept), extent);
    pass_time(SECOND_MS);
    rewrite(REWRITE_DUE);
    ck_assert_uint_ne(extent_of(kept), extent);
    drop_surplus();
    assert_fully_repacked();
}

NODE_TEST(four_small_extents_of_one_bucket_are_merged) {
    assert_ok(create_bucket(SLICE("other")));
    put_in_other_bucket("a", prose(9, ONE_CHUNK));
    for (uint32_t i = 0; i < 4; i++) {
        put(key_for(i), prose(i, ONE_CHUNK));
        stack_backlog();
        rewrite(REWRITE_DUE);
        ck_assert_uint_eq(count_rows(FAMILY_EXTENT), 1 + (i < 3 ? i + 1 : 1));
    }
    drop_surplus();
    assert_fully_repacked();
    for (uint32_t i = 0; i < 4; i++)
        assert_object(key_for(i), prose(i, ONE_CHUNK));
}

enum damage {
    IN_THE_HEADER,
    IN_THE_TOP,
    IN_THE_BOTTOM,
    FILE_IS_GONE,
    DAMAGES
};

/* The extent must have no other stack. The restart empties the cache of layers. */
static void damage_stack(struct slice chunk, enum damage damage) {
    struct stack_place place = stack_of(chunk).record.place;
    const char *path = path_of_extent(place.extent);
    const uint32_t offsets[] = {[IN_THE_HEADER] = place.header_len / 2,
                                [IN_THE_TOP] = place.header_len,
                                [IN_THE_BOTTOM] = place.len - 1};
    if (damage == FILE_IS_GONE)
        ck_assert_int_eq(unlink(path), 0);
    else
        flip_byte_of_file(path, LABEL_BYTES + offsets[damage]);
    node_restart();
}

/* In the model, TRUST_EXTENT. */
NODE_TEST_TIMES(the_copies_in_packs_stay_while_their_stack_is_damaged_and_then_heal_it, DAMAGES) {
    struct slice versions[] = {prose(1, ONE_CHUNK), edit_every(prose(1, ONE_CHUNK), 4 * KIB)};
    for (size_t i = 0; i < 2; i++)
        put(key_for(i), versions[i]);
    stack_backlog();
    damage_stack(versions[0], _i);
    drop_surplus();
    for (size_t i = 0; i < 2; i++) {
        ck_assert(is_held(chunk_of(versions[i])));
        assert_object(key_for(i), versions[i]);
    }
    repack_all();
    assert_fully_repacked();
    ck_assert_uint_eq(peers_status(node.peers, NODE_ID).gauges[GAUGE_SHARD_EVENTS], 1);
    for (size_t i = 0; i < 2; i++)
        assert_object(key_for(i), versions[i]);
}

static void assert_lost(const char *key) {
    struct slice found;
    assert_fails(try_get(key, &found), ERR_CORRUPT);
}

NODE_TEST(uploading_the_newest_again_brings_back_the_older_versions) {
    struct slice versions[3];
    put_versions(prose(1, ONE_CHUNK), versions, 3, false);
    damage_stack(versions[0], IN_THE_TOP);
    assert_lost("0");
    put("again", versions[2]);
    repack_all();
    assert_fully_repacked();
    for (size_t i = 0; i < 3; i++)
        assert_object(key_for(i), versions[i]);
}

NODE_TEST_TIMES(a_damaged_stack_stays_while_a_chunk_that_was_not_saved_is_alive, 2) {
    struct slice versions[3];
    put_versions(prose(1, ONE_CHUNK), versions, 3, false);
    struct stack_row damaged = stack_of(versions[0]);
    damage_stack(versions[0], IN_THE_BOTTOM);
    extent_store_request_heal(node.storage.replicas.extents, damaged.record.place.extent);
    repack_all();
    ck_assert_uint_eq(stack_of(versions[0]).id, damaged.id);
    ck_assert_uint_ne(stack_of(versions[1]).id, damaged.id);
    ck_assert_uint_eq(count_extent_files(), 2);
    assert_lost("0");
    assert_object("1", versions[1]);
    assert_object("2", versions[2]);

    if (_i)
        put("0", versions[0]);
    else
        delete_key("0");
    repack_all();
    assert_fully_repacked();
    ck_assert(!g_file_test(path_of_extent(damaged.record.place.extent), G_FILE_TEST_EXISTS));
}

NODE_TEST_TIMES(a_lost_stack_goes_with_its_last_chunk, DAMAGES) {
    struct slice versions[2];
    put_versions(prose(1, ONE_CHUNK), versions, 2, false);
    damage_stack(versions[0], _i);
    delete_key("1");
    repack_all();
    ck_assert_uint_ne(stack_of(versions[0]).id, 0);
    assert_lost("0");
    delete_key("0");
    repack_all();
    assert_no_repack_rows();
}

NODE_TEST_TIMES(a_new_version_does_not_join_a_damaged_stack, DAMAGES) {
    struct slice versions[2];
    put_versions(prose(1, ONE_CHUNK), versions, 2, false);
    damage_stack(versions[0], _i);
    struct slice newest = edit_every(versions[1], 4 * KIB);
    put("newest", newest);
    repack_all();
    ck_assert_uint_eq(stack_of(newest).record.chunks, 1);
    assert_object("newest", newest);
}

NODE_TEST(a_salvaged_stack_keeps_its_versions_apart) {
    struct slice versions[2];
    put_versions(prose(1, 200 * KIB), versions, 2, false);
    struct slice oldest = slice_head(versions[0], chunker_cut(versions[0], true));
    struct slice first_of_newest = slice_head(versions[1], chunker_cut(versions[1], true));
    struct slice rest = slice_skip(versions[1], first_of_newest.len);
    put("1", rest);
    sweep();
    ck_assert_uint_eq(stack_of(oldest).record.dead_chunks, 1);
    damage_stack(oldest, IN_THE_BOTTOM);
    put("0", versions[0]);
    repack_all();
    assert_fully_repacked();
    struct stack_record stack = stack_of(oldest).record;
    ck_assert_uint_lt(stack.top_chunks, stack.chunks);
}

static void create_held_node(void) {
    node.holds_format = true;
    node_create();
}

/* Gives that many more keys the manifest of "a". */
static void clone_manifest(size_t count) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    struct slice value = read_row(find_version("a", NULL).key).value;
    AUTO_TXN txn = {0};
    for (size_t i = 0; i < count; i++) {
        struct slice scope = scope_object(&scratch, bucket.scope, slice_of(key_for(i)));
        txn_set(&txn, key_of(&scratch, FAMILY_MANIFEST, scope), value);
    }
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
}

static void stop_the_job(void) {
    repack_job()->stopping = true;
}

static bool is_backfilled(void) {
    bool is_done;
    assert_ok(backfill_is_done(&(struct repack_job){.replicas = &node.storage.replicas}, &is_done,
                               &problem));
    return is_done;
}

TEST_WITH(backfill_resumes_and_lists_each_older_version_once, .runs = 1, .set_up = create_held_node,
          .tear_down = node_close) {
    set_versioning(VERSIONING_ENABLED);
    struct slice older = prose(1, ONE_CHUNK);
    struct slice current = edit_every(older, 4 * KIB);
    struct version_id older_id = put_version("a", older);
    put("a", current);
    put("small", SLICE("inline"));
    clone_manifest(1500);
    ck_assert_uint_eq(count_rows(FAMILY_BACKLOG), 0);
    node.holds_format = false;
    node_restart();

    interrupt_at(AFTER_SNAPSHOT, 0, stop_the_job);
    assert_fails(backfill_run(repack_job(), &problem), ERR_UNAVAILABLE);
    repack_job()->stopping = false;
    size_t listed = count_rows(FAMILY_BACKLOG);
    ck_assert(listed > 0 && listed < 1500 && !is_backfilled());
    stack_backlog();
    node_restart();
    assert_ok(backfill_run(repack_job(), &problem));
    ck_assert(is_backfilled());
    ck_assert_uint_eq(listed + count_rows(FAMILY_BACKLOG), 1502);

    repack_all();
    assert_ok(backfill_run(repack_job(), &problem));
    assert_fully_repacked();
    ck_assert_uint_eq(stack_of(older).record.chunks, 2);
    assert_version("a", older_id, older);
    assert_object("a", current);
}
