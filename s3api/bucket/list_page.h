/* list_page.h holds what the listings of objects, versions and multipart uploads share: reading the
 * query parameters, and writing one page of results as XML.
 *
 * Threads: A listing belongs to the thread that is serving its request. */
#pragma once

#include "s3api/core/request.h"
#include "src/object/read/listing.h"

/* One page of a listing. Its entries and common prefixes are collected in separate strings, because
 * the elements that precede them in the reply are known only afterwards. */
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
/* Writes the children that <Contents> and <Version> share, except <Key>. */
void listing_write_object(const struct listing *listing, const struct manifest *manifest);
/* A callback for struct list_visitor. `context` is the struct listing. */
void listing_write_common_prefix(void *context, struct slice prefix);
/* Writes the elements that every listing ends with, and closes `root`. Always returns true, so that
 * a handler can end with it. */
bool listing_write_end(const struct listing *listing, GString *out, const char *size_element,
                       const char *root);
