#include "src/apps/kv/messages.h"

enum {
    KEY_BYTES_MAX = 2048,
    /* A get's range ends one byte after its key. */
    BOUND_BYTES_MAX = KEY_BYTES_MAX + 1,
    /* The size of a versionstamp that is appended to a key, as a string of hex digits. */
    VERSIONSTAMP_PART_BYTES = 2 * KV_VERSIONSTAMP_BYTES + 2,
    RANGES_MAX = 10,
    READ_ENTRIES_MAX = 1000,
    CHECKS_MAX = 100,
    MUTATIONS_MAX = 1000,
    WRITE_BYTES_MAX = 800 * KIB,
    BACK_OFF_MS_MAX = HOUR_MS,
    DELAY_DAYS_MAX = 30,
    /* The unpacked structs of any request that is within the limits take less than this. */
    STRUCT_BYTES_MAX = 2 * MIB,
};

G_STATIC_ASSERT((int)KV_V8 == WIRE__ENCODING__V8 && (int)KV_LE64 == WIRE__ENCODING__LE64 &&
                (int)KV_BYTES == WIRE__ENCODING__BYTES);

/* Limits the memory that unpacking may take, since two bytes of a request can make protobuf-c
 * allocate a struct of a hundred. */
struct quota {
    struct arena *arena;
    size_t left_bytes;
    bool is_spent;
};

static void *quota_alloc(void *context, size_t size) {
    struct quota *quota = context;
    quota->is_spent |= size > quota->left_bytes;
    if (quota->is_spent)
        return NULL;
    quota->left_bytes -= size;
    return arena_alloc(quota->arena, size);
}

static void free_nothing(void *context G_GNUC_UNUSED, void *memory G_GNUC_UNUSED) {
}

/* Returns NULL on failure. */
static const void *unpack(const ProtobufCMessageDescriptor *type, struct slice body,
                          struct arena *arena, struct error *err) {
    struct quota quota = {arena, body.len + STRUCT_BYTES_MAX, false};
    const void *message =
        protobuf_c_message_unpack(type, &(ProtobufCAllocator){quota_alloc, free_nothing, &quota},
                                  body.len, (const uint8_t *)body.ptr);
    if (!message && quota.is_spent)
        error_fill(err, ERR_INVALID_ARGUMENT, true,
                   "A request has at most %d mutations, %d checks, or %d ranges or keys.",
                   MUTATIONS_MAX, CHECKS_MAX, RANGES_MAX);
    else if (!message)
        error_fill(err, ERR_INVALID_REQUEST, true,
                   "The body is not the protobuf message of this route.");
    return message;
}

static bool at_most(size_t amount, size_t limit, const char *subject, const char *unit,
                    struct error *err) {
    return amount <= limit ||
           error_explain(err, ERR_INVALID_ARGUMENT, "%s has at most %zu %s, and this one has %zu.",
                         subject, limit, unit, amount);
}

static bool check_key(size_t bytes, struct error *err) {
    return at_most(bytes, KEY_BYTES_MAX, "A key", "bytes", err);
}

static bool check_bound(ProtobufCBinaryData key, struct error *err) {
    return at_most(key.len, BOUND_BYTES_MAX, "A key that is read", "bytes", err);
}

bool kv_parse_read(struct slice body, struct arena *arena, const Wire__Read **out,
                   struct error *err) {
    const Wire__Read *read = unpack(&wire__read__descriptor, body, arena, err);
    if (!read || !at_most(read->n_ranges, RANGES_MAX, "A read", "ranges", err))
        return false;
    size_t entries = 0;
    for (size_t i = 0; i < read->n_ranges; i++) {
        const Wire__Range *range = read->ranges[i];
        if (range->limit < 1)
            return error_explain(err, ERR_INVALID_ARGUMENT, "A range's limit is at least 1.");
        if (!check_bound(range->begin, err) || !check_bound(range->end, err))
            return false;
        entries += (size_t)range->limit;
    }
    *out = read;
    return at_most(entries, READ_ENTRIES_MAX, "A read", "entries in its limits", err);
}

/* Each of these three adds its size to *bytes. */
static bool check_check(const Wire__Check *check, size_t *bytes, struct error *err) {
    *bytes += check->key.len;
    if (check->versionstamp.len != 0 && check->versionstamp.len != KV_VERSIONSTAMP_BYTES)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A versionstamp has %d bytes, or none.",
                             KV_VERSIONSTAMP_BYTES);
    return check_bound(check->key, err);
}

static bool check_value(const Wire__Value *value, struct error *err) {
    if (!value || value->encoding < WIRE__ENCODING__V8 || value->encoding > WIRE__ENCODING__BYTES)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A mutation needs a value whose encoding is V8, LE64 or bytes.");
    if (value->encoding == WIRE__ENCODING__LE64 && value->data.len != sizeof(uint64_t))
        return error_explain(err, ERR_INVALID_ARGUMENT, "An LE64 value has 8 bytes.");
    return at_most(value->data.len, KV_VALUE_BYTES_MAX, "A value", "bytes", err);
}

