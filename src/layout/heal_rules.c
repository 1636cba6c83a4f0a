#include "src/layout/heal_rules.h"

struct heal_rules heal_rules_of(const struct topology *topology, const struct drive_tree *tree,
                                const struct shard_layout *layout) {
    struct protection promised = protection_promised(topology);
    size_t spare_shards = layout->count - layout->data_shards;
    /* Copies that are still to be added will be spare too. */
    if (layout->data_shards == 1)
        spare_shards = MAX(spare_shards, topology->parity);
    return (struct heal_rules){topology, layout, drive_group_of(topology, layout), promised,
                               drive_tree_allowed(tree, promised, spare_shards)};
}

/* `from` is NULL for a further copy, and for a shard whose drive is gone. */
static bool would_crowd(const struct heal_rules *rules, const struct topology_drive *from,
                        const struct topology_drive *to) {
    struct spread near = drive_group_count_near(&rules->holders, to);
    bool enters_node = !from || from->node != to->node;
    bool enters_zone = !from || from->zone != to->zone;
    return (enters_node && near.per_node >= rules->allowed.per_node) ||
           (enters_zone && near.per_zone >= rules->allowed.per_zone);
}

bool heal_rules_try_move(const struct heal_rules *rules, struct heal_move move,
                         struct shard_layout *out) {
    const struct topology *topology = rules->topology;
    const struct shard_layout *layout = rules->layout;
    const struct topology_drive *to = topology_find(topology, move.drive);
    /* A full drive will do: the shard is there already, and may be what filled it. */
    if (!to || !to->is_up || to->is_draining)
        return false;
    bool adds_copy = move.position >= layout->count;
    if (adds_copy &&
        (layout->data_shards > 1 || layout->count > MIN(topology->parity, SHARDS_MAX - 1)))
        return false;
    const struct topology_drive *from = adds_copy ? NULL : rules->holders.drives[move.position];
    if ((from != to && drive_group_has(&rules->holders, to)) || would_crowd(rules, from, to))
        return false;
    *out = *layout;
    size_t position = adds_copy ? out->count++ : move.position;
    out->shards[position] =
        (struct shard){.drive = to->id, .crc = layout->shards[adds_copy ? 0 : position].crc};
    return protection_covers(protection_of(topology, out),
                             protection_least(protection_of(topology, layout), rules->promised));
}

const struct topology_drive *heal_rules_find_keeper(const struct heal_rules *rules,
                                                    size_t position) {
    for (size_t i = 0; i < rules->holders.count; i++) {
        const struct topology_drive *drive = rules->holders.drives[i];
        if (i != position && drive && drive->is_up && !drive->is_draining &&
            !rules->layout->shards[i].is_damaged)
            return drive;
    }
    return NULL;
}

bool heal_rules_try_drop(const struct heal_rules *rules, size_t position,
                         struct shard_layout *out) {
    if (rules->layout->data_shards > 1 || !heal_rules_find_keeper(rules, position))
        return false;
    *out = *rules->layout;
    out->count--;
    for (size_t i = position; i < out->count; i++)
        out->shards[i] = out->shards[i + 1];
    out->shards[out->count] = (struct shard){0};
    /* Any other copy may yet be needed, even one on a drive that is out. */
    const struct topology_drive *drive = rules->holders.drives[position];
    bool is_given_up = !drive || (drive->is_draining && drive->is_out);
    return is_given_up || protection_covers(protection_of(rules->topology, out), rules->promised);
}

bool heal_plan_apply_move(const struct topology *topology, struct shard_layout *layout,
                          struct heal_move move) {
    g_autofree struct topology *evacuating =
        protection_of(topology, layout).drives < 0 ? topology_evacuating(topology) : NULL;
    topology = evacuating ? evacuating : topology;
    g_autofree struct drive_tree *tree = drive_tree_new(topology, drive_is_home);
    struct heal_rules rules = heal_rules_of(topology, tree, layout);
    struct shard_layout changed;
    if (!heal_rules_try_move(&rules, move, &changed))
        return false;
    *layout = changed;
    return true;
}

bool heal_plan_apply_drop(const struct topology *topology, struct shard_layout *layout,
                          uint64_t drive) {
    g_autofree struct drive_tree *tree = drive_tree_new(topology, drive_is_home);
    struct heal_rules rules = heal_rules_of(topology, tree, layout);
    struct shard_layout changed;
    size_t position = 0;
    while (position < layout->count && layout->shards[position].drive != drive)
        position++;
    if (position == layout->count || !heal_rules_try_drop(&rules, position, &changed))
        return false;
    *layout = changed;
    return true;
}

bool heal_plan_may_replace(const struct topology *topology, const struct shard_layout *old,
                           const struct shard_layout *fresh) {
    struct protection expected =
        protection_least(protection_expected(topology, old), protection_promised(topology));
    struct protection gained = protection_of(topology, fresh);
    return gained.drives >= 0 && protection_covers(gained, expected);
}
