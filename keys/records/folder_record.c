#include "keys/records/folder_record.h"

static struct slice parent_of(struct slice path) {
    const char *slash = path.len ? memrchr(path.ptr, '/', path.len - 1) : NULL;
    return slice_head(path, slash ? (size_t)(slash + 1 - path.ptr) : 0);
}

struct slice folder_child_key(struct arena *arena, struct slice bucket_scope, struct slice path,
                              struct slice name) {
    return arena_join(arena, key_of(arena, FAMILY_FOLDER, scope_object(arena, bucket_scope, path)),
                      name);
}

/* The root is its own parent, and has an empty name. */
struct slice folder_key(struct arena *arena, struct slice bucket_scope, struct slice path) {
    struct slice parent = parent_of(path);
    return folder_child_key(arena, bucket_scope, parent, slice_skip(path, parent.len));
}

struct key_range folder_children(struct arena *arena, struct slice bucket_scope,
                                 struct slice path) {
    struct slice prefix = folder_child_key(arena, bucket_scope, path, NO_SLICE);
    return (struct key_range){key_after(arena, prefix), key_prefix_end(arena, prefix)};
}

struct key_range folder_subtree(struct arena *arena, struct slice bucket_scope, struct slice path) {
    struct slice prefix =
        key_of(arena, FAMILY_FOLDER, scope_object_prefix(arena, bucket_scope, path));
    return (struct key_range){folder_children(arena, bucket_scope, path).begin,
                              key_prefix_end(arena, prefix)};
}

struct slice folder_name_in(struct arena *arena, struct slice key) {
    return scope_rest(arena, key_scope(FAMILY_FOLDER, key), SCOPE_OBJECT);
}

size_t folder_depth(struct slice path) {
    size_t depth = 0;
    for (size_t i = 0; i < path.len; i++)
        depth += path.ptr[i] == '/';
    return depth;
}

size_t folder_walk_to_root(struct slice object_key, struct slice out[FOLDER_DEPTH_MAX + 1]) {
    size_t depth = MIN(folder_depth(object_key), FOLDER_DEPTH_MAX);
    out[depth] = slice_head(object_key, 0);
    for (size_t len = 1, place = depth; place > 0; len++)
        if (object_key.ptr[len - 1] == '/')
            out[--place] = slice_head(object_key, len);
    return depth + 1;
}

/* These numbers are stored. */
enum listed_form {
    LISTED_ABSENT = 0,
    LISTED_PLAIN = 1,
    LISTED_SEALED = 2,
};

static size_t md5_bytes(const struct listed *listed) {
    return listed->is_sealed ? SEALED_MD5_BYTES : MD5_DIGEST_LENGTH;
}

struct listed listed_of(const struct manifest *manifest) {
    const struct fingerprint *fingerprint = &manifest->fingerprint;
    struct listed listed = {.exists = true,
                            .size = manifest->size,
                            .md5_parts = fingerprint->md5_parts,
                            .is_sealed = fingerprint->md5.kind == CHECKSUM_SEALED_MD5};
    memcpy(listed.md5, fingerprint->md5.bytes, md5_bytes(&listed));
    return listed;
}

struct checksum listed_md5(const struct listed *listed) {
    struct checksum md5 = {.kind = listed->is_sealed ? CHECKSUM_SEALED_MD5 : CHECKSUM_MD5};
    memcpy(md5.bytes, listed->md5, sizeof listed->md5);
    return md5;
}

bool listed_equal(const struct listed *a, const struct listed *b) {
    return a->exists == b->exists && a->size == b->size && a->md5_parts == b->md5_parts &&
           memcmp(a->md5, b->md5, sizeof a->md5) == 0;
}

void listed_put(GString *out, const struct listed *listed) {
    enum listed_form form = listed->is_sealed ? LISTED_SEALED : LISTED_PLAIN;
    codec_put_varint(out, listed->exists ? form : LISTED_ABSENT);
    if (!listed->exists)
        return;
    codec_put_varint(out, listed->size);
    slice_append(out, slice_at(listed->md5, md5_bytes(listed)));
    codec_put_varint(out, listed->md5_parts);
}

struct listed listed_take(struct cursor *cursor) {
    enum listed_form form = cursor_at_most(cursor, LISTED_SEALED);
    struct listed listed = {.exists = form != LISTED_ABSENT, .is_sealed = form == LISTED_SEALED};
    if (!listed.exists)
        return listed;
    listed.size = cursor_varint(cursor);
    cursor_copy(cursor, listed.md5, md5_bytes(&listed));
    listed.md5_parts = (uint16_t)cursor_at_most(cursor, UINT16_MAX);
    return listed;
}

void folder_summary_add(struct folder_summary *summary, struct slice name,
                        const struct listed *object, int sign) {
    g_assert(!object->is_sealed);
    if (!object->exists)
        return;
    g_autoptr(GString) text = g_string_sized_new(sizeof *object + name.len);
    listed_put(text, object);
    slice_append(text, name);
    struct sha256 hash = sha256_of(slice_of_string(text));
    struct cursor words = {.rest = sha256_slice(&hash)};
    summary->objects += (uint64_t)sign;
    summary->bytes += (uint64_t)sign * object->size;
    for (size_t i = 0; i < FOLDER_DIGEST_WORDS; i++)
        summary->digest[i] += (uint64_t)sign * cursor_fixed(&words, sizeof(uint64_t));
}

struct slice folder_summary_encode(struct arena *arena, const struct folder_summary *summary) {
    const uint64_t *sealed = summary->sealed_digest;
    struct counters counters = {{summary->objects, summary->bytes, summary->digest[0],
                                 summary->digest[1], summary->sealed_objects, sealed[0], sealed[1],
                                 sealed[2]}};
    return counters_encode(arena, &counters);
}

bool folder_summary_decode(struct slice value, struct folder_summary *out, struct error *err) {
    struct counters counters;
    if (!counters_decode(value, &counters, err))
        return false;
    const uint64_t *fields = counters.fields;
    *out = (struct folder_summary){
        fields[0], fields[1], {fields[2], fields[3]}, fields[4], {fields[5], fields[6], fields[7]}};
    return true;
}
