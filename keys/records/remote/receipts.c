#include "keys/records/remote/receipts.h"

#include "src/base/hash/checksum.h"

/* In place of a digest, which it equals only by a chance of one in 2^64. */
enum {
    TAGS_UNKNOWN = 1
};

uint64_t feature_of(struct slice hash) {
    return cursor_fixed(&(struct cursor){.rest = hash}, FEATURE_BYTES);
}

size_t features_count(struct slice features) {
    return MIN(features.len / FEATURE_BYTES, FEATURES_MAX);
}

uint64_t feature_at(struct slice features, size_t position) {
    return feature_of(slice_skip(features, position * FEATURE_BYTES));
}

struct receipt receipt_for(uint64_t destination, const struct attributes *attributes) {
    const struct lock *lock = &attributes->lock;
    struct receipt receipt = {.destination = destination};
    receipt.lock_digest = lock->until_ms << 3 | lock->mode << 1 | (lock->hold == HOLD_ON);
    if (attributes->tags.len) {
        struct sha256 hash = sha256_of(attributes->tags);
        receipt.tags_digest = feature_of(sha256_slice(&hash));
    }
    return receipt;
}

bool receipt_is_current(const struct receipt *receipt, const struct attributes *attributes) {
    struct receipt wanted = receipt_for(receipt->destination, attributes);
    return receipt->destination && receipt->tags_digest == wanted.tags_digest &&
           receipt->lock_digest == wanted.lock_digest;
}

void receipts_add(GString *list, const struct receipt *receipt) {
    codec_put_fixed(list, receipt->destination, 8);
    codec_put_varint(list, receipt->tags_digest);
    codec_put_varint(list, receipt->lock_digest);
    codec_put_bytes(list, receipt->remote_id);
}

static bool take_receipt(struct cursor *cursor, struct receipt *out) {
    out->destination = cursor_fixed(cursor, 8);
    out->tags_digest = cursor_varint(cursor);
    out->lock_digest = cursor_varint(cursor);
    out->remote_id = cursor_bytes(cursor);
    return !cursor->failed;
}

struct receipt receipts_find(struct slice list, uint64_t destination) {
    struct cursor cursor = {.rest = list};
    for (struct receipt receipt; take_receipt(&cursor, &receipt);)
        if (receipt.destination == destination)
            return receipt;
    return (struct receipt){0};
}

struct slice receipts_forget_tags(struct arena *arena, struct slice list) {
    GString *out = g_string_new(NULL);
    struct cursor cursor = {.rest = list};
    for (struct receipt receipt; take_receipt(&cursor, &receipt);) {
        receipt.tags_digest = TAGS_UNKNOWN;
        receipts_add(out, &receipt);
    }
    return arena_take(arena, out);
}
