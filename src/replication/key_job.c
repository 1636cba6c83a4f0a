#include "src/replication/key_job.h"

#include "src/base/thread/pace.h"
#include "src/replication/queue/allowance.h"
#include "src/replication/queue/backfill.h"
#include "src/replication/send/bases.h"
#include "src/replication/send/parts.h"

enum {
    /* The key's turn then ends, so that a key with many versions holds no sender for long. */
    JOB_VERSIONS_MAX = 256
};

/* One try at one task. */
struct turn {
    struct key_job *job;
    const struct key_job_tools *tools;
    struct arena arena;
    struct read_view view;
    struct version_claim claim;
    struct replicated_bucket source;
    struct task_name name;
    struct task_record task;
    struct head version;
    bool has_settled;
    bool has_failed;
    struct error failure;
};

static void turn_release(struct turn *turn) {
    claim_release(&turn->claim);
    read_view_close(&turn->view);
    arena_release(&turn->arena);
}

void key_job_free(struct key_job *job) {
    arena_release(&job->arena);
    g_free(job);
}

static bool must_stop(const struct key_job_tools *tools) {
    return *tools->sender->link.stop;
}

/* Of several failures, one that passes is kept, so that the key's later versions wait. */
static void keep_failure(struct turn *turn, const struct error *failure) {
    if (!turn->has_failed || error_status(failure) == 503)
        turn->failure = *failure;
    turn->has_failed = true;
}

static bool has_talus_destination(const struct turn *turn) {
    for (size_t i = 0; i < turn->source.rules.destination_count; i++)
        if (turn->job->probes[i].is_talus)
            return true;
    return false;
}

static bool read_version(struct turn *turn, struct error *err) {
    struct snapshot *snapshot = turn->view.snapshot;
    return task_find(snapshot, &turn->name, &turn->arena, &turn->task, err) &&
           head_find_place(snapshot, turn->name.bucket, turn->name.key, turn->name.place,
                           &turn->arena, &turn->version, err);
}

/* The features are taken from a snapshot that is older than the claim, and the bases from one that
 * is newer, so that it shows a near-copy which has just been sent. */
static bool claim_version(struct turn *turn, bool *is_claimed, struct error *err) {
    const struct objects *objects = turn->tools->objects;
    AUTO_READ_VIEW early = {objects, .snapshot = cluster_peek(objects->cluster)};
    struct head version;
    turn->claim.bucket_scope = turn->name.bucket->scope;
    if (!head_find_place(early.snapshot, turn->name.bucket, turn->name.key, turn->name.place,
                         &turn->arena, &version, err))
        return false;
    bool is_at_a_destination =
        version.manifest.provenance == PROVENANCE_REPLICA ||
        replication_is_owed_anywhere(&turn->source.rules, turn->name.key, &version.manifest);
    if (head_manifest(&version) && is_at_a_destination && has_talus_destination(turn) &&
        !bases_compute_features(&early, &version, &turn->arena, &turn->claim.features, err))
        return false;
    *is_claimed = claim_take(turn->tools->claims, &turn->claim);
    return true;
}

static bool deliver(struct turn *turn, struct delivery *delivery, bool is_owed, struct error *err) {
    if (!delivery->probe->is_open) {
        *err = delivery->probe->trouble;
        /* The other destinations must not wait for this one. */
        err->code = ERR_REMOTE_REFUSES;
        return false;
    }
    if (!allowance_require(turn->view.snapshot, turn->name.bucket, &turn->source.rules,
                           delivery->destination, err))
        return false;
    if (!is_owed)
        return parts_abandon(delivery, err);
    if (delivery_run(delivery, err)) {
        turn->tools->counters->sent_versions++;
        turn->job->has_sent = true;
        return true;
    }
    turn->job->needs_probe |= turn->task.failures == 0 &&
                              (err->code == ERR_UNAVAILABLE || err->code == ERR_REMOTE_REFUSES);
    return false;
}

