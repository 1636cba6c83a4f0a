/* events.h hears MinIO's stream of bucket events, which tells of each key as it changes.
 *
 * Invariants: The stream only saves time. MinIO drops events when a listener is slow, and keeps
 * none for one that is away.
 *
 * Threads: The callbacks run on the calling thread. */
#pragma once

#include "src/import/source/source.h"

struct source_listener {
    void (*connected)(void *context);
    /* The slices are valid only during the call. */
    void (*changed)(void *context, struct slice bucket, struct slice key);
    void *context;
};

/* Returns when the stream ends, when the link is told to stop, or at once if the source has no such
 * stream. The result says whether the source may have one. */
bool source_listen(struct remote_link *link, struct source_listener listener);
