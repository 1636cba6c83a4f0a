#include "src/projector/webhook_sender.h"

#include "raft/state/feed_reader.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/object/crypto/secret.h"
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

struct webhook_sender {
    struct cluster *cluster;
    struct vault *vault;
    struct webhook_sender_counters *counters;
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
    bool has_caught_up;   /* A new leader may not have applied its predecessor's commits yet. */
    /* The last message that the webhook accepted, and how many of its parts. A retry after a failed
     * commit, or within an atomic batch, skips what was accepted. */
    uint64_t accepted_position;
    size_t accepted_parts;
    /* The last failed message that has its own retry schedule, as one enqueued by KV does. */
    uint64_t failed_position;
    size_t failed_tries;
    uint64_t pause_ms; /* The schedule's wait after this round's failure, or UNSCHEDULED. */
};

/* What one round has delivered. A round posts up to one page, and commits its progress. */
struct round {
    const struct webhook_sender *sender;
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
    if (!channel_require(decision, round->sender->name, round->sender->generation, &channel, err))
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

static bool post(struct webhook_sender *sender, const struct channel *channel,
                 const struct message *message, struct error *err) {
    if (message->position < sender->accepted_position ||
        (message->position == sender->accepted_position && message->part < sender->accepted_parts))
        return true;
    if (!webhook_post(&sender->link, channel, message, err))
        return false;
    sender->accepted_position = message->position;
    sender->accepted_parts = message->part + 1;
    sender->counters->deliveries++;
    if (sender->back_off_ms)
        log_info("the webhook of the channel %s takes messages again", sender->name.ptr);
    sender->back_off_ms = 0;
    return true;
}

/* After a failed post, sets the wait that the message's own retry schedule asks for, if it has a
 * schedule. Returns true if the schedule has run out and the message is given up. */
static bool follow_schedule(struct webhook_sender *sender, const struct message *message,
                            struct round *round) {
    /* The schedule that Deno's own server uses in place of an empty one. */
    static const uint64_t default_ms[] = {100, 1000, 5000, 30000, 60000};
    const struct enqueued *enqueued = message->enqueued;
    if (!enqueued || sender->must_stop)
        return false;
    size_t earlier_tries = sender->failed_position == message->position ? sender->failed_tries : 0;
    sender->failed_position = message->position;
    sender->failed_tries = earlier_tries + 1;
    if (earlier_tries <
        (enqueued->back_off_count ? enqueued->back_off_count : G_N_ELEMENTS(default_ms))) {
        sender->pause_ms =
            (enqueued->back_off_count ? enqueued->back_offs_ms : default_ms)[earlier_tries];
        return false;
    }
    log_warning(
        "the webhook of the database %s has not taken the message %s, whose schedule has run out",
        sender->name.ptr, message->id.ptr);
    sender->counters->failures++;
    round->given_up = enqueued;
    return true;
}

static bool post_page(struct webhook_sender *sender, const struct channel *channel,
                      const struct page *page, struct round *round, struct error *err) {
    uint64_t deadline_ms = clock_monotonic_ms() + COMMIT_INTERVAL_MS;
    for (size_t i = 0; i < page->messages->len && !sender->must_stop && !round->given_up; i++) {
        const struct message *message = page_at(page, i);
        if (!post(sender, channel, message, err) && !follow_schedule(sender, message, round))
            return false;
        if (message != page_last(page) && page_at(page, i + 1)->part)
            continue;
        round->reached =
            feed_mark_advance(round->reached, message->position, message->stored_bytes);
        if (clock_monotonic_ms() >= deadline_ms)
            break;
    }
    return true;
}

static bool read_page(const struct webhook_sender *sender, struct arena *arena,
                      struct channel *channel, struct feed_mark *delivered, struct page *out,
                      struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(sender->cluster);
    if (!channel_find(snapshot, sender->name, sender->generation, arena, channel, err))
        return false;
    if (!channel->record.webhook_url.len)
        return error_code(err, ERR_NO_SUCH_CHANNEL);
    struct channel_record *record = &channel->record;
    if (!secret_open(sender->vault, record->webhook_url, arena, &record->webhook_url, err) ||
        !secret_open(sender->vault, record->webhook_key, arena, &record->webhook_key, err) ||
        !channel_read_delivered(snapshot, channel, delivered, err))
        return false;
    struct page_query query = {.vault = sender->vault,
                               .after_position = delivered->position,
                               .count_max = PAGE_MESSAGES,
                               .bytes_max = PAGE_BYTES};
    return page_read(snapshot, channel, &query, out, err);
}

static bool run_round(struct webhook_sender *sender, bool *is_idle, struct error *err) {
    AUTO_ARENA arena = {0};
    AUTO_PAGE page = {0};
    struct channel channel;
    struct round round = {.sender = sender};
    uint64_t index;
    sender->has_caught_up = sender->has_caught_up || cluster_catch_up(sender->cluster, &index, err);
    if (!sender->has_caught_up || !read_page(sender, &arena, &channel, &round.reached, &page, err))
        return false;
    *is_idle = page.count == 0;
    uint64_t start_position = round.reached.position;
    bool is_posted = post_page(sender, &channel, &page, &round, err);
    if (round.reached.position != start_position &&
        !cluster_transact(sender->cluster, decide_commit, &round, err))
        return false;
    return is_posted;
}

static uint64_t read_record_versionstamp(const struct webhook_sender *sender) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct error ignored;
    return row_get(store_latest(cluster_store(sender->cluster)), sender->awaited[AWAITED_RECORD],
                   &arena, &row, &ignored)
               ? row.versionstamp
               : VERSIONSTAMP_ABSENT;
}

