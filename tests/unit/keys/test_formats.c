/* The bytes of every stored format. A change that fails here makes existing data unreadable. */
#include "keys/records/object_record.h"
#include "keys/records/reference_record.h"
#include "keys/records/roster.h"
#include "keys/records/trail/trail_record.h"
#include "keys/schema/quota_key.h"
#include "raft/log/entry.h"
#include "raft/state/rows.h"
#include "raft/state/state_transfer.h"
#include "src/base/io/file.h"
#include "src/pack/index_rows.h"
#include "src/pack/pack.h"
#include "src/pack/pack_watermark.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/wire.h"

#define SHA "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define MD5 "0102030405060708090a0b0c0d0e0f10"
#define UPLOAD "0000000000000001 0000000000000002"
#define FINGERPRINT "01" MD5 "02 03 aabbccdd 00"

static const struct fingerprint fingerprint = {
    .md5 = {CHECKSUM_MD5, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
    .md5_parts = 2,
    .checksum = {CHECKSUM_CRC32C, {0xaa, 0xbb, 0xcc, 0xdd}},
};

static struct sha256 sha_of_abc(void) {
    return sha256_of(SLICE("abc"));
}

TEST(format_of_the_families) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (enum family family = 0; family < FAMILIES; family++)
        g_string_append_printf(all, "%.*s ", SLICE_ARGS(family_prefix(family)));
    ck_assert_str_eq(
        all->str,
        "!s3|bucket|meta| !s3|bucket|gen| !s3|bucket|usage| !s3|user|meta| !s3|user|key| "
        "!s3|user|email| !s3|user|former| !s3|user|added| !s3|user|group| !s3|user|policy| "
        "!s3|user|role| !s3|user|provider| !s3|user|used| !s3|quota| "
        "!s3|bucket|grant| !s3|bucket|doc| !s3|bucket|locks| !s3|bucket|cleanup| "
        "!s3|obj|head| !s3|obj|version| !s3|obj|line| !s3|obj|foreign| !s3|obj|layout| "
        "!s3|upload|meta| "
        "!s3|upload|tally| "
        "!s3|upload|part| !s3|chunkref| !s3|blob| !s3|gc|upload| !s3|chunkref-rc| "
        "!s3|chunkblob-gc-queue| !s3|gc|fence "
        "!repack|extent| !repack|waste| !repack|stack| !repack|sketch| !repack|backlog| "
        "!projector|log| !projector|offset| !projector|folder| !channel|meta| !channel|log| "
        "!channel|id| !channel|floor| !channel|delivery| !channel|former| "
        "!kv|entry| !kv|expiry| !kv|delayed| "
        "!kv|touched| !remote|meta| !remote|import| !remote|imported| !remote|replication| "
        "!audit|trail| "
        "!s3|chunkblob| !s3|extent| !s3|pack| ");
}

TEST(format_of_keys) {
    struct slice scope = scope_bucket(&scratch, SLICE("b"), 3);
    scope = scope_object(&scratch, scope, SLICE("k\0\xff"));
    scope = scope_upload(&scratch, scope, upload_id_make(1, 2));
    scope = scope_attempt(&scratch, scope_part(&scratch, scope, 4), 5);
    assert_hex(scope_offset(&scratch, scope, 6), "62 0001 0000000000000003 6b 00ff ff 0001" UPLOAD
                                                 "0004 0000000000000005 fffffffffffffff9");
    struct queue_entry entry = {300, sha_of_abc()};
    assert_key(key_count(&scratch, &entry.sha), "!s3|chunkref-rc|", SHA);
    assert_key(key_queue(&scratch, &entry), "!s3|chunkblob-gc-queue|", "000000000000012c" SHA);
}

