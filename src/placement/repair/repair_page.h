/* repair_page.h repairs one page of the referenced chunks. It fetches the chunks that this node
 * owns and lacks, checks that the other owners have their copies, and drops the copies that this
 * node holds but does not own. repair.c calls it for each page of a pass.
 *
 * Invariants: A copy is dropped only after every owner has acknowledged an anchor at or above both
 * the copy's stamp and the page's fence, and only if the copy was not anchored here meanwhile. A
 * drain ends by the same rule. tests/model/move.pml shows that the anchor, its stamp and the
 * recheck are all needed.
 *
 * Threads: Only one thread on a node may repair at a time, because the chunk store has a single set
 * of watched chunks. */
#pragma once

#include "src/placement/chunks/chunk_rpc.h"

enum {
    REPAIR_PAGE_CHUNKS = ANCHOR_CHUNKS_MAX
};

struct repair_page_totals {
    uint64_t under_replicated;
    uint64_t unrecoverable;
    uint64_t unfetched;    /* Owned and lacking here, though some node may have it. */
    uint64_t awaited;      /* An owner that is up has yet to get the chunk. */
    uint64_t unclaimed;    /* Held by this draining node, and not yet anchored by every owner. */
    uint64_t short_chunks; /* The part of `awaited` that is chunks short of their copies. */
    uint64_t pulled_chunks;
    uint64_t pulled_bytes;
    uint64_t dropped_chunks;
};

struct repair_page {
    struct replicas *replicas;
    const struct roster *roster;
    uint64_t index;                   /* The pass sees every entry of the log up to this one. */
    struct repair_page_totals totals; /* Over all pages. */
    GHashTable *lost_extents;         /* The uint64_t ids of those that cannot be made whole. */

    /* The current page. */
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

/* Replaces the page with the next one. Before the first call, set `replicas` and `roster` and zero
 * the other fields. A page leaves out the chunks that lie in extents: see extent_repair.h. It
 * counts those that are lost, if `lost_extents` is set. */
MUST_USE bool repair_page_read(struct repair_page *page, struct error *err);
bool repair_page_is_draining(const struct repair_page *page);
/* Both count the chunks that this node owns, lacks and has not yet tried to fetch. The first counts
 * those in this page, and the second those in this page and all later ones. */
size_t repair_page_lacking(const struct repair_page *page);
MUST_USE bool repair_page_count_lacking(const struct repair_page *page, uint64_t *out,
                                        struct error *err);
/* Fetches the next few chunks that this node lacks. Call it until pulled_up_to reaches `count`. */
MUST_USE bool repair_page_pull_some(struct repair_page *page, struct error *err);
/* Counts the chunks that other owners lack, and hands over the copies that this node does not own.
 * Unless the node is draining, it then drops those copies. */
MUST_USE bool repair_page_check_owners(struct repair_page *page, struct error *err);

/* repair_page_check_owners ends with the two steps below: the owners anchor the surplus copies, and
 * this node then drops them. Uploads and sweeps may safely run between the two. */
struct hand_over {
    size_t held;              /* The copies here that this node does not own. */
    struct selection surplus; /* Those copies that every owner has anchored. */
    uint64_t stamp_ts;
};

MUST_USE bool repair_page_hand_over(struct repair_page *page, struct hand_over *hand_over,
                                    struct error *err);
MUST_USE bool repair_page_drop(struct repair_page *page, const struct hand_over *hand_over,
                               struct error *err);
