#include "src/placement/repair/scrub.h"

#include <inttypes.h>

#include "raft/log/log_check.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/peer/call.h"
#include "src/placement/extents/extent_verify.h"
#include "src/placement/repair/scrub_row.h"
#include "src/store/corruption.h"

enum {
    POLL_MS = 100,
    SAVE_INTERVAL_MS = 5 * SECOND_MS,
    /* A small record costs the disk a whole block. */
    CHUNK_COST_BYTES = 4 * KIB,
};

struct scrub {
    struct replicas *replicas;
    struct scrub_settings settings;
    bool is_new; /* The index had no scrub row at the start. */
    struct worker *_Atomic worker;
    atomic_bool stopping;
    counter_t checked_bytes; /* These two count from the start of the process. */
    counter_t damaged_chunks;

    GMutex lock; /* Guards the next two fields. */
    struct scrub_row row;
    struct scrub_order order; /* Kept here until the worker takes it. */
};

/* The state of a pass that only the worker thread uses. */
struct pass {
    struct scrub *scrub;
    struct scrub_row row;
    uint64_t bytes_per_second;
    gint64 next_step_at_us; /* When the rate allows the next step. */
    uint64_t saved_ms;
};

static bool is_interrupted(struct scrub *scrub) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrub->lock);
    return scrub->stopping || scrub->order.begins;
}

static void publish(struct pass *pass, bool must_save) {
    struct scrub *scrub = pass->scrub;
    if (must_save || clock_monotonic_ms() - pass->saved_ms >= SAVE_INTERVAL_MS) {
        scrub_row_save(scrub->replicas->chunk_store, &pass->row);
        pass->saved_ms = clock_monotonic_ms();
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrub->lock);
    scrub->row = pass->row;
}

static void rest_after(struct pass *pass, uint64_t bytes) {
    pass->next_step_at_us += (gint64)(bytes * G_USEC_PER_SEC / pass->bytes_per_second);
    gint64 now_us;
    while ((now_us = g_get_monotonic_time()) < pass->next_step_at_us &&
           !is_interrupted(pass->scrub))
        g_usleep((gulong)MIN(pass->next_step_at_us - now_us, (gint64)POLL_MS * 1000));
    /* If a slow disk has put the pass behind its rate, the pass does not speed up to catch up. */
    pass->next_step_at_us = MAX(pass->next_step_at_us, now_us - G_USEC_PER_SEC / 100);
}

static bool check_chunks(struct pass *pass, struct error *err) {
    struct scrub *scrub = pass->scrub;
    struct verification *chunks = &pass->row.chunks;
    while (!chunks->is_done && !is_interrupted(scrub)) {
        struct verification before = *chunks;
        if (!verify_step(scrub->replicas->chunk_store, chunks, err))
            return false;
        /* Damage that another drive makes up for must show too. */
        chunks->damaged_chunks += chunks->damaged_records - before.damaged_records;
        scrub->checked_bytes += chunks->bytes - before.bytes;
        scrub->damaged_chunks += chunks->damaged_chunks - before.damaged_chunks;
        publish(pass, false);
        rest_after(pass, MAX(chunks->bytes - before.bytes,
                             (chunks->chunks - before.chunks) * CHUNK_COST_BYTES));
    }
    return true;
}

static bool pace_extents(uint64_t bytes, void *context) {
    struct pass *pass = context;
    publish(pass, false);
    rest_after(pass, bytes);
    return !is_interrupted(pass->scrub);
}

static bool check_extents(struct pass *pass, struct error *err) {
    struct scrub *scrub = pass->scrub;
    struct verification *chunks = &pass->row.chunks;
    struct extent_verifier verifier = {scrub->replicas, pace_extents, .context = pass};
    while (pass->row.after_extent != UINT64_MAX && !is_interrupted(scrub)) {
        struct verification before = *chunks;
        if (!extent_verify_next(&verifier, &pass->row.after_extent, chunks, err))
            return error_wrap(err, "the extents");
        scrub->checked_bytes += chunks->bytes - before.bytes;
        scrub->damaged_chunks += chunks->damaged_chunks - before.damaged_chunks;
    }
    return true;
}