TEST(format_of_a_bucket) {
    struct bucket_record record = {3,
                                   300,
                                   SLICE("me"),
                                   SLICE("eu"),
                                   SLICE("a"),
                                   OWNERSHIP_ENFORCED,
                                   PUBLIC_BLOCK_IS_SET | RESTRICT_PUBLIC_BUCKETS,
                                   1 << DOCUMENT_TAGS,
                                   VERSIONING_SUSPENDED,
                                   true,
                                   {LOCK_COMPLIANCE, 4, 5},
                                   .encryption = ENCRYPTION_MASTER};
    assert_hex(bucket_record_encode(&scratch, &record),
               "01 03 ac02 02 6d65 02 6575 0161 03 11 08 02 01 020405 01");
    record.quota_bytes = 1024;
    record.has_share = true;
    assert_hex(bucket_record_encode(&scratch, &record),
               "01 03 ac02 02 6d65 02 6575 0161 03 11 08 02 01 020405 01 8008 01");
}

TEST(format_of_quota_keys) {
    assert_hex(key_scope(FAMILY_QUOTA, quota_user_key(&scratch, QUOTA_TOTAL, SLICE("a#1"))),
               "0001 01 612331");
    struct slice share =
        quota_share_key(&scratch, scope_bucket(&scratch, SLICE("b"), 3), SLICE("a#1"));
    assert_hex(key_scope(FAMILY_QUOTA, share), "62 0001 0000000000000003 612331");
}

TEST(format_of_counters) {
    struct counters usage = {{[USAGE_OBJECTS] = 1, [USAGE_BYTES] = 300}};
    assert_hex(counters_encode(&scratch, &usage), "01 0000000000000001 000000000000012c");
    assert_hex(number_encode(&scratch, 0), "01");
}

TEST(format_of_a_manifest) {
    g_autoptr(GString) headers = g_string_new(NULL);
    pair_list_add(headers, SLICE("a"), SLICE("bc"));
    struct attributes attributes = {slice_of_string(headers),
                                    SLICE("t"),
                                    SLICE("o"),
                                    SLICE("a"),
                                    {LOCK_GOVERNANCE, HOLD_ON, 300},
                                    {ENCRYPTION_CUSTOMER, SLICE("k")}};
    struct manifest manifest = {300,
                                5,
                                fingerprint,
                                BODY_MULTIPART,
                                upload_id_make(1, 2),
                                {6, 7, ""},
                                .attributes = attributes};
    assert_hex(manifest_encode(&scratch, &manifest),
               "01 ac02 05" FINGERPRINT "02" UPLOAD
               "06 07  05 01 61 02 6263  0174 016f 0161 01ac0202 02016b");
    struct slice name;
    struct slice value;
    ck_assert(pair_list_next(&attributes.headers, &name, &value));
    ck_assert(slice_is(name, "a") && slice_is(value, "bc"));
    ck_assert(!pair_list_next(&attributes.headers, &name, &value));
}

TEST(format_of_an_upload) {
    struct upload_record record = {300, CHECKSUM_SHA256, true, SLICE("i"), {.headers = SLICE("h")}};
    assert_hex(upload_record_encode(&scratch, &record),
               "01 ac02 06 01 0169 0168 000000 000000 0000");
}

TEST(format_of_a_part) {
    struct part_record record = {9, 300, 5, .fingerprint = fingerprint};
    assert_hex(part_record_encode(&scratch, &record), "01 0000000000000009 ac02 05" FINGERPRINT);
    record.fallback = (struct checksum){CHECKSUM_CRC64NVME, {1, 2, 3, 4, 5, 6, 7, 8}};
    assert_hex(part_record_encode(&scratch, &record),
               "01 0000000000000009 ac02 05" FINGERPRINT "04 0102030405060708");
}

static const struct {
    enum checksum_kind kind;
    unsigned number;
    size_t size;
} kinds_of_format_2[] = {{CHECKSUM_SHA512, 7, 64},
                         {CHECKSUM_XXHASH64, 8, 8},
                         {CHECKSUM_XXHASH3, 9, 8},
                         {CHECKSUM_XXHASH128, 10, 16}};

