#include "raft/state/chunk_homes.h"

#include "keys/records/extent_record.h"
#include "keys/schema/key.h"

static void put_value(struct overlay *overlay, struct slice key, struct slice value,
                      struct outcome commit) {
    overlay_put(overlay, key, (struct row){value, commit.versionstamp});
}

/* The counts are only hints, so a row that cannot be read is left as it is. */
static void note_dead_chunk(struct overlay *overlay, uint64_t stack_id, struct outcome commit) {
    struct arena *arena = overlay_arena(overlay);
    struct slice key = key_by_id(arena, FAMILY_STACK, stack_id);
    struct stack_record stack;
    struct error ignored;
    if (!stack_record_decode(overlay_get(overlay, key).value, &stack, &ignored))
        return;
    uint64_t dead_before = stack_record_dead_bytes(&stack);
    stack.dead_chunks = MIN(stack.dead_chunks + 1, stack.chunks);
    put_value(overlay, key, stack_record_encode(arena, &stack), commit);

    struct slice waste_key = key_by_id(arena, FAMILY_WASTE, stack.place.extent);
    struct counters waste;
    if (!counters_decode(overlay_get(overlay, waste_key).value, &waste, &ignored))
        return;
    waste.fields[WASTE_DEAD_BYTES] += stack_record_dead_bytes(&stack) - dead_before;
    waste.fields[WASTE_INVERTED_TS] = MAX(waste.fields[WASTE_INVERTED_TS], ~commit.commit_ts);
    put_value(overlay, waste_key, counters_encode(arena, &waste), commit);
}

static void count_stacked(struct overlay *overlay, bool was_stacked, bool is_stacked,
                          struct outcome commit) {
    uint64_t count;
    struct error ignored;
    if (was_stacked != is_stacked &&
        number_decode(overlay_get(overlay, STACKED_CHUNKS_KEY).value, &count, &ignored))
        put_value(
            overlay, STACKED_CHUNKS_KEY,
            number_encode(overlay_arena(overlay), is_stacked ? count + 1 : count - MIN(count, 1)),
            commit);
}

/* A newer chunk with the same feature may have taken a row over, and then keeps it. */
static void delete_sketch_rows(struct overlay *overlay, const struct sha256 *sha,
                               const struct chunk_home *home) {
    struct arena *arena = overlay_arena(overlay);
    for (size_t i = 0; i < SKETCH_KEYS && home->sketch_keys[i]; i++) {
        struct slice key = sketch_key(arena, home->generation, home->sketch_keys[i]);
        if (slice_equal(overlay_get(overlay, key).value, sketch_row_encode(arena, sha)))
            overlay_put(overlay, key, (struct row){NO_SLICE, VERSIONSTAMP_ABSENT});
    }
}

static void put_sketch_rows(struct overlay *overlay, const struct sha256 *sha,
                            const struct chunk_home *home, struct outcome commit) {
    struct arena *arena = overlay_arena(overlay);
    for (size_t i = 0; i < SKETCH_KEYS && home->sketch_keys[i]; i++)
        put_value(overlay, sketch_key(arena, home->generation, home->sketch_keys[i]),
                  sketch_row_encode(arena, sha), commit);
}

enum verdict chunk_homes_place(struct overlay *overlay, const struct op *op,
                               struct outcome commit) {
    struct sha256 sha = op_sha(op);
    struct slice key = key_count(overlay_arena(overlay), &sha);
    struct slice stored = overlay_get(overlay, key).value;
    struct chunk_home home;
    struct count_record record = {0};
    struct error ignored;
    if (!chunk_home_decode(op->value, &home, &ignored) ||
        (stored.ptr && !count_record_decode(stored, &record, &ignored)))
        return TXN_UNREADABLE;
    uint64_t from_stack = op->number;
    bool is_placed = stored.ptr && record.home.stack == from_stack;
    uint64_t dead_in = is_placed ? from_stack : home.stack;
    if (dead_in && home.stack != from_stack)
        note_dead_chunk(overlay, dead_in, commit);
    if (!is_placed)
        return TXN_COMMITTED;
    delete_sketch_rows(overlay, &sha, &record.home);
    put_sketch_rows(overlay, &sha, &home, commit);
    count_stacked(overlay, record.home.stack, home.stack, commit);
    record.home = home;
    put_value(overlay, key, count_record_encode(overlay_arena(overlay), &record), commit);
    return TXN_COMMITTED;
}

void chunk_homes_leave(struct overlay *overlay, const struct sha256 *sha, struct outcome commit) {
    struct slice stored = overlay_get(overlay, key_count(overlay_arena(overlay), sha)).value;
    struct count_record record;
    struct error ignored;
    if (!count_record_decode(stored, &record, &ignored))
        return;
    delete_sketch_rows(overlay, sha, &record.home);
    count_stacked(overlay, record.home.stack, false, commit);
    if (record.home.stack)
        note_dead_chunk(overlay, record.home.stack, commit);
}
