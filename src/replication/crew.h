/* crew.h runs the threads that send to one remote: a dispatcher, which takes jobs from the buckets'
 * lanes in turn, and senders, which it starts as it needs them. A remote that hangs thus holds up
 * no other.
 *
 * Threads: One thread at a time starts, asks and frees a crew. */
#pragma once

#include "src/replication/key_job.h"

enum {
    CREW_SENDERS_MAX = 16
};

struct crew_settings {
    const struct objects *objects;
    struct replication_counters *counters;
    unsigned pace_percent; /* As for pace_begin. */
};

/* Copies the remote. Returns NULL if the system has no thread to spare. */
struct crew *crew_start(const struct crew_settings *settings, const struct remote *remote);
/* Whether the crew has this remote, with the same keys and settings, and is not interrupted. */
bool crew_serves(const struct crew *crew, const struct remote *remote);
/* Makes its transfers end within a second. */
void crew_interrupt(struct crew *crew);
/* Interrupts the crew, and waits for its threads. */
void crew_free(struct crew *crew);
