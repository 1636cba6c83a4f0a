#include "src/peer/outbox.h"

#include "src/base/thread/thread.h"

enum {
    QUEUE_BYTES_MAX = 32 * MIB,
    SEND_PATIENCE_MS = 10000,
};

struct notice {
    enum frame_kind kind;
    size_t len;
    char body[];
};

struct outbox {
    struct peer *peer;
    struct connection *connection; /* Used only by the sender thread. */

    GMutex lock;     /* Guards all below. */
    GThread *sender; /* Started by the first post, or by a later one if that fails. */
    GCond posted;
    GQueue notices;
    size_t bytes;
    bool stopping;
};

/* Waits for notices and takes them all. An empty result tells the thread to stop. */
static GQueue take_all(struct outbox *outbox) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outbox->lock);
    while (!outbox->notices.length && !outbox->stopping)
        g_cond_wait(&outbox->posted, &outbox->lock);
    GQueue taken = outbox->notices;
    g_queue_init(&outbox->notices);
    outbox->bytes = 0;
    return taken;
}

static void hang_up(struct outbox *outbox) {
    if (outbox->connection)
        peer_give_back(outbox->peer, g_steal_pointer(&outbox->connection), false);
}

static bool send_all(struct outbox *outbox, const GQueue *notices, struct error *err) {
    if (outbox->connection && !connection_is_fresh(outbox->connection, PEER_IDLE_MS))
        hang_up(outbox);
    if (!outbox->connection &&
        !peer_take_connection(outbox->peer, CONNECTION_NOTICES, &outbox->connection, err))
        return false;
    connection_set_patience(outbox->connection, SEND_PATIENCE_MS);
    for (const GList *link = notices->head; link; link = link->next) {
        const struct notice *notice = link->data;
        if (!connection_put(outbox->connection, notice->kind, slice_at(notice->body, notice->len),
                            err))
            return false;
    }
    return connection_flush(outbox->connection, err);
}

static void *send_loop(void *data) {
    struct outbox *outbox = data;
    for (GQueue notices; (notices = take_all(outbox)).length;) {
        /* The error is not logged, because the ping thread reports a peer that is down. */
        struct error ignored;
        if (!send_all(outbox, &notices, &ignored))
            hang_up(outbox);
        g_queue_clear_full(&notices, g_free);
    }
    hang_up(outbox);
    return NULL;
}

struct outbox *outbox_new(struct peer *peer) {
    struct outbox *outbox = g_new0(struct outbox, 1);
    outbox->peer = peer;
    return outbox;
}

void outbox_free(struct outbox *outbox) {
    g_mutex_lock(&outbox->lock);
    outbox->stopping = true;
    g_cond_signal(&outbox->posted);
    g_mutex_unlock(&outbox->lock);
    if (outbox->sender)
        g_thread_join(outbox->sender);
    g_free(outbox);
}

bool outbox_post(struct outbox *outbox, enum frame_kind kind, struct slice body) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outbox->lock);
    if (!peer_is_up(outbox->peer) || outbox->bytes >= QUEUE_BYTES_MAX)
        return false;
    if (!outbox->sender && !(outbox->sender = thread_try_start("notices", send_loop, outbox)))
        return false;
    struct notice *notice = g_malloc(sizeof *notice + body.len);
    notice->kind = kind;
    notice->len = body.len;
    memcpy(notice->body, body.ptr, body.len);
    g_queue_push_tail(&outbox->notices, notice);
    outbox->bytes += sizeof *notice + body.len;
    g_cond_signal(&outbox->posted);
    return true;
}
