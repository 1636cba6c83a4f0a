/* watchdog.h: shuts down the sockets of clients that are too slow to send their request.
 * An idle timeout is not enough: one byte now and then resets it.
 * Threads: Any. A watch's own calls come from one thread at a time. */
#pragma once

#include "src/base/slice.h"
#include "src/base/thread/worker.h"

enum {
    BODY_BYTES_PER_SECOND_MIN = KIB
};

/* It must not move. */
struct watchdog {
    uint64_t timeout_ms;
    struct worker *worker;
    GMutex lock;
    GQueue watches;
};

/* A client's time starts at the timeout, and runs down only while the server waits for it. */
struct watch {
    struct watchdog *watchdog;
    GList link;
    int fd;
    uint64_t left_ms;
    _Atomic uint64_t deadline_ms; /* 0 while it is paused. */
};

void watchdog_start(struct watchdog *watchdog, uint64_t timeout_ms);
void watchdog_stop(struct watchdog *watchdog);

/* The socket must stay open until watch_end. */
void watch_begin(struct watch *watch, struct watchdog *watchdog, int fd);
void watch_end(struct watch *watch);
/* Gives the client its whole time again. */
void watch_restart(struct watch *watch);
void watch_pause(struct watch *watch);
/* The bytes earn time at the least rate, up to the timeout. */
void watch_resume(struct watch *watch, size_t received_bytes);
