#include "raft/txn_chain.h"

/* No real row has this one, and no check of it reaches the log. */
#define VERSIONSTAMP_PENDING (UINT64_MAX - 1)

struct pending_row {
    struct slice key;
    struct row row;
    bool is_known; /* A sum or a count is worked out only when it is applied. */
};

static bool get_pending(void *context, struct slice key, struct arena *arena, struct slice *out) {
    struct txn_chain *chain = context;
    const struct pending_row *pending = g_tree_lookup(chain->rows, &key);
    if (!pending)
        return false;
    chain->has_doubt |= !pending->is_known;
    *out = pending->row.value.ptr ? row_encode(arena, pending->row) : NO_SLICE;
    return true;
}

static void note_scan(void *context) {
    struct txn_chain *chain = context;
    chain->has_doubt |= chain->txn.writes;
}

void txn_chain_init(struct txn_chain *chain, struct snapshot *snapshot) {
    *chain = (struct txn_chain){.rows = g_tree_new(slice_compare_at)};
    chain->view =
        snapshot_amend(snapshot, (struct amendments){get_pending, note_scan, chain}, &chain->arena);
}

void txn_chain_release(struct txn_chain *chain) {
    g_clear_pointer(&chain->rows, g_tree_unref);
    txn_release(&chain->txn);
    arena_release(&chain->arena);
}

/* Some operations write rows whose keys are not known yet. */
static bool may_join(const struct txn_chain *chain, const struct op *op) {
    if (op->kind != OP_CHECK)
        return op->kind != OP_SET_VERSIONSTAMPED && op->kind != OP_RECLAIM &&
               op->kind != OP_PLACE && op->kind != OP_RAISE_FENCE;
    const struct pending_row *pending = g_tree_lookup(chain->rows, &op->key);
    return !pending || (pending->is_known && pending->row.versionstamp == op->number);
}

static void note_write(struct txn_chain *chain, const struct op *op) {
    struct arena *arena = &chain->arena;
    struct pending_row *pending = arena_new(arena, struct pending_row, 1);
    if (op->kind >= OP_ADD_ANCHORED && op->kind <= OP_REMOVE_REFERENCE) {
        struct sha256 sha = op_sha(op);
        pending->key = key_count(arena, &sha);
    } else {
        pending->key = arena_copy(arena, op->key);
    }
    pending->is_known = op->kind == OP_SET || op->kind == OP_DELETE;
    if (op->kind == OP_SET)
        pending->row = (struct row){arena_copy(arena, op->value), VERSIONSTAMP_PENDING};
    g_tree_replace(chain->rows, &pending->key, pending);
}

/* All checks run before any mutation. So those of pending rows, which may_join has found to hold,
 * are left out. */
static void join(struct txn_chain *chain, struct slice txn) {
    struct op op;
    for (struct cursor ops = {.rest = txn}; txn_next_op(&ops, &op);)
        if (op.kind != OP_CHECK || !g_tree_lookup(chain->rows, &op.key))
            txn_add_op(&chain->txn, op);
    for (struct cursor ops = {.rest = txn}; txn_next_op(&ops, &op);)
        if (op.kind != OP_CHECK)
            note_write(chain, &op);
}

bool txn_chain_add(struct txn_chain *chain, decide_fn *decide, void *context) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    struct error ignored;
    chain->has_doubt = false;
    if (!decide(&(struct decision){chain->view, &arena, &txn}, context, &ignored) || !txn.writes ||
        chain->has_doubt)
        return false;
    struct op op;
    for (struct cursor ops = {.rest = txn_bytes(&txn)}; txn_next_op(&ops, &op);)
        if (!may_join(chain, &op))
            return false;
    join(chain, txn_bytes(&txn));
    return true;
}
