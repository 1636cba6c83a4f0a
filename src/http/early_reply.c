#include "src/http/early_reply.h"

#include "src/base/clock.h"
#include "src/base/thread/thread.h"

struct early_reply {
    struct exchange *exchange;
    const struct front_end *front_end;
    GThread *thread;

    GMutex lock;
    GCond changed;
    bool is_done;
    /* These three are set once. The fields' text is in the request's arena, and never moves. */
    GArray *headers; /* NULL until an early reply is allowed. */
    gint64 due_us;
    struct slice opening;

    size_t sent_bytes; /* How much of the real body is sent, counting the opening. */
};

static void finish_or_refuse(struct exchange *exchange, const struct front_end *front_end) {
    struct error err;
    if (!front_end->finish(exchange, &err))
        exchange_refuse(exchange, front_end, &err);
}

static void *run_finish(void *data) {
    struct early_reply *early = data;
    finish_or_refuse(early->exchange, early->front_end);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&early->lock);
    early->is_done = true;
    g_cond_signal(&early->changed);
    return NULL;
}

void early_reply_allow(struct exchange *exchange, uint64_t after_ms, const char *opening) {
    struct early_reply *early = exchange->early_reply;
    if (!early)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&early->lock);
    g_assert(!early->headers);
    early->headers = g_array_copy(exchange->reply.headers);
    early->due_us = clock_deadline_us(after_ms);
    early->opening = slice_of(opening);
    g_cond_signal(&early->changed);
}

/* Waits until the early reply is due. Returns false if `finish` returns first. */
static bool wait_until_due(struct early_reply *early) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&early->lock);
    while (!early->is_done && !early->headers)
        g_cond_wait(&early->changed, &early->lock);
    while (!early->is_done && g_cond_wait_until(&early->changed, &early->lock, early->due_us))
        continue;
    return !early->is_done;
}

struct early_reply *early_reply_finish(struct exchange *exchange,
                                       const struct front_end *front_end) {
    if (!exchange->may_be_slow) {
        finish_or_refuse(exchange, front_end);
        return NULL;
    }
    struct early_reply *early = g_new0(struct early_reply, 1);
    early->exchange = exchange;
    early->front_end = front_end;
    exchange->early_reply = early;
    early->thread = thread_try_start("slow-request", run_finish, early);
    /* If no thread can be started, the request is still served, but gets no early reply. */
    if (!early->thread)
        run_finish(early);
    if (wait_until_due(early))
        return early;
    early_reply_free(early);
    return NULL;
}

void early_reply_free(struct early_reply *early) {
    if (!early)
        return;
    if (early->thread)
        g_thread_join(early->thread);
    early->exchange->early_reply = NULL;
    if (early->headers)
        g_array_unref(early->headers);
    g_cond_clear(&early->changed);
    g_mutex_clear(&early->lock);
    g_free(early);
}

const GArray *early_reply_headers(const struct early_reply *early) {
    return early->headers;
}

static bool ends_within_interval(struct early_reply *early) {
    gint64 deadline_us = clock_deadline_us(EARLY_REPLY_INTERVAL_MS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&early->lock);
    while (!early->is_done && g_cond_wait_until(&early->changed, &early->lock, deadline_us))
        continue;
    return early->is_done;
}

size_t early_reply_read(struct early_reply *early, char *out, size_t room) {
    struct slice source = early->opening;
    if (early->sent_bytes >= source.len) {
        if (!ends_within_interval(early)) {
            out[0] = ' ';
            return 1;
        }
        source = slice_of_string(early->exchange->reply.body);
        g_assert(slice_starts_with(source, early->opening));
    }
    struct slice piece = slice_head(slice_skip(source, early->sent_bytes), room);
    memcpy(out, piece.ptr, piece.len);
    early->sent_bytes += piece.len;
    return piece.len;
}
