/* The metadata of a backup, as a run of bytes. */
#include "src/backup/state.h"
#include "tests/unit/support/client.h"

static struct slice write_state(size_t room) {
    struct state_writer *writer = state_writer_new(cluster_peek(node.cluster));
    GString *state = g_string_new(NULL);
    char *block = arena_alloc(&scratch, room);
    for (size_t len = 1; len; slice_append(state, slice_at(block, len)))
        assert_ok(state_writer_fill(writer, block, room, &len, &problem));
    state_writer_free(writer);
    return arena_take(&scratch, state);
}

static bool count_row(struct slice key, struct slice stored G_GNUC_UNUSED, void *context,
                      struct error *err G_GNUC_UNUSED) {
    size_t *counts = context;
    counts[family_of(key)]++;
    return true;
}

static bool read_state(struct slice state, size_t counts[FAMILIES + 1]) {
    AUTO(state_reader_release) struct state_reader reader = {count_row, .context = counts};
    for (size_t len; state.len; state = slice_skip(state, len)) {
        len = 1 + any_below(100);
        if (!state_reader_feed(&reader, slice_head(state, len), &problem))
            return false;
    }
    return state_reader_end(&reader, &problem);
}

NODE_TEST(it_has_the_objects_and_not_the_counts) {
    put("kept", noise(1, ONE_CHUNK));
    queue_chunk(some_chunk(2));
    struct slice state = write_state(7);
    assert_same_bytes(state, write_state(MIB));
    size_t counts[FAMILIES + 1] = {0};
    assert_ok(read_state(state, counts));
    ck_assert_uint_eq(counts[FAMILY_MANIFEST], 1);
    ck_assert_uint_eq(counts[FAMILY_CHUNKREF], 1);
    ck_assert_uint_eq(counts[FAMILY_COUNT] + counts[FAMILY_QUEUE], 0);
}

NODE_TEST(one_that_is_cut_changed_or_prolonged_is_refused) {
    struct slice state = write_state(MIB);
    size_t counts[FAMILIES + 1] = {0};
    assert_fails(read_state(arena_join(&scratch, state, SLICE("x")), counts), ERR_CORRUPT);
    for (size_t at = 0; at < state.len; at++) {
        assert_fails(read_state(slice_head(state, at), counts), ERR_CORRUPT);
        char *changed = (char *)arena_copy(&scratch, state).ptr;
        changed[at] ^= 1;
        assert_fails(read_state(slice_at(changed, state.len), counts), ERR_CORRUPT);
    }
}
