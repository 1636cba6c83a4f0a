/* expiry_page.h searches one page of a bucket for the versions and uploads that its lifecycle rules
 * would remove.
 *
 * Invariants: A page comes from one snapshot, and reads no key outside the rules' prefixes. What it
 * finds are only candidates, which expiry_removal.h checks again.
 *
 * Threads: One thread at a time may use a page. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/lifecycle/lifecycle_rows.h"

struct expiry_candidate {
    enum subject_kind kind;
    struct slice key;
    struct version_id version;
    struct upload_id upload;
};

/* A zeroed page is empty. A page must not move in memory. */
struct expiry_page {
    struct arena arena;
    struct bucket bucket;
    struct lifecycle_rules rules;
    struct lifecycle_position end; /* Where the next page starts. */
    /* A key's versions are next to each other, the newest first. */
    struct expiry_candidate *candidates;
    size_t count;
};

/* Examines up to `rows_max` versions and uploads after `start`. Only the name and the generation of
 * `bucket` are used, and they must outlive the page. Fails with ERR_NO_SUCH_BUCKET if that
 * generation is gone. */
MUST_USE bool expiry_page_read(const struct objects *objects, const struct bucket *bucket,
                               const struct lifecycle_position *start, size_t rows_max,
                               struct expiry_page *out, struct error *err);
void expiry_page_release(struct expiry_page *page);
#define AUTO_EXPIRY_PAGE AUTO(expiry_page_release) struct expiry_page
