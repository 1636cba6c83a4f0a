#include "keys/schema/key.h"

#include <inttypes.h>

#include "src/base/codec.h"

/* clang-format off */
#define PREFIX(text) {text, sizeof(text) - 1}
static const struct slice prefixes[FAMILIES] = {
    [FAMILY_BUCKET] = PREFIX("!s3|bucket|meta|"),
    [FAMILY_GENERATION] = PREFIX("!s3|bucket|gen|"),
    [FAMILY_USAGE] = PREFIX("!s3|bucket|usage|"),
    [FAMILY_USER] = PREFIX("!s3|user|meta|"),
    [FAMILY_ACCESS_KEY] = PREFIX("!s3|user|key|"),
    [FAMILY_EMAIL] = PREFIX("!s3|user|email|"),
    [FAMILY_FORMER_USER] = PREFIX("!s3|user|former|"),
    [FAMILY_ADDED_KEY] = PREFIX("!s3|user|added|"),
    [FAMILY_GROUP] = PREFIX("!s3|user|group|"),
    [FAMILY_POLICY] = PREFIX("!s3|user|policy|"),
    [FAMILY_ROLE] = PREFIX("!s3|user|role|"),
    [FAMILY_PROVIDER] = PREFIX("!s3|user|provider|"),
    [FAMILY_LAST_USE] = PREFIX("!s3|user|used|"),
    [FAMILY_QUOTA] = PREFIX("!s3|quota|"),
    [FAMILY_GRANT] = PREFIX("!s3|bucket|grant|"),
    [FAMILY_DOCUMENT] = PREFIX("!s3|bucket|doc|"),
    [FAMILY_LOCKS] = PREFIX("!s3|bucket|locks|"),
    [FAMILY_CLEANUP] = PREFIX("!s3|bucket|cleanup|"),
    [FAMILY_MANIFEST] = PREFIX("!s3|obj|head|"),
    [FAMILY_VERSION] = PREFIX("!s3|obj|version|"),
    [FAMILY_LINE] = PREFIX("!s3|obj|line|"),
    [FAMILY_FOREIGN_ID] = PREFIX("!s3|obj|foreign|"),
    [FAMILY_LAYOUT] = PREFIX("!s3|obj|layout|"),
    [FAMILY_UPLOAD] = PREFIX("!s3|upload|meta|"),
    [FAMILY_TALLY] = PREFIX("!s3|upload|tally|"),
    [FAMILY_PART] = PREFIX("!s3|upload|part|"),
    [FAMILY_CHUNKREF] = PREFIX("!s3|chunkref|"),
    [FAMILY_INLINE] = PREFIX("!s3|blob|"),
    [FAMILY_MARKER] = PREFIX("!s3|gc|upload|"),
    [FAMILY_COUNT] = PREFIX("!s3|chunkref-rc|"),
    [FAMILY_QUEUE] = PREFIX("!s3|chunkblob-gc-queue|"),
    [FAMILY_FENCE] = PREFIX("!s3|gc|fence"),
    [FAMILY_EXTENT] = PREFIX("!repack|extent|"),
    [FAMILY_WASTE] = PREFIX("!repack|waste|"),
    [FAMILY_STACK] = PREFIX("!repack|stack|"),
    [FAMILY_SKETCH] = PREFIX("!repack|sketch|"),
    [FAMILY_BACKLOG] = PREFIX("!repack|backlog|"),
    [FAMILY_CHANGE] = PREFIX("!projector|log|"),
    [FAMILY_OFFSET] = PREFIX("!projector|offset|"),
    [FAMILY_FOLDER] = PREFIX("!projector|folder|"),
    [FAMILY_CHANNEL] = PREFIX("!channel|meta|"),
    [FAMILY_MESSAGE] = PREFIX("!channel|log|"),
    [FAMILY_MESSAGE_ID] = PREFIX("!channel|id|"),
    [FAMILY_FLOOR] = PREFIX("!channel|floor|"),
    [FAMILY_DELIVERY] = PREFIX("!channel|delivery|"),
    [FAMILY_FORMER_CHANNEL] = PREFIX("!channel|former|"),
    [FAMILY_KV_ENTRY] = PREFIX("!kv|entry|"),
    [FAMILY_KV_EXPIRY] = PREFIX("!kv|expiry|"),
    [FAMILY_KV_DELAYED] = PREFIX("!kv|delayed|"),
    [FAMILY_KV_TOUCHED] = PREFIX("!kv|touched|"),
    [FAMILY_REMOTE] = PREFIX("!remote|meta|"),
    [FAMILY_IMPORT] = PREFIX("!remote|import|"),
    [FAMILY_IMPORTED] = PREFIX("!remote|imported|"),
    [FAMILY_REPLICATION] = PREFIX("!remote|replication|"),
    [FAMILY_AUDIT] = PREFIX("!audit|trail|"),
    [FAMILY_CHUNK_INDEX] = PREFIX("!s3|chunkblob|"),
    [FAMILY_PACK_RANGE] = PREFIX("!s3|extent|"),
    [FAMILY_PACK] = PREFIX("!s3|pack|"),
};
/* clang-format on */

