/* Mixed work on shared content: with crashes on one thread, and without on many. */
#include "tests/unit/support/client.h"
#include "tests/unit/support/power.h"

static const char *const keys[] = {"a", "a/b", "b", "c"};

/* Bodies overlap in this, so that they share chunks. */
static struct slice any_body(struct slice pool) {
    static const size_t sizes[] = {0, 100, 2 * KIB, 300 * KIB, 3 * MIB, SEVERAL_BATCHES};
    size_t size = sizes[any_below(G_N_ELEMENTS(sizes))];
    return slice_head(slice_skip(pool, any_below(3) * 100 * KIB), size);
}

static void put_in_parts(const char *key, struct slice bytes, struct slice left_out) {
    struct upload_name upload = create_upload(key);
    struct chosen_part part = put_part(&upload, 1, bytes);
    put_part(&upload, 2, left_out);
    assert_ok(try_complete(upload, &part, 1));
}

static void crash_during_put(const char *key, struct slice bytes) {
    struct attempt *attempt = begin_put(key, bytes);
    const char *image = power_image(node.folder, any_below(ALL_WRITTEN + 1));
    attempt_close(attempt);
    node_boot_image(image);
}

/* `model` has the body of each key, or an absent slice. */
static void take_any_step(struct slice *model, struct slice pool) {
    size_t at = any_below(G_N_ELEMENTS(keys));
    size_t source = any_below(G_N_ELEMENTS(keys));
    struct slice body = any_body(pool);
    uint64_t choice = any_below(12);
    if (choice < 2) {
        put(keys[at], body);
        model[at] = body;
    } else if (choice < 3) {
        put_in_parts(keys[at], body, any_body(pool));
        model[at] = body;
    } else if (choice < 5) {
        ck_assert_int_eq(try_copy(keys[source], keys[at]), model[source].ptr != NULL);
        model[at] = model[source].ptr ? model[source] : model[at];
    } else if (choice < 8) {
        delete_key(keys[at]);
        model[at] = NO_SLICE;
    } else if (choice < 11) {
        pass_time(any_below(2 * ORPHAN_GRACE_MS));
        run_pass(any_below(GC_PASSES));
    } else {
        crash_during_put(keys[at], body);
    }
}

static void assert_all_is_given_back(void) {
    assert_counts_match();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        delete_key(keys[i]);
    collect_all();
    assert_nothing_left();
}

POWER_TEST(random_work_with_crashes_follows_a_simple_model) {
    struct slice pool = any_bytes(SEVERAL_BATCHES + MIB);
    struct slice model[G_N_ELEMENTS(keys)] = {0};
    for (int round = 0; round < 6; round++) {
        for (int step = 0; step < 15; step++)
            take_any_step(model, pool);
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            if (model[i].ptr)
                assert_object(keys[i], model[i]);
            else
                assert_no_object(keys[i]);
        }
        assert_counts_match();
    }
    assert_all_is_given_back();
}

enum {
    WRITES = 60
};

static struct slice shared_bodies[3];
static atomic_size_t running_writers;

static void *write_read_and_delete(void *key) {
    for (size_t i = 0; i < WRITES; i++) {
        struct slice body = shared_bodies[i % G_N_ELEMENTS(shared_bodies)];
        /* With no grace the fence may overtake every try, and a client would send it again. */
        while (!try_put(name_of(key), body, (struct conditions){0}))
            ck_assert_msg(problem.code == ERR_STALE_ANCHOR, "%s", problem.cause);
        assert_object(key, body);
        delete_key(key);
    }
    arena_release(&scratch);
    running_writers--;
    return NULL;
}

/* The interleaving differs from run to run; what is asserted holds for every one. */
NODE_TEST(writers_of_the_same_chunks_lose_nothing_to_collection_without_a_grace) {
    node.collector->grace_ms = 0;
    node.collector->orphan_grace_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(shared_bodies); i++)
        shared_bodies[i] = noise((uint32_t)i, 2 * KIB + i * 100 * KIB);
    GThread *writers[G_N_ELEMENTS(keys)];
    running_writers = G_N_ELEMENTS(keys);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        writers[i] = g_thread_new("writer", write_read_and_delete, (void *)keys[i]);
    for (int pass = 0; pass < 10 * WRITES && running_writers > 0; pass++)
        assert_ok(gc_run(node.gc, &problem));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_thread_join(writers[i]);
    assert_all_is_given_back();
}