TEST_EACH(format_of_a_checksums_kind, kinds_of_format_2) {
    ck_assert_uint_eq(kinds_of_format_2[_i].kind, kinds_of_format_2[_i].number);
    ck_assert_uint_eq(checksum_size(kinds_of_format_2[_i].kind), kinds_of_format_2[_i].size);
}

TEST(format_of_a_layout) {
    struct layout_part parts[] = {{1, 9, 0, 300}, {4, 8, 300, 301}};
    assert_hex(layout_encode(&scratch, parts, 2), "01 02 0001 0000000000000009 000000000000012c"
                                                  "0004 0000000000000008 000000000000012d");
}

TEST(format_of_a_chunkref) {
    struct run run = {1, {{sha_of_abc(), 300, ENCODING_PLAIN}}, 1, {7}};
    assert_hex(run_encode(&scratch, &run), "01 01" SHA "ac02 00 01 0000000000000007");
}

TEST(format_of_an_inline_payload) {
    assert_hex(inline_encode(&scratch, SLICE("abc")), "01 00 03 616263");
}

TEST(format_of_a_count) {
    assert_hex(count_record_encode(&scratch, &(struct count_record){2, .queued_ts = 300}),
               "01 02 ac02");
}

TEST(format_of_a_marker) {
    assert_hex(marker_encode(&scratch, &(struct marker){MARKER_STAGING, 300}), "01 00 ac02");
    assert_hex(marker_encode(&scratch, &(struct marker){MARKER_RELEASING, 0}), "01 01 00");
    assert_hex(marker_encode(&scratch, &(struct marker){MARKER_PRUNING, 0}), "01 02 00");
}

TEST(format_of_a_row) {
    struct slice stored = row_encode(&scratch, (struct row){SLICE("v"), 300});
    assert_hex(stored, "76 000000000000012c");
    ck_assert_uint_eq(row_decode(stored).versionstamp, 300);
    assert_hex(row_decode(stored).value, "76");
    ck_assert_uint_ne(row_decode(slice_head(stored, 7)).versionstamp, VERSIONSTAMP_ABSENT);
}

TEST(format_of_the_progress) {
    assert_key(PROGRESS_KEY, "!raft|progress", "");
    assert_hex(progress_encode(&scratch, &(struct progress){1, 2, 3}),
               "01 0000000000000001 0000000000000002 0000000000000003");
}

TEST(format_of_a_transaction) {
    struct queue_entry entry = {6, sha_of_abc()};
    struct slice key = SLICE("k");
    AUTO_TXN txn = {0};
    txn_check(&txn, key, 300);
    txn_set(&txn, key, SLICE("v"));
    txn_set_versionstamped(&txn, key, SLICE("v"));
    txn_delete(&txn, key);
    txn_sum(&txn, key, EMPTY_VALUE);
    txn_max(&txn, key, EMPTY_VALUE);
    txn_add_anchored(&txn, &entry.sha, 5);
    txn_add_copied(&txn, &entry.sha);
    txn_remove_reference(&txn, &entry.sha);
    txn_reclaim(&txn, &entry);
    txn_raise_fence(&txn, 7);
    assert_hex(txn_bytes(&txn), "00 016b 00 ac02  01 016b 0176 00  02 016b 0176 00  03 016b 00 00"
                                "04 016b 0101 00  06 016b 0101 00"
                                "07 20" SHA "00 05  08 20" SHA "00 00  09 20" SHA "00 00"
                                "0a 20" SHA "00 06  0b 00 00 07");
}

TEST(format_of_a_log_entry) {
    g_autoptr(GString) entry = entry_begin(300);
    entry_add(entry, (struct txn_id){9, 4}, SLICE("abcd"));
    assert_hex(slice_of_string(entry), "01 000000000000012c 0000000000000009 04 04 61626364");

    uint64_t commit_ts;
    struct txn_id id;
    struct slice txn;
    struct cursor cursor = entry_open(slice_of_string(entry), &commit_ts);
    ck_assert(entry_next(&cursor, &id, &txn) && slice_is(txn, "abcd"));
    ck_assert(commit_ts == 300 && id.origin == 9 && id.sequence == 4);
    ck_assert(!entry_next(&cursor, &id, &txn) && cursor_done(&cursor));
    cursor = entry_open(from_hex("01 000000000000012c 0000000000"), &commit_ts);
    ck_assert_msg(!entry_next(&cursor, &id, &txn) && cursor.failed, "a cut entry passed");
}

