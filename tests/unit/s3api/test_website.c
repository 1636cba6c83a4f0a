/* The bytes that a website's configuration is stored as. */
#include "src/object/website.h"
#include "tests/unit/support/unit.h"

TEST(format_of_a_website) {
    struct website_rule rule = {SLICE("p"), 404,       SLICE("http"),
                                SLICE("h"), SLICE(""), .status = 302};
    struct website site = {SLICE("i"), SLICE("e"), &rule, 1};
    struct slice text = website_encode(&scratch, &site);
    assert_hex(text, "010169 010165 01 010170 9403 010468747470 010168 0100 00 ae02");
    struct error err;
    ck_assert(website_decode(text, &scratch, &site, &err));
    ck_assert(slice_equal(website_encode(&scratch, &site), text));
    for (size_t len = 0; len < text.len; len++)
        ck_assert(!website_decode(slice_head(text, len), &scratch, &site, &err));
}
