#include "src/layout/survival.h"

#include <limits.h>
#include <stdlib.h>

/* Chunks are spread over zones only among this many. */
enum {
    ZONES_FOR_SPREAD = 3
};

static const struct protection unlimited = {INT_MAX, INT_MAX, INT_MAX};

typedef bool node_filter(const struct survival_node *node);

static bool is_any(const struct survival_node *node G_GNUC_UNUSED) {
    return true;
}

static bool is_voter(const struct survival_node *node) {
    return node->is_voter;
}

static bool is_voting(const struct survival_node *node) {
    return node->is_voter && node->is_up && node->has_metadata;
}

static bool is_missed(const struct survival_node *node) {
    return !node->is_up && !node->is_replaced;
}

static bool is_replaced(const struct survival_node *node) {
    return node->is_replaced;
}

static bool is_repairing(const struct survival_node *node) {
    return node->is_up && node->is_repairing;
}

static bool is_filled(const struct survival_node *node) {
    return node->is_up && !node->is_filling;
}

static bool has_packs(const struct survival_node *node) {
    return node->is_up && node->pack_copies != NO_PACKS;
}

static int count_nodes(const struct survival_view *view, node_filter *counts) {
    int count = 0;
    for (size_t i = 0; i < view->node_count; i++)
        count += counts(&view->nodes[i]);
    return count;
}

static int count_zones(const struct survival_view *view, node_filter *counts) {
    int count = 0;
    for (size_t i = 0; i < view->node_count; i++) {
        bool is_first = counts(&view->nodes[i]);
        for (size_t j = 0; j < i; j++)
            is_first &= !counts(&view->nodes[j]) || view->nodes[j].zone != view->nodes[i].zone;
        count += is_first;
    }
    return count;
}

/* Returns how many nodes that are up hold the least protected chunk. Until repair has finished, a
 * chunk may be only on the majority that its write needed, and those may be the ones that are
 * down. A chunk from before a node joined may not be on that node, whatever a majority is now. */
static int count_holders(const struct survival_view *view) {
    int owners = MIN((int)view->owners, (int)view->node_count - count_nodes(view, is_replaced));
    int written = count_nodes(view, is_repairing) ? (int)view->owners / 2 + 1 : owners;
    int holders = MIN(owners, written) - count_nodes(view, is_missed);
    return MIN(holders, MAX(count_nodes(view, is_filled), 1));
}

static int compare_counts(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

/* The least protected chunk is taken to lie on the nodes that keep the fewest copies. */
static struct protection protect_packs(const struct survival_view *view) {
    if (!count_nodes(view, has_packs) && count_nodes(view, is_missed) <= (int)view->owners / 2)
        return unlimited;
    int copies[MEMBERS_MAX];
    size_t up = 0;
    for (const struct survival_node *node = view->nodes; node < view->nodes + view->node_count;
         node++)
        if (node->is_up)
            copies[up++] = has_packs(node) ? (int)node->pack_copies : 1;
    qsort(copies, up, sizeof *copies, compare_counts);
    int holders = MIN(count_holders(view), (int)up);
    int drives = 0;
    int nodes = 0;
    for (int i = 0; i < holders; i++) {
        drives += copies[i];
        nodes += copies[i] > 0;
    }
    int zones = count_zones(view, is_any);
    int owners = (int)view->owners;
    int spread = zones >= ZONES_FOR_SPREAD ? MIN(zones, owners) - (owners - nodes) : 1;
    return (struct protection){drives - 1, nodes - 1, spread - 1};
}

static int find_quorum(const struct survival_view *view) {
    return count_nodes(view, is_voter) / 2 + 1;
}

/* Nodes and zones may fail in the same instant, when only a quorum has the last write. */
static struct protection protect_metadata(const struct survival_view *view) {
    int copies = 0;
    for (const struct survival_node *node = view->nodes; node < view->nodes + view->node_count;
         node++)
        copies += node->is_up && node->has_metadata ? 1 + (int)node->metadata_copies : 0;
    int nodes = MIN(count_nodes(view, is_voting), find_quorum(view)) - 1;
    return (struct protection){copies - 1, nodes, MIN(count_zones(view, is_voting) - 1, nodes)};
}

/* A promise is for one node at most. Where each node is one drive, more is known. */
static struct protection count_drives_as_nodes(const struct survival_view *view,
                                               struct protection protection) {
    if (view->topology->count == view->node_count)
        protection.nodes = MAX(protection.nodes, protection.drives);
    return protection;
}

static void apply_limit(struct survival *survival, enum survival_limit limit,
                        struct protection tier) {
    tier = (struct protection){MAX(tier.drives, 0), MAX(tier.nodes, 0), MAX(tier.zones, 0)};
    if (!protection_covers(tier, protection_least(survival->survived, survival->promised)))
        survival->limit = limit;
    survival->survived = protection_least(survival->survived, tier);
}

struct survival survival_of(const struct survival_view *view) {
    struct survival survival = {
        .survived = unlimited,
        .promised = protection_promised(view->topology),
        .parity = view->topology->parity,
        .nodes = view->node_count,
        .zones = (size_t)count_zones(view, is_any),
        .spare_voters = MAX(count_nodes(view, is_voting) - find_quorum(view), -1),
    };
    apply_limit(&survival, LIMIT_DRIVES,
                count_drives_as_nodes(view, protection_reachable(view->topology)));
    if (view->knows_extents)
        apply_limit(&survival, LIMIT_EXTENTS, count_drives_as_nodes(view, view->extents));
    apply_limit(&survival, LIMIT_PACKS, protect_packs(view));
    apply_limit(&survival, LIMIT_METADATA, protect_metadata(view));
    /* Whatever survives a node or a zone also survives one of its drives. */
    survival.survived.nodes = MIN(survival.survived.nodes, survival.survived.drives);
    survival.survived.zones = MIN(survival.survived.zones, survival.survived.nodes);
    /* A node that is joining has no roster yet. */
    survival.is_known = view->node_count && (view->knows_extents || !survival.survived.drives);
    return survival;
}
