/* The bytes of the small files in a folder of backups. See test_formats.c. */
#include "src/backup/origin.h"
#include "src/backup/record.h"
#include "src/base/hash/checksum.h"
#include "src/base/hash/crc.h"
#include "src/object/pause.h"
#include "tests/unit/support/unit.h"

#define SHA "07 00000000000000000000000000000000000000000000000000000000000000"

static const struct origin origin = {1, 2, 3, 300, 2, {4, 5}, "h:/d", 6};

static struct slice with_crc(const char *hex) {
    char crc[4];
    codec_store(crc, crc_32c(0, from_hex(hex)), sizeof crc);
    return arena_join(&scratch, from_hex(hex), slice_at(crc, sizeof crc));
}

static const struct {
    enum format_level format;
    const char *hex;
} records[] = {
    {FORMAT_1, "01 ac02 09 20" SHA},
    {FORMAT_2, "01 ac02 09 20" SHA "02"},
};

TEST_EACH(format_of_a_backup, records) {
    AUTO_BACKUP backup = {0};
    assert_ok(backup_decode(with_crc(records[_i].hex), &backup, &problem));
    ck_assert_uint_eq(backup.taken_ms, 300);
    ck_assert_uint_eq(backup.missing_bytes, 9);
    ck_assert_uint_eq(backup.format, records[_i].format);
    assert_same_bytes(backup_encode(&scratch, &backup), with_crc(records[_i].hex));
}

TEST(format_of_an_origin) {
    struct slice bytes = with_crc("01 0000000000000001 0000000000000002 0000000000000003 ac02"
                                  "02 0000000000000004 0000000000000005 04 683a2f64 06");
    assert_same_bytes(origin_encode(&scratch, &origin), bytes);
    struct origin decoded = {0};
    assert_ok(origin_decode(bytes, &decoded, &problem));
    assert_same_bytes(origin_encode(&scratch, &decoded), bytes);
}

TEST(format_of_the_pause) {
    assert_key(PAUSE_KEY, "!cluster|paused", "");
}

static struct slice flip(struct slice bytes, size_t at) {
    char *changed = (char *)arena_copy(&scratch, bytes).ptr;
    changed[at] ^= 1;
    return slice_at(changed, bytes.len);
}

TEST(a_file_that_is_cut_or_changed_is_damaged) {
    struct slice bytes = origin_encode(&scratch, &origin);
    for (size_t at = 0; at < bytes.len; at++) {
        struct origin decoded;
        assert_fails(origin_decode(slice_head(bytes, at), &decoded, &problem), ERR_CORRUPT);
        assert_fails(origin_decode(flip(bytes, at), &decoded, &problem), ERR_CORRUPT);
    }
    bytes = with_crc(records[1].hex);
    for (size_t at = 0; at < bytes.len; at++) {
        AUTO_BACKUP cut = {0};
        AUTO_BACKUP changed = {0};
        assert_fails(backup_decode(slice_head(bytes, at), &cut, &problem), ERR_CORRUPT);
        assert_fails(backup_decode(flip(bytes, at), &changed, &problem), ERR_CORRUPT);
    }
}
