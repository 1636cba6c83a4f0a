#include "src/admin/verdict/todo_cluster.h"

#include <stdlib.h>

#include "src/base/wording.h"

enum {
    /* A drive is nearly full once less than this fraction of it is left above its reserve. */
    NEARLY_FULL_DIVISOR = 20,
    CLOCK_OFFSET_MAX_MS = MINUTE_MS,
};

/* The subject of a sentence. */
static char *name_node(const struct cluster_view *cluster, const struct member_view *node) {
    if (cluster->count == 1)
        return g_strdup("This node");
    return g_strdup_printf("Node " ID_FORMAT " (%s)", node->member->id,
                           node->is_own ? "this one" : node->member->address);
}

static void add_membership(json_t *todo, const struct member_view *node, const char *name) {
    if (node->member->state == MEMBER_JOINING)
        todo_add(todo, TONE_WARN, "node list", "%s is still joining.", name);
    if (node->member->state == MEMBER_DRAINING)
        todo_add(todo, TONE_WARN, "node list",
                 "%s is draining. Keep it running until it has left the cluster.", name);
}

static void add_room(json_t *todo, const struct member_view *node, const char *name) {
    const uint64_t *gauges = node->peer.gauges;
    if (gauges[GAUGE_IS_FULL])
        todo_add(todo, TONE_BAD, "drive list",
                 "%s is full: its free space is below the reserve (--disk-reserve). Delete data, "
                 "or add a drive.",
                 name);
    else if (gauges[GAUGE_IS_NEARLY_FULL])
        todo_add(todo, TONE_WARN, "drive list",
                 "%s is nearly full: under a tenth of its disk is left above the reserve.", name);
    if (gauges[GAUGE_IS_STALLED])
        todo_add(todo, TONE_WARN, "drive list", "%s has a disk that is stalled: a sync hangs.",
                 name);
}

static void add_damage(json_t *todo, const struct member_view *node, const char *name) {
    uint64_t lost = node->peer.gauges[GAUGE_UNRECOVERABLE];
    if (lost)
        todo_add(todo, TONE_BAD, "damage",
                 "%s lacks %s that no other node has. Restore the damaged objects from a backup.",
                 name, phrase_count(lost, "chunk").text);
    if (node->scrub.has_failed)
        todo_add(todo, TONE_BAD, "scrub status",
                 "%s has failed its scrub: some of its metadata, index or log cannot be read.",
                 name);
    else if (node->scrub.damaged_chunks && !node->scrub.is_running)
        todo_add(todo, TONE_WARN, "scrub run",
                 "%s found %s in its last scrub. Check its disks, and scrub again.", name,
                 phrase_count(node->scrub.damaged_chunks, "damaged chunk").text);
}

static void add_format(json_t *todo, const struct cluster_view *cluster,
                       const struct member_view *node, const char *name) {
    const uint64_t *gauges = node->peer.gauges;
    if (cluster->format >= FORMAT_NEWEST)
        return;
    if (gauges[GAUGE_FORMAT_HELD])
        todo_add(todo, TONE_WARN, "node list",
                 "%s holds the store at format %d. To finish the upgrade, restart it without "
                 "--hold-format.",
                 name, cluster->format);
    else if (!node->is_own && gauges[GAUGE_FORMAT_NEWEST] < FORMAT_NEWEST)
        todo_add(todo, TONE_WARN, "node list",
                 "%s runs an older release, which holds the store at format %d. Upgrade it.", name,
                 cluster->format);
}

static bool is_clock_near(const struct member_view *one, const struct member_view *other) {
    return llabs(one->peer.clock_offset_ms - other->peer.clock_offset_ms) <= CLOCK_OFFSET_MAX_MS;
}

/* A clock is suspect unless most of the nodes that are up agree with it. */
static void add_clock(json_t *todo, const struct cluster_view *cluster,
                      const struct member_view *node, const char *name) {
    size_t agreeing = 0;
    size_t differing = 0;
    int64_t offset_ms = 0;
    for (size_t i = 0; i < cluster->count; i++) {
        const struct member_view *other = &cluster->members[i];
        if (!other->peer.is_up)
            continue;
        if (is_clock_near(node, other)) {
            agreeing++;
        } else {
            differing++;
            offset_ms = node->peer.clock_offset_ms - other->peer.clock_offset_ms;
        }
    }
    if (differing >= agreeing)
        todo_add(todo, TONE_WARN, NULL,
                 "%s has a clock that is %s %s another node's. Check its time service.", name,
                 phrase_span((uint64_t)(llabs(offset_ms) + SECOND_MS / 2) / SECOND_MS).text,
                 offset_ms > 0 ? "ahead of" : "behind");
}

static bool is_nearly_full(const struct drive_entry *drive) {
    return drive->path &&
           drive->free_bytes < drive->reserve_bytes + drive->size_bytes / NEARLY_FULL_DIVISOR;
}

