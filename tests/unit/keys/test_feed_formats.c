/* The bytes that feeds, projectors, channels and databases store. See test_formats.c. */
#include "keys/records/change_record.h"
#include "keys/records/channel_record.h"
#include "keys/records/kv_record.h"
#include "keys/records/notification_rules.h"
#include "keys/txn/txn.h"
#include "tests/unit/support/unit.h"

#define SCOPE "62 0001 0000000000000003"
#define LISTED "01 ac02 01000000000000000000000000000000 02"

static const struct listed listed = {true, 300, {1}, .md5_parts = 2};
static const struct feed_mark mark = {9, 2, 300};

static struct slice scope(void) {
    return scope_bucket(&scratch, SLICE("b"), 3);
}

TEST(format_of_a_feed) {
    AUTO_TXN txn = {0};
    txn_append(&txn, SLICE("k"), SLICE("v"));
    txn_set_position(&txn, SLICE("k"));
    assert_hex(txn_bytes(&txn), "0c 016b 0176 00  0d 016b 00 00");
    assert_hex(feed_mark_encode(&scratch, &mark), "01 0000000000000009 02 ac02");
    assert_hex(feed_entry_key(&scratch, SLICE("k"), 300), "6b 000000000000012c");
}

TEST(format_of_the_projectors) {
    struct change_record change = {scope(), SLICE("k"), .after = listed};
    assert_hex(change_record_encode(&scratch, &change), "01 0b" SCOPE "016b 00" LISTED);
    assert_hex(offset_encode(&scratch, &(struct offset){mark, SLICE("k")}),
               "01 0000000000000009 02 ac02 016b");
    assert_key(folder_key(&scratch, scope(), SLICE("a/b/")), "!projector|folder|",
               SCOPE "612f 0001 622f");
    assert_hex(folder_summary_encode(&scratch, &(struct folder_summary){1, 2, .digest = {3, 4}}),
               "01 0000000000000001 0000000000000002 0000000000000003 0000000000000004");
    struct folder_summary sealed = {1, 2, {0, 0}, 1, {5, 6, 7}};
    assert_hex(folder_summary_encode(&scratch, &sealed),
               "01 0000000000000001 0000000000000002 0000000000000000 0000000000000000"
               "0000000000000001 0000000000000005 0000000000000006 0000000000000007");
}

TEST(format_of_a_channel) {
    struct channel_record record = {
        .generation = 3,
        .created_ms = 300,
        .owner = SLICE("o"),
        .token_hash = SLICE("t"),
        .read_format = FORMAT_PLAINTEXT,
        .write_format = FORMAT_NONE,
        .separator = SLICE("s"),
        .read_max = 4,
        .is_read_once = true,
        .refuses_delete = true,
        .age_ms_max = 5,
        .bytes_max = 6,
        .webhook_url = SLICE("u"),
        .webhook_key = SLICE("k"),
        .is_database = true,
    };
    assert_hex(channel_record_encode(&scratch, &record),
               "01 03 ac02 016f 0174 01 02 0173 04 01 00 01 05 06 0175 016b 01");
    record.serial = 7;
    assert_hex(channel_record_encode(&scratch, &record),
               "01 03 ac02 016f 0174 01 02 0173 04 01 00 01 05 06 0175 016b 01 07");
    assert_hex(channel_floor_encode(&scratch, &(struct channel_floor){mark, 8, SLICE("i")}),
               "01 0000000000000009 02 ac02 08 0169");
    assert_hex(message_record_encode(
                   &scratch, &(struct message_record){MESSAGE_EVENT, SLICE("i"), SLICE("c")}),
               "01 01 0169 0163");
    ck_assert_str_eq(message_id_make(0xabcdef, 0x0123456789abcdef).text,
                     "01234567-89ab-8cde-8f00-000000abcdef");
}

TEST(format_of_an_event_and_its_rule) {
    struct event event = {{EVENT_COPY, SLICE("u"), SLICE("a"), SLICE("q")},
                          SLICE("r"),
                          SLICE("b"),
                          SLICE("o"),
                          SLICE("l"),
                          SLICE("k"),
                          SLICE("v"),
                          listed};
    assert_hex(event_encode(&scratch, &event),
               "01 03 0175 0161 0171 0172 0162 016f 016c 016b 0176" LISTED);
    struct notification_rule rule = {SLICE("i"), SLICE("a"), SLICE("n"),
                                     event_set_named(SLICE("s3:ObjectCreated:*")), SLICE("f")};
    g_autoptr(GString) rules = g_string_new(NULL);
    notification_rule_put(rules, &rule);
    assert_hex(slice_of_string(rules), "0169 0161 016e 1e 0166");
}

TEST(format_of_a_database) {
    assert_key(kv_entry_key(&scratch, scope(), SLICE("k")), "!kv|entry|", SCOPE "6b");
    assert_key(kv_due_key(&scratch, FAMILY_KV_EXPIRY, scope(), 300, SLICE("k")), "!kv|expiry|",
               SCOPE "000000000000012c 6b");
    assert_hex(kv_record_encode(&scratch, &(struct kv_record){KV_BYTES, 300, SLICE("v")}),
               "01 03 ac02 0176");
    assert_hex(enqueued_encode(&scratch, &(struct enqueued){SLICE("p"), {300}, 1, {SLICE("k")}, 1}),
               "01 0170 01 ac02 01 016b");
}
