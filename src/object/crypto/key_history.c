#include "src/object/crypto/key_history.h"

static bool decode_history(struct slice value, struct arena *arena, struct key_history *out,
                           struct error *err) {
    struct cursor cursor = value_open(value);
    out->count = cursor_at_most(&cursor, MASTER_KEYS_MAX);
    cursor.failed |= out->count == 0;
    out->count = cursor.failed ? 0 : out->count;
    out->entries = arena_new(arena, struct key_entry, out->count + 1);
    for (size_t i = 0; i < out->count; i++) {
        struct key_entry *entry = &out->entries[i];
        entry->check = cursor_bytes(&cursor);
        entry->id = cursor_fixed(&cursor, 8);
        entry->since_ms = cursor_varint(&cursor);
        entry->wrapper = cursor_at_most(&cursor, out->count - 1);
        entry->wrapped = cursor_bytes(&cursor);
    }
    return value_close(&cursor, "the history of master keys", err);
}

bool key_history_find(struct snapshot *snapshot, struct arena *arena, struct key_history *out,
                      struct error *err) {
    struct row row;
    if (!row_get(snapshot, KEY_HISTORY_KEY, arena, &row, err))
        return false;
    *out = (struct key_history){.is_stored = row.value.ptr != NULL, row.versionstamp};
    if (out->is_stored)
        return decode_history(row.value, arena, out, err);
    if (!row_get(snapshot, MASTER_CHECK_KEY, arena, &row, err))
        return false;
    out->versionstamp = row.versionstamp;
    out->entries = arena_new(arena, struct key_entry, 2);
    if (!row.value.ptr)
        return true;
    struct cursor cursor = value_open(row.value);
    out->entries[out->count++].check = cursor_bytes(&cursor);
    return value_close(&cursor, "the master key's check value", err);
}

bool key_history_read(struct decision *decision, struct key_history *out, struct error *err) {
    if (!key_history_find(decision->snapshot, decision->arena, out, err))
        return false;
    txn_check(decision->txn, KEY_HISTORY_KEY,
              out->is_stored ? out->versionstamp : VERSIONSTAMP_ABSENT);
    if (!out->is_stored)
        txn_check(decision->txn, MASTER_CHECK_KEY, out->versionstamp);
    return true;
}

bool key_history_is_lost(const struct key_history *history, size_t number) {
    size_t current = history->count - 1;
    return number != current && history->entries[number].wrapper != current;
}

void key_history_write(struct decision *decision, const struct key_history *history) {
    GString *value = value_begin();
    if (!history->is_stored) {
        g_assert(history->count == 1);
        codec_put_bytes(value, history->entries[0].check);
        txn_set(decision->txn, MASTER_CHECK_KEY, arena_take(decision->arena, value));
        return;
    }
    codec_put_varint(value, history->count);
    for (size_t i = 0; i < history->count; i++) {
        const struct key_entry *entry = &history->entries[i];
        codec_put_bytes(value, entry->check);
        codec_put_fixed(value, entry->id, 8);
        codec_put_varint(value, entry->since_ms);
        codec_put_varint(value, entry->wrapper);
        codec_put_bytes(value, entry->wrapped);
    }
    txn_set(decision->txn, KEY_HISTORY_KEY, arena_take(decision->arena, value));
    txn_delete(decision->txn, MASTER_CHECK_KEY);
}
