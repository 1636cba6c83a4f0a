#include "keys/records/remote/import_record.h"

#define TOTALS_TAG SLICE("\x01")
#define NOTE_TAG SLICE("\x02")

struct slice import_key(struct arena *arena, struct slice remote) {
    return key_of(arena, FAMILY_IMPORT, scope_name(arena, remote));
}

struct slice import_totals_key(struct arena *arena, struct slice remote) {
    return arena_join(arena, import_key(arena, remote), TOTALS_TAG);
}

struct slice import_note_key(struct arena *arena, struct slice remote, uint64_t pass,
                             enum note_kind kind, uint64_t index) {
    GString *key = g_string_new(NULL);
    slice_append(key, import_key(arena, remote));
    slice_append(key, NOTE_TAG);
    codec_put_fixed(key, pass, 8);
    codec_put_fixed(key, kind, 1);
    codec_put_fixed(key, index, 8);
    return arena_take(arena, key);
}

static void put_pass(GString *out, const struct import_pass *pass) {
    codec_put_varint(out, pass->number);
    codec_put_varint(out, pass->began_ms);
    codec_put_varint(out, pass->tally.versions);
    codec_put_varint(out, pass->tally.bytes);
    codec_put_varint(out, pass->tally.gone);
    codec_put_varint(out, pass->tally.notes[NOTE_PROBLEM]);
    codec_put_varint(out, pass->tally.notes[NOTE_REMARK]);
}

static void take_pass(struct cursor *cursor, struct import_pass *out) {
    out->number = cursor_varint(cursor);
    out->began_ms = cursor_varint(cursor);
    out->tally.versions = cursor_varint(cursor);
    out->tally.bytes = cursor_varint(cursor);
    out->tally.gone = cursor_varint(cursor);
    out->tally.notes[NOTE_PROBLEM] = cursor_varint(cursor);
    out->tally.notes[NOTE_REMARK] = cursor_varint(cursor);
}

static void put_checkpoint(GString *out, const struct import_checkpoint *checkpoint) {
    codec_put_bytes(out, checkpoint->bucket);
    codec_put_varint(out, checkpoint->generation);
    codec_put_varint(out, checkpoint->is_versioned);
    codec_put_varint(out, checkpoint->has_failures);
    codec_put_bytes(out, checkpoint->marker);
    codec_put_bytes(out, checkpoint->version_marker);
    codec_put_bytes(out, checkpoint->last_key);
    codec_put_varint(out, checkpoint->ceiling);
    codec_put_bytes(out, checkpoint->position);
}

static void take_checkpoint(struct cursor *cursor, struct import_checkpoint *out) {
    out->bucket = cursor_bytes(cursor);
    out->generation = cursor_varint(cursor);
    out->is_versioned = cursor_at_most(cursor, 1);
    out->has_failures = cursor_at_most(cursor, 1);
    out->marker = cursor_bytes(cursor);
    out->version_marker = cursor_bytes(cursor);
    out->last_key = cursor_bytes(cursor);
    out->ceiling = cursor_varint(cursor);
    out->position = cursor_bytes(cursor);
}

static void put_progress(GString *out, const struct import_progress *progress) {
    codec_put_varint(out, progress->versions);
    codec_put_varint(out, progress->bytes);
    codec_put_varint(out, progress->expected_versions);
    codec_put_varint(out, progress->expected_bytes);
    codec_put_varint(out, progress->pending_keys);
    codec_put_varint(out, progress->hears_events);
    codec_put_bytes(out, progress->obstacle);
}

static void take_progress(struct cursor *cursor, struct import_progress *out) {
    out->versions = cursor_varint(cursor);
    out->bytes = cursor_varint(cursor);
    out->expected_versions = cursor_varint(cursor);
    out->expected_bytes = cursor_varint(cursor);
    out->pending_keys = cursor_varint(cursor);
    out->hears_events = cursor_at_most(cursor, 1);
    out->obstacle = cursor_bytes(cursor);
}

struct slice import_record_encode(struct arena *arena, const struct import_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->remote_serial);
    codec_put_varint(out, record->run);
    codec_put_varint(out, record->state);
    codec_put_varint(out, record->follows);
    codec_put_varint(out, record->deletes);
    codec_put_bytes(out, record->buckets);
    codec_put_varint(out, record->started_ms);
    codec_put_fixed(out, record->runner, 8);
    put_pass(out, &record->pass);
    put_pass(out, &record->whole);
    put_checkpoint(out, &record->checkpoint);
    put_progress(out, &record->progress);
    return arena_take(arena, out);
}

bool import_record_decode(struct slice value, struct import_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->remote_serial = cursor_varint(&cursor);
    out->run = cursor_varint(&cursor);
    out->state = (enum import_state)cursor_at_most(&cursor, IMPORT_FINISHED);
    out->follows = cursor_at_most(&cursor, 1);
    out->deletes = cursor_at_most(&cursor, 1);
    out->buckets = cursor_bytes(&cursor);
    out->started_ms = cursor_varint(&cursor);
    out->runner = cursor_fixed(&cursor, 8);
    take_pass(&cursor, &out->pass);
    take_pass(&cursor, &out->whole);
    take_checkpoint(&cursor, &out->checkpoint);
    take_progress(&cursor, &out->progress);
    return value_close(&cursor, "an import's record", err);
}

struct slice import_note_encode(struct arena *arena, const struct import_note *note) {
    GString *out = value_begin();
    codec_put_bytes(out, note->bucket);
    codec_put_bytes(out, note->key);
    codec_put_bytes(out, note->version_id);
    codec_put_bytes(out, note->reason);
    return arena_take(arena, out);
}

bool import_note_decode(struct slice value, struct import_note *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->bucket = cursor_bytes(&cursor);
    out->key = cursor_bytes(&cursor);
    out->version_id = cursor_bytes(&cursor);
    out->reason = cursor_bytes(&cursor);
    return value_close(&cursor, "an import's note", err);
}

bool import_row_check(struct slice key, struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice rest = scope_rest(&arena, key_scope(FAMILY_IMPORT, key), SCOPE_NAME);
    if (!rest.len)
        return import_record_decode(value, &(struct import_record){0}, err);
    if (slice_equal(rest, TOTALS_TAG))
        return counters_decode(value, &(struct counters){0}, err);
    return import_note_decode(value, &(struct import_note){0}, err);
}
