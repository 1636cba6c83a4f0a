#include "src/replication/claims.h"

#include "keys/records/remote/receipts.h"
#include "src/base/clock.h"

enum {
    PATIENCE_MS = 500
};

/* One common chunk, such as a run of zeros, is no reason to wait. */
static bool is_similar(const struct version_claim *claim, const struct version_claim *other) {
    size_t shared = 0;
    for (size_t i = 0; i < features_count(claim->features); i++)
        for (size_t j = 0; j < features_count(other->features); j++)
            shared += feature_at(claim->features, i) == feature_at(other->features, j);
    return 3 * shared >= features_count(claim->features) &&
           slice_equal(claim->bucket_scope, other->bucket_scope);
}

static bool has_rival(const struct claims *claims, const struct version_claim *claim) {
    for (const GList *link = claims->held.head; link; link = link->next)
        if (is_similar(claim, link->data))
            return true;
    return false;
}

bool claim_take(struct claims *claims, struct version_claim *claim) {
    if (!claim->features.len)
        return true;
    gint64 deadline_us = clock_deadline_us(PATIENCE_MS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&claims->lock);
    while (has_rival(claims, claim))
        if (!g_cond_wait_until(&claims->released, &claims->lock, deadline_us))
            return false;
    claim->claims = claims;
    claim->link.data = claim;
    g_queue_push_tail_link(&claims->held, &claim->link);
    return true;
}

void claim_release(struct version_claim *claim) {
    struct claims *claims = g_steal_pointer(&claim->claims);
    if (!claims)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&claims->lock);
    g_queue_unlink(&claims->held, &claim->link);
    g_cond_broadcast(&claims->released);
}
