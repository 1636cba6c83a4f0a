#include "src/replication/crew.h"

#include "gc/client_load.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/base/thread/thread.h"
#include "src/remote/remote_use.h"
#include "src/replication/lane.h"

enum {
    POLL_MS = 20,
    LANES_INTERVAL_MS = 500,
    LOG_INTERVAL_MS = 10 * SECOND_MS,
    /* A sender rests in the middle of a body, and longer rests would make the remote hang up. */
    PACE_PERCENT_MIN = 10,
};

struct crew {
    struct crew_settings settings;
    struct arena arena;
    struct remote remote;
    struct slice encoded_remote;
    atomic_bool stop;
    struct claims claims;
    struct client_load client_load;
    GAsyncQueue *jobs;
    GAsyncQueue *ended_jobs;
    GThread *dispatcher;

    /* The rest belongs to the dispatcher's thread. */
    struct lane_setting setting;
    GPtrArray *senders;
    GTree *lanes; /* By the bucket's scope, as GBytes. */
    GBytes *last_served;
    uint64_t next_lanes_ms;
    uint64_t next_log_ms;
};

static bool must_yield(void *context) {
    struct crew *crew = context;
    return !crew->stop &&
           client_load_may_delay(&crew->client_load, crew->settings.objects->cluster);
}

static void begin_pace(struct crew *crew) {
    pace_begin(MAX(crew->settings.pace_percent, PACE_PERCENT_MIN), must_yield, crew);
}

/* The crew itself, in place of a job, ends a sender. */
static void *run_sender(void *context) {
    struct crew *crew = context;
    struct sender sender = {{&crew->remote, crew->settings.objects->vault, .stop = &crew->stop},
                            .sent_bytes = &crew->settings.counters->sent_bytes};
    struct key_job_tools tools = {crew->settings.objects, &sender, &crew->claims,
                                  crew->settings.counters};
    for (void *job; (job = g_async_queue_pop(crew->jobs)) != crew;) {
        begin_pace(crew);
        key_job_run(job, &tools);
        pace_end();
        g_async_queue_push(crew->ended_jobs, job);
    }
    remote_link_close(&sender.link);
    return NULL;
}

static bool may_log(struct crew *crew) {
    if (crew->stop || clock_monotonic_ms() < crew->next_log_ms)
        return false;
    crew->next_log_ms = clock_monotonic_ms() + LOG_INTERVAL_MS;
    return true;
}

static int compare_scopes(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return g_bytes_compare(a, b);
}

static GTree *new_lanes(void) {
    return g_tree_new_full(compare_scopes, NULL, (GDestroyNotify)g_bytes_unref,
                           (GDestroyNotify)lane_free);
}

static void keep_lane(struct crew *crew, const struct remote_use *use, GTree *kept) {
    g_autoptr(GBytes) scope = g_bytes_new(use->bucket_scope.ptr, use->bucket_scope.len);
    void *old_scope;
    void *lane;
    if (g_tree_lookup_extended(crew->lanes, scope, &old_scope, &lane)) {
        g_tree_steal(crew->lanes, scope);
        g_bytes_unref(old_scope);
    } else {
        lane = lane_new(use->bucket, use->bucket_scope);
    }
    g_tree_insert(kept, g_steal_pointer(&scope), lane);
}

static bool renew_lanes(struct crew *crew, struct error *err) {
    if (clock_monotonic_ms() < crew->next_lanes_ms)
        return true;
    crew->next_lanes_ms = clock_monotonic_ms() + LANES_INTERVAL_MS + crew->setting.lane_count;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(crew->settings.objects->cluster);
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct remote_use));
    if (!remote_list_uses(snapshot, &arena, uses, err))
        return false;
    GTree *kept = new_lanes();
    for (size_t i = 0; i < uses->len; i++)
        if (g_array_index(uses, struct remote_use, i).state.remote_serial ==
            crew->remote.record.serial)
            keep_lane(crew, &g_array_index(uses, struct remote_use, i), kept);
    g_tree_unref(crew->lanes);
    crew->lanes = kept;
    crew->setting.lane_count = (size_t)g_tree_nnodes(kept);
    return true;
}

static bool has_free_sender(const struct crew *crew) {
    return crew->setting.running->len < CREW_SENDERS_MAX;
}

static void give_out(struct crew *crew, struct key_job *job) {
    g_ptr_array_add(crew->setting.running, job);
    GThread *sender = crew->senders->len < crew->setting.running->len
                          ? thread_try_start("replicate", run_sender, crew)
                          : NULL;
    if (sender)
        g_ptr_array_add(crew->senders, sender);
    g_async_queue_push(crew->senders->len ? crew->jobs : crew->ended_jobs, job);
}

