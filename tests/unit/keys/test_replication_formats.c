/* The bytes that replication stores and sends. See test_formats.c. */
#include "keys/records/change_record.h"
#include "keys/records/remote/replica_wire.h"
#include "keys/records/remote/replication_record.h"
#include "keys/records/remote/replication_rules.h"
#include "src/base/text.h"
#include "tests/unit/support/unit.h"

#define FAMILY "!remote|replication|"
#define SCOPE "62 0001 0000000000000003"
#define ZEROS "00000000000000000000000000000000"

static const struct version_id place = {.sequence = 300, .nonce = 2};

static struct slice scope(void) {
    return scope_bucket(&scratch, SLICE("b"), 3);
}

static void assert_row(struct slice key, const char *key_hex, struct slice value,
                       const char *value_hex) {
    assert_key(key, FAMILY, key_hex);
    assert_hex(value, value_hex);
    assert_ok(replication_row_check(key, value, &problem));
    assert_fails(replication_row_check(key, arena_join(&scratch, value, SLICE("x")), &problem),
                 ERR_CORRUPT);
}

TEST(format_of_the_rows_of_replication) {
    struct replication_state state = {7, 300, true, SLICE("k"), place, SLICE("t"), SLICE("\1d\1i")};
    assert_row(replication_key(&scratch, scope(), REPLICATION_STATE), SCOPE "00",
               replication_state_encode(&scratch, &state),
               "01 07 ac02 01 016b ac02 02 0174 0401640169");
    assert_row(allowance_key(&scratch, scope(), 7, SLICE("d")), SCOPE "01 0000000000000007 64",
               SLICE("\1"), "01");
    struct task_record task = {300, 4, 5, true, SLICE("r"), SLICE("\1d\1u")};
    assert_row(task_key(&scratch, scope(), SLICE("k\0"), place),
               SCOPE "02 6b00ff0001 000000000000012c fffffffffffffffd",
               task_record_encode(&scratch, &task), "01 ac02 04 05 01 0172 0401640175");
    assert_row(hint_key(&scratch, scope(), 9, place),
               SCOPE "03 0000000000000009 fffffffffffffed3 0000000000000002",
               hint_encode(&scratch, SLICE("k")), "01 016b");
}

TEST(format_of_replication_rules) {
    struct replication_rule rule = {SLICE("i"),      true,  300,  true, SLICE("p"),
                                    SLICE("\1k\1v"), false, true, 0,    SLICE("c")};
    struct replication_rules rules = {SLICE("r"), 7, true, true, 1, {{9, SLICE("d")}}, 1, &rule};
    assert_hex(replication_rules_encode(&scratch, &rules),
               "0172 07 01 01  01 0000000000000009 0164  01 0169 01 ac02 01 0170 04016b0176 00 01 "
               "00 0163");
}

TEST(format_of_a_replicated_version) {
    struct attributes attributes = {.tags = SLICE("abc"), .lock = {LOCK_COMPLIANCE, HOLD_ON, 1}};
    struct receipt receipt = receipt_for(9, &attributes);
    ck_assert_uint_eq(receipt.tags_digest, 0xba7816bf8f01cfea);
    receipt.tags_digest = 300;
    receipt.remote_id = SLICE("v");
    GString *receipts = g_string_new(NULL);
    receipts_add(receipts, &receipt);
    struct manifest manifest = {.version = place,
                                .provenance = PROVENANCE_REPLICA,
                                .receipts = arena_take(&scratch, receipts),
                                .features = SLICE("12345678"),
                                .lists_ms = true,
                                .arrived_ms = 7};
    assert_hex(manifest_encode(&scratch, &manifest),
               "01 00 00 00000000 00" ZEROS "ac02 02 000000000000000000"
               "00 01 0d 0000000000000009 ac02 0d 0176  08 3132333435363738 01 07");
    struct change_record change = {scope(), SLICE("k"), .fate = VERSION_REMOVED, .place = place};
    assert_hex(change_record_encode(&scratch, &change), "01 0b" SCOPE "016b 00 00 02 ac02 02");
}

TEST(format_of_a_replica_on_the_wire) {
    struct replica_version version = {place, 5, 6, .md5_parts = 7};
    struct slice header;
    ck_assert(
        base64_decode(&scratch, slice_of(replica_version_format(&scratch, &version)), &header));
    assert_hex(header, "01 ac02 02 00 05 06" ZEROS "07");
    GString *body = g_string_new(NULL);
    wire_piece_put(body, &(struct wire_piece){PIECE_BASE, .bytes = SLICE("k"), .base_id = place});
    wire_piece_put(body, &(struct wire_piece){PIECE_COPY, 4, .base = 1, .offset = 300});
    wire_piece_put(body, &(struct wire_piece){PIECE_PLAIN, 1, .bytes = SLICE("x")});
    assert_hex(arena_take(&scratch, body), "00000006 03 ac02 02 00 6b"
                                           "00000025 02 04" ZEROS ZEROS "01 ac02"
                                           "00000023 00 01" ZEROS ZEROS "78");
}
