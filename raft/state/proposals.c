#include "raft/state/proposals.h"

#include "src/base/random.h"
#include "src/base/thread/wakeup.h"

struct proposals {
    uint64_t origin;
    GMutex lock;
    uint64_t last_sequence;
    GQueue unsent;
    GQueue sent;            /* In order of term. */
    GHashTable *unresolved; /* The sent and the unsent, by sequence. */
};

struct proposals *proposals_new(void) {
    struct proposals *proposals = g_new0(struct proposals, 1);
    proposals->origin = random_id();
    proposals->unresolved = g_hash_table_new(g_int64_hash, g_int64_equal);
    return proposals;
}

void proposals_free(struct proposals *proposals) {
    g_hash_table_unref(proposals->unresolved);
    g_free(proposals);
}

void proposals_submit(struct proposals *proposals, struct proposal *list, size_t count) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    for (struct proposal *proposal = list; proposal < list + count; proposal++) {
        proposal->sequence = ++proposals->last_sequence;
        proposal->link = (GList){.data = proposal};
        proposal->term = 0;
        proposal->is_known = false;
        sem_init(&proposal->ended, 0, 0);
        g_queue_push_tail_link(&proposals->unsent, &proposal->link);
        g_hash_table_insert(proposals->unresolved, &proposal->sequence, proposal);
    }
}

/* Wakes the waiting thread, which may then free the proposal at once. */
static void end_locked(struct proposals *proposals, struct proposal *proposal) {
    if (!g_hash_table_remove(proposals->unresolved, &proposal->sequence))
        return;
    g_queue_unlink(proposal->term ? &proposals->sent : &proposals->unsent, &proposal->link);
    sem_post(&proposal->ended);
}

bool proposals_wait(struct proposals *proposals, struct proposal *proposal, gint64 deadline_us) {
    if (!wakeup_await_until(&proposal->ended, deadline_us)) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
        end_locked(proposals, proposal);
    }
    sem_destroy(&proposal->ended);
    return proposal->is_known;
}

/* Encodes the oldest unsent proposals into `batch`, and returns how many. */
static size_t pack_batch(const struct proposals *proposals, GString *batch) {
    size_t count = 0;
    for (const GList *link = proposals->unsent.head;
         link && count < BATCH_TXNS_MAX && batch->len < BATCH_BYTES_FULL; link = link->next) {
        const struct proposal *proposal = link->data;
        entry_add(batch, (struct txn_id){proposals->origin, proposal->sequence}, proposal->txn);
        count++;
    }
    return count;
}

void proposals_send(struct proposals *proposals, uint64_t term, batch_sender *send, void *context) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    while (proposals->unsent.length) {
        g_autoptr(GString) batch = g_string_new(NULL);
        size_t count = pack_batch(proposals, batch);
        if (!send(context, slice_of_string(batch)))
            return;
        for (size_t i = 0; i < count; i++) {
            GList *link = g_queue_pop_head_link(&proposals->unsent);
            ((struct proposal *)link->data)->term = term;
            g_queue_push_tail_link(&proposals->sent, link);
        }
    }
}

void proposals_resolve(struct proposals *proposals, struct txn_id id, struct outcome outcome) {
    if (id.origin != proposals->origin)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    struct proposal *proposal = g_hash_table_lookup(proposals->unresolved, &id.sequence);
    if (!proposal)
        return;
    proposal->outcome = outcome;
    proposal->is_known = true;
    end_locked(proposals, proposal);
}

void proposals_note_term(struct proposals *proposals, uint64_t term) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    for (struct proposal *oldest;
         (oldest = g_queue_peek_head(&proposals->sent)) && oldest->term < term;) {
        oldest->term = 0;
        g_queue_push_tail_link(&proposals->unsent, g_queue_pop_head_link(&proposals->sent));
    }
}

void proposals_abandon(struct proposals *proposals, bool unsent_too) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    while (proposals->sent.length)
        end_locked(proposals, g_queue_peek_head(&proposals->sent));
    while (unsent_too && proposals->unsent.length)
        end_locked(proposals, g_queue_peek_head(&proposals->unsent));
}