static bool check_store(struct pass *pass, struct store *store, struct error *err) {
    g_autoptr(GString) next = g_string_new(NULL);
    for (size_t bytes = 1; bytes && !is_interrupted(pass->scrub); rest_after(pass, bytes))
        if (!store_verify_step(store, next, &bytes, err))
            return error_wrap(err, "the %s", store_kind_names[store_kind_at(store_path(store))]);
    return true;
}

static bool check_log(struct pass *pass, struct error *err) {
    uint64_t next = 0;
    for (size_t bytes = 1; bytes && !is_interrupted(pass->scrub); rest_after(pass, bytes))
        if (!log_check_step(pass->scrub->replicas->reserve->folder, &next, &bytes, err))
            return error_wrap(err, "the log");
    return true;
}

static bool check_everything(struct pass *pass, struct error *err) {
    struct replicas *replicas = pass->scrub->replicas;
    return check_chunks(pass, err) && check_extents(pass, err) &&
           check_store(pass, chunk_store_index_store(replicas->chunk_store), err) &&
           check_store(pass, cluster_store(replicas->cluster), err) && check_log(pass, err);
}

static void end_pass(struct pass *pass, const struct error *failure) {
    struct scrub_row *row = &pass->row;
    row->is_running = false;
    row->has_failed = failure != NULL;
    if (failure) {
        log_error("scrub: %s", failure->cause);
        return;
    }
    row->last_ended_ms = clock_wall_ms();
    log_line(row->chunks.damaged_chunks ? "error" : "info", NULL,
             "scrub: %" PRIu64 " of %" PRIu64 " chunks were damaged", row->chunks.damaged_chunks,
             row->chunks.chunks);
}

static bool is_due(const struct scrub *scrub) {
    uint64_t now_ms = clock_wall_ms();
    /* A pass that began in the future was dated by a wrong clock. */
    uint64_t age_ms = MAX(now_ms, scrub->row.began_ms) - MIN(now_ms, scrub->row.began_ms);
    return scrub->settings.interval_ms && !scrub->row.is_running &&
           age_ms >= scrub->settings.interval_ms;
}

static struct pass take_pass(struct scrub *scrub) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrub->lock);
    if (scrub->order.begins || is_due(scrub))
        scrub->row = (struct scrub_row){.is_running = true,
                                        .began_ms = clock_wall_ms(),
                                        .last_ended_ms = scrub->row.last_ended_ms,
                                        .chunks = verify_begin(scrub->replicas->chunk_store)};
    uint64_t ordered_rate = scrub->order.bytes_per_second;
    scrub->order = (struct scrub_order){0};
    return (struct pass){scrub, scrub->row,
                         ordered_rate ? ordered_rate : scrub->settings.bytes_per_second,
                         .next_step_at_us = g_get_monotonic_time()};
}

static void run_if_due(void *context) {
    struct pass pass = take_pass(context);
    if (!pass.row.is_running)
        return;
    struct error err;
    bool succeeded = check_everything(&pass, &err);
    /* If damaged metadata is about to be rebuilt, the pass stays open. It resumes after the
     * rebuild, and can then succeed. */
    if (!is_interrupted(pass.scrub) && !corruption_is_rebuild_due())
        end_pass(&pass, succeeded ? NULL : &err);
    publish(&pass, true);
}

static struct scrub_status apply_order(struct scrub *scrub, struct scrub_order order) {
    uint64_t stored_bytes = replicas_stored_bytes(scrub->replicas);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrub->lock);
    if (order.begins)
        scrub->order = order;
    if (order.begins && scrub->worker)
        worker_wake(scrub->worker);
    const struct scrub_row *row = &scrub->row;
    if (scrub->order.begins)
        return (struct scrub_status){.is_running = true, .last_ended_ms = row->last_ended_ms};
    return (struct scrub_status){
        .is_running = row->is_running,
        .has_failed = row->has_failed,
        .progress_percent =
            row->is_running ? MIN(100 * row->chunks.bytes / MAX(stored_bytes, 1), 99) : 100,
        .checked_bytes = row->chunks.bytes,
        .damaged_chunks = row->chunks.damaged_chunks,
        .last_ended_ms = row->last_ended_ms,
    };
}

