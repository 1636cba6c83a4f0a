#include "raft/trim.h"

#include <inttypes.h>

#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    /* libraft keeps the log since the last snapshot in memory too. */
    MAX_ENTRIES = 8192,
    MAX_BYTES = 16 * MIB,
    /* A quiet node gives a smaller log back after a while. */
    QUIET_BYTES = 256 * KIB,
    QUIET_MS = 5000,
    MARKER_SIZE = 8,
};

void trim_note_entry(struct trim *trim, uint64_t index, size_t bytes) {
    trim->last_index = index;
    trim->entries++;
    trim->bytes += bytes;
    trim_poll(trim);
}

void trim_poll(struct trim *trim) {
    bool large = trim->entries >= MAX_ENTRIES || trim->bytes >= MAX_BYTES;
    bool old = trim->bytes >= QUIET_BYTES && clock_monotonic_ms() - trim->marked_at_ms >= QUIET_MS;
    /* libraft's own threshold counts entries alone, so it serves as a switch. */
    raft_set_snapshot_threshold(trim->raft, large || old ? 1 : UINT_MAX);
}

int trim_take_marker(struct trim *trim, struct raft_buffer *buffers[], unsigned *count) {
    struct raft_buffer *marker = raft_malloc(sizeof *marker);
    void *bytes = raft_malloc(MARKER_SIZE);
    if (!marker || !bytes)
        log_fatal("out of memory");
    codec_store(bytes, trim->last_index, MARKER_SIZE);
    *marker = (struct raft_buffer){bytes, MARKER_SIZE};
    *buffers = marker;
    *count = 1;

    trim->marker_index = trim->last_index;
    trim->entries = 0;
    trim->bytes = 0;
    trim->marked_at_ms = clock_monotonic_ms();
    trim_poll(trim);
    return 0;
}

static void sync_state(uv_work_t *work) {
    struct trim *trim = work->data;
    applier_sync(trim->applier, trim->marker_index);
}

static void marker_stored(struct raft_io_snapshot_put *request, int status) {
    struct trim *trim = request->data;
    if (status != 0 && status != RAFT_CANCELED)
        log_fatal("store a Raft snapshot: %s", raft_strerror(status));
    g_free(request);
    trim->done(trim->request, status);
}

static void store_marker(uv_work_t *work, int status) {
    struct trim *trim = work->data;
    g_assert(status == 0);
    trim->syncing = false;
    struct raft_io_snapshot_put *request = g_new0(struct raft_io_snapshot_put, 1);
    request->data = trim;
    status = trim->real_put(trim->raft->io, trim->trailing, request, trim->snapshot, marker_stored);
    if (status != 0)
        log_fatal("store a Raft snapshot: %s", raft_strerror(status));
}

/* Answering RAFT_BUSY until the apply thread has caught up would starve under load, and waiting
 * for it would block the loop. So the marker is taken at once, and only its storing waits. */
int trim_put_marker(struct trim *trim, unsigned trailing, struct raft_io_snapshot_put *request,
                    const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done) {
    trim->trailing = trailing;
    trim->request = request;
    trim->snapshot = snapshot;
    trim->done = done;
    trim->syncing = true;
    trim->work.data = trim;
    int status = uv_queue_work(trim->loop, &trim->work, sync_state, store_marker);
    g_assert(status == 0);
    return 0;
}

bool trim_restore_marker(struct trim *trim, struct slice marker, struct error *err) {
    struct cursor cursor = {.rest = marker};
    trim->last_index = cursor_fixed(&cursor, MARKER_SIZE);
    uint64_t applied = applier_progress(trim->applier).index;
    if (!cursor_done(&cursor))
        return error_set(err, ERR_CORRUPT, "the Raft snapshot is damaged or of a newer format");
    if (applied < trim->last_index)
        return error_set(err, ERR_CORRUPT,
                         "the metadata ends at entry %" PRIu64
                         ", but the log starts after %" PRIu64,
                         applied, trim->last_index);
    return true;
}
