#include "keys/txn/txn.h"

void txn_release(struct txn *txn) {
    if (txn->bytes)
        g_string_free(txn->bytes, TRUE);
    *txn = (struct txn){0};
}

struct slice txn_bytes(const struct txn *txn) {
    return txn->bytes ? slice_of_string(txn->bytes) : NO_SLICE;
}

void txn_add_op(struct txn *txn, struct op op) {
    if (!txn->bytes)
        txn->bytes = g_string_sized_new(1000);
    codec_put_varint(txn->bytes, op.kind);
    codec_put_bytes(txn->bytes, op.key);
    codec_put_bytes(txn->bytes, op.value);
    codec_put_varint(txn->bytes, op.number);
    txn->writes |= op.kind != OP_CHECK;
}

void txn_check(struct txn *txn, struct slice key, uint64_t versionstamp) {
    txn_add_op(txn, (struct op){OP_CHECK, key, .number = versionstamp});
}

void txn_set(struct txn *txn, struct slice key, struct slice value) {
    txn_add_op(txn, (struct op){OP_SET, key, .value = value});
}

void txn_set_versionstamped(struct txn *txn, struct slice key, struct slice value) {
    txn_add_op(txn, (struct op){OP_SET_VERSIONSTAMPED, key, .value = value});
}

void txn_delete(struct txn *txn, struct slice key) {
    txn_add_op(txn, (struct op){OP_DELETE, .key = key});
}

void txn_delete_seen(struct txn *txn, struct slice key, size_t value_len) {
    txn_add_op(txn, (struct op){OP_DELETE, key, .number = value_len});
}

void txn_sum(struct txn *txn, struct slice key, struct slice operand) {
    txn_add_op(txn, (struct op){OP_SUM, key, .value = operand});
}

void txn_max(struct txn *txn, struct slice key, struct slice operand) {
    txn_add_op(txn, (struct op){OP_MAX, key, .value = operand});
}

void txn_append(struct txn *txn, struct slice feed_key, struct slice value) {
    txn_add_op(txn, (struct op){OP_APPEND, feed_key, .value = value});
}

void txn_set_position(struct txn *txn, struct slice key) {
    txn_add_op(txn, (struct op){OP_SET_POSITION, .key = key});
}

void txn_add_anchored(struct txn *txn, const struct sha256 *sha, uint64_t anchor_ts) {
    txn_add_op(txn, (struct op){OP_ADD_ANCHORED, sha256_slice(sha), .number = anchor_ts});
}

void txn_add_copied(struct txn *txn, const struct sha256 *sha) {
    txn_add_op(txn, (struct op){OP_ADD_COPIED, .key = sha256_slice(sha)});
}

void txn_remove_reference(struct txn *txn, const struct sha256 *sha) {
    txn_add_op(txn, (struct op){OP_REMOVE_REFERENCE, .key = sha256_slice(sha)});
}

void txn_reclaim(struct txn *txn, const struct queue_entry *entry) {
    txn_add_op(txn, (struct op){OP_RECLAIM, sha256_slice(&entry->sha), .number = entry->queued_ts});
}

void txn_place(struct txn *txn, const struct sha256 *sha, uint64_t from_stack,
               const struct chunk_home *home) {
    AUTO_ARENA arena = {0};
    txn_add_op(
        txn, (struct op){OP_PLACE, sha256_slice(sha), chunk_home_encode(&arena, home), from_stack});
}

void txn_raise_fence(struct txn *txn, uint64_t fence_ts) {
    txn_add_op(txn, (struct op){OP_RAISE_FENCE, .number = fence_ts});
}

bool txn_next_op(struct cursor *cursor, struct op *out) {
    if (cursor->rest.len == 0)
        return false;
    out->kind = cursor_at_most(cursor, OP_PLACE);
    cursor->failed |= out->kind == OP_UNUSED;
    out->key = cursor_bytes(cursor);
    out->value = cursor_bytes(cursor);
    out->number = cursor_varint(cursor);
    bool names_chunk =
        (out->kind >= OP_ADD_ANCHORED && out->kind <= OP_RECLAIM) || out->kind == OP_PLACE;
    cursor->failed |= names_chunk && out->key.len != sizeof(struct sha256);
    return !cursor->failed;
}

struct sha256 op_sha(const struct op *op) {
    struct sha256 sha;
    memcpy(sha.bytes, op->key.ptr, sizeof sha.bytes);
    return sha;
}
