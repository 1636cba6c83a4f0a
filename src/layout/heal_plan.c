#include "src/layout/heal_plan.h"

#include "src/layout/homes.h"
#include "src/layout/recode_plan.h"

/* Bit i stands for the shard at position i. */
typedef uint32_t shard_mask;
#define SHARD_BIT(position) ((shard_mask)1 << (position))

/* Every further copy has this position, so that none is taken for a move of another that has
 * committed first. */
enum {
    FURTHER_COPY = SHARDS_MAX - 1
};

struct healing {
    struct heal_rules rules;
    struct drive_tree *tree; /* The drives that pass drive_is_home. */
    struct homes homes;
    size_t copies_wanted; /* 0 unless the shards are copies. */
    /* A shard that is sound and may stay is in none of these, and any other in one. */
    shard_mask mendable; /* Damaged, on a drive where it may stay. */
    shard_mask lost;     /* To be rebuilt on another drive. */
    shard_mask draining;
    shard_mask away; /* On a drive that is down but not out. */
    struct heal_step step;
};

static void classify(struct healing *healing) {
    for (size_t i = 0; i < healing->rules.holders.count; i++) {
        const struct topology_drive *drive = healing->rules.holders.drives[i];
        bool is_damaged = healing->rules.layout->shards[i].is_damaged;
        if (!drive || drive->is_out || (is_damaged && (!drive->is_up || drive->is_draining)))
            healing->lost |= SHARD_BIT(i);
        else if (is_damaged)
            healing->mendable |= SHARD_BIT(i);
        else if (!drive->is_up)
            healing->away |= SHARD_BIT(i);
        else if (drive->is_draining)
            healing->draining |= SHARD_BIT(i);
    }
}

static void add_move(struct healing *healing, size_t position, const struct topology_drive *to) {
    struct heal_move move = {position, to->id};
    struct shard_layout changed;
    if (heal_rules_try_move(&healing->rules, move, &changed))
        healing->step.moves[healing->step.count++] = move;
}

/* Returns 0 for two drives of one node, 1 for two of one zone, and otherwise 2. */
static int find_distance(const struct topology_drive *from, const struct topology_drive *to) {
    if (!from || from->zone != to->zone)
        return 2;
    return from->node != to->node;
}

/* Takes the lowest ids first, so that a return undoes the moves of a loss shard for shard, and
 * finds the old files. Returns false if no pair is within the distance. */
static bool pair_nearest(struct healing *healing, shard_mask *moving, struct drive_group *targets,
                         int distance) {
    const struct shard *shards = healing->rules.layout->shards;
    size_t position = SHARDS_MAX;
    size_t target = 0;
    for (size_t i = 0; i < healing->rules.holders.count; i++)
        for (size_t j = 0; *moving & SHARD_BIT(i) && j < targets->count; j++) {
            if (find_distance(healing->rules.holders.drives[i], targets->drives[j]) > distance)
                continue;
            if (position == SHARDS_MAX || shards[i].drive < shards[position].drive ||
                (i == position && targets->drives[j]->id < targets->drives[target]->id)) {
                position = i;
                target = j;
            }
        }
    if (position == SHARDS_MAX)
        return false;
    if (topology_drive_takes_data(targets->drives[target]))
        add_move(healing, position, targets->drives[target]);
    *moving &= ~SHARD_BIT(position);
    targets->drives[target] = targets->drives[--targets->count];
    return true;
}

/* Pairs within nodes first, and then within zones. Each node and zone then only gains or only
 * loses, so whichever of the moves commit, it holds no more than it does before or after all. */
static bool plan_moves(struct healing *healing, shard_mask moving, struct drive_group targets) {
    for (int distance = 0; distance <= 2;)
        distance += !pair_nearest(healing, &moving, &targets, distance);
    return healing->step.count > 0;
}

static struct drive_group pick_targets(const struct healing *healing, struct vacancy *vacancy,
                                       size_t count) {
    struct drive_group targets = {0};
    while (targets.count < count) {
        const struct topology_drive *drive =
            homes_pick(&healing->homes, healing->rules.topology, vacancy);
        if (!drive)
            break;
        drive_group_add(&vacancy->taken, drive);
        drive_group_add(&targets, drive);
    }
    return targets;
}

/* Unless it is to end crowding, a shard may stay in a node or zone that has too many already. */
static bool plan_replacements(struct healing *healing, shard_mask moving, bool ends_crowding) {
    if (!moving)
        return healing->step.count > 0;
    const struct drive_group *holders = &healing->rules.holders;
    struct vacancy vacancy = {.allowed = healing->rules.allowed};
    for (size_t i = 0; i < holders->count; i++)
        drive_group_add(moving & SHARD_BIT(i) ? &vacancy.leaving : &vacancy.taken,
                        holders->drives[i]);
    if (!ends_crowding)
        vacancy.crowd = *holders;
    return plan_moves(healing, moving, pick_targets(healing, &vacancy, vacancy.leaving.count));
}

static bool plan_rebuilds(struct healing *healing) {
    for (size_t i = 0; i < healing->rules.holders.count; i++)
        if (healing->mendable & SHARD_BIT(i))
            add_move(healing, i, healing->rules.holders.drives[i]);
    return plan_replacements(healing, healing->lost, false);
}

static bool plan_further_copies(struct healing *healing) {
    const struct drive_group *holders = &healing->rules.holders;
    if (holders->count >= healing->copies_wanted)
        return false;
    struct vacancy vacancy = {.taken = *holders, .allowed = healing->rules.allowed};
    struct drive_group targets =
        pick_targets(healing, &vacancy, healing->copies_wanted - holders->count);
    for (size_t i = 0; i < targets.count; i++)
        add_move(healing, FURTHER_COPY, targets.drives[i]);
    return healing->step.count > 0;
}

