/* watchdog.h shuts down the sockets of clients that are too slow to send their request. An idle
 * timeout is not enough, since one byte now and then resets it. The HTTP/1.1 server has one
 * watchdog, and a watch for each connection.
 *
 * Threads: Any thread may use a watchdog. The calls for one watch come from one thread at a time. A
 * background thread checks the deadlines every second. */
#pragma once

#include "src/base/slice.h"
#include "src/base/thread/worker.h"

enum {
    BODY_BYTES_PER_SECOND_MIN = KIB
};

/* A watchdog must not move once it is started. */
struct watchdog {
    uint64_t timeout_ms;
    struct worker *worker;
    GMutex lock;
    GQueue watches;
};

/* The time that one client has left. It starts at the timeout, and runs down only while the server
 * is waiting for the client. */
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
/* Gives the client the full timeout again. */
void watch_restart(struct watch *watch);
void watch_pause(struct watch *watch);
/* Resumes the countdown. The client gains a second for every BODY_BYTES_PER_SECOND_MIN bytes
 * received, but never has more than the timeout left. */
void watch_resume(struct watch *watch, size_t received_bytes);
