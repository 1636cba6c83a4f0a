/* expiry_page.h: looks through one page of a bucket for what its lifecycle rules remove.
 * Invariants: A page is from one snapshot, and reads no key outside the rules' prefixes.
 *             What it finds is a guess, which expiry.h judges again. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/object/lifecycle/lifecycle_rows.h"

struct expiry_candidate {
    enum subject_kind kind;
    struct slice key;
    struct version_id version;
    struct upload_id upload;
};

/* Zeroed, it is empty. It must not move. */
struct expiry_page {
    struct arena arena;
    struct bucket bucket;
    struct lifecycle_rules rules;
    struct lifecycle_position end; /* Where the next page starts. */
    /* A key's versions are next to each other, the newest first. */
    struct expiry_candidate *candidates;
    size_t count;
};

/* Looks at up to `rows_max` versions and uploads after `start`. Only the name and the generation
 * of `bucket` count, and must outlive the page; it fails with ERR_NO_SUCH_BUCKET if that is gone.
 */
MUST_USE bool expiry_page_read(const struct objects *objects, const struct bucket *bucket,
                               const struct lifecycle_position *start, size_t rows_max,
                               struct expiry_page *out, struct error *err);
void expiry_page_release(struct expiry_page *page);
#define AUTO_EXPIRY_PAGE AUTO(expiry_page_release) struct expiry_page