/* The request is the fields of struct scrub_order, and the answer those of struct scrub_status,
 * each as a varint. */
static bool handle_call(void *scrub, struct peer_request *request, struct error *err) {
    struct scrub_order order;
    order.begins = cursor_at_most(&request->body, 1);
    order.bytes_per_second = cursor_varint(&request->body);
    if (!peer_request_check(request, err))
        return false;
    struct scrub_status status = apply_order(scrub, order);
    const uint64_t fields[] = {status.is_running,    status.has_failed,     status.progress_percent,
                               status.checked_bytes, status.damaged_chunks, status.last_ended_ms};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        codec_put_varint(request->answer, fields[i]);
    return true;
}

bool scrub_ask(struct scrub *scrub, uint64_t id, struct scrub_order order, struct scrub_status *out,
               struct error *err) {
    struct cluster *cluster = scrub->replicas->cluster;
    if (id == cluster_node_id(cluster)) {
        *out = apply_order(scrub, order);
        return true;
    }
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_varint(body, order.begins);
    codec_put_varint(body, order.bytes_per_second);
    AUTO_CALL call = {0};
    struct cursor answer;
    if (!call_begin(&call, cluster_peers(cluster), id, CALL_SCRUB, slice_of_string(body), err) ||
        !call_next(&call, &answer, err))
        return false;
    out->is_running = cursor_varint(&answer);
    out->has_failed = cursor_varint(&answer);
    out->progress_percent = cursor_varint(&answer);
    out->checked_bytes = cursor_varint(&answer);
    out->damaged_chunks = cursor_varint(&answer);
    out->last_ended_ms = cursor_varint(&answer);
    return !answer.failed || error_set(err, ERR_NO_QUORUM, "its answer is malformed");
}

void scrub_write_metrics(struct scrub *scrub, GString *out) {
    struct scrub_status status = apply_order(scrub, (struct scrub_order){0});
    metrics_counter(out, "talus_scrub_checked_bytes_total", "Stored bytes that the scrub has read.",
                    scrub->checked_bytes);
    metrics_counter(out, "talus_scrub_damaged_chunks_total", "Chunks that it has found damaged.",
                    scrub->damaged_chunks);
    metrics_gauge(out, "talus_scrub_progress_percent",
                  "How far the running pass has got; 100 if there is none.",
                  status.progress_percent);
    metrics_gauge(out, "talus_scrub_failed", "1 if the last pass met metadata that it cannot read.",
                  status.has_failed);
    metrics_gauge(out, "talus_scrub_last_success_timestamp_seconds",
                  "When a pass last got to its end; 0 if none has.",
                  status.last_ended_ms / SECOND_MS);
}

struct scrub *scrub_new(struct replicas *replicas, struct scrub_settings settings) {
    struct scrub *scrub = g_new0(struct scrub, 1);
    scrub->replicas = replicas;
    scrub->settings = settings;
    /* A new index needs no pass yet, since each of its chunks was just written or replayed. */
    scrub->is_new = !scrub_row_load(replicas->chunk_store, &scrub->row);
    if (scrub->is_new)
        scrub->row = (struct scrub_row){.began_ms = clock_wall_ms()};
    peers_handle(cluster_peers(replicas->cluster), CALL_SCRUB, handle_call, scrub);
    return scrub;
}

void scrub_start(struct scrub *scrub) {
    if (scrub->is_new)
        scrub_row_save(scrub->replicas->chunk_store, &scrub->row);
    scrub->worker = worker_start("scrub", SECOND_MS, run_if_due, scrub);
}

void scrub_free(struct scrub *scrub) {
    if (!scrub)
        return;
    scrub->stopping = true;
    worker_stop(scrub->worker);
    g_free(scrub);
}
