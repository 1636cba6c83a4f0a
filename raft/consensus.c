#include "raft/consensus.h"

#include <inttypes.h>
#include <raft/uv.h>

#include "keys/hlc.h"
#include "raft/trim.h"
#include "src/base/clock.h"
#include "src/base/file.h"
#include "src/base/log.h"

enum {
    SEGMENT_BYTES = 4 * MIB,
    TRAILING_ENTRIES = 8,
    POLL_MS = 100,
    DISK_RETRY_MS = 500,
};

struct consensus {
    struct consensus_settings settings;
    GThread *thread;
    atomic_bool stopping;
    GMutex stop_lock; /* Keeps `wakeup` open until the request to stop has been sent on it. */

    uv_loop_t loop;
    uv_async_t wakeup;
    uv_timer_t poll;
    struct raft_uv_transport transport;
    struct raft_tracer tracer;
    struct raft_io io;
    struct raft_fsm fsm;
    struct raft raft;
    struct trim trim;
    struct error restore_error;

    struct raft_apply request;
    bool in_flight;
    uint64_t last_ts;
    uint64_t last_ts_at_ms; /* When this node learned of last_ts, by the monotonic clock. */
};

/* A sole voter talks to nobody, and libraft's own transport would open a port to anybody. */
static int transport_init(struct raft_uv_transport *transport G_GNUC_UNUSED,
                          raft_id id G_GNUC_UNUSED, const char *address G_GNUC_UNUSED) {
    return 0;
}

static int transport_listen(struct raft_uv_transport *transport G_GNUC_UNUSED,
                            raft_uv_accept_cb accepted G_GNUC_UNUSED) {
    return 0;
}

static void transport_close(struct raft_uv_transport *transport,
                            raft_uv_transport_close_cb closed) {
    closed(transport);
}

/* libraft writes its log synchronously and answers a failure by trying again, which only its
 * trace reveals. After a failed sync the disk's content is unknown, so that must end here. */
static void trace(struct raft_tracer *tracer G_GNUC_UNUSED, int type, const void *data) {
    const struct raft_tracer_info *info = data;
    if (type == RAFT_TRACER_DIAGNOSTIC &&
        g_str_has_prefix(info->diagnostic.message, "retry failed write"))
        log_fatal("write the Raft log: %s", info->diagnostic.message);
}

static void note_timestamp(struct consensus *consensus, uint64_t ts, uint64_t at_ms) {
    if (ts <= consensus->last_ts)
        return;
    consensus->last_ts = ts;
    consensus->last_ts_at_ms = at_ms;
}

static int fsm_apply(struct raft_fsm *fsm, const struct raft_buffer *buffer, void **result) {
    struct consensus *consensus = fsm->data;
    struct slice entry = slice_at(buffer->base, buffer->len);
    uint64_t index = raft_last_applied(&consensus->raft) + 1;
    struct entry_header header;
    entry_open(entry, &header);
    note_timestamp(consensus, header.commit_ts, clock_monotonic_ms());
    applier_push(consensus->settings.applier, index, entry);
    trim_note_entry(&consensus->trim, index, entry.len);
    *result = NULL;
    return 0;
}

static int fsm_snapshot(struct raft_fsm *fsm, struct raft_buffer *buffers[], unsigned *count) {
    struct consensus *consensus = fsm->data;
    return trim_take_marker(&consensus->trim, buffers, count);
}

static int fsm_restore(struct raft_fsm *fsm, struct raft_buffer *buffer) {
    struct consensus *consensus = fsm->data;
    struct slice marker = slice_at(buffer->base, buffer->len);
    if (!trim_restore_marker(&consensus->trim, marker, &consensus->restore_error))
        return RAFT_CORRUPT;
    raft_free(buffer->base);
    return 0;
}

static int put_snapshot(struct raft_io *io, unsigned trailing, struct raft_io_snapshot_put *request,
                        const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done) {
    struct consensus *consensus = ((struct raft *)io->data)->data;
    return trim_put_marker(&consensus->trim, trailing, request, snapshot, done);
}