static bool should_run(const struct webhook_sender *sender) {
    return !sender->must_stop && cluster_is_leader(sender->cluster);
}

/* Waits before the next try. A change to the channel's settings ends the wait early, but a new
 * message does not. */
static void back_off(struct webhook_sender *sender, uint64_t record_versionstamp,
                     const struct error *err) {
    sender->counters->failures++;
    if (sender->back_off_ms == 0 || sender->back_off_ms == BACK_OFF_MS_MAX)
        log_warning("the webhook of the channel %s fails, and is tried again: %s", sender->name.ptr,
                    err->cause);
    sender->back_off_ms = CLAMP(2 * sender->back_off_ms, BACK_OFF_MS_MIN, BACK_OFF_MS_MAX);
    gint64 deadline_us =
        clock_deadline_us(sender->pause_ms == UNSCHEDULED ? sender->back_off_ms : sender->pause_ms);
    while (should_run(sender) && read_record_versionstamp(sender) == record_versionstamp &&
           g_get_monotonic_time() < deadline_us)
        if (waiter_wait(&sender->waiter, MIN(deadline_us, clock_deadline_us(IDLE_MS))) ==
            WAIT_INTERRUPTED)
            sender->must_stop = true;
}

static void *run(void *data) {
    struct webhook_sender *sender = data;
    while (should_run(sender)) {
        uint64_t record_versionstamp = read_record_versionstamp(sender);
        sender->pause_ms = UNSCHEDULED;
        bool is_idle = false;
        struct error err;
        if (run_round(sender, &is_idle, &err)) {
            if (is_idle &&
                waiter_wait(&sender->waiter, clock_deadline_us(IDLE_MS)) == WAIT_INTERRUPTED)
                break;
        } else if (err.code == ERR_NO_SUCH_CHANNEL || sender->must_stop) {
            break;
        } else {
            back_off(sender, record_versionstamp, &err);
        }
    }
    webhook_link_close(&sender->link);
    sender->has_ended = true;
    return NULL;
}

struct webhook_sender *webhook_sender_start(const struct objects *objects,
                                            const struct channel *channel,
                                            struct webhook_sender_counters *counters) {
    struct webhook_sender *sender = g_new0(struct webhook_sender, 1);
    sender->cluster = objects->cluster;
    sender->vault = objects->vault;
    sender->counters = counters;
    sender->name = arena_copy(&sender->arena, channel->name);
    sender->generation = channel->record.generation;
    sender->awaited[AWAITED_RECORD] = channel_record_key(&sender->arena, channel->name);
    sender->awaited[AWAITED_TAIL] = key_of(&sender->arena, FAMILY_MESSAGE, channel->scope);
    sender->link.stop = &sender->must_stop;
    waiter_begin(&sender->waiter, cluster_waiters(objects->cluster), sender->awaited, AWAITED_ROWS);
    sender->thread = thread_try_start("webhook", run, sender);
    /* The dispatcher replaces a sender that has ended, so the start is tried again. */
    if (!sender->thread)
        sender->has_ended = true;
    return sender;
}

bool webhook_sender_serves(const struct webhook_sender *sender, const struct channel *channel) {
    return sender->generation == channel->record.generation &&
           slice_equal(sender->name, channel->name);
}

bool webhook_sender_has_ended(const struct webhook_sender *sender) {
    return sender->has_ended;
}

void webhook_sender_interrupt(struct webhook_sender *sender) {
    sender->must_stop = true;
    waiter_wake(&sender->waiter);
}

void webhook_sender_free(struct webhook_sender *sender) {
    webhook_sender_interrupt(sender);
    g_clear_pointer(&sender->thread, g_thread_join);
    waiter_end(&sender->waiter);
    arena_release(&sender->arena);
    g_free(sender);
}
