#include "src/projector/webhook_sender.h"

#include "raft/state/feed_reader.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/projector/webhook.h"

enum {
    PAGE_MESSAGES = 256,
    PAGE_BYTES = 256 * KIB,
    COMMIT_INTERVAL_MS = SECOND_MS,
    IDLE_MS = SECOND_MS,
    BACK_OFF_MS_MIN = 250,
    BACK_OFF_MS_MAX = MINUTE_MS,
};

#define UNSCHEDULED UINT64_MAX

enum awaited {
    AWAITED_RECORD,
    AWAITED_TAIL,
    AWAITED_ROWS
};

struct courier {
    struct cluster *cluster;
    struct slice master_key;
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
    bool has_caught_up;   /* A new leader may not have applied the last one's commits yet. */
    /* What was taken last, so that a retry of a commit, or of an atomic batch, repeats nothing. */
    uint64_t partial_position;
    size_t partial_count;
    /* Of a message that has its own schedule. */
    uint64_t failed_position;
    size_t failed_tries;
    uint64_t pause_ms; /* What it says after this round's failure, or UNSCHEDULED. */
};

/* What one round has delivered. */
struct round {
    const struct courier *courier;
    struct feed_mark reached;
    const struct enqueued *given_up; /* The last message, if its schedule has run out. */
};

static void keep_undelivered(struct decision *decision, struct slice scope,
                             const struct enqueued *enqueued) {
    struct slice value =
        kv_record_encode(decision->arena, &(struct kv_record){KV_V8, .data = enqueued->payload});
    for (size_t i = 0; i < enqueued->key_count; i++)
        txn_set(decision->txn,
                kv_entry_key(decision->arena, scope, enqueued->keys_if_undelivered[i]), value);
}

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
    if (stored.position >= round->reached.position)
        return true;
    txn_set(decision->txn, key, feed_mark_encode(decision->arena, &round->reached));
    if (round->given_up)
        keep_undelivered(decision, channel.scope, round->given_up);
    return true;
}

static bool post(struct courier *courier, const struct channel *channel,
                 const struct message *message, struct error *err) {
    if (message->position < courier->partial_position ||
        (message->position == courier->partial_position && message->part < courier->partial_count))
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

/* Returns whether the message is given up. */
static bool follow_schedule(struct courier *courier, const struct message *message,
                            struct round *round) {
    /* What Deno's own server takes an empty schedule for. */
    static const uint64_t usual_ms[] = {100, 1000, 5000, 30000, 60000};
    const struct enqueued *enqueued = message->enqueued;
    if (!enqueued || courier->must_stop)
        return false;
    size_t earlier_tries =
        courier->failed_position == message->position ? courier->failed_tries : 0;
    courier->failed_position = message->position;
    courier->failed_tries = earlier_tries + 1;
    if (earlier_tries <
        (enqueued->back_off_count ? enqueued->back_off_count : G_N_ELEMENTS(usual_ms))) {
        courier->pause_ms =
            (enqueued->back_off_count ? enqueued->back_offs_ms : usual_ms)[earlier_tries];
        return false;
    }
    log_warning(
        "the webhook of the database %s has not taken the message %s, whose schedule has run out",
        courier->name.ptr, message->id.ptr);
    courier->counters->failures++;
    round->given_up = enqueued;
    return true;
}

static bool post_page(struct courier *courier, const struct channel *channel,
                      const struct page *page, struct round *round, struct error *err) {
    uint64_t deadline_ms = clock_monotonic_ms() + COMMIT_INTERVAL_MS;
    for (size_t i = 0; i < page->messages->len && !courier->must_stop && !round->given_up; i++) {
        const struct message *message = page_at(page, i);
        if (!post(courier, channel, message, err) && !follow_schedule(courier, message, round))
            return false;
        if (message != page_last(page) && page_at(page, i + 1)->part)
            continue;
        round->reached = feed_pass(round->reached, message->position, message->stored_bytes);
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
    struct page_query query = {.master_key = courier->master_key,
                               .after_position = delivered->position,
                               .count_max = PAGE_MESSAGES,
                               .bytes_max = PAGE_BYTES};
    return page_read(snapshot, channel, &query, out, err);
}

static bool run_round(struct courier *courier, bool *is_idle, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_PAGE page = {0};
    struct channel channel;
    struct round round = {.courier = courier};
    uint64_t index;
    courier->has_caught_up =
        courier->has_caught_up || cluster_catch_up(courier->cluster, &index, err);
    if (!courier->has_caught_up ||
        !read_page(courier, &arena, &channel, &round.reached, &page, err))
        return false;
    *is_idle = page.count == 0;
    uint64_t start_position = round.reached.position;
    bool is_posted = post_page(courier, &channel, &page, &round, err);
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

static bool has_turn(const struct courier *courier) {
    return !courier->must_stop && cluster_is_leader(courier->cluster);
}

/* New settings end the pause, and new messages do not. */
static void back_off(struct courier *courier, uint64_t record_stamp, const struct error *err) {
    courier->counters->failures++;
    if (courier->back_off_ms == 0 || courier->back_off_ms == BACK_OFF_MS_MAX)
        log_warning("the webhook of the channel %s fails, and is tried again: %s",
                    courier->name.ptr, err->cause);
    courier->back_off_ms = CLAMP(2 * courier->back_off_ms, BACK_OFF_MS_MIN, BACK_OFF_MS_MAX);
    gint64 deadline_us = clock_deadline_us(courier->pause_ms == UNSCHEDULED ? courier->back_off_ms
                                                                            : courier->pause_ms);
    while (has_turn(courier) && read_record_stamp(courier) == record_stamp &&
           g_get_monotonic_time() < deadline_us)
        if (waiter_wait(&courier->waiter, MIN(deadline_us, clock_deadline_us(IDLE_MS))) ==
            WAIT_INTERRUPTED)
            courier->must_stop = true;
}

static void *run(void *data) {
    struct courier *courier = data;
    while (has_turn(courier)) {
        uint64_t record_stamp = read_record_stamp(courier);
        courier->pause_ms = UNSCHEDULED;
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

struct courier *courier_start(const struct objects *objects, const struct channel *channel,
                              struct courier_counters *counters) {
    struct courier *courier = g_new0(struct courier, 1);
    courier->cluster = objects->cluster;
    courier->master_key = objects->master_key;
    courier->counters = counters;
    courier->name = arena_copy(&courier->arena, channel->name);
    courier->generation = channel->record.generation;
    courier->awaited[AWAITED_RECORD] = channel_record_key(&courier->arena, channel->name);
    courier->awaited[AWAITED_TAIL] = key_of(&courier->arena, FAMILY_MESSAGE, channel->scope);
    courier->link.stop = &courier->must_stop;
    waiter_begin(&courier->waiter, cluster_waiters(objects->cluster), courier->awaited,
                 AWAITED_ROWS);
    courier->thread = thread_try_start("courier", run, courier);
    /* One that has ended is started again in the next round. */
    if (!courier->thread)
        courier->has_ended = true;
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
    g_clear_pointer(&courier->thread, g_thread_join);
    waiter_end(&courier->waiter);
    arena_release(&courier->arena);
    g_free(courier);
}
