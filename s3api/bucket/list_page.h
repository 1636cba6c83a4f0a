/* list_page.h: what the listings of objects, versions and uploads share. */
#pragma once

#include "s3api/core/request.h"
#include "src/object/read/listing.h"

/* One page, whose entries are written before the elements that precede them are known. */
struct listing {
    struct request *request;
    struct list_query query;
    struct list_page page;
    bool escapes_urls;
    bool shows_owner;
    GString *entries;
    GString *prefixes;
};

void listing_release(struct listing *listing);
#define AUTO_LISTING(name, of) \
    AUTO(listing_release) \
    struct listing name = { \
        .request = (of), .entries = g_string_new(NULL), .prefixes = g_string_new(NULL)}

/* Reads all parameters but those that say where the page starts. */
MUST_USE bool listing_read_query(struct listing *listing, const char *size_parameter,
                                 struct error *err);
void listing_write_name(const struct listing *listing, GString *out, const char *element,
                        struct slice name);
/* The children that <Contents> and <Version> share, but for the key. */
void listing_write_object(const struct listing *listing, const struct manifest *manifest);
/* The context is the listing. */
void listing_write_common_prefix(void *context, struct slice prefix);
/* What every listing ends with. Is true. */
bool listing_write_end(const struct listing *listing, GString *out, const char *size_element,
                       const char *root);
