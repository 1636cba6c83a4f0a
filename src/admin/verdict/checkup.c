#include "src/admin/verdict/checkup.h"

#include "keys/schema/hlc.h"
#include "src/admin/reports/protection_report.h"
#include "src/admin/verdict/todo_cluster.h"
#include "src/admin/verdict/todo_store.h"
#include "src/apps/message/channel.h"
#include "src/base/clock.h"
#include "src/placement/placement.h"
#include "src/store/corruption.h"

enum {
    /* Longer than it takes to find that a node is down, and than most elections. */
    QUORUM_PATIENCE_MS = 3 * SECOND_MS,
    CATCH_UP_PATIENCE_MS = 2 * SECOND_MS,
    CATCH_UP_POLL_MS = 10,
};

static bool catches_up(struct cluster *cluster, uint64_t index) {
    uint64_t deadline_ms = clock_monotonic_ms() + CATCH_UP_PATIENCE_MS;
    while (cluster_progress(cluster).index < index) {
        if (clock_monotonic_ms() >= deadline_ms)
            return false;
        clock_sleep(CATCH_UP_POLL_MS);
    }
    return true;
}

struct verdict_view checkup_begin(const struct node_parts *node, enum node_phase phase) {
    struct verdict_view view = {.phase = phase};
    struct consensus *consensus = node ? cluster_consensus(node->objects->cluster) : NULL;
    if (!consensus || phase == PHASE_STOPPING)
        return view;
    uint64_t index;
    struct error ignored;
    view.lacks_quorum =
        !consensus_read_index(consensus, clock_deadline_us(QUORUM_PATIENCE_MS), &index, &ignored);
    view.is_behind = !view.lacks_quorum && !catches_up(node->objects->cluster, index);
    return view;
}

static bool has_drive(const struct topology *topology, uint64_t node, bool needs_room) {
    for (const struct topology_drive *drive = topology->drives;
         drive < topology->drives + topology->count; drive++)
        if (drive->node == node && drive->is_up && !drive->is_draining &&
            !(needs_room && drive->is_full))
            return true;
    return false;
}

/* A write needs room on most nodes for its metadata, and a quorum of nodes that take its chunks. */
static enum write_obstacle find_obstacle(const struct replicas *replicas,
                                         const struct roster *roster) {
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    size_t in_service = 0;
    size_t with_room = 0;
    for (size_t i = 0; i < roster->count; i++) {
        in_service += has_drive(topology, roster->members[i].id, false);
        with_room += has_drive(topology, roster->members[i].id, true);
    }
    struct error ignored;
    bool has_room = replicas_require_room(replicas, &ignored);
    if (in_service < placement_quorum(roster))
        return OBSTACLE_NO_DRIVES;
    if (roster->count == 1)
        return has_room ? OBSTACLE_NONE : OBSTACLE_DISK_FULL;
    return has_room && with_room >= placement_quorum(roster) ? OBSTACLE_NONE : OBSTACLE_NODES_FULL;
}

static void examine_member(const struct node_parts *node, const struct roster *roster,
                           struct arena *arena, struct member_view *out) {
    const struct replicas *replicas = node->objects->replicas;
    uint64_t id = out->member->id;
    struct error ignored;
    out->is_own = id == cluster_node_id(replicas->cluster);
    if (!scrub_ask(node->scrub, id, (struct scrub_order){0}, &out->scrub, &ignored))
        out->scrub = (struct scrub_status){0};
    drive_listing_of_member(replicas, roster, out->member, arena, &out->drives);
    /* This comes last, since the calls above show a node that has just stopped to be down. */
    out->peer = peers_status(cluster_peers(replicas->cluster), id);
    if (out->is_own)
        out->peer.gauges[GAUGE_IS_FULL] = !disk_reserve_require(replicas->reserve, &ignored);
}

