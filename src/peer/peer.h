/* peer.h: one other node: whether it is up, what it says of itself, and connections to it.
 * Invariants: It is up while it answers pings. When it stops, all that waits for it fails.
 * Threads:    Any. A thread of its own pings it. */
#pragma once

#include <stdatomic.h>

#include "src/peer/hello.h"

enum {
    /* The other side closes a connection that has been idle for twice as long. */
    PEER_IDLE_MS = 30000,
};

/* What all of a node's peers share. */
struct own_node {
    struct tls *tls;
    struct hello hello;
    _Atomic uint64_t member_since_version; /* Of the newest roster known to list this node, or 0. */
    atomic_bool was_removed;
    atomic_bool is_withdrawn; /* See peers_set_withdrawn. */
    _Atomic uint64_t gauges[GAUGES];
};

struct peer_status {
    bool is_up;
    uint64_t changes;        /* How often it has come up or gone down, or failed its first ping. */
    uint64_t since_ms;       /* When it last did, by the monotonic clock. */
    int64_t clock_offset_ms; /* Its wall clock less this node's. */
    uint64_t gauges[GAUGES]; /* As last heard. */
};

struct peer;

struct peer *peer_new(struct own_node *own, uint64_t id);
/* Fails all that waits for it, now and later. */
void peer_stop(struct peer *peer);
void peer_free(struct peer *peer);

/* By the roster. `address` is NULL if it is no member. */
void peer_set_member(struct peer *peer, const char *address);
bool peer_is_member(struct peer *peer);
/* By its own hello. That beats the roster, and makes even a stranger pinged for a while. */
void peer_note_hello(struct peer *peer, const char *address);

struct peer_status peer_status(struct peer *peer);
bool peer_is_up(const struct peer *peer);
/* The body of an answer to CALL_PING. */
void peer_write_ping_answer(const struct own_node *own, bool lists_caller, GString *out);

enum connection_use {
    CONNECTION_NOTICES, /* It is never refused for the number of others. */
    CONNECTION_CALL,
    CONNECTION_FETCH, /* A slow client can hold one for long, so these leave room for calls. */
    CONNECTION_LONG,  /* Its work is too much to lose to one late ping. */
};

/* Fails at once unless it is up. Every channel that is taken must be given back. */
MUST_USE bool peer_take_connection(struct peer *peer, enum connection_use use,
                                   struct connection **out, struct error *err);
/* `is_reusable` says that no answer is outstanding and nothing has failed. */
void peer_give_back(struct peer *peer, struct connection *connection, bool is_reusable);
