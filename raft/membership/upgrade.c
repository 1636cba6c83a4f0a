#include "raft/membership/upgrade.h"

#include "raft/transact.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    /* More do not fit in an error's message. */
    NAMED_MEMBERS_MAX = 3,
    RAISE_PATIENCE_MS = 5 * SECOND_MS,
    RAISE_POLL_MS = 20,
};

enum upgrade_standing upgrade_standing_of(const struct peer_status *member,
                                          enum format_level next) {
    if (!member->is_up)
        return STANDING_DOWN;
    if (member->gauges[GAUGE_FORMAT_NEWEST] < next)
        return STANDING_TOO_OLD;
    if (member->gauges[GAUGE_FORMAT_HELD])
        return STANDING_HOLDING;
    return member->gauges[GAUGE_FORMAT_MARKED] < next ? STANDING_WILLING : STANDING_MARKED;
}

const char *upgrade_obstacle(enum upgrade_standing standing) {
    static const char *const obstacles[STANDING_MARKED + 1] = {
        [STANDING_DOWN] = "down",
        [STANDING_TOO_OLD] = "older release",
        [STANDING_HOLDING] = "--hold-format",
    };
    return obstacles[standing];
}

static enum upgrade_standing standing_of_member(struct cluster *cluster, uint64_t id,
                                                enum format_level next) {
    struct peer_status status = peers_status(cluster_peers(cluster), id);
    return upgrade_standing_of(&status, next);
}

static enum upgrade_standing lowest_standing(struct cluster *cluster, const struct roster *roster,
                                             enum format_level next) {
    enum upgrade_standing lowest = roster->count ? STANDING_MARKED : STANDING_DOWN;
    for (size_t i = 0; i < roster->count; i++) {
        enum upgrade_standing standing = standing_of_member(cluster, roster->members[i].id, next);
        lowest = MIN(lowest, standing);
    }
    return lowest;
}

struct raise {
    /* The versionstamp of the roster whose members have all marked their folders. */
    uint64_t roster_version;
    enum format_level next;
};

static bool decide_raise(struct decision *decision, void *context, struct error *err) {
    const struct raise *raise = context;
    struct row roster;
    if (!decision_read(decision, ROSTER_KEY, &roster, err))
        return false;
    if (roster.versionstamp != raise->roster_version)
        return error_set(err, ERR_UNAVAILABLE, "the roster has changed");
    txn_max(decision->txn, FORMAT_KEY, number_encode(decision->arena, raise->next));
    return true;
}

/* True if the level has risen by one. */
static bool take_step(struct cluster *cluster, enum format_level next) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    if (!roster_find(roster, cluster_node_id(cluster)) ||
        lowest_standing(cluster, roster, next) < STANDING_WILLING)
        return false;
    struct error err;
    if (!format_state_mark(cluster_format_state(cluster), next, &err))
        return false;
    return cluster_is_leader(cluster) &&
           lowest_standing(cluster, roster, next) == STANDING_MARKED &&
           cluster_transact(cluster, decide_raise, &(struct raise){roster->versionstamp, next},
                            &err);
}

void upgrade_advance(struct cluster *cluster) {
    for (enum format_level next = cluster_format(cluster) + 1;
         next <= FORMAT_NEWEST && take_step(cluster, next); next++)
        log_info("the store is now at format %u", next);
}

/* Returns how many members hold the level back. */
static size_t name_obstacles(struct cluster *cluster, enum format_level level, GString *out) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        const char *obstacle = upgrade_obstacle(standing_of_member(cluster, id, level));
        count += obstacle != NULL;
        if (obstacle && count <= NAMED_MEMBERS_MAX)
            g_string_append_printf(out, "%s" ID_FORMAT " (%s)", count > 1 ? ", " : "", id,
                                   obstacle);
    }
    if (count > NAMED_MEMBERS_MAX)
        g_string_append_printf(out, " and %zu more", count - NAMED_MEMBERS_MAX);
    return count;
}

bool upgrade_require(struct cluster *cluster, enum format_level level, const char *feature,
                     struct error *err) {
    if (cluster_format(cluster) >= level)
        return true;
    uint64_t index;
    if (!cluster_catch_up(cluster, &index, err))
        return false;
    /* With no obstacle left, the leader is about to raise the level. */
    uint64_t deadline_ms = clock_monotonic_ms() + RAISE_PATIENCE_MS;
    g_autoptr(GString) names = g_string_new(NULL);
    while (cluster_format(cluster) < level) {
        if (name_obstacles(cluster, level, names))
            return error_explain(err, ERR_FORMAT_HELD, "%s needs format %u, held back by node %s.",
                                 feature, level, names->str);
        if (clock_monotonic_ms() >= deadline_ms)
            return error_set(err, ERR_UNAVAILABLE, "the format level is still being raised");
        clock_sleep(RAISE_POLL_MS);
    }
    return true;
}