static void propose(struct consensus *consensus);

static void entry_done(struct raft_apply *request, int status G_GNUC_UNUSED,
                       void *result G_GNUC_UNUSED) {
    struct consensus *consensus = request->data;
    consensus->in_flight = false;
    propose(consensus);
}

static void propose(struct consensus *consensus) {
    if (consensus->in_flight || consensus->stopping)
        return;
    uint64_t now_ms = clock_monotonic_ms();
    uint64_t commit_ts = hlc_next(consensus->last_ts, now_ms - consensus->last_ts_at_ms,
                                  consensus->settings.wall_ms());
    g_autoptr(GString) entry =
        entry_begin((struct entry_header){raft_current_term(&consensus->raft), commit_ts});
    if (proposals_pack(consensus->settings.proposals, entry) == 0)
        return;
    entry_end(entry);
    note_timestamp(consensus, commit_ts, now_ms);

    struct raft_buffer buffer = {raft_malloc(entry->len), entry->len};
    if (!buffer.base)
        log_fatal("out of memory");
    memcpy(buffer.base, entry->str, entry->len);
    consensus->request = (struct raft_apply){.data = consensus};
    consensus->in_flight = true;
    int status = raft_apply(&consensus->raft, &consensus->request, &buffer, 1, entry_done);
    if (status != 0)
        log_fatal("append to the Raft log: %s", raft_errmsg(&consensus->raft));
}

static void begin_closing(struct consensus *consensus) {
    uv_close((uv_handle_t *)&consensus->wakeup, NULL);
    uv_close((uv_handle_t *)&consensus->poll, NULL);
    raft_close(&consensus->raft, NULL);
}

static void close_if_stopping(struct consensus *consensus) {
    if (!consensus->stopping || consensus->trim.syncing)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->stop_lock);
    begin_closing(consensus);
}

static void on_poll(uv_timer_t *timer) {
    struct consensus *consensus = timer->data;
    if (raft_state(&consensus->raft) != RAFT_LEADER)
        log_fatal("Raft has stopped: %s", raft_errmsg(&consensus->raft));
    trim_poll(&consensus->trim);
    close_if_stopping(consensus);
}

static void on_wakeup(uv_async_t *wakeup) {
    propose(wakeup->data);
    close_if_stopping(wakeup->data);
}

static void *run(void *data) {
    struct consensus *consensus = data;
    uv_run(&consensus->loop, UV_RUN_DEFAULT);
    return NULL;
}

static bool init_io(struct consensus *consensus, struct error *err) {
    struct raft_io *io = &consensus->io;
    consensus->transport = (struct raft_uv_transport){
        .version = 1, .init = transport_init, .listen = transport_listen, .close = transport_close};
    if (raft_uv_init(io, &consensus->loop, consensus->settings.folder, &consensus->transport) != 0)
        return error_set(err, ERR_INTERNAL, "%s", io->errmsg);
    raft_uv_set_segment_size(io, SEGMENT_BYTES);
    raft_uv_set_disk_retry(io, DISK_RETRY_MS);
    /* It would set damaged segments aside, and with them writes that were acknowledged. */
    raft_uv_set_auto_recovery(io, false);
    consensus->tracer = (struct raft_tracer){.version = 2, .emit = trace};
    raft_uv_set_tracer(io, &consensus->tracer);
    consensus->trim = (struct trim){.raft = &consensus->raft,
                                    .applier = consensus->settings.applier,
                                    .loop = &consensus->loop,
                                    .real_put = io->snapshot_put};
    io->snapshot_put = put_snapshot;
    return true;
}

