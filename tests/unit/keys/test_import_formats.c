/* The bytes that imports store. See test_formats.c. */
#include "keys/records/remote/import_record.h"
#include "keys/records/remote/ledger_record.h"
#include "tests/unit/support/unit.h"

#define OBJECT "62 0001 0000000000000003 6b 0001"

static struct slice scope(void) {
    return scope_bucket(&scratch, SLICE("b"), 3);
}

TEST(format_of_an_import) {
    struct import_record job = {1,
                                2,
                                IMPORT_STOPPING,
                                true,
                                false,
                                SLICE("a"),
                                300,
                                4,
                                .pass = {5, 6, {7, 8, 9, {10, 11}}},
                                .whole = {.number = 4},
                                .checkpoint = {SLICE("b"), 3, true, false, SLICE("m"), SLICE("v"),
                                               SLICE("k"), 12, SLICE("p")},
                                .progress = {13, 14, 15, 16, 17, true, SLICE("o")}};
    struct slice key = import_key(&scratch, SLICE("r"));
    struct slice value = import_record_encode(&scratch, &job);
    assert_key(key, "!remote|import|", "72 0001");
    assert_hex(value, "01 01 02 01 01 00 0161 ac02 0000000000000004 05060708090a0b 04000000000000"
                      "0162 03 01 00 016d 0176 016b 0c 0170 0d0e0f1011 01 016f");
    struct error err;
    ck_assert(import_record_decode(value, &job, &err));
    ck_assert(slice_equal(import_record_encode(&scratch, &job), value));
    ck_assert(!import_row_check(key, slice_head(value, value.len - 1), &err));
    assert_key(import_totals_key(&scratch, SLICE("r")), "!remote|import|", "72 0001 01");
    assert_key(import_note_key(&scratch, SLICE("r"), 5, NOTE_REMARK, 6), "!remote|import|",
               "72 0001 02 0000000000000005 01 0000000000000006");
    struct import_note note = {SLICE("b"), SLICE("k"), SLICE("v"), SLICE("r")};
    assert_hex(import_note_encode(&scratch, &note), "01 0162 016b 0176 0172");
}

TEST(format_of_the_ledger) {
    struct slice key = ledger_key(&scratch, scope(), SLICE("k"), 1, SLICE("v"));
    assert_key(key, "!remote|imported|", OBJECT "fffffffffffffffe 76");
    assert_key(ledger_key(&scratch, scope(), SLICE("k"), 1, SLICE("null")), "!remote|imported|",
               OBJECT "0000000000000000 6e756c6c");
    struct ledger_record record = {1,
                                   LEDGER_KEYED | LEDGER_GONE | LEDGER_READ_TWICE,
                                   2,
                                   3,
                                   4,
                                   300,
                                   upload_id_make(6, 7),
                                   SLICE("s")};
    struct slice value = ledger_record_encode(&scratch, &record);
    assert_hex(value,
               "01 0000000000000001 8510 02 03 04 ac02 0000000000000006 0000000000000007 0173");
    struct error err;
    ck_assert(ledger_row_check(key, value, &err));
    ck_assert(!ledger_row_check(key, slice_head(value, value.len - 1), &err));
    struct ledger_bucket bucket = {
        1, {[SETTING_VERSIONING] = 2, [SETTING_LIFECYCLE] = 300, [SETTING_QUOTA] = 5}};
    assert_hex(ledger_bucket_encode(&scratch, &bucket),
               "01 0000000000000001 02 000000000000 ac02 05");
    bucket.settings[SETTING_WEBSITE] = 7;
    value = ledger_bucket_encode(&scratch, &bucket);
    assert_hex(value, "01 0000000000000001 02 000000000000 ac02 05 07");
    struct ledger_bucket stored;
    ck_assert(ledger_bucket_decode(value, &stored, &err));
    ck_assert_uint_eq(stored.settings[SETTING_WEBSITE], 7);
}