static bool serve_destination(struct turn *turn, size_t destination, struct error *err) {
    const struct replication_rules *rules = &turn->source.rules;
    struct delivery delivery = {
        .sender = turn->tools->sender,
        .arena = &turn->arena,
        .view = &turn->view,
        .source = &turn->source,
        .name = &turn->name,
        .version = &turn->version,
        .features = turn->claim.features,
        .destination = destination,
        .probe = &turn->job->probes[destination],
        .upload = pair_list_find(turn->task.uploads, rules->destinations[destination].bucket),
    };
    bool is_owed = turn->version.versionstamp != VERSIONSTAMP_ABSENT &&
                   replication_is_owed(rules, destination, turn->name.key, &turn->version.manifest);
    struct error failure;
    if ((is_owed || delivery.upload.ptr) && !deliver(turn, &delivery, is_owed, &failure))
        keep_failure(turn, &failure);
    if (!delivery.receipt.destination)
        return true;
    turn->has_settled = true;
    return settlement_commit(&(struct settlement){&turn->name, delivery.receipt, delivery.is_on_top,
                                                  turn->claim.features},
                             err);
}

static bool serve_destinations(struct turn *turn, struct error *err) {
    head_narrow_view(&turn->view, &turn->version, 0, turn->version.manifest.size, &turn->arena);
    for (size_t i = 0; i < turn->source.rules.destination_count; i++)
        if (!serve_destination(turn, i, err))
            return false;
    if (turn->has_failed) {
        *err = turn->failure;
        return false;
    }
    return turn->has_settled ||
           settlement_commit(&(struct settlement){&turn->name, .features = turn->claim.features},
                             err);
}

/* Finds the key's first task that is due, after `after` if that is not NULL. */
static bool find_due(struct turn *turn, struct snapshot *snapshot, const struct version_id *after,
                     bool *is_found, struct error *err) {
    struct slice scope = turn->source.bucket.scope;
    uint64_t now_ms = objects_date_ms(turn->tools->objects);
    g_autoptr(scan_t) scan =
        task_scan(snapshot, task_prefix(&turn->arena, scope, turn->job->key), &turn->arena);
    if (after)
        scan_seek(scan, task_key(&turn->arena, scope, turn->job->key, *after));
    *is_found = false;
    for (struct queued_task task; !*is_found && task_next(scan, &turn->arena, &task);) {
        enum task_turn state = task_turn(&task.record, turn->source.state.retry_ms, now_ms);
        if (state == TASK_WAITS)
            break;
        *is_found = state == TASK_DUE;
        turn->name = (struct task_name){turn->tools->objects, &turn->source.bucket, turn->job->key,
                                        task.place};
    }
    return scan_status(scan, err);
}

static bool begin_turn(struct turn *turn, const struct version_id *after, bool *is_found,
                       struct error *err) {
    const struct objects *objects = turn->tools->objects;
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    *is_found = false;
    if (!replication_read(snapshot, turn->job->bucket, &turn->arena, &turn->source, err))
        return err->code == ERR_NO_REPLICATION || err->code == ERR_NO_SUCH_BUCKET;
    if (turn->source.bucket.versionstamp != turn->job->bucket_versionstamp)
        return true;
    if (!after && !backfill_key(objects, &turn->source, turn->job->key, err))
        return false;
    g_autoptr(snapshot_t) filled = cluster_peek(objects->cluster);
    return find_due(turn, filled, after, is_found, err);
}

/* Returns whether the key's next task may follow, and then sets *place to this one's. */
static bool take_turn(struct key_job *job, const struct key_job_tools *tools, bool is_first,
                      struct version_id *place) {
    AUTO(turn_release) struct turn turn = {job, .tools = tools};
    struct error err;
    bool is_found;
    if (!begin_turn(&turn, is_first ? NULL : place, &is_found, &err)) {
        job->has_failed = true;
        job->needs_probe = true;
        job->failure = err;
        return false;
    }
    if (!is_found)
        return false;
    *place = turn.name.place;
    bool is_claimed = true;
    if (claim_version(&turn, &is_claimed, &err) && is_claimed &&
        read_view_open(&turn.view, tools->objects, &err) && read_version(&turn, &err) &&
        serve_destinations(&turn, &err))
        return true;
    if (!is_claimed || must_stop(tools))
        return false;
    tools->counters->failures++;
    job->has_failed = true;
    job->failure = err;
    bool is_noted = task_note_failure(&turn.name, &job->failure, &err);
    job->needs_probe |= !is_noted;
    return is_noted && !job->needs_probe;
}

void key_job_run(struct key_job *job, const struct key_job_tools *tools) {
    struct version_id place = {0};
    for (size_t i = 0;
         i < JOB_VERSIONS_MAX && !must_stop(tools) && take_turn(job, tools, i == 0, &place); i++)
        pace_rest();
}