/* A NUL in a name is written as 00 ff, and the name ends with 00 01, so that it sorts before every
 * longer name that starts with it. */
#define ESCAPED_NUL SLICE("\x00\xff")
#define NAME_END SLICE("\x00\x01")

struct slice family_prefix(enum family family) {
    return prefixes[family];
}

enum family family_of(struct slice key) {
    enum family family = 0;
    while (family < FAMILIES && !slice_starts_with(key, prefixes[family]))
        family++;
    return family;
}

struct slice key_of(struct arena *arena, enum family family, struct slice scope) {
    return arena_join(arena, family_prefix(family), scope);
}

struct slice key_scope(enum family family, struct slice key) {
    return slice_skip(key, family_prefix(family).len);
}

struct slice key_prefix_end(struct arena *arena, struct slice prefix) {
    while (prefix.len && (uint8_t)prefix.ptr[prefix.len - 1] == 0xff)
        prefix.len--;
    g_assert(prefix.len > 0);
    uint8_t last = (uint8_t)prefix.ptr[prefix.len - 1] + 1;
    return arena_join(arena, slice_head(prefix, prefix.len - 1), slice_at(&last, 1));
}

struct slice key_after(struct arena *arena, struct slice key) {
    return arena_join(arena, key, SLICE("\x00"));
}

struct upload_id upload_id_make(uint64_t unix_us, uint64_t random) {
    struct upload_id id;
    codec_store(id.bytes, unix_us, 8);
    codec_store(id.bytes + 8, random, 8);
    return id;
}

static struct slice join_number(struct arena *arena, struct slice before, uint64_t number,
                                size_t width) {
    char bytes[sizeof number];
    codec_store(bytes, number, width);
    return arena_join(arena, before, slice_at(bytes, width));
}

static struct slice join_name(struct arena *arena, struct slice before, struct slice name,
                              struct slice end) {
    GString *out = g_string_sized_new(before.len + name.len + end.len);
    slice_append(out, before);
    slice_append(out, slice_split(&name, '\0'));
    while (name.ptr) {
        slice_append(out, ESCAPED_NUL);
        slice_append(out, slice_split(&name, '\0'));
    }
    slice_append(out, end);
    return arena_take(arena, out);
}

struct slice scope_name(struct arena *arena, struct slice name) {
    return join_name(arena, NO_SLICE, name, NAME_END);
}

struct slice scope_bucket(struct arena *arena, struct slice name, uint64_t generation) {
    return join_number(arena, scope_name(arena, name), generation, 8);
}

struct slice scope_object(struct arena *arena, struct slice bucket_scope, struct slice object) {
    return join_name(arena, bucket_scope, object, NAME_END);
}

struct slice scope_object_prefix(struct arena *arena, struct slice bucket_scope,
                                 struct slice prefix) {
    return join_name(arena, bucket_scope, prefix, NO_SLICE);
}

struct slice scope_upload(struct arena *arena, struct slice object_scope, struct upload_id id) {
    return arena_join(arena, object_scope, slice_at(id.bytes, sizeof id.bytes));
}

struct slice scope_version(struct arena *arena, struct slice object_scope, struct version_id id) {
    return join_number(arena, join_number(arena, object_scope, ~id.sequence, 8), id.nonce, 8);
}

