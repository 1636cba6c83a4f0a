/* messages.h parses and builds the protobuf messages of KV Connect, which wire.proto defines, and
 * enforces the protocol's limits. It does no I/O.
 *
 * Invariants: A request that parses is within every limit, and all its enums and versionstamps are
 * well-formed.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <wire.pb-c.h>

#include "keys/records/kv_record.h"

enum {
    KV_VALUE_BYTES_MAX = 64 * KIB,
    KV_WATCHED_KEYS_MAX = 10,
    KV_VERSIONSTAMP_BYTES = 10,
    KV_VERSION_MAX = 3,
};

static inline struct slice slice_of_wire(ProtobufCBinaryData bytes) {
    return bytes.len ? slice_at(bytes.data, bytes.len) : SLICE("");
}

/* These three allocate the parsed message in the arena. */
MUST_USE bool kv_parse_read(struct slice body, struct arena *arena, const Wire__Read **out,
                            struct error *err);
MUST_USE bool kv_parse_write(struct slice body, uint64_t now_ms, struct arena *arena,
                             const Wire__Write **out, struct error *err);
MUST_USE bool kv_parse_watch(struct slice body, struct arena *arena, const Wire__Watch **out,
                             struct error *err);

ProtobufCBinaryData kv_wire_versionstamp(struct arena *arena, uint64_t versionstamp);
/* Builds an entry in the arena, with copies of the key and the data. */
Wire__Entry *kv_wire_entry(struct arena *arena, struct slice key, const struct kv_record *record,
                           uint64_t versionstamp);
void kv_pack(const ProtobufCMessage *message, GString *out);
