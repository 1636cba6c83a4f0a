/* lone_check.h spares a lone node the scan of every count after a start. Such a node has nowhere to
 * fetch a chunk from, so the scan only finds losses, and the index records those that it knows of.
 *
 * Invariants: The scan is left out only while the last one found nothing, is less than an interval
 * ago, and nothing has been damaged, missed or asked for since.
 *
 * Threads: Only one thread on a node may repair at a time. */
#pragma once

#include "src/placement/replicas.h"

struct lone_check {
    struct replicas *replicas;
    const struct roster *roster;
    uint64_t damage_count;
};

/* Call it before the scan. The roster must outlive the result. */
struct lone_check lone_check_begin(struct replicas *replicas, const struct roster *roster);
/* Returns how long the scan may wait, or 0 if it is due. */
uint64_t lone_check_time_left_ms(const struct lone_check *check, uint64_t interval_ms);
/* Records the outcome of a scan that has gone through all counts. */
void lone_check_end(const struct lone_check *check, bool has_found_all);
