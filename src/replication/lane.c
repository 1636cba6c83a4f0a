#include "src/replication/lane.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/replication/queue/allowance.h"
#include "src/replication/queue/backfill.h"

enum {
    PROBE_INTERVAL_MS = 60 * SECOND_MS,
    HELD_PROBE_MS_MAX = 30 * SECOND_MS,
    FIRST_PAUSE_MS = 100,
    STRIKE_PAUSE_MS_MAX = 2 * SECOND_MS,
    FAILURE_PAUSE_MS = 2 * SECOND_MS,
    LAP_REST_MS_MIN = 100,
    /* With many buckets, each is looked at and probed less often. */
    LAP_REST_MS_PER_LANE = 2,
    PROBE_MS_PER_LANE = SECOND_MS,
    /* Stepping over tasks that are not due takes about a tenth of the time at most. */
    LAP_REST_FACTOR = 10,
    STEP_TASKS_MAX = 4096,
};

struct lane {
    struct arena arena;
    struct slice bucket;
    struct slice bucket_scope;
    uint64_t rests_until_ms;

    struct probe *probes;
    uint64_t probed_versionstamp; /* The bucket's. */
    uint64_t probed_retry_ms;
    uint64_t next_probe_ms;
    bool is_held;         /* No destination takes versions. */
    unsigned held_probes; /* Probes in a row that have found trouble. */
    unsigned strikes;     /* Jobs in a row that have called for a probe. */

    GString *cursor; /* Where the lap goes on. Empty at its start. */
    uint64_t lap_us; /* What it has spent on tasks that were not due. */
};

struct lane *lane_new(struct slice bucket, struct slice bucket_scope) {
    struct lane *lane = g_new0(struct lane, 1);
    lane->bucket = arena_copy(&lane->arena, bucket);
    lane->bucket_scope = arena_copy(&lane->arena, bucket_scope);
    lane->cursor = g_string_new(NULL);
    return lane;
}

void lane_free(struct lane *lane) {
    g_free(lane->probes);
    g_string_free(lane->cursor, TRUE);
    arena_release(&lane->arena);
    g_free(lane);
}

static uint64_t pause_ms(unsigned failures, uint64_t most_ms) {
    return MIN((uint64_t)FIRST_PAUSE_MS << MIN(failures, 20), most_ms);
}

struct findings {
    const struct lane *lane;
    uint64_t now_ms;
};

static bool decide_findings(struct decision *decision, void *context, struct error *err) {
    const struct findings *findings = context;
    struct replicated_bucket source;
    if (!replication_require(decision, findings->lane->bucket, &source, err))
        return false;
    if (source.bucket.versionstamp != findings->lane->probed_versionstamp)
        return true;
    struct replication_state old = source.state;
    GString *identities = g_string_new_len(old.identities.ptr, (gssize)old.identities.len);
    GString *trouble = g_string_new(NULL);
    for (size_t i = 0; i < source.rules.destination_count; i++) {
        const struct probe *probe = &findings->lane->probes[i];
        struct slice name = source.rules.destinations[i].bucket;
        if (!probe->is_open)
            g_string_append_printf(trouble, "%s%.*s: %s", trouble->len ? " " : "", SLICE_ARGS(name),
                                   error_message(&probe->trouble));
        else if (probe->is_talus && !pair_list_find(old.identities, name).ptr)
            pair_list_add(identities, name, slice_of(probe->identity.text));
    }
    source.state.identities = arena_take(decision->arena, identities);
    source.state.trouble = arena_take(decision->arena, trouble);
    bool has_news = !slice_equal(source.state.trouble, old.trouble);
    /* Less trouble means that a destination is back, and its tasks need wait no longer. */
    if (has_news && source.state.trouble.len < old.trouble.len)
        source.state.retry_ms = findings->now_ms;
    if (has_news || source.state.identities.len != old.identities.len)
        replication_store_state(decision, &source);
    return true;
}

