#include "raft/proposals.h"

#include <errno.h>

#include "src/base/random.h"

enum {
    /* An entry closes once it reaches either. */
    ENTRY_BYTES = 512 * KIB,
    ENTRY_TXNS = 4096,
};
G_STATIC_ASSERT(ENTRY_TXNS <= 1 << STAMP_POSITION_BITS);

struct proposals {
    uint64_t origin;
    GMutex lock;
    uint64_t last_sequence;
    GQueue unsent;
    GHashTable *unresolved; /* By sequence. */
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
        proposal->unsent_link = (GList){.data = proposal};
        proposal->sent = false;
        sem_init(&proposal->resolved, 0, 0);
        g_queue_push_tail_link(&proposals->unsent, &proposal->unsent_link);
        g_hash_table_insert(proposals->unresolved, &proposal->sequence, proposal);
    }
}

/* False if the outcome arrived after all. */
static bool withdraw(struct proposals *proposals, struct proposal *proposal) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    if (!proposal->sent)
        g_queue_unlink(&proposals->unsent, &proposal->unsent_link);
    return g_hash_table_remove(proposals->unresolved, &proposal->sequence);
}

bool proposals_wait(struct proposals *proposals, struct proposal *proposal, gint64 deadline_us) {
    struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
    int status;
    do
        status = sem_clockwait(&proposal->resolved, CLOCK_MONOTONIC, &deadline);
    while (status != 0 && errno == EINTR);
    bool resolved = status == 0 || !withdraw(proposals, proposal);
    sem_destroy(&proposal->resolved);
    return resolved;
}

size_t proposals_pack(struct proposals *proposals, GString *entry) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    size_t count = 0;
    for (; proposals->unsent.length && count < ENTRY_TXNS && entry->len < ENTRY_BYTES; count++) {
        struct proposal *proposal = g_queue_pop_head_link(&proposals->unsent)->data;
        proposal->sent = true;
        entry_add(entry, (struct txn_id){proposals->origin, proposal->sequence}, proposal->txn);
    }
    return count;
}

void proposals_resolve(struct proposals *proposals, struct txn_id id, struct outcome outcome) {
    if (id.origin != proposals->origin)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proposals->lock);
    struct proposal *proposal = g_hash_table_lookup(proposals->unresolved, &id.sequence);
    if (!proposal)
        return;
    g_hash_table_remove(proposals->unresolved, &id.sequence);
    proposal->outcome = outcome;
    sem_post(&proposal->resolved);
}
