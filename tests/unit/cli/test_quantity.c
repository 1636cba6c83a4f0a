#include "src/base/clock.h"
#include "src/cli/options/quantity.h"
#include "tests/unit/support/unit.h"

#define REFUSED UINT64_MAX

static const struct {
    bool (*parse)(const char *text, uint64_t *out);
    const char *text;
    uint64_t value;
} quantities[] = {
    {quantity_parse_duration, "0", 0},
    {quantity_parse_duration, "500ms", 500},
    {quantity_parse_duration, "1.5h", 90 * MINUTE_MS},
    {quantity_parse_duration, "1h 30m", 90 * MINUTE_MS},
    {quantity_parse_duration, "7 Days", 7 * DAY_MS},
    {quantity_parse_duration, "", REFUSED},
    {quantity_parse_duration, "5", REFUSED},
    {quantity_parse_duration, "1h30", REFUSED},
    {quantity_parse_duration, "h", REFUSED},
    {quantity_parse_duration, "-1s", REFUSED},
    {quantity_parse_duration, "1,5h", REFUSED},
    {quantity_parse_duration, "1.2.3s", REFUSED},
    {quantity_parse_duration, "1e9s", REFUSED},
    {quantity_parse_duration, "99999999999999999999d", REFUSED},
    {quantity_parse_size, "64MiB", 64 * MIB},
    {quantity_parse_size, "1.5G", 1536 * MIB},
    {quantity_parse_size, "10 GB", 10000000000},
    {quantity_parse_size, "512", REFUSED},
    {quantity_parse_size, "5%", REFUSED},
};

TEST_EACH(a_quantity_is_read_as_written_or_refused, quantities) {
    uint64_t value;
    if (!quantities[_i].parse(quantities[_i].text, &value))
        value = REFUSED;
    ck_assert_msg(value == quantities[_i].value, "'%s'", quantities[_i].text);
}
