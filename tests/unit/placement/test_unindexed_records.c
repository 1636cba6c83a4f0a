/* A good copy of a pack, put in place of a damaged one from which the index was built. */
#include "src/base/io/file.h"
#include "src/chunk/chunker.h"
#include "tests/unit/support/chunks.h"
#include "tests/unit/support/client.h"

static void collect(void) {
    assert_ok(gc_run(node.storage.gc, &problem));
}

/* Of one that no hole can free, of one chunk, and of many. */
static const size_t sizes[] = {1500, ONE_CHUNK, 100 * KIB};

NODE_TEST_TIMES(a_record_that_a_rebuild_left_out_is_taken_from_a_good_copy,
                2 * G_N_ELEMENTS(sizes)) {
    struct slice bytes = noise(2, sizes[_i / 2]);
    put("before", noise(1, ONE_CHUNK));
    put("key", bytes);
    put("after", noise(3, ONE_CHUNK));
    struct chunk first = chunk_of(slice_head(bytes, chunker_cut(bytes, true)));
    const char *path = path_of_pack(find_blob(first).pack_range.pack);
    struct slice good;
    assert_ok(file_load(path, &scratch, &good, &problem));
    damage_record(first, 9);
    lose_index();
    ck_assert(!is_held(first));
    if (_i % 2)
        collect();

    node_close();
    assert_ok(file_replace(path, good, &problem));
    assert_ok(node_open());
    collect();
    assert_object("key", bytes);
    node_restart();
    assert_object("key", bytes);
}

NODE_TEST(a_record_that_nothing_needs_stays_dead) {
    put("key", noise(1, ONE_CHUNK));
    anchor(some_chunk(2));
    force_unlink(some_chunk(2));
    node_restart();
    assert_ok(gc_run_pass(node.storage.gc, PASS_SWEEP, &problem));
    ck_assert(!is_held(some_chunk(2)));
    ck_assert_uint_le(pack_disk_bytes(), ONE_CHUNK + 8 * KIB);
}