static void examine_cluster(const struct node_parts *node, struct verdict_view *view,
                            json_t *todo) {
    struct cluster *cluster = node->objects->cluster;
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(cluster);
    struct member_view *members = arena_new(&arena, struct member_view, roster->count);
    for (size_t i = 0; i < roster->count; i++) {
        members[i].member = &roster->members[i];
        examine_member(node, roster, &arena, &members[i]);
        view->nodes_down += !members[i].peer.is_up;
    }
    view->nodes = roster->count;
    view->obstacle = find_obstacle(node->objects->replicas, roster);
    todo_add_cluster(todo, &(struct cluster_view){cluster_format(cluster), roster->count, members});
}

static void examine_quotas(struct cluster *cluster, json_t *todo) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    AUTO_QUOTA_SURVEY survey = {0};
    struct error err;
    if (quota_survey_take(snapshot, &survey, &err))
        todo_add_quotas(todo, &survey);
    else
        todo_add(todo, TONE_WARN, "quota list", "The quotas cannot be read: %s", err.cause);
}

static bool examine_webhooks(struct cluster *cluster, json_t *todo, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    uint64_t now_ms = hlc_to_ms(cluster_now(cluster));
    struct channel *channels;
    size_t count;
    if (!channel_list(snapshot, &arena, &channels, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t since_ms;
        if (!channel_read_undelivered_ms(snapshot, &channels[i], &since_ms, err))
            return false;
        if (since_ms)
            todo_add_webhook(todo, channels[i].name, (now_ms - MIN(since_ms, now_ms)) / SECOND_MS);
    }
    return true;
}

static uint64_t find_certificate_end_ms(struct certificate *certificate) {
    if (!certificate)
        return 0;
    struct key_pair *pair = certificate_current(certificate);
    uint64_t ends_ms = key_pair_expiry_ms(pair);
    key_pair_unref(pair);
    return ends_ms;
}

static void examine_node(const struct node_parts *node, struct verdict_view *view, json_t *todo) {
    bool is_read_only = view->phase == PHASE_READ_ONLY;
    /* A read-only node talks to no other, and needs no room. */
    if (!is_read_only)
        examine_cluster(node, view, todo);
    view->survival = protection_report_survival(node, &view->has_unreadable_data);
    struct error doubt;
    struct store_view store = {
        .is_read_only = is_read_only,
        .has_unreadable_data = view->has_unreadable_data,
        .doubts_clock = lifecycle_doubts_clock(node->lifecycle),
        .doubtful_file = gc_require_no_doubtful_file(node->gc, &doubt) ? NULL : doubt.cause,
        .now_ms = clock_wall_ms(),
        .certificate_ends_ms = find_certificate_end_ms(node->certificate),
    };
    todo_add_store(todo, &store);
    examine_quotas(node->objects->cluster, todo);
    struct error err;
    if (!is_read_only && !view->is_paused && !examine_webhooks(node->objects->cluster, todo, &err))
        todo_add(todo, TONE_WARN, "channel list", "The channels cannot be read: %s", err.cause);
}

static void find_damaged_store(struct verdict_view *view) {
    for (enum store_kind kind = 0; kind < STORE_KINDS && !view->damaged_store; kind++) {
        struct finding finding = corruption_finding(kind);
        if (!finding_is_open(&finding))
            continue;
        view->damaged_store = store_kind_names[kind];
        view->is_rebuilding = finding.state != FINDING_DAMAGED;
    }
}

void checkup_finish(const struct node_parts *node, struct verdict_view view, json_t *status) {
    json_t *todo = json_array();
    view.is_paused = json_object_get(status, "paused") != NULL;
    if (node)
        examine_node(node, &view, todo);
    todo_add_from_status(todo, status);
    find_damaged_store(&view);
    view.lacks_master_key = json_object_get(status, "master_key_problem") != NULL;
    view.worst_todo = todo_worst_tone(todo);
    json_object_set_new(status, "verdict", verdict_decide(&view));
    json_object_set_new(status, "todo", todo);
}