static bool check_mutation(const Wire__Mutation *mutation, size_t *bytes, struct error *err) {
    *bytes += mutation->key.len + (mutation->value ? mutation->value->data.len : 0);
    if (mutation->verb == WIRE__VERB__NO_VERB ||
        !protobuf_c_enum_descriptor_get_value(&wire__verb__descriptor, (int)mutation->verb))
        return error_explain(err, ERR_INVALID_ARGUMENT, "There is no mutation of type %d.",
                             (int)mutation->verb);
    if (mutation->expires_ms < -1)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "An expiry is a time in Unix milliseconds, or 0 or -1 for never.");
    size_t key_bytes = mutation->key.len +
                       (mutation->verb == WIRE__VERB__SET_STAMPED ? VERSIONSTAMP_PART_BYTES : 0);
    return check_key(key_bytes, err) &&
           at_most(MAX(mutation->lowest.len, mutation->highest.len), KV_VALUE_BYTES_MAX,
                   "A sum's bound", "bytes", err) &&
           (mutation->verb == WIRE__VERB__DELETE || check_value(mutation->value, err));
}

static bool check_enqueue(const Wire__Enqueue *enqueue, uint64_t now_ms, size_t *bytes,
                          struct error *err) {
    *bytes += enqueue->payload.len + enqueue->n_back_offs_ms * sizeof(uint32_t);
    if (enqueue->due_ms < 0 || (uint64_t)enqueue->due_ms > now_ms + DELAY_DAYS_MAX * DAY_MS)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A deadline is in Unix milliseconds, and at most %d days ahead.",
                             DELAY_DAYS_MAX);
    for (size_t i = 0; i < enqueue->n_keys_if_undelivered; i++) {
        *bytes += enqueue->keys_if_undelivered[i].len;
        if (!check_key(enqueue->keys_if_undelivered[i].len, err))
            return false;
    }
    for (size_t i = 0; i < enqueue->n_back_offs_ms; i++)
        if (!at_most(enqueue->back_offs_ms[i], BACK_OFF_MS_MAX, "A back-off", "ms", err))
            return false;
    return at_most(enqueue->payload.len, KV_VALUE_BYTES_MAX, "A payload", "bytes", err) &&
           at_most(enqueue->n_keys_if_undelivered, ENQUEUE_LIST_MAX, "An enqueue",
                   "keys if undelivered", err) &&
           at_most(enqueue->n_back_offs_ms, ENQUEUE_LIST_MAX, "An enqueue", "back-offs", err);
}

bool kv_parse_write(struct slice body, uint64_t now_ms, struct arena *arena,
                    const Wire__Write **out, struct error *err) {
    const Wire__Write *write = unpack(&wire__write__descriptor, body, arena, err);
    if (!write || !at_most(write->n_checks, CHECKS_MAX, "A write", "checks", err) ||
        !at_most(write->n_mutations + write->n_enqueues, MUTATIONS_MAX, "A write",
                 "mutations and enqueues", err))
        return false;
    size_t bytes = 0;
    for (size_t i = 0; i < write->n_checks; i++)
        if (!check_check(write->checks[i], &bytes, err))
            return false;
    for (size_t i = 0; i < write->n_mutations; i++)
        if (!check_mutation(write->mutations[i], &bytes, err))
            return false;
    for (size_t i = 0; i < write->n_enqueues; i++)
        if (!check_enqueue(write->enqueues[i], now_ms, &bytes, err))
            return false;
    *out = write;
    return at_most(bytes, WRITE_BYTES_MAX, "A write", "bytes of keys and values", err);
}

bool kv_parse_watch(struct slice body, struct arena *arena, const Wire__Watch **out,
                    struct error *err) {
    const Wire__Watch *watch = unpack(&wire__watch__descriptor, body, arena, err);
    if (!watch || !at_most(watch->n_keys, KV_WATCHED_KEYS_MAX, "A watch", "keys", err))
        return false;
    for (size_t i = 0; i < watch->n_keys; i++)
        if (!check_bound(watch->keys[i]->key, err))
            return false;
    *out = watch;
    return true;
}

static ProtobufCBinaryData copy_for_wire(struct arena *arena, struct slice bytes) {
    return (ProtobufCBinaryData){bytes.len, (uint8_t *)arena_copy(arena, bytes).ptr};
}

ProtobufCBinaryData kv_wire_versionstamp(struct arena *arena, uint64_t versionstamp) {
    char bytes[KV_VERSIONSTAMP_BYTES] = {0};
    codec_store(bytes + sizeof bytes - sizeof versionstamp, versionstamp, sizeof versionstamp);
    return copy_for_wire(arena, slice_at(bytes, versionstamp ? sizeof bytes : 0));
}

Wire__Entry *kv_wire_entry(struct arena *arena, struct slice key, const struct kv_record *record,
                           uint64_t versionstamp) {
    Wire__Entry *entry = arena_new(arena, Wire__Entry, 1);
    wire__entry__init(entry);
    entry->key = copy_for_wire(arena, key);
    entry->data = copy_for_wire(arena, record->data);
    entry->encoding = (Wire__Encoding)record->encoding;
    entry->versionstamp = kv_wire_versionstamp(arena, versionstamp);
    return entry;
}

void kv_pack(const ProtobufCMessage *message, GString *out) {
    size_t start = out->len;
    g_string_set_size(out, start + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)out->str + start);
}