/* Asks each lane for one job, beginning after the lane that was asked last. Returns whether any had
 * one. */
static bool serve_lanes(struct crew *crew) {
    bool has_given = false;
    for (size_t i = 0; i < crew->setting.lane_count && has_free_sender(crew) && !crew->stop; i++) {
        GTreeNode *node =
            crew->last_served ? g_tree_upper_bound(crew->lanes, crew->last_served) : NULL;
        node = node ? node : g_tree_node_first(crew->lanes);
        g_clear_pointer(&crew->last_served, g_bytes_unref);
        crew->last_served = g_bytes_ref(g_tree_node_key(node));
        struct key_job *job;
        struct error err;
        if (!lane_next(g_tree_node_value(node), &crew->setting, &job, &err) && may_log(crew))
            log_error("replication: %s", err.cause);
        if (job)
            give_out(crew, job);
        has_given |= job != NULL;
    }
    return has_given;
}

static void end_job(struct crew *crew, struct key_job *job) {
    g_autoptr(GBytes) scope = g_bytes_new_static(job->bucket_scope.ptr, job->bucket_scope.len);
    struct lane *lane = g_tree_lookup(crew->lanes, scope);
    if (lane)
        lane_note_result(lane, job);
    if (job->has_failed && may_log(crew))
        log_warning("replication: %s/%s will be tried again: %s", job->bucket.ptr, job->key.ptr,
                    job->failure.cause);
    g_ptr_array_remove_fast(crew->setting.running, job);
}

static void *run_dispatcher(void *context) {
    struct crew *crew = context;
    while (!crew->stop) {
        struct error err;
        if (!renew_lanes(crew, &err) && may_log(crew))
            log_error("replication: %s", err.cause);
        begin_pace(crew);
        uint64_t wait_us = serve_lanes(crew) ? 0 : POLL_MS * 1000;
        /* A round without a job may have been a step of a backfill. */
        if (wait_us)
            pace_rest();
        pace_end();
        for (struct key_job *job; (job = g_async_queue_timeout_pop(crew->ended_jobs, wait_us));
             wait_us = 0)
            end_job(crew, job);
    }
    for (size_t i = 0; i < crew->senders->len; i++)
        g_async_queue_push(crew->jobs, crew);
    for (size_t i = 0; i < crew->senders->len; i++)
        g_thread_join(crew->senders->pdata[i]);
    return NULL;
}

struct crew *crew_start(const struct crew_settings *settings, const struct remote *remote) {
    struct crew *crew = g_new0(struct crew, 1);
    crew->settings = *settings;
    crew->remote.name = arena_copy(&crew->arena, remote->name);
    crew->encoded_remote = remote_record_encode(&crew->arena, &remote->record);
    bool is_copied =
        remote_record_decode(crew->encoded_remote, &crew->remote.record, &(struct error){0});
    g_assert(is_copied);
    crew->jobs = g_async_queue_new();
    crew->ended_jobs = g_async_queue_new();
    crew->setting = (struct lane_setting){
        settings->objects,
        {&crew->remote, crew->settings.objects->vault, .stop = &crew->stop},
        .running = g_ptr_array_new_with_free_func((GDestroyNotify)key_job_free)};
    crew->senders = g_ptr_array_new();
    crew->lanes = new_lanes();
    crew->dispatcher = thread_try_start("replication", run_dispatcher, crew);
    if (crew->dispatcher)
        return crew;
    crew_free(crew);
    return NULL;
}

bool crew_serves(const struct crew *crew, const struct remote *remote) {
    AUTO_ARENA arena = {0};
    return !crew->stop &&
           slice_equal(crew->encoded_remote, remote_record_encode(&arena, &remote->record));
}

void crew_interrupt(struct crew *crew) {
    crew->stop = true;
}

void crew_free(struct crew *crew) {
    crew_interrupt(crew);
    if (crew->dispatcher)
        g_thread_join(crew->dispatcher);
    remote_link_close(&crew->setting.link);
    g_ptr_array_unref(crew->setting.running);
    g_ptr_array_unref(crew->senders);
    g_tree_unref(crew->lanes);
    g_clear_pointer(&crew->last_served, g_bytes_unref);
    g_async_queue_unref(crew->jobs);
    g_async_queue_unref(crew->ended_jobs);
    arena_release(&crew->arena);
    g_free(crew);
}
