#include "src/projector/courier.h"

#include "raft/feed_reader.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/projector/webhook.h"

enum {
    PAGE_MESSAGES = 256,
    PAGE_BYTES = 256 * KIB,
    COMMIT_INTERVAL_MS = SECOND_MS,
    IDLE_MS = SECOND_MS,
    BACK_OFF_MS_MIN = 250,
    BACK_OFF_MS_MAX = MINUTE_MS,
};

enum awaited {
    AWAITED_RECORD,
    AWAITED_TAIL,
    AWAITED_ROWS
};

struct courier {
    struct cluster *cluster;
    struct courier_counters *counters;
    struct arena arena;
    struct slice name;
    uint64_t generation;
    struct slice awaited[AWAITED_ROWS];
    struct waiter waiter;
    struct webhook_link link;
    GThread *thread;
    atomic_bool must_stop;
    atomic_bool has_ended;

    uint64_t back_off_ms; /* 0 while posts succeed. */
    /* The parts of an atomic batch that were taken, so that a retry need not repeat them. */
    uint64_t partial_position;
    size_t partial_count;
};

/* What one round has delivered. */
struct round {
    const struct courier *courier;
    struct feed_mark reached;
};

static bool decide_commit(struct decision *decision, void *context, struct error *err) {
    const struct round *round = context;
    struct channel channel;
    if (!channel_require(decision, round->courier->name, round->courier->generation, &channel, err))
        return false;
    struct slice key = key_of(decision->arena, FAMILY_DELIVERY, channel.scope);
    struct row row;
    struct feed_mark stored;
    if (!decision_read(decision, key, &row, err) || !feed_mark_decode(row.value, &stored, err))
        return false;
    if (stored.position < round->reached.position)
        txn_set(decision->txn, key, feed_mark_encode(decision->arena, &round->reached));
    return true;
}

static bool post(struct courier *courier, const struct channel *channel,
                 const struct message *message, struct error *err) {
    if (message->position == courier->partial_position && message->part < courier->partial_count)
        return true;
    if (!webhook_post(&courier->link, channel, message, err))
        return false;
    courier->partial_position = message->position;
    courier->partial_count = message->part + 1;
    courier->counters->deliveries++;
    if (courier->back_off_ms)
        log_info("the webhook of the channel %s takes messages again", courier->name.ptr);
    courier->back_off_ms = 0;
    return true;
}

static bool post_page(struct courier *courier, const struct channel *channel,
                      const struct page *page, struct feed_mark *reached, struct error *err) {
    uint64_t deadline_ms = clock_monotonic_ms() + COMMIT_INTERVAL_MS;
    for (size_t i = 0; i < page->messages->len && !courier->must_stop; i++) {
        const struct message *message = page_at(page, i);
        if (!post(courier, channel, message, err))
            return false;
        if (message != page_last(page) && page_at(page, i + 1)->part)
            continue;
        *reached = feed_pass(*reached, message->position, message->stored_bytes);
        if (clock_monotonic_ms() >= deadline_ms)
            break;
    }
    return true;
}

static bool read_page(const struct courier *courier, struct arena *arena, struct channel *channel,
                      struct feed_mark *delivered, struct page *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(courier->cluster);
    if (!channel_find(snapshot, courier->name, courier->generation, arena, channel, err))
        return false;
    if (!channel->record.webhook_url.len)
        return error_code(err, ERR_NO_SUCH_CHANNEL);
    if (!channel_read_delivered(snapshot, channel, delivered, err))
        return false;
    struct page_query query = {
        .after_position = delivered->position, .count_max = PAGE_MESSAGES, .bytes_max = PAGE_BYTES};
    return page_read(snapshot, channel, &query, out, err);
}

static bool run_round(struct courier *courier, bool *is_idle, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_PAGE page = {0};
    struct channel channel;
    struct round round = {.courier = courier};
    if (!read_page(courier, &arena, &channel, &round.reached, &page, err))
        return false;
    *is_idle = page.count == 0;
    uint64_t start_position = round.reached.position;
    bool is_posted = post_page(courier, &channel, &page, &round.reached, err);
    if (round.reached.position != start_position &&
        !cluster_transact(courier->cluster, decide_commit, &round, err))
        return false;
    return is_posted;
}

static uint64_t read_record_stamp(const struct courier *courier) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct error ignored;
    return row_get(store_latest(cluster_store(courier->cluster)), courier->awaited[AWAITED_RECORD],
                   &arena, &row, &ignored)
               ? row.stamp
               : STAMP_ABSENT;
}

/* New settings end the pause, and new messages do not. */
static void back_off(struct courier *courier, uint64_t record_stamp, const struct error *err) {
    courier->counters->failures++;
    if (courier->back_off_ms == 0 || courier->back_off_ms == BACK_OFF_MS_MAX)
        log_warning("the webhook of the channel %s fails, and is tried again: %s",
                    courier->name.ptr, err->cause);
    courier->back_off_ms = CLAMP(2 * courier->back_off_ms, BACK_OFF_MS_MIN, BACK_OFF_MS_MAX);
    gint64 deadline_us = clock_deadline_us(courier->back_off_ms);
    while (!courier->must_stop && read_record_stamp(courier) == record_stamp &&
           g_get_monotonic_time() < deadline_us)
        if (waiter_wait(&courier->waiter, deadline_us) == WAIT_INTERRUPTED)
            courier->must_stop = true;
}

static void *run(void *data) {
    struct courier *courier = data;
    while (!courier->must_stop && cluster_is_leader(courier->cluster)) {
        uint64_t record_stamp = read_record_stamp(courier);
        bool is_idle = false;
        struct error err;
        if (run_round(courier, &is_idle, &err)) {
            if (is_idle &&
                waiter_wait(&courier->waiter, clock_deadline_us(IDLE_MS)) == WAIT_INTERRUPTED)
                break;
        } else if (err.code == ERR_NO_SUCH_CHANNEL || courier->must_stop) {
            break;
        } else {
            back_off(courier, record_stamp, &err);
        }
    }
    webhook_link_close(&courier->link);
    courier->has_ended = true;
    return NULL;
}

struct courier *courier_start(struct cluster *cluster, const struct channel *channel,
                              struct courier_counters *counters) {
    struct courier *courier = g_new0(struct courier, 1);
    courier->cluster = cluster;
    courier->counters = counters;
    courier->name = arena_copy(&courier->arena, channel->name);
    courier->generation = channel->record.generation;
    courier->awaited[AWAITED_RECORD] = channel_record_key(&courier->arena, channel->name);
    courier->awaited[AWAITED_TAIL] = key_of(&courier->arena, FAMILY_MESSAGE, channel->scope);
    courier->link.stop = &courier->must_stop;
    waiter_begin(&courier->waiter, cluster_waiters(cluster), courier->awaited, AWAITED_ROWS);
    courier->thread = g_thread_new("courier", run, courier);
    return courier;
}

bool courier_serves(const struct courier *courier, const struct channel *channel) {
    return courier->generation == channel->record.generation &&
           slice_equal(courier->name, channel->name);
}

bool courier_has_ended(const struct courier *courier) {
    return courier->has_ended;
}

void courier_interrupt(struct courier *courier) {
    courier->must_stop = true;
    waiter_wake(&courier->waiter);
}

void courier_free(struct courier *courier) {
    courier_interrupt(courier);
    g_thread_join(courier->thread);
    waiter_end(&courier->waiter);
    arena_release(&courier->arena);
    g_free(courier);
}
