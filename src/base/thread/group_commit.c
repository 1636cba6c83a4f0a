#include "src/base/thread/group_commit.h"

#include "src/base/clock.h"
#include "src/base/thread/wakeup.h"

struct waiter {
    GList link;
    void *job;
    size_t weight;
    bool is_queued;
    bool has_run;
    sem_t turn; /* Posted when its job has run, or when it is to lead. */
};

static struct waiter *dequeue_locked(struct group_commit *queue, struct waiter *waiter) {
    g_queue_unlink(&queue->waiting, &waiter->link);
    waiter->is_queued = false;
    return waiter;
}

/* Returns false if the waiter was not queued, because it may lead at once. */
static bool enqueue(struct group_commit *queue, const struct group_rules *rules,
                    struct waiter *waiter) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    waiter->is_queued = queue->leaders >= rules->leaders_max;
    if (waiter->is_queued)
        g_queue_push_tail_link(&queue->waiting, &waiter->link);
    else
        queue->leaders++;
    return waiter->is_queued;
}

/* Makes the waiter a leader, even beyond leaders_max. Returns false if a leader has dequeued it
 * meanwhile. */
static bool force_lead(struct group_commit *queue, struct waiter *waiter) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (!waiter->is_queued)
        return false;
    dequeue_locked(queue, waiter);
    queue->leaders++;
    return true;
}

static void await_turn(struct group_commit *queue, const struct group_rules *rules,
                       struct waiter *waiter) {
    if (rules->patience_ms &&
        (wakeup_await_until(&waiter->turn, clock_deadline_us(rules->patience_ms)) ||
         force_lead(queue, waiter)))
        return;
    wakeup_await(&waiter->turn);
}

static void take_followers(struct group_commit *queue, size_t room, GQueue *followers) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    for (struct waiter *next;
         (next = g_queue_peek_head(&queue->waiting)) && next->weight <= room;) {
        room -= next->weight;
        g_queue_push_tail_link(followers, &dequeue_locked(queue, next)->link);
    }
}

static void hand_over_lead(struct group_commit *queue, const struct group_rules *rules) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    struct waiter *next = g_queue_peek_head(&queue->waiting);
    if (next && queue->leaders <= rules->leaders_max)
        sem_post(&dequeue_locked(queue, next)->turn);
    else
        queue->leaders--;
}

static void lead(struct group_commit *queue, const struct group_rules *rules, void *context,
                 const struct waiter *own) {
    GQueue followers = G_QUEUE_INIT;
    take_followers(queue, rules->weight_max - MIN(own->weight, rules->weight_max), &followers);
    g_autofree void **jobs = g_new(void *, 1 + followers.length);
    size_t count = 0;
    jobs[count++] = own->job;
    for (const GList *link = followers.head; link; link = link->next)
        jobs[count++] = ((struct waiter *)link->data)->job;
    rules->run(context, jobs, count);
    hand_over_lead(queue, rules);
    while (followers.length) {
        struct waiter *follower = g_queue_pop_head_link(&followers)->data;
        follower->has_run = true;
        sem_post(&follower->turn);
    }
}

void group_commit_run(struct group_commit *queue, const struct group_rules *rules, void *context,
                      void *job, size_t weight) {
    struct waiter waiter = {.link.data = &waiter, .job = job, .weight = weight};
    sem_init(&waiter.turn, 0, 0);
    if (enqueue(queue, rules, &waiter))
        await_turn(queue, rules, &waiter);
    if (!waiter.has_run)
        lead(queue, rules, context, &waiter);
    sem_destroy(&waiter.turn);
}
