#include "gc/client_load.h"

#include "src/base/clock.h"

enum {
    SAMPLE_INTERVAL_MS = 250, /* Longer than from one ping to the next. */
    /* An average over a longer time says little about the present, so the load then counts as high
     * until the next sample. */
    STALE_MS = 2000,
    HIGH_STEPS_PER_SECOND = 100,
};

void client_load_count_step(struct cluster *cluster) {
    peers_raise_gauge(cluster_peers(cluster), GAUGE_CLIENT_STEPS);
}

static uint64_t sum_gauge(struct cluster *cluster, enum gauge gauge) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    uint64_t sum = 0;
    for (size_t i = 0; i < roster->count; i++)
        sum += peers_status(cluster_peers(cluster), roster->members[i].id).gauges[gauge];
    return sum;
}

bool client_load_may_delay(struct client_load *load, struct cluster *cluster) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&load->lock);
    uint64_t elapsed_ms = clock_monotonic_ms() - load->sampled_at_ms;
    if (elapsed_ms < SAMPLE_INTERVAL_MS)
        return load->may_delay;
    uint64_t steps = sum_gauge(cluster, GAUGE_CLIENT_STEPS);
    /* The sum falls when a node restarts. */
    uint64_t new_steps = steps - MIN(load->steps, steps);
    bool is_high =
        elapsed_ms >= STALE_MS || new_steps * SECOND_MS >= HIGH_STEPS_PER_SECOND * elapsed_ms;
    load->may_delay = is_high && sum_gauge(cluster, GAUGE_IS_NEARLY_FULL) == 0;
    load->steps = steps;
    load->sampled_at_ms += elapsed_ms;
    return load->may_delay;
}
