/* wire.h: peers that talk over loopback, each on a port that the kernel picks. */
#pragma once

#include "src/base/clock.h"
#include "src/peer/peers.h"
#include "tests/unit/support/unit.h"

#define WIRE_SECRET "what every node of the test knows"
#define WIRE_CLUSTER 0xc1

/* Tries until it holds. On a busy machine a ping can be late, and a peer then counts as down for a
 * moment. The limit is only there to end a hang. */
#define eventually(condition) \
    for (uint64_t end_ms_ = clock_monotonic_ms() + MINUTE_MS; !(condition); clock_sleep(2)) \
    ck_assert_msg(clock_monotonic_ms() < end_ms_, "never %s: %s", #condition, problem.cause)

struct endpoint {
    struct peers *peers;
    struct listener listener;
};

/* Of a node of WIRE_CLUSTER, without an address. */
struct hello hello_of(uint64_t node_id);
/* A hello without an address gets the listener's. Register handlers, then call endpoint_listen. */
struct endpoint endpoint_open(struct hello hello, const char *secret);
void endpoint_listen(const struct endpoint *endpoint);
/* Accepts a closed one. */
void endpoint_close(struct endpoint *endpoint);
/* Both must listen. Returns once each has the other up. */
void endpoints_meet(const struct endpoint *first, const struct endpoint *second);
