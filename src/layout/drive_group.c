#include "src/layout/drive_group.h"

struct drive_group drive_group_of(const struct topology *topology,
                                  const struct shard_layout *layout) {
    struct drive_group list = {0};
    for (size_t i = 0; i < layout->count; i++)
        drive_group_add(&list, topology_find(topology, layout->shards[i].drive));
    return list;
}

void drive_group_add(struct drive_group *list, const struct topology_drive *drive) {
    g_assert(list->count < SHARDS_MAX);
    list->drives[list->count++] = drive;
}

bool drive_group_has(const struct drive_group *list, const struct topology_drive *drive) {
    for (size_t i = 0; i < list->count; i++)
        if (list->drives[i] == drive)
            return true;
    return false;
}

struct spread drive_group_count_near(const struct drive_group *list,
                                     const struct topology_drive *drive) {
    struct spread near = {0};
    for (size_t i = 0; i < list->count; i++) {
        const struct topology_drive *other = list->drives[i];
        near.per_node += other && other->node == drive->node;
        near.per_zone += other && other->zone == drive->zone;
    }
    return near;
}
