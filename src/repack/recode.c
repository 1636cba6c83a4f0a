#include "src/repack/recode.h"

#include "src/base/clock.h"
#include "src/layout/heal_plan.h"
#include "src/layout/protection.h"
#include "src/placement/extents/extent_rows.h"
#include "src/repack/rewrite.h"

enum {
    LEVEL_SAVING = SHARDS_MAX, /* Every other level is the number of drives that are survived. */
    NO_LEVEL,
    SAVING_MS_MAX = MINUTE_MS,
    ROSTER_REST_MS = 2 * SECOND_MS,
    TOPOLOGY_AGE_MS_MAX = 100,
};

struct recoding {
    struct repack_job *job;
    struct topology *topology;
    uint64_t seen_ms;
    bool succeeded;
    struct error *err;
};

static int find_level(struct recoding *work, const struct extent_row *extent) {
    struct replicas *replicas = work->job->replicas;
    const struct shard_layout *layout = &extent->record.layout;
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    if (!work->topology || clock_monotonic_ms() - work->seen_ms >= TOPOLOGY_AGE_MS_MAX) {
        g_free(work->topology);
        work->topology = replicas_topology(replicas, roster);
        work->seen_ms = clock_monotonic_ms();
    }
    if (!extent_is_own(replicas, roster, extent->record.generation))
        return NO_LEVEL;
    struct heal_step step = heal_plan_next(work->topology, extent->id, layout);
    if (step.action != HEAL_RECODE)
        return NO_LEVEL;
    return step.is_needed ? MAX(protection_of(work->topology, layout).drives, 0) : LEVEL_SAVING;
}

/* Recodes the extents of at most this level, and returns the next level that has any. One extent
 * that fails does not keep the others waiting. */
static int recode_level(struct recoding *work, int level, uint64_t deadline_ms) {
    int next_level = NO_LEVEL;
    work->job->is_urgent = level < LEVEL_SAVING;
    bool resumes = deadline_ms != UINT64_MAX;
    uint64_t after = resumes ? work->job->recoded_up_to : 0;
    if (resumes)
        work->job->recoded_up_to = 0;
    while (clock_monotonic_ms() < deadline_ms) {
        AUTO_ARENA arena = {0};
        struct extent_row extent;
        struct error later;
        struct error *err = work->succeeded ? work->err : &later;
        if (!repack_job_step(work->job, err) ||
            !extent_row_next_now(work->job->replicas, after, &arena, &extent, err)) {
            work->succeeded = false;
            return NO_LEVEL;
        }
        if (!extent.id)
            return next_level;
        int own_level = find_level(work, &extent);
        if (own_level > level)
            next_level = MIN(next_level, own_level);
        else
            work->succeeded &= rewrite_extent(work->job, extent.id, true, err);
        after = extent.id;
    }
    work->job->recoded_up_to = after;
    work->job->replicas->has_recoding_due = true;
    return NO_LEVEL;
}

static bool recode(struct repack_job *job, bool is_bounded, struct error *err) {
    struct recoding work = {job, .succeeded = true, .err = err};
    for (int level = 0; level != NO_LEVEL;) {
        bool has_deadline = is_bounded && level == LEVEL_SAVING;
        level = recode_level(&work, level,
                             has_deadline ? clock_monotonic_ms() + SAVING_MS_MAX : UINT64_MAX);
    }
    job->is_urgent = false;
    g_free(work.topology);
    return work.succeeded || error_wrap(err, "give extents a new geometry");
}

bool recode_all(struct repack_job *job, struct error *err) {
    return recode(job, false, err);
}

/* A node that joins may bring back the very drives that the extents lack, as when only its data
 * folder was lost. It names them a moment after it has become active. */
static bool are_drives_known(struct repack_job *job) {
    struct cluster *cluster = job->replicas->cluster;
    AUTO_ROSTER roster = cluster_roster(cluster);
    if (roster->versionstamp != job->roster_version)
        job->roster_seen_ms = clock_monotonic_ms();
    job->roster_version = roster->versionstamp;
    for (size_t i = 0; i < roster->count; i++)
        if (roster->members[i].state == MEMBER_JOINING &&
            peers_is_up(cluster_peers(cluster), roster->members[i].id))
            return false;
    return roster->count == 1 || clock_monotonic_ms() - job->roster_seen_ms >= ROSTER_REST_MS;
}

bool recode_if_due(struct repack_job *job, struct error *err) {
    return !are_drives_known(job) || !atomic_exchange(&job->replicas->has_recoding_due, false) ||
           recode(job, true, err);
}