TEST(format_of_the_roster) {
    static const struct roster roster = {
        .copies = 3, .count = 1, .members = {{9, MEMBER_DRAINING, 300, "a:1"}}};
    assert_hex(roster_encode(&scratch, &roster), "01 03 01 0000000000000009 02 ac02 03 613a31");
}

TEST(format_of_the_local_index) {
    struct indexed_chunk indexed_chunk = {sha_of_abc(), {1, 300, 67}, 9, true};
    assert_key(indexed_chunk_key(&scratch, &indexed_chunk.sha), "!s3|chunkblob|", SHA);
    assert_hex(indexed_chunk_encode(&scratch, &indexed_chunk), "01 01 ac02 43 0000000000000009 01");
    struct slice key = pack_range_key(&scratch, 1, 300);
    assert_key(key, "!s3|extent|", "00000001 0000012c");
    assert_hex(pack_range_encode(&scratch, &indexed_chunk), "01 43" SHA);
    struct indexed_chunk decoded;
    ck_assert(pack_range_decode(key, from_hex("01 43" SHA), &decoded.pack_range, &decoded.sha));
    ck_assert(pack_range_equal(decoded.pack_range, indexed_chunk.pack_range) &&
              sha256_equal(&decoded.sha, &indexed_chunk.sha));
    ck_assert(!pack_range_decode(key, from_hex("02 43" SHA), &decoded.pack_range, &decoded.sha));
    assert_key(TOTALS_KEY, "!local|totals", "");
    assert_hex(totals_encode(&scratch, &(struct index_totals){1, 2, 3, 4, 5, 6}),
               "01 0000000000000001 0000000000000002 0000000000000003"
               "0000000000000004 0000000000000005 0000000000000006");
    assert_key(seen_key(&scratch, 300), "!s3|pack|", "0000012c");
}

#define RECORD_HEADER "54504b01 00000000 00000003 00000003 0102030405060708" SHA "364b3fb7 ce24682d"

TEST(format_of_a_pack_record) {
    struct record record = {RECORD_PLAIN, 3, 0x0102030405060708, sha_of_abc(),
                            .pack_range = {1, 300}};
    record_set_payload(&record, SLICE("abc"));
    char header[RECORD_HEADER_SIZE];
    record_write_header(&record, header);
    assert_hex(slice_at(header, sizeof header), RECORD_HEADER);
    g_autofree char *path = pack_path("packs", 300);
    ck_assert_str_eq(path, "packs/0000012c.pack");
}

TEST(a_pack_record_is_valid_only_whole_and_in_its_place) {
    struct slice bytes = from_hex(RECORD_HEADER "616263");
    struct record record;
    ck_assert(record_parse(bytes, 1, 300, &record) && slice_is(record.payload, "abc"));
    ck_assert(!record_parse(bytes, 2, 300, &record));
    ck_assert(!record_parse(bytes, 1, 301, &record));
    for (size_t bit = 0; bit < 8 * bytes.len; bit++) {
        g_autofree uint8_t *flipped = g_memdup2(bytes.ptr, bytes.len);
        flipped[bit / 8] ^= 1 << bit % 8;
        ck_assert(!record_parse(slice_at(flipped, bytes.len), 1, 300, &record));
        ck_assert(!record_parse(slice_head(bytes, bit / 8), 1, 300, &record));
    }
}

TEST(format_of_the_floor_file) {
    struct pack_watermark pack_watermark = {.folder = temp_path("."), .packs_id = 9};
    assert_ok(pack_watermark_raise(&pack_watermark, 300, 2, &problem));
    g_autofree char *content = NULL;
    size_t len;
    ck_assert(g_file_get_contents(temp_path("floor"), &content, &len, NULL));
    assert_hex(slice_at(content, len), "01 000000000000012c 0000000000000002 0000000000000009");
}

