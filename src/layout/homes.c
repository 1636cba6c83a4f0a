#include "src/layout/homes.h"

#include <math.h>

#include "src/layout/mix.h"

/* Shares are sums of fractions, so one that should be whole may be off by this much. */
static const double ROUNDING = 1e-9;

double homes_draw(uint64_t extent, const struct topology_drive *drive) {
    return -log(mix_uniform(mix_64(extent), drive->id)) / (double)drive->weight;
}

static void set_draws(struct drive_tree *tree, uint64_t extent) {
    for (struct branch *zone = tree->root.children; zone; zone = zone->next) {
        zone->draw = INFINITY;
        for (struct branch *node = zone->children; node; node = node->next) {
            node->draw = INFINITY;
            for (struct branch *leaf = node->children; leaf; leaf = leaf->next) {
                leaf->draw = homes_draw(extent, leaf->drive);
                node->draw = MIN(node->draw, leaf->draw);
            }
            zone->draw = MIN(zone->draw, node->draw);
        }
    }
}

/* What a branch holds at some number of shards per weight, and the weight that could take more. */
struct filling {
    double shards;
    double open_weight;
};

// NOLINTNEXTLINE(misc-no-recursion): The tree has three levels.
static struct filling fill_children(struct branch *parent, double level) {
    struct filling sum = {0};
    for (struct branch *child = parent->children; child; child = child->next) {
        struct filling own = child->drive ? (struct filling){level * child->weight, child->weight}
                                          : fill_children(child, level);
        child->share = MIN(own.shards, (double)child->room);
        sum.shards += child->share;
        sum.open_weight += own.shards < (double)child->room ? own.open_weight : 0;
    }
    return sum;
}

/* Shares go by weight, and what a branch has no room for goes to the others. Each round either ends
 * the search or fills another branch. */
static void set_shares(struct branch *parent) {
    double wanted = parent->share;
    double level = wanted / parent->weight;
    for (;;) {
        struct filling filled = fill_children(parent, level);
        if (filled.shards > wanted - ROUNDING || filled.open_weight <= 0)
            return;
        level += (wanted - filled.shards) / filled.open_weight;
    }
}

/* Returns the chance that the child gets one shard more than the whole part of its share. */
static double find_chance(const struct branch *child) {
    return MAX(child->share - (double)child->shards, 0);
}

/* Where at most one child wins, a draw over its chance is exact. The rest is Pareto sampling:
 * ranked by the odds of its draw over the odds of its chance, a child is among the first with very
 * nearly that chance. The last factor removes most of the error that is left when few children
 * compete, and its constant keeps it in bounds when hardly any do. */
static double find_priority(const struct branch *child, double winners, double variance) {
    double chance = find_chance(child);
    double draw = child->draw * child->weight;
    if (chance < ROUNDING)
        return G_MAXDOUBLE;
    if (winners < 1 + ROUNDING)
        return draw / chance;
    double correction = chance * (1 - chance) * (chance - 0.5) / (variance * variance + 1.0 / 32);
    return expm1(draw) * (1 - chance) / chance * exp(correction);
}

static void divide_among_children(struct branch *parent) {
    if (!parent->children->next) {
        parent->children->share = parent->share;
        parent->children->shards = parent->shards;
        return;
    }
    set_shares(parent);
    size_t left = parent->shards;
    double winners = 0;
    double variance = 0;
    for (struct branch *child = parent->children; child; child = child->next) {
        child->shards = MIN((size_t)(child->share + ROUNDING), left);
        left -= child->shards;
        winners += find_chance(child);
        variance += find_chance(child) * (1 - find_chance(child));
    }
    for (struct branch *child = parent->children; child && left; child = child->next)
        child->priority = find_priority(child, winners, variance);
    for (; left; left--) {
        struct branch *best = NULL;
        for (struct branch *child = parent->children; child; child = child->next)
            if (child->shards < child->room && (!best || child->priority < best->priority))
                best = child;
        g_assert(best);
        best->shards++;
        best->priority = INFINITY;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): The tree has three levels.
static void divide(struct branch *branch, struct drive_group *out) {
    if (branch->drive) {
        drive_group_add(out, branch->drive);
        return;
    }
    divide_among_children(branch);
    for (struct branch *child = branch->children; child; child = child->next)
        if (child->shards)
            divide(child, out);
}

static struct spread find_least_spread(struct drive_tree *tree, size_t count,
                                       struct spread allowed) {
    struct spread spread = {(count - 1) / tree->node_count + 1, allowed.per_zone};
    while (drive_tree_limit(tree, spread) < count)
        spread.per_node++;
    spread.per_zone = (count - 1) / tree->zone_count + 1;
    while (drive_tree_limit(tree, spread) < count)
        spread.per_zone++;
    return spread;
}

struct homes homes_find(struct drive_tree *tree, uint64_t extent, size_t count,
                        struct spread allowed) {
    struct homes homes = {.extent = extent, .spread = {1, 1}};
    if (!count || drive_tree_limit(tree, allowed) < count)
        return homes;
    homes.spread = find_least_spread(tree, count, allowed);
    set_draws(tree, extent);
    tree->root.share = (double)count;
    tree->root.shards = count;
    divide(&tree->root, &homes.list);
    return homes;
}

struct candidate {
    const struct topology_drive *drive;
    struct spread spread; /* With this drive, but no less than that of the homes. */
    double draw;
};

static bool is_better(const struct candidate *first, const struct candidate *second) {
    if (first->spread.per_node != second->spread.per_node)
        return first->spread.per_node < second->spread.per_node;
    if (first->spread.per_zone != second->spread.per_zone)
        return first->spread.per_zone < second->spread.per_zone;
    return first->draw < second->draw;
}

static void consider(const struct homes *homes, const struct vacancy *vacancy,
                     const struct topology_drive *drive, struct candidate *best) {
    if (!topology_drive_takes_data(drive) || drive_group_has(&vacancy->taken, drive) ||
        drive_group_has(&vacancy->leaving, drive))
        return;
    struct spread near = drive_group_count_near(&vacancy->taken, drive);
    struct spread before = drive_group_count_near(&vacancy->crowd, drive);
    if (near.per_node >= MAX(vacancy->allowed.per_node, before.per_node) ||
        near.per_zone >= MAX(vacancy->allowed.per_zone, before.per_zone))
        return;
    struct candidate candidate = {
        .drive = drive,
        .spread = {MAX(near.per_node + 1, homes->spread.per_node),
                   MAX(near.per_zone + 1, homes->spread.per_zone)},
        .draw = homes_draw(homes->extent, drive),
    };
    if (!best->drive || is_better(&candidate, best))
        *best = candidate;
}

const struct topology_drive *homes_pick(const struct homes *homes, const struct topology *topology,
                                        const struct vacancy *vacancy) {
    struct candidate best = {0};
    for (size_t i = 0; i < homes->list.count; i++)
        consider(homes, vacancy, homes->list.drives[i], &best);
    if (best.drive && best.spread.per_node == homes->spread.per_node &&
        best.spread.per_zone == homes->spread.per_zone)
        return best.drive;
    for (size_t i = 0; i < topology->count; i++)
        consider(homes, vacancy, &topology->drives[i], &best);
    return best.drive;
}
