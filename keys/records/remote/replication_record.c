#include "keys/records/remote/replication_record.h"

#include "keys/schema/value.h"

static struct slice with_number(struct arena *arena, struct slice key, uint64_t number) {
    char bytes[8];
    codec_store(bytes, number, sizeof bytes);
    return arena_join(arena, key, slice_at(bytes, sizeof bytes));
}

struct slice replication_key(struct arena *arena, struct slice bucket_scope,
                             enum replication_row kind) {
    uint8_t byte = kind;
    return arena_join(arena, key_of(arena, FAMILY_REPLICATION, bucket_scope), slice_at(&byte, 1));
}

struct slice allowance_key(struct arena *arena, struct slice bucket_scope, uint64_t remote_serial,
                           struct slice destination) {
    struct slice base = replication_key(arena, bucket_scope, REPLICATION_ALLOWANCE);
    return arena_join(arena, with_number(arena, base, remote_serial), destination);
}

struct slice task_prefix(struct arena *arena, struct slice bucket_scope, struct slice key) {
    return scope_object(arena, replication_key(arena, bucket_scope, REPLICATION_TASK), key);
}

struct slice task_key(struct arena *arena, struct slice bucket_scope, struct slice key,
                      struct version_id place) {
    struct slice prefix = task_prefix(arena, bucket_scope, key);
    return with_number(arena, with_number(arena, prefix, place.sequence), ~place.nonce);
}

struct slice hint_prefix(struct arena *arena, struct slice bucket_scope, uint64_t feature) {
    return with_number(arena, replication_key(arena, bucket_scope, REPLICATION_HINT), feature);
}

struct slice hint_key(struct arena *arena, struct slice bucket_scope, uint64_t feature,
                      struct version_id place) {
    struct slice prefix = hint_prefix(arena, bucket_scope, feature);
    return with_number(arena, with_number(arena, prefix, ~place.sequence), place.nonce);
}

static void take_task_name(struct cursor *cursor, struct arena *arena,
                           struct replication_name *out) {
    struct slice name =
        cursor_raw(cursor, cursor->rest.len - MIN(cursor->rest.len, VERSION_PLACE_BYTES));
    struct scope scope = scope_parse(arena, name);
    cursor->failed |= scope.depth != SCOPE_NAME;
    out->name = scope.bucket;
    out->place.sequence = cursor_fixed(cursor, 8);
    out->place.nonce = ~cursor_fixed(cursor, 8);
}

bool replication_key_parse(struct arena *arena, struct slice key, struct replication_name *out,
                           struct error *err) {
    struct slice scope = key_scope(FAMILY_REPLICATION, key);
    /* A bucket's name has no NUL, so the first one ends it. */
    size_t scope_len = strnlen(scope.ptr, scope.len) + sizeof(uint16_t) + sizeof(uint64_t);
    struct cursor cursor = {.rest = scope};
    *out = (struct replication_name){.bucket_scope = cursor_raw(&cursor, scope_len)};
    struct scope bucket = scope_parse(arena, out->bucket_scope);
    out->bucket = bucket.bucket;
    out->kind = cursor_fixed(&cursor, 1);
    if (out->kind == REPLICATION_ALLOWANCE) {
        out->number = cursor_fixed(&cursor, 8);
        out->name = cursor_raw(&cursor, cursor.rest.len);
    } else if (out->kind == REPLICATION_TASK) {
        take_task_name(&cursor, arena, out);
    } else if (out->kind == REPLICATION_HINT) {
        out->number = cursor_fixed(&cursor, 8);
        out->place.sequence = ~cursor_fixed(&cursor, 8);
        out->place.nonce = cursor_fixed(&cursor, 8);
    }
    return (cursor_done(&cursor) && bucket.depth == SCOPE_BUCKET &&
            out->kind <= REPLICATION_HINT) ||
           error_set(err, ERR_CORRUPT, "the key of a row of replication is damaged");
}

struct slice replication_state_encode(struct arena *arena, const struct replication_state *state) {
    GString *out = value_begin();
    codec_put_varint(out, state->remote_serial);
    codec_put_varint(out, state->retry_ms);
    codec_put_varint(out, state->is_backfilling);
    codec_put_bytes(out, state->backfill_key);
    codec_put_varint(out, state->backfill_place.sequence);
    codec_put_varint(out, state->backfill_place.nonce);
    codec_put_bytes(out, state->trouble);
    codec_put_bytes(out, state->identities);
    return arena_take(arena, out);
}

bool replication_state_decode(struct slice value, struct replication_state *out,
                              struct error *err) {
    struct cursor cursor = value_open(value);
    *out = (struct replication_state){.remote_serial = cursor_varint(&cursor)};
    out->retry_ms = cursor_varint(&cursor);
    out->is_backfilling = cursor_at_most(&cursor, 1);
    out->backfill_key = cursor_bytes(&cursor);
    out->backfill_place.sequence = cursor_varint(&cursor);
    out->backfill_place.nonce = cursor_varint(&cursor);
    out->trouble = cursor_bytes(&cursor);
    out->identities = cursor_bytes(&cursor);
    return value_close(&cursor, "a bucket's state of replication", err);
}

struct slice task_record_encode(struct arena *arena, const struct task_record *task) {
    GString *out = value_begin();
    codec_put_varint(out, task->queued_ms);
    codec_put_varint(out, task->failures);
    codec_put_varint(out, task->failed_ms);
    codec_put_varint(out, task->is_refused);
    codec_put_bytes(out, task->reason);
    codec_put_bytes(out, task->uploads);
    return arena_take(arena, out);
}

bool task_record_decode(struct slice value, struct task_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->queued_ms = cursor_varint(&cursor);
    out->failures = cursor_varint(&cursor);
    out->failed_ms = cursor_varint(&cursor);
    out->is_refused = cursor_at_most(&cursor, 1);
    out->reason = cursor_bytes(&cursor);
    out->uploads = cursor_bytes(&cursor);
    return value_close(&cursor, "a task of replication", err);
}

struct slice hint_encode(struct arena *arena, struct slice key) {
    GString *out = value_begin();
    codec_put_bytes(out, key);
    return arena_take(arena, out);
}

bool hint_decode(struct slice value, struct slice *key, struct error *err) {
    struct cursor cursor = value_open(value);
    *key = cursor_bytes(&cursor);
    return value_close(&cursor, "a hint of replication", err);
}

bool replication_row_check(struct slice key, struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    struct replication_name name;
    if (!replication_key_parse(&arena, key, &name, err))
        return false;
    if (name.kind == REPLICATION_STATE)
        return replication_state_decode(value, &(struct replication_state){0}, err);
    if (name.kind == REPLICATION_TASK)
        return task_record_decode(value, &(struct task_record){0}, err);
    if (name.kind == REPLICATION_HINT)
        return hint_decode(value, &(struct slice){0}, err);
    struct cursor cursor = value_open(value);
    return value_close(&cursor, "an allowance to replicate", err);
}
