/* repair_page.h: one page of the referenced chunks, and what repair does about it: it gets what
 * this node owns and lacks, checks on the other owners, and drops the copies that are surplus.
 * Invariants: A copy is dropped only after every owner has acknowledged an anchor at or above both
 *             its written_at and the page's fence, and only if no anchor reached it meanwhile.
 *             A drain ends by the same rule.
 *             tests/model/move.pml shows that the anchor, its stamp and the recheck are all needed.
 * Threads:    One at a time on a node. */
#pragma once

#include "src/placement/chunk_rpc.h"

enum {
    REPAIR_PAGE_CHUNKS = ANCHOR_CHUNKS_MAX
};

struct repair_page_totals {
    uint64_t under_replicated;
    uint64_t unrecoverable;
    uint64_t unfetched; /* Owned and lacking here, though some node may have it. */
    uint64_t awaited;   /* An owner that is up has yet to get it. */
    uint64_t unclaimed; /* Held by this draining node, and not yet anchored by every owner. */
    uint64_t pulled_chunks;
    uint64_t pulled_bytes;
    uint64_t dropped_chunks;
};

struct repair_page {
    struct replicas *replicas;
    const struct roster *roster;
    struct repair_page_totals totals; /* Over all pages. */

    /* The page. */
    bool has_begun;
    bool is_last;
    struct sha256 reached;
    uint64_t fence_ts; /* From the snapshot that showed these chunks' counts. */
    size_t count;
    struct chunk chunks[REPAIR_PAGE_CHUNKS]; /* Without bytes. */
    member_mask owners[REPAIR_PAGE_CHUNKS];
    member_mask holders[REPAIR_PAGE_CHUNKS]; /* The owners known to hold it. */
    size_t pulled_up_to;
};

/* Replaces the page with the next. Start with all but the first two fields zeroed. */
MUST_USE bool repair_page_read(struct repair_page *repair_page, struct error *err);
/* What this node owns and lacks, and has not tried to get: in this page, and from here to the end.
 */
size_t repair_page_lacking(const struct repair_page *repair_page);
MUST_USE bool repair_page_count_lacking(const struct repair_page *repair_page, uint64_t *out,
                                        struct error *err);
/* Gets the next few that this node lacks. Call until pulled_up_to has reached the count. */
MUST_USE bool repair_page_pull_some(struct repair_page *repair_page, struct error *err);
MUST_USE bool repair_page_check_owners(struct repair_page *repair_page, struct error *err);

/* The halves of the last step of that, between which anything may happen. */
struct hand_over {
    size_t held;              /* The copies here that this node does not own. */
    struct selection surplus; /* Those of them that every owner has anchored. */
    uint64_t stamp_ts;
};

MUST_USE bool repair_page_hand_over(struct repair_page *repair_page, struct hand_over *hand_over,
                                    struct error *err);
MUST_USE bool repair_page_drop(struct repair_page *repair_page, const struct hand_over *hand_over,
                               struct error *err);