static bool is_at_home(const struct healing *healing, size_t position) {
    return drive_group_has(&healing->homes.list, healing->rules.holders.drives[position]);
}

/* Returns the shards that their node or zone has too many of. Those that are at home stay, and so
 * do those that are away. */
static shard_mask find_crowded(const struct healing *healing) {
    const struct heal_rules *rules = &healing->rules;
    struct drive_group staying = {0};
    shard_mask crowded = 0;
    for (int round = 0; round < 3; round++)
        for (size_t i = 0; i < rules->holders.count; i++) {
            int own_round = healing->away & SHARD_BIT(i) ? 0 : 2 - is_at_home(healing, i);
            if (own_round != round || healing->lost & SHARD_BIT(i))
                continue;
            struct spread near = drive_group_count_near(&staying, rules->holders.drives[i]);
            if (round && (near.per_node >= rules->allowed.per_node ||
                          near.per_zone >= rules->allowed.per_zone))
                crowded |= SHARD_BIT(i);
            else
                drive_group_add(&staying, rules->holders.drives[i]);
        }
    return crowded;
}

static shard_mask find_strays(const struct healing *healing) {
    shard_mask strays = 0;
    for (size_t i = 0; i < healing->rules.holders.count; i++)
        if (!is_at_home(healing, i))
            strays |= SHARD_BIT(i);
    return strays;
}

/* Each move brings a shard home, and none leaves its home, so none bounces. */
static bool plan_homecoming(struct healing *healing) {
    struct drive_group vacant = {0};
    for (size_t i = 0; i < healing->homes.list.count; i++)
        if (!drive_group_has(&healing->rules.holders, healing->homes.list.drives[i]))
            drive_group_add(&vacant, healing->homes.list.drives[i]);
    return plan_moves(healing, find_strays(healing), vacant);
}

static bool plan_drop(struct healing *healing, shard_mask surplus) {
    for (size_t i = 0; i < healing->rules.holders.count; i++) {
        struct shard_layout changed;
        if (!(surplus & SHARD_BIT(i)) || !heal_rules_try_drop(&healing->rules, i, &changed))
            continue;
        const struct topology_drive *drive = healing->rules.holders.drives[i];
        healing->step = (struct heal_step){
            .action = HEAL_DROP,
            .is_needed = drive && drive->is_draining,
            .count = 1,
            .moves = {{i, heal_rules_find_keeper(&healing->rules, i)->id}},
        };
        return true;
    }
    return false;
}

static struct heal_step place(struct healing *healing, bool is_needed) {
    healing->step.action = HEAL_PLACE;
    healing->step.is_needed = is_needed;
    return healing->step;
}

/* The order is that of urgency, except that nothing is moved which a recode is about to replace. */
static struct heal_step plan_readable(struct healing *healing) {
    shard_mask unsound = healing->lost | healing->mendable | healing->draining;
    bool has_surplus = healing->copies_wanted &&
                       healing->rules.holders.count > healing->rules.topology->parity + 1;
    if (has_surplus && plan_drop(healing, unsound))
        return healing->step;
    if (plan_rebuilds(healing))
        return place(healing, true);
    struct recode_plan recode =
        recode_plan_of(&healing->rules, healing->tree, healing->homes.extent);
    struct heal_step recoding = {.action = HEAL_RECODE, .is_needed = recode.is_needed};
    if (recode.is_due && recode.is_needed && recode.is_cheaper)
        return recoding;
    if (plan_further_copies(healing) || plan_replacements(healing, healing->draining, false) ||
        plan_replacements(healing, find_crowded(healing), true))
        return place(healing, true);
    if (recode.is_due && (recode.is_needed || !healing->away))
        return recoding;
    if (plan_drop(healing, healing->lost | healing->draining))
        return healing->step;
    if (healing->away || recode.must_wait)
        return (struct heal_step){.action = HEAL_WAIT};
    if (has_surplus && plan_drop(healing, find_strays(healing)))
        return healing->step;
    if (!unsound && plan_homecoming(healing))
        return place(healing, false);
    return (struct heal_step){.action = HEAL_NOTHING};
}

static bool may_become_readable(const struct heal_rules *rules) {
    size_t shards = 0;
    for (size_t i = 0; i < rules->holders.count; i++)
        shards += rules->holders.drives[i] && !rules->layout->shards[i].is_damaged;
    return shards >= rules->layout->data_shards;
}

struct heal_step heal_plan_next(const struct topology *topology, uint64_t extent,
                                const struct shard_layout *layout) {
    g_autofree struct drive_tree *tree = drive_tree_new(topology, drive_is_home);
    struct healing healing = {.rules = heal_rules_of(topology, tree, layout), .tree = tree};
    if (protection_of(topology, layout).drives < 0) {
        g_autofree struct topology *evacuating = topology_evacuating(topology);
        if (evacuating)
            return heal_plan_next(evacuating, extent, layout);
        return (struct heal_step){.action =
                                      may_become_readable(&healing.rules) ? HEAL_WAIT : HEAL_LOST};
    }
    size_t count = layout->count;
    struct spread allowed = healing.rules.allowed;
    if (layout->data_shards == 1) {
        healing.copies_wanted = MIN(topology->parity + 1, SHARDS_MAX);
        count = MIN(healing.copies_wanted, tree->root.drive_count);
        allowed = drive_tree_allowed(tree, healing.rules.promised, topology->parity);
    }
    healing.homes = homes_find(tree, extent, count, allowed);
    classify(&healing);
    return plan_readable(&healing);
}