static void probe_destination(struct lane *lane, struct lane_setting *setting,
                              const struct replicated_bucket *source, size_t destination) {
    struct probe *probe = &lane->probes[destination];
    g_autoptr(snapshot_t) snapshot = cluster_peek(setting->objects->cluster);
    bool is_allowed =
        allowance_require(snapshot, &source->bucket, &source->rules, destination, &probe->trouble);
    g_clear_pointer(&snapshot, snapshot_release);
    if (!is_allowed)
        return;
    if (clock_monotonic_ms() < setting->silent_until_ms) {
        *probe = setting->silence;
        return;
    }
    probe_run(setting->objects, &setting->link, source, destination, probe);
    if (!probe->is_silent)
        return;
    setting->silence = *probe;
    setting->silent_until_ms =
        clock_monotonic_ms() + pause_ms(lane->held_probes + 1, HELD_PROBE_MS_MAX);
}

static bool probe_all(struct lane *lane, struct lane_setting *setting,
                      const struct replicated_bucket *source, struct error *err) {
    size_t count = source->rules.destination_count;
    if (lane->probed_retry_ms != source->state.retry_ms)
        setting->silent_until_ms = 0;
    g_free(lane->probes);
    lane->probes = g_new0(struct probe, count);
    lane->probed_versionstamp = source->bucket.versionstamp;
    lane->probed_retry_ms = source->state.retry_ms;
    lane->next_probe_ms = 0;
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        probe_destination(lane, setting, source, i);
        open_count += lane->probes[i].is_open;
        if (!lane->probes[i].is_open && !lane->held_probes && !*setting->link.stop)
            log_warning("replication: %s cannot send to %.*s: %s", lane->bucket.ptr,
                        SLICE_ARGS(source->rules.destinations[i].bucket),
                        lane->probes[i].trouble.cause);
    }
    lane->is_held = open_count == 0 || *setting->link.stop;
    if (*setting->link.stop)
        return true;
    if (!cluster_transact_as_is(setting->objects->cluster, decide_findings,
                                &(struct findings){lane, objects_date_ms(setting->objects)}, err))
        return false;
    lane->held_probes = open_count < count ? lane->held_probes + 1 : 0;
    lane->next_probe_ms =
        clock_monotonic_ms() +
        (lane->held_probes ? pause_ms(lane->held_probes + 1, HELD_PROBE_MS_MAX)
                           : MAX(PROBE_INTERVAL_MS, setting->lane_count * PROBE_MS_PER_LANE));
    return true;
}

static bool is_running(const struct lane *lane, const struct lane_setting *setting,
                       struct slice key) {
    for (size_t i = 0; i < setting->running->len; i++) {
        const struct key_job *job = setting->running->pdata[i];
        if (slice_equal(job->key, key) && slice_equal(job->bucket_scope, lane->bucket_scope))
            return true;
    }
    return false;
}

static struct key_job *make_job(const struct lane *lane, const struct replicated_bucket *source,
                                struct slice key) {
    struct key_job *job = g_new0(struct key_job, 1);
    size_t probe_bytes = source->rules.destination_count * sizeof(struct probe);
    job->bucket = arena_copy(&job->arena, lane->bucket);
    job->bucket_scope = arena_copy(&job->arena, lane->bucket_scope);
    job->bucket_versionstamp = lane->probed_versionstamp;
    job->key = arena_copy(&job->arena, key);
    job->probes = memcpy(arena_alloc(&job->arena, probe_bytes), lane->probes, probe_bytes);
    return job;
}

/* Goes on with the lap until it finds a key that is due, or has taken a step's worth of tasks. At
 * the end of the queue it leaves the cursor empty. */
static bool advance(struct lane *lane, const struct lane_setting *setting,
                    const struct replicated_bucket *source, struct key_job **out,
                    struct error *err) {
    AUTO_ARENA arena = {0};
    uint64_t now_ms = objects_date_ms(setting->objects);
    g_autoptr(snapshot_t) snapshot = cluster_peek(setting->objects->cluster);
    struct slice prefix = replication_key(&arena, lane->bucket_scope, REPLICATION_TASK);
    struct slice begin =
        lane->cursor->len ? arena_copy(&arena, slice_of_string(lane->cursor)) : prefix;
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_prefix_end(&arena, prefix));
    g_string_truncate(lane->cursor, 0);
    size_t count = 0;
    for (struct queued_task task; task_next(scan, &arena, &task);) {
        if (++count == STEP_TASKS_MAX) {
            slice_append(lane->cursor, task_key(&arena, lane->bucket_scope, task.key, task.place));
            break;
        }
        enum task_turn turn = task_turn(&task.record, source->state.retry_ms, now_ms);
        if (turn == TASK_PASSED)
            continue;
        struct slice past_key =
            key_prefix_end(&arena, task_prefix(&arena, lane->bucket_scope, task.key));
        if (turn == TASK_DUE && !is_running(lane, setting, task.key)) {
            *out = make_job(lane, source, task.key);
            slice_append(lane->cursor, past_key);
            return true;
        }
        scan_seek(scan, past_key);
    }
    return scan_status(scan, err);
}

