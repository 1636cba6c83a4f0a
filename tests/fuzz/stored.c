/* What comes from a peer or from the disk. */
#include "keys/records/backlog_record.h"
#include "keys/records/extent_record.h"
#include "keys/records/lifecycle_rules.h"
#include "keys/records/object_record.h"
#include "keys/records/reference_record.h"
#include "keys/records/roster.h"
#include "keys/records/user_record.h"
#include "keys/txn/txn.h"
#include "raft/consensus/messages.h"
#include "raft/consensus/read_round.h"
#include "raft/log/entry.h"
#include "src/iam/access/acl.h"
#include "src/pack/index_rows.h"
#include "tests/fuzz/fuzz.h"

static void read_transactions(struct slice entry) {
    uint64_t commit_ts;
    struct cursor cursor = entry_open(entry, &commit_ts);
    struct txn_id id;
    for (struct slice txn; entry_next(&cursor, &id, &txn);) {
        struct cursor ops = {.rest = txn};
        for (struct op op; txn_next_op(&ops, &op);)
            if ((op.kind >= OP_ADD_ANCHORED && op.kind <= OP_RECLAIM) || op.kind == OP_PLACE)
                op_sha(&op);
    }
}

FUZZ_TARGET(peer_messages,
            SAMPLE("\x01\x05\x02\x04\x02\x01\x05\x01\x1a\x01\0\0\0\0\0\0\x01\x2c\0\0\0\0\0\0\0\x09"
                   "\x04\x07\x01\x01k\x01v\0\0"),
            SAMPLE("\x02\x05\0\x09"), SAMPLE("\x03\x05\x09\x04\0\x01"),
            SAMPLE("\x05\x05\x09\x04\x01\x02"
                   "ab"),
            SAMPLE("\x05\x09\x01\0\0\0\0\0\0\0\x07")) {
    struct incoming incoming;
    const struct raft_append_entries *append = &incoming.message.append_entries;
    if (message_decode(1, input, arena, &incoming) && incoming.message.type == RAFT_APPEND_ENTRIES)
        for (size_t i = 0; i < append->n_entries; i++)
            read_transactions(slice_at(append->entries[i].buf.base, append->entries[i].buf.len));
    struct term_answer answer;
    term_answer_take(&(struct cursor){.rest = input}, &answer);
    g_assert(answer.voter_count <= MEMBERS_MAX);
    struct member member;
    member_take(&(struct cursor){.rest = input}, &member);
    g_assert(strnlen(member.address, sizeof member.address) < sizeof member.address);
}

