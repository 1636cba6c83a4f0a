#include "src/layout/topology.h"

#include "src/base/hash/crc.h"

static struct topology_drive describe(const struct member *member, const struct node_report *report,
                                      const struct roster_drive *drive) {
    struct slice zone = slice_of(member->zone);
    bool is_up = report->is_up && !(report->drives_down >> drive->slot & 1);
    return (struct topology_drive){
        .id = drive->id,
        .node = member->id,
        .zone = zone.len ? (uint64_t)g_str_hash(member->zone) << 32 | crc_32c(0, zone) : 0,
        .weight = drive->weight,
        .is_up = is_up,
        .is_failing = report->is_up && report->drives_failing >> drive->slot & 1,
        .is_full = report->drives_full >> drive->slot & 1,
        .is_draining = drive->is_draining || member->state != MEMBER_ACTIVE,
        .is_out = !is_up && (drive->is_out || member->is_out || drive->is_draining ||
                             member->state == MEMBER_LEAVING),
    };
}

struct topology *topology_new(const struct roster *roster, const struct node_report *reports) {
    size_t count = roster->count + roster->drive_count;
    struct topology *topology = g_malloc0(sizeof *topology + count * sizeof *topology->drives);
    topology->parity = MAX(roster->copies, 1) - 1;
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        struct roster_drive built_in = {member->id, .weight = member->weight * (GIB / MIB)};
        struct topology_drive *added = &topology->drives[topology->count++];
        *added = describe(member, &reports[i], &built_in);
        added->is_draining |= roster_has_drives(roster, member->id);
    }
    for (size_t i = 0; i < roster->drive_count; i++) {
        const struct member *member = roster_find(roster, roster->drives[i].node);
        if (member)
            topology->drives[topology->count++] =
                describe(member, &reports[member - roster->members], &roster->drives[i]);
    }
    return topology;
}

const struct topology_drive *topology_find(const struct topology *topology, uint64_t id) {
    for (size_t i = 0; i < topology->count; i++)
        if (topology->drives[i].id == id)
            return &topology->drives[i];
    return NULL;
}

struct topology *topology_evacuating(const struct topology *topology) {
    struct topology *copy = NULL;
    for (size_t i = 0; i < topology->count; i++) {
        if (!topology->drives[i].is_failing)
            continue;
        if (!copy)
            copy = g_memdup2(topology, sizeof *copy + topology->count * sizeof *copy->drives);
        struct topology_drive *drive = &copy->drives[i];
        drive->is_up = drive->is_draining = true;
        drive->is_out = drive->is_failing = false;
    }
    return copy;
}

bool topology_drive_takes_data(const struct topology_drive *drive) {
    return drive->is_up && !drive->is_full && !drive->is_draining;
}

static size_t count_copies(const struct topology *topology, size_t per_node) {
    size_t copies = 0;
    for (size_t i = 0; i < topology->count && copies <= topology->parity; i++) {
        const struct topology_drive *drive = &topology->drives[i];
        size_t earlier = 0;
        for (const struct topology_drive *other = topology->drives; other < drive; other++)
            earlier += other->node == drive->node && topology_drive_takes_data(other);
        copies += topology_drive_takes_data(drive) && earlier < per_node;
    }
    return copies;
}

size_t topology_pack_copies(const struct topology *topology) {
    size_t per_node = 1;
    while (per_node <= topology->parity && count_copies(topology, per_node) <= topology->parity)
        per_node++;
    return per_node;
}
