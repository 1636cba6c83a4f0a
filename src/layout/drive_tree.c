#include "src/layout/drive_tree.h"

bool drive_is_home(const struct topology_drive *drive) {
    return !drive->is_draining && !drive->is_out;
}

static struct branch *add_child(struct drive_tree *tree, struct branch *parent, uint64_t id) {
    struct branch *child = &tree->branches[tree->branch_count++];
    *child = (struct branch){.id = id, .next = parent->children, .room = 1};
    parent->children = child;
    return child;
}

/* A node's drives are listed together, so the first child is nearly always the one. */
static struct branch *find_or_add(struct drive_tree *tree, struct branch *parent, uint64_t id,
                                  size_t *count) {
    for (struct branch *child = parent->children; child; child = child->next)
        if (child->id == id)
            return child;
    g_assert(*count < MEMBERS_MAX);
    ++*count;
    return add_child(tree, parent, id);
}

static void add_weight(struct branch *branch, const struct topology_drive *drive) {
    branch->drive_count++;
    branch->weight += (double)drive->weight;
}

struct drive_tree *drive_tree_new(const struct topology *topology, drive_filter *is_wanted) {
    size_t branches = topology->count + 2 * MIN(topology->count, (size_t)MEMBERS_MAX);
    struct drive_tree *tree = g_malloc(sizeof *tree + branches * sizeof *tree->branches);
    *tree = (struct drive_tree){0};
    for (const struct topology_drive *drive = topology->drives;
         drive < topology->drives + topology->count; drive++) {
        if (!is_wanted(drive))
            continue;
        struct branch *zone = find_or_add(tree, &tree->root, drive->zone, &tree->zone_count);
        struct branch *node = find_or_add(tree, zone, drive->node, &tree->node_count);
        struct branch *leaf = add_child(tree, node, drive->id);
        leaf->drive = drive;
        add_weight(leaf, drive);
        add_weight(node, drive);
        add_weight(zone, drive);
        add_weight(&tree->root, drive);
    }
    return tree;
}

struct spread drive_tree_allowed(const struct drive_tree *tree, struct protection promised,
                                 size_t spare_shards) {
    return (struct spread){
        .per_node = promised.nodes && tree->node_count > 1 ? spare_shards : SHARDS_MAX,
        .per_zone = promised.zones && tree->zone_count > 1 ? spare_shards : SHARDS_MAX,
    };
}

size_t drive_tree_limit(struct drive_tree *tree, struct spread spread) {
    tree->root.room = 0;
    for (struct branch *zone = tree->root.children; zone; zone = zone->next) {
        zone->room = 0;
        for (struct branch *node = zone->children; node; node = node->next) {
            node->room = MIN(node->drive_count, spread.per_node);
            zone->room += node->room;
        }
        zone->room = MIN(zone->room, spread.per_zone);
        tree->root.room += zone->room;
    }
    return tree->root.room;
}