static bool end_lap(struct lane *lane, const struct lane_setting *setting,
                    const struct replicated_bucket *source, struct error *err) {
    uint64_t rest_ms = lane->lap_us * LAP_REST_FACTOR / 1000;
    lane->lap_us = 0;
    if (!source->state.is_backfilling)
        rest_ms = MAX(rest_ms, MAX(LAP_REST_MS_MIN, setting->lane_count * LAP_REST_MS_PER_LANE));
    lane->rests_until_ms = clock_monotonic_ms() + rest_ms;
    return !source->state.is_backfilling || backfill_page(setting->objects, lane->bucket, err);
}

static bool step(struct lane *lane, struct lane_setting *setting, struct key_job **out,
                 struct error *err) {
    AUTO_ARENA arena = {0};
    struct replicated_bucket source;
    g_autoptr(snapshot_t) snapshot = cluster_peek(setting->objects->cluster);
    bool is_read = replication_read(snapshot, lane->bucket, &arena, &source, err);
    g_clear_pointer(&snapshot, snapshot_release);
    if (!is_read)
        return false;
    if (!slice_equal(source.bucket.scope, lane->bucket_scope) ||
        source.rules.remote_serial != setting->link.remote->record.serial)
        return error_code(err, ERR_NO_REPLICATION);
    bool needs_probe = clock_monotonic_ms() >= lane->next_probe_ms ||
                       lane->probed_retry_ms != source.state.retry_ms ||
                       lane->probed_versionstamp != source.bucket.versionstamp;
    if (needs_probe && !probe_all(lane, setting, &source, err))
        return false;
    if (lane->is_held) {
        lane->rests_until_ms =
            clock_monotonic_ms() + MAX(LAP_REST_MS_MIN, setting->lane_count * LAP_REST_MS_PER_LANE);
        return true;
    }
    gint64 began_us = g_get_monotonic_time();
    if (!advance(lane, setting, &source, out, err))
        return false;
    if (*out)
        return true;
    lane->lap_us += (uint64_t)(g_get_monotonic_time() - began_us);
    return lane->cursor->len || end_lap(lane, setting, &source, err);
}

bool lane_next(struct lane *lane, struct lane_setting *setting, struct key_job **out,
               struct error *err) {
    *out = NULL;
    if (clock_monotonic_ms() < lane->rests_until_ms || step(lane, setting, out, err))
        return true;
    /* The crew drops the lane of a bucket that has lost its rules. */
    bool is_obsolete = err->code == ERR_NO_REPLICATION || err->code == ERR_NO_SUCH_BUCKET;
    lane->rests_until_ms =
        clock_monotonic_ms() + (is_obsolete ? LAP_REST_MS_MIN : FAILURE_PAUSE_MS);
    return is_obsolete;
}

void lane_note_result(struct lane *lane, const struct key_job *job) {
    if (job->has_sent)
        lane->strikes = 0;
    if (!job->needs_probe)
        return;
    /* A remote that asks for less traffic gets it, but a refused version slows no other. */
    if (job->failure.code == ERR_REMOTE_REFUSES) {
        lane->next_probe_ms = MIN(lane->next_probe_ms, clock_monotonic_ms() + FIRST_PAUSE_MS);
        return;
    }
    lane->next_probe_ms = 0;
    lane->rests_until_ms = clock_monotonic_ms() + pause_ms(lane->strikes++, STRIKE_PAUSE_MS_MAX);
}