static bool init_raft(struct consensus *consensus, struct error *err) {
    struct raft *raft = &consensus->raft;
    uint64_t id = consensus->settings.node_id;
    g_autofree char *address = g_strdup_printf("%016" PRIx64, id);
    consensus->fsm = (struct raft_fsm){.version = 1,
                                       .data = consensus,
                                       .apply = fsm_apply,
                                       .snapshot = fsm_snapshot,
                                       .restore = fsm_restore};
    if (raft_init(raft, &consensus->io, &consensus->fsm, id, address) != 0)
        return error_set(err, ERR_INTERNAL, "%s", raft_errmsg(raft));
    raft->data = consensus;
    raft_set_snapshot_trailing(raft, TRAILING_ENTRIES);
    /* libraft would refuse entries whenever no spare segment is ready. They wait instead. */
    raft_set_capacity_threshold(raft, 0);
    trim_poll(&consensus->trim);

    uv_async_init(&consensus->loop, &consensus->wakeup, on_wakeup);
    consensus->wakeup.data = consensus;
    uv_timer_init(&consensus->loop, &consensus->poll);
    consensus->poll.data = consensus;
    return true;
}

static bool bootstrap(struct raft *raft, struct error *err) {
    struct raft_configuration members;
    raft_configuration_init(&members);
    int status = raft_configuration_add(&members, raft->id, raft->address, RAFT_VOTER);
    if (status == 0)
        status = raft_bootstrap(raft, &members);
    raft_configuration_close(&members);
    if (status != 0)
        return error_set(err, ERR_INTERNAL, "bootstrap: %s", raft->io->errmsg);
    return true;
}

static bool load_log(struct consensus *consensus, struct error *err) {
    struct raft *raft = &consensus->raft;
    struct progress progress = applier_progress(consensus->settings.applier);
    note_timestamp(consensus, progress.commit_ts, clock_monotonic_ms());
    if (consensus->settings.create && !bootstrap(raft, err))
        return false;
    if (raft_start(raft) != 0) {
        const char *cause = consensus->restore_error.cause;
        return error_set(err, ERR_CORRUPT, "%s", cause[0] ? cause : raft_errmsg(raft));
    }
    /* New entries would get indexes that the state takes for applied, and be skipped. */
    if (raft_last_index(raft) < progress.index)
        return error_set(err, ERR_CORRUPT,
                         "it ends at entry %llu, but the metadata has applied entry %" PRIu64,
                         raft_last_index(raft), progress.index);
    if (raft_last_index(raft) < consensus->settings.witnessed_index)
        return error_set(err, ERR_CORRUPT,
                         "it ends at entry %llu, but the packs have seen entry %" PRIu64
                         ": the metadata is older than the chunks",
                         raft_last_index(raft), consensus->settings.witnessed_index);
    if (raft_state(raft) != RAFT_LEADER)
        return error_set(err, ERR_CORRUPT, "it does not name this node as its one voter");
    return true;
}

static void free_consensus(struct consensus *consensus) {
    if (consensus->io.impl)
        raft_uv_close(&consensus->io);
    uv_loop_close(&consensus->loop);
    g_free(consensus);
}

bool consensus_start(const struct consensus_settings *settings, struct consensus **out,
                     struct error *err) {
    if (settings->create && !folder_create(settings->folder, err))
        return false;
    struct consensus *consensus = g_new0(struct consensus, 1);
    consensus->settings = *settings;
    if (uv_loop_init(&consensus->loop) != 0)
        log_fatal("cannot create an event loop");
    bool initialized = init_io(consensus, err) && init_raft(consensus, err);
    if (initialized && load_log(consensus, err)) {
        uv_timer_start(&consensus->poll, on_poll, POLL_MS, POLL_MS);
        consensus->thread = g_thread_new("raft", run, consensus);
        *out = consensus;
        return true;
    }
    if (initialized) {
        while (consensus->trim.syncing)
            uv_run(&consensus->loop, UV_RUN_ONCE);
        begin_closing(consensus);
        run(consensus);
    }
    free_consensus(consensus);
    return error_wrap(err, "open the Raft log in %s", settings->folder);
}

void consensus_wake(struct consensus *consensus) {
    uv_async_send(&consensus->wakeup);
}

void consensus_stop(struct consensus *consensus) {
    if (!consensus)
        return;
    g_mutex_lock(&consensus->stop_lock);
    consensus->stopping = true;
    consensus_wake(consensus);
    g_mutex_unlock(&consensus->stop_lock);
    g_thread_join(consensus->thread);
    free_consensus(consensus);
}