/* What decodes must decode again from its own encoding, and then encode the same. */
#define RECODE(type, name) \
    do { \
        struct type *record = arena_new(arena, struct type, 1); \
        if (!name##_decode(input, record, &err)) \
            break; \
        struct slice first = name##_encode(arena, record); \
        bool is_readable = name##_decode(first, record, &err); \
        g_assert(is_readable &&slice_equal(first, name##_encode(arena, record))); \
    } while (0)

static void read_layout(struct slice input) {
    struct layout layout;
    struct error err;
    if (!layout_decode(input, &layout, &err))
        return;
    layout_find_offset(&layout, 300);
    layout_has_number(&layout, 2);
}

FUZZ_TARGET(records,
            SAMPLE("\x01\x03\xac\x02\x02me\x02"
                   "eu\x01"
                   "a\x03\x11\x08\x02\x01\x02\x04\x05\x01"),
            SAMPLE("\x01\x05\x05\0\0\x03"
                   "abcd\0\x01"
                   "0123456789abcdef\x06\x07\x04\x01"
                   "a\x01"
                   "b\0\0\0\x01\x05\x02\0\0"),
            SAMPLE("\x01\x01"
                   "0123456789abcdef0123456789abcdef\xac\x02\0\x01\0\0\0\0\0\0\0\x07"),
            SAMPLE("\x01\x01\0\x01\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\x01\x2c"),
            SAMPLE("\x01\x03\x01\0\0\0\0\0\0\0\x09\x02\xac\x02\x03"
                   "a:1"),
            SAMPLE("b\0\x01\0\0\0\0\0\0\0\x03k\0\xff\0\x01"
                   "0123456789abcdef\0\x04")) {
    struct error err;
    RECODE(bucket_record, bucket_record);
    RECODE(manifest, manifest);
    RECODE(upload_record, upload_record);
    RECODE(part_record, part_record);
    RECODE(run, run);
    RECODE(count_record, count_record);
    RECODE(marker, marker);
    RECODE(counters, counters);
    RECODE(user_record, user_record);
    RECODE(key_record, key_record);
    RECODE(group_record, group_record);
    RECODE(policy_record, policy_record);
    RECODE(index_totals, totals);
    read_layout(input);
    scope_parse(arena, input);
    struct roster *roster = arena_new(arena, struct roster, 1);
    if (roster_decode((struct row){input, 1}, roster, &err))
        g_assert(roster->count <= MEMBERS_MAX);
    struct lifecycle_rules rules;
    if (lifecycle_rules_decode(input, arena, &rules, &err))
        g_assert(rules.count <= LIFECYCLE_RULES_MAX);
    struct acl acl;
    acl_decode(input, SLICE("owner"), &acl);
    g_assert(acl.count <= ACL_ENTRIES_MAX);
}

FUZZ_TARGET(repack_records,
            SAMPLE("\x01\x02\0\x03\0\0\0\0\0\0\0\x09\x03"
                   "abcdefghijkl"),
            SAMPLE("\x01\x01\0\0\0\0\0\0\0\x09"),
            SAMPLE("\x01\0\0\0\0\0\0\0\x09\x01\x02\xac\x02\x07\x03\x04\x05\x06\x08"),
            SAMPLE("\x01\x03\x01\0\xac\x02"
                   "abcd\x01\0\0\0\0\0\0\0\x07\x08\0\0\0\0\0\0\0\x09"),
            SAMPLE("\x01"
                   "0123456789abcdef0123456789abcdef"),
            SAMPLE("\x01\xac\x02\x05"),
            SAMPLE("b\0\x01\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\x01\x2ck\0\x01"
                   "0123456789abcdef")) {
    struct error err;
    RECODE(count_record, count_record);
    RECODE(chunk_home, chunk_home);
    RECODE(stack_record, stack_record);
    RECODE(extent_record, extent_record);
    RECODE(sha256, sketch_row);
    RECODE(backlog_record, backlog);
    struct stack_record stack;
    if (stack_record_decode(input, &stack, &err))
        g_assert(stack_record_dead_bytes(&stack) <= stack.place.len &&
                 stack.place.offset + stack.place.len <= EXTENT_BYTES_MAX);
    struct slice key = arena_join(arena, family_prefix(FAMILY_BACKLOG), input);
    struct backlog_name name;
    if (backlog_key_parse(arena, key, &name, &err))
        g_assert(slice_starts_with(input, name.bucket_scope) &&
                 slice_starts_with(name.upload_scope, name.bucket_scope));
}

/* No mutation keeps the CRCs, so the input is a kind, a size and a payload, and gets a header. */
FUZZ_TARGET(pack_records,
            SAMPLE("\0\0\0\x03"
                   "abc"),
            SAMPLE("\x01\0\0\x03\x28\xb5\x2f\xfd\x20\x03\x19\0\0"
                   "abc")) {
    struct record record = {.pack_range.pack = 1};
    struct record parsed;
    g_assert(!record_parse(input, 1, 0, &parsed) || parsed.pack_range.length <= input.len);
    struct cursor cursor = {.rest = input};
    record.kind = cursor_fixed(&cursor, 1);
    record.chunk_size = (uint32_t)cursor_fixed(&cursor, 3);
    record_set_payload(&record, cursor.rest);
    char header[RECORD_HEADER_SIZE];
    record_write_header(&record, header);
    struct slice bytes = arena_join(arena, slice_at(header, sizeof header), cursor.rest);
    if (!record_parse(bytes, 1, 0, &parsed) || parsed.kind == RECORD_RESTAMP)
        return;
    g_autofree char *room = g_malloc(RECORD_PAYLOAD_MAX);
    struct slice chunk = record_chunk(&parsed, room);
    g_assert(!chunk.ptr || chunk.len == parsed.chunk_size);
}
