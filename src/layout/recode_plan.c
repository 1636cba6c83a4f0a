#include "src/layout/recode_plan.h"

#include "src/layout/shard_plan.h"

static bool will_take_data(const struct topology_drive *drive) {
    return drive_is_home(drive) && !drive->is_full;
}

static bool costs_less(struct geometry first, struct geometry second) {
    return first.count * second.data_shards < second.count * first.data_shards;
}

static bool is_same(struct geometry first, struct geometry second) {
    return first.count == second.count && first.data_shards == second.data_shards;
}

static bool is_on_draining_drive(const struct heal_rules *rules) {
    for (size_t i = 0; i < rules->holders.count; i++)
        if (rules->holders.drives[i] && rules->holders.drives[i]->is_draining)
            return true;
    return false;
}

struct recode_plan recode_plan_of(const struct heal_rules *rules, struct drive_tree *tree,
                                  uint64_t extent) {
    const struct topology *topology = rules->topology;
    struct geometry old = {rules->layout->data_shards, rules->layout->count};
    struct protection expected =
        protection_least(protection_expected(topology, rules->layout), rules->promised);
    bool is_draining = is_on_draining_drive(rules);
    bool is_content = protection_covers(expected, rules->promised) && !is_draining;
    /* This spares nearly every extent the rest. */
    if (is_content &&
        !costs_less(shard_plan_geometry_in(tree, rules->promised, topology->parity), old))
        return (struct recode_plan){0};
    struct geometry now = shard_plan_geometry(topology, topology_drive_takes_data);
    if (is_content && !costs_less(now, old))
        return (struct recode_plan){0};

    struct shard_layout fresh = shard_plan_new(topology, extent);
    struct protection gained = protection_least(protection_of(topology, &fresh), rules->promised);
    bool is_safer = !protection_covers(expected, gained);
    bool saves = costs_less(now, old) && protection_covers(gained, rules->promised);
    /* A copy that is surplus or draining can simply be dropped. */
    bool stays_copies = old.data_shards == 1 && now.data_shards == 1;
    bool gains = is_safer || (!stays_copies && (is_draining || saves));
    if (!gains || !protection_covers(gained, expected))
        return (struct recode_plan){0};
    bool is_urgent = is_safer && protection_of(topology, rules->layout).drives == 0;
    bool must_wait = !is_urgent && !is_same(now, shard_plan_geometry(topology, will_take_data));
    old.count = MAX(old.count, old.data_shards + topology->parity);
    return (struct recode_plan){
        .is_due = !must_wait,
        .is_needed = is_safer || is_draining,
        .is_cheaper = now.data_shards > 1 && costs_less(now, old),
        .must_wait = must_wait,
    };
}
