#include "gc/release/release.h"

enum {
    IMMEDIATE_BYTES_MAX = 4 * MIB
};

void release_run(struct txn *txn, struct slice key, uint64_t versionstamp, const struct run *run) {
    txn_check(txn, key, versionstamp);
    txn_delete(txn, key);
    for (size_t i = 0; i < run->count; i++)
        txn_remove_reference(txn, &run->chunks[i].sha);
}

void release_later(struct decision *decision, struct slice scope, enum marker_state state) {
    txn_set(decision->txn, key_of(decision->arena, FAMILY_MARKER, scope),
            marker_encode(decision->arena, &(struct marker){.state = state}));
}

/* Returns the size of the run released, or 0 if it cannot be read. */
static uint64_t release_run_at(struct decision *decision, struct slice attempt_scope,
                               uint64_t offset) {
    struct arena *arena = decision->arena;
    struct slice key = key_of(arena, FAMILY_CHUNKREF, scope_offset(arena, attempt_scope, offset));
    struct row row;
    struct run run;
    struct error ignored;
    if (!row_get(decision->snapshot, key, arena, &row, &ignored) ||
        !run_decode(row.value, &run, &ignored))
        return 0;
    release_run(decision->txn, key, row.versionstamp, &run);
    return run_size(&run);
}

void release_attempt(struct decision *decision, struct slice attempt_scope, uint64_t size) {
    uint64_t offset = 0;
    while (offset < size && size <= IMMEDIATE_BYTES_MAX) {
        uint64_t released = release_run_at(decision, attempt_scope, offset);
        /* A damaged object can still be deleted. The releaser then reports the damage. */
        if (released == 0)
            break;
        offset += released;
    }
    if (offset < size)
        release_later(decision, attempt_scope, MARKER_RELEASING);
}
