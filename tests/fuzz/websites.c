/* A website's stored configuration, and the redirects that a visitor's URL can draw from it. */
#include "s3api/website/location.h"
#include "src/base/text.h"
#include "tests/fuzz/fuzz.h"

static void check_location(const char *location) {
    for (const char *at = location; *at; at++)
        g_assert(g_ascii_isgraph(*at) && *at != '\\');
    g_assert(!g_str_has_prefix(location, "//"));
}

/* The input is a path, a query, and a rule's prefix and replacement, on a line each. */
FUZZ_TARGET(website_location, SAMPLE("old/a%20b\nx=1\nold/\nnew/#!"), SAMPLE("/far.test\\\n\n\n")) {
    struct slice path = slice_split(&input, '\n');
    struct site_url url = {.host = SLICE("site.test"),
                           .raw_path = arena_join(arena, SLICE("/"), path)};
    url.raw_query = slice_split(&input, '\n');
    struct website_rule rules[3] = {{.prefix = slice_split(&input, '\n')}};
    rules[0].new_prefix = input;
    rules[1].new_key = input;
    if (!uri_unescape_plus(arena, path, &url.key))
        return;
    check_location(location_of_folder(arena, &url));
    check_location(location_of_object(arena, url.raw_path));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const char *location = location_of_rule(arena, &url, &rules[i]);
        check_location(location);
        g_assert(g_str_has_prefix(location, "http://site.test/"));
    }
}

FUZZ_TARGET(website_record, SAMPLE("\1\1i\0\1\1\1p\0\0\1\1h\0\0\0")) {
    struct website site;
    struct error err;
    if (!website_decode(input, arena, &site, &err)) {
        fuzz_check_error(&err);
        return;
    }
    /* A site without an index must never look for one. */
    g_assert(site.index.len || website_find_rule(&site, SLICE("key"), 0));
}
