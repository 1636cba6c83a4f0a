/* listing.h reads one page of a source's versions, or of its objects if it has no versioning.
 *
 * Invariants: A page is understood completely or not at all, so a key that is missing from it was
 * not listed. A page that is not the last names a marker other than its own.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "keys/records/attributes.h"
#include "src/import/source/source.h"

enum {
    SOURCE_PAGE_ENTRIES = 1000
};

struct source_entry {
    struct slice key;
    struct slice version_id; /* "null" if it has none. */
    struct slice etag;       /* Without its quotes. May be empty. */
    uint64_t size;
    uint64_t modified_ms;
    bool is_marker;
    bool is_latest;
    /* Only MinIO lists the rest. */
    bool has_labels;
    bool needs_customer_key;
    struct slice tags;
    struct lock lock;
};

struct source_query {
    struct slice bucket;
    bool is_versioned;
    struct slice prefix;
    struct slice marker; /* These two come from the page before. */
    struct slice version_marker;
    unsigned limit;
    bool wants_labels;
};

struct source_page {
    struct source_entry *entries;
    size_t count;
    struct slice marker; /* Empty on the last page. */
    struct slice version_marker;
};

/* *out is in the arena, which gets nothing else. */
MUST_USE bool source_list(struct remote_link *link, const struct source_query *query,
                          struct arena *arena, struct source_page *out, struct error *err);
MUST_USE bool source_page_parse(struct slice text, bool is_versioned, struct arena *arena,
                                struct source_page *out, struct error *err);
struct slice source_etag_unquote(struct slice text);
