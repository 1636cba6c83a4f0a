#include "src/projector/merged_writes.h"

struct intent {
    struct slice key;
    struct slice value;
    char bytes[];
};

static int compare_keys(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return slice_compare_at(a, b);
}

void merged_writes_release(struct merged_writes *writes) {
    g_clear_pointer(&writes->rows, g_tree_unref);
    writes->bytes = 0;
}

static struct intent *intent_new(const struct op *op) {
    struct intent *intent = g_malloc(sizeof *intent + op->key.len + op->value.len);
    char *value = mempcpy(intent->bytes, op->key.ptr, op->key.len);
    intent->key = slice_at(intent->bytes, op->key.len);
    intent->value = op->kind == OP_SET
                        ? slice_at(memcpy(value, op->value.ptr, op->value.len), op->value.len)
                        : NO_SLICE;
    return intent;
}

void merged_writes_merge(struct merged_writes *writes, const struct txn *intents) {
    if (!writes->rows)
        writes->rows = g_tree_new_full(compare_keys, NULL, NULL, g_free);
    struct cursor cursor = {.rest = txn_bytes(intents)};
    for (struct op op; txn_next_op(&cursor, &op);) {
        g_assert(op.kind == OP_SET || op.kind == OP_DELETE);
        struct intent *intent = intent_new(&op);
        int rows_before = g_tree_nnodes(writes->rows);
        g_tree_replace(writes->rows, &intent->key, intent);
        if (g_tree_nnodes(writes->rows) > rows_before)
            writes->bytes += op.key.len + op.value.len;
    }
}

bool merged_writes_get(const struct merged_writes *writes, struct slice key, struct slice *value) {
    const struct intent *intent = writes->rows ? g_tree_lookup(writes->rows, &key) : NULL;
    if (intent)
        *value = intent->value;
    return intent != NULL;
}

bool merged_writes_touches(const struct merged_writes *writes, struct key_range range) {
    GTreeNode *node = writes->rows ? g_tree_lower_bound(writes->rows, &range.begin) : NULL;
    return node && slice_compare_at(g_tree_node_key(node), &range.end) < 0;
}

static gboolean write_intent(void *key G_GNUC_UNUSED, void *value, void *txn) {
    const struct intent *intent = value;
    if (intent->value.ptr)
        txn_set(txn, intent->key, intent->value);
    else
        txn_delete(txn, intent->key);
    return FALSE;
}

void merged_writes_write(const struct merged_writes *writes, struct txn *txn) {
    if (writes->rows)
        g_tree_foreach(writes->rows, write_intent, txn);
}