/* Each frame is its header, and then its records. Zeros follow the last. */
LOG_TEST(format_of_a_segment) {
    journal_set_state(journal, (struct journal_state){5, 9, 300});
    log_put(1, 5, RAFT_CHANGE, SLICE("ab"));
    journal_write(journal, NULL);
    journal_trim(journal, 1);
    log_reset(300, 6, SLICE("c"));
    journal_write(journal, NULL);
    struct slice wanted = from_hex("54524c01 00000019 f5fc5103"
                                   "01 0000000000000007  02 00 0000000000000000 00  04 00 00 00 00"
                                   "54524c01 00000013 49bacb10"
                                   "02 05 0000000000000009 ac02  03 01 05 03 02 6162"
                                   "54524c01 0000000f 04248d98"
                                   "04 01 05 01 02 6162  05 ac02 06 ac02 01 63"
                                   "00000000");
    struct slice file;
    assert_ok(file_load(temp_path("raft/0000000000000001.segment"), &scratch, &file, &problem));
    assert_same_bytes(slice_head(file, wanted.len), wanted);
}

/* A start after an upgrade may find one. */
TEST(format_of_an_incoming_state) {
    struct store *store;
    struct store_settings settings = {true, MIB};
    assert_ok(store_open(temp_path("meta"), settings, &store, &problem));
    struct slice file = from_hex("00000007 6c78b56a 016b 0176 016c 00  00000000 ffffffff");
    assert_ok(file_replace(temp_path("meta/incoming"), file, &problem));
    assert_ok(state_transfer_resume(store, &problem));
    struct slice value;
    assert_ok(snapshot_get(store_latest(store), SLICE("k"), &scratch, &value, &problem));
    assert_hex(value, "76");
    store_close(store);
}

TEST(format_of_the_audit_trail) {
    struct trail_entry entry = {{SLICE("a"), SLICE("b"), SLICE("c"), SLICE("d"), SLICE("e"),
                                 SLICE("f"), SLICE("g"), SLICE("h"), SLICE("i")},
                                EFFECT_DELETED,
                                SLICE("j"),
                                300};
    assert_hex(trail_entry_encode(&scratch, &entry),
               "01 0161 0162 0163 0164 0165 0166 0167 0168 0169 04 016a ac02");
    assert_hex(
        trail_settings_encode(&scratch, &(struct trail_settings){300, 2, SLICE("a"), 3, true}),
        "01 ac02 02 0161 03 01");
    assert_hex(key_scope(FAMILY_AUDIT, trail_feed_key(&scratch, TRAIL_OBJECTS)), "6530");
    assert_hex(key_scope(FAMILY_AUDIT, trail_floor_key(&scratch, TRAIL_BUCKETS)), "6631");
    assert_hex(key_scope(FAMILY_AUDIT, trail_sent_key(&scratch, TRAIL_ADMIN)), "7332");
}

/* It is not stored, but a node of any other version must find the level at its start. */
TEST(format_of_a_hello) {
    struct endpoint endpoint = endpoint_open((struct hello){300, 1, 2, 3, "a:1", 301}, WIRE_SECRET);
    endpoint_listen(&endpoint);
    struct tls *tls = tls_new(WIRE_SECRET);
    struct connection_set set = {0};
    struct connection *connection;
    assert_ok(
        connection_dial(tls, &set, endpoint.listener.address, MINUTE_MS, &connection, &problem));
    enum frame_kind kind;
    struct slice body;
    assert_ok(connection_receive(connection, &kind, &body, &problem));
    ck_assert_int_eq(kind, 0);
    assert_hex(body, "ac02 0000000000000001 0000000000000002 0000000000000003 03 613a31 ad02");
    connection_close(connection);
    tls_free(tls);
    endpoint_close(&endpoint);
}