struct slice scope_part(struct arena *arena, struct slice upload_scope, uint16_t number) {
    return join_number(arena, upload_scope, number, 2);
}

struct slice scope_attempt(struct arena *arena, struct slice part_scope, uint64_t attempt) {
    return join_number(arena, part_scope, attempt, 8);
}

struct slice scope_offset(struct arena *arena, struct slice attempt_scope, uint64_t offset) {
    return join_number(arena, attempt_scope, ~offset, 8);
}

static struct slice take_name(struct arena *arena, struct cursor *cursor) {
    g_autoptr(GString) unescaped = NULL;
    for (;;) {
        struct slice run = slice_split(&cursor->rest, '\0');
        uint64_t after_nul = cursor_fixed(cursor, 1);
        if (after_nul == 0x01 && !unescaped)
            return run;
        if (!unescaped)
            unescaped = g_string_new(NULL);
        slice_append(unescaped, run);
        if (after_nul != 0xff) {
            cursor->failed |= after_nul != 0x01;
            return arena_copy(arena, slice_of_string(unescaped));
        }
        g_string_append_c(unescaped, '\0');
    }
}

static void take_field(struct arena *arena, struct cursor *cursor, struct scope *scope) {
    switch (scope->depth) {
    case SCOPE_NAME:
        scope->bucket = take_name(arena, cursor);
        break;
    case SCOPE_BUCKET:
        scope->generation = cursor_fixed(cursor, 8);
        break;
    case SCOPE_OBJECT:
        scope->object = take_name(arena, cursor);
        break;
    case SCOPE_UPLOAD:
        cursor_copy(cursor, scope->upload.bytes, sizeof scope->upload.bytes);
        break;
    case SCOPE_PART:
        scope->part = (uint16_t)cursor_fixed(cursor, 2);
        break;
    case SCOPE_ATTEMPT:
        scope->attempt = cursor_fixed(cursor, 8);
        break;
    default:
        scope->offset = ~cursor_fixed(cursor, 8);
        break;
    }
}

struct scope scope_parse(struct arena *arena, struct slice bytes) {
    struct cursor cursor = {.rest = bytes};
    struct scope scope = {.depth = SCOPE_INVALID};
    while (cursor.rest.len && !cursor.failed && scope.depth < SCOPE_OFFSET) {
        scope.depth++;
        take_field(arena, &cursor, &scope);
    }
    return cursor_done(&cursor) ? scope : (struct scope){.depth = SCOPE_INVALID};
}

struct slice scope_rest(struct arena *arena, struct slice bytes, enum scope_depth depth) {
    struct cursor cursor = {.rest = bytes};
    struct scope scope = {0};
    for (scope.depth = SCOPE_NAME; scope.depth <= depth; scope.depth++)
        take_field(arena, &cursor, &scope);
    return cursor.rest;
}

struct slice key_by_id(struct arena *arena, enum family family, uint64_t id) {
    return join_number(arena, family_prefix(family), id, 8);
}

uint64_t key_id(enum family family, struct slice key) {
    return cursor_fixed(&(struct cursor){.rest = key_scope(family, key)}, 8);
}

struct slice key_count(struct arena *arena, const struct sha256 *sha) {
    return key_of(arena, FAMILY_COUNT, sha256_slice(sha));
}

struct slice key_queue_end(struct arena *arena, uint64_t boundary_ts) {
    return join_number(arena, family_prefix(FAMILY_QUEUE), boundary_ts, 8);
}

struct slice key_queue(struct arena *arena, const struct queue_entry *entry) {
    return arena_join(arena, key_queue_end(arena, entry->queued_ts), sha256_slice(&entry->sha));
}

bool key_parse_queue(struct slice key, struct queue_entry *out) {
    struct cursor cursor = {.rest = key_scope(FAMILY_QUEUE, key)};
    out->queued_ts = cursor_fixed(&cursor, 8);
    cursor_copy(&cursor, out->sha.bytes, sizeof out->sha.bytes);
    return slice_starts_with(key, family_prefix(FAMILY_QUEUE)) && cursor_done(&cursor);
}