/* clang-format off */
static const struct drive_advice {
    enum tone tone;
    const char *text;
    const char *words; /* Of the command that mends it, which only its own node takes. */
} drive_advice[DRIVE_STATES] = {
    [DRIVE_STATE_OK]       = {TONE_WARN, "is nearly full. Delete data, or add a drive", NULL},
    [DRIVE_STATE_FULL]     = {TONE_WARN, "is full, and takes no new data. Delete data, or add a drive", NULL},
    [DRIVE_STATE_DRAINING] = {TONE_WARN, "is draining. Keep its disk until it has left the list", NULL},
    [DRIVE_STATE_FAILED]   = {TONE_BAD,  "has failed. Mount an empty disk at its path, and replace it", "drive replace"},
    [DRIVE_STATE_HUNG]     = {TONE_BAD,  "hangs. Check its disk", NULL},
    [DRIVE_STATE_MISSING]  = {TONE_BAD,  "is missing. Mount its disk, or else mount an empty one there and replace it", "drive replace"},
    [DRIVE_STATE_OUT]      = {TONE_WARN, "is out, and others take its place. Mount an empty disk at its path, and replace it", "drive replace"},
};
/* clang-format on */

static void add_drive(json_t *todo, const struct member_view *node,
                      const struct drive_entry *drive) {
    const struct drive_advice *advice = &drive_advice[drive->state];
    const uint64_t *gauges = node->peer.gauges;
    bool is_about_room = drive->state == DRIVE_STATE_OK || drive->state == DRIVE_STATE_FULL;
    bool is_node_named =
        gauges[GAUGE_IS_FULL] || (gauges[GAUGE_IS_NEARLY_FULL] && drive->state == DRIVE_STATE_OK);
    if (!advice->text || !drive->path || (is_about_room && is_node_named) ||
        (drive->state == DRIVE_STATE_OK && !is_nearly_full(drive)))
        return;
    /* A data folder stands in as a drive under its node's id, and cannot be replaced. */
    bool can_mend = advice->words && node->is_own && drive->id != node->member->id;
    g_autofree char *command =
        can_mend ? todo_command(advice->words, drive->path) : g_strdup("drive list");
    g_autofree char *place =
        node->is_own ? g_strdup("") : g_strdup_printf(" on node " ID_FORMAT, node->member->id);
    todo_add(todo, advice->tone, command, "The drive %s%s %s.", drive->path, place, advice->text);
}

static void add_node(json_t *todo, const struct cluster_view *cluster,
                     const struct member_view *node) {
    g_autofree char *name = name_node(cluster, node);
    if (!node->peer.is_up) {
        todo_add(todo, TONE_BAD, "node list", "%s is down. Start it, or remove it.", name);
        return;
    }
    add_membership(todo, node, name);
    add_room(todo, node, name);
    add_damage(todo, node, name);
    add_format(todo, cluster, node, name);
    add_clock(todo, cluster, node, name);
    for (size_t i = 0; i < node->drives.count; i++)
        add_drive(todo, node, &node->drives.entries[i]);
}

static bool has_old_secret(const struct cluster_view *cluster, enum gauge gauge) {
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->members[i].peer.is_up && cluster->members[i].peer.gauges[gauge] > GAUGED_NONE)
            return true;
    return false;
}

static bool do_master_keys_differ(const struct cluster_view *cluster) {
    uint64_t seen = GAUGED_UNTOLD;
    for (size_t i = 0; i < cluster->count; i++) {
        const struct peer_status *peer = &cluster->members[i].peer;
        uint64_t id = peer->gauges[GAUGE_MASTER_KEY];
        if (!peer->is_up || id == GAUGED_UNTOLD)
            continue;
        if (seen != GAUGED_UNTOLD && id != seen)
            return true;
        seen = id;
    }
    return false;
}

static void add_secrets(json_t *todo, const struct cluster_view *cluster) {
    if (has_old_secret(cluster, GAUGE_OLD_MASTER_KEY))
        todo_add(todo, TONE_WARN, "master-key status",
                 "A rotation of the master key is unfinished: TALUS_OLD_MASTER_KEY is still set.");
    else if (do_master_keys_differ(cluster))
        todo_add(todo, TONE_BAD, "master-key status",
                 "The nodes do not all have the same TALUS_MASTER_KEY.");
    if (has_old_secret(cluster, GAUGE_OLD_CLUSTER_SECRET))
        todo_add(todo, TONE_WARN, "cluster-secret status",
                 "A change of the cluster secret is unfinished: TALUS_OLD_CLUSTER_SECRET is still "
                 "set.");
}

void todo_add_cluster(json_t *todo, const struct cluster_view *view) {
    for (size_t i = 0; i < view->count; i++)
        add_node(todo, view, &view->members[i]);
    add_secrets(todo, view);
}
