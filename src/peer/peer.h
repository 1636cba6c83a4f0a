/* peer.h tracks one other node: whether it is up, the gauges that it reports, and a pool of
 * connections to it. peers.h keeps one of these for each known node.
 *
 * Invariants: A peer is up while it answers pings. When it stops answering, everything that waits
 * for it fails, except on a CONNECTION_LONG connection.
 *
 * Threads: Any thread may call these functions. Each peer is pinged by a thread of its own. */
#pragma once

#include <stdatomic.h>

#include "src/peer/hello.h"

enum {
    /* The other side closes a connection that has been idle for twice as long. */
    PEER_IDLE_MS = 30000,
};

/* This node's own identity and gauges, which all of its struct peers share. */
struct own_node {
    struct tls *tls;
    struct hello hello;
    /* The versionstamp of the newest roster known to list this node, or 0. */
    _Atomic uint64_t member_since_version;
    atomic_bool was_removed;
    atomic_bool is_withdrawn; /* See peers_set_withdrawn. */
    _Atomic uint64_t gauges[GAUGES];
};

struct peer_status {
    bool is_up;
    uint64_t changes;        /* How often it has come up or gone down, or failed its first ping. */
    uint64_t since_ms;       /* The time of the last such change, by the monotonic clock. */
    int64_t clock_offset_ms; /* Its wall clock minus this node's. */
    uint64_t gauges[GAUGES]; /* From the last ping that it answered. */
};

struct peer;

struct peer *peer_new(struct own_node *own, uint64_t id);
/* Makes every operation on this peer's connections fail, now and later. */
void peer_stop(struct peer *peer);
void peer_free(struct peer *peer);

/* Records what the roster says of the peer. `address` is NULL if it is not a member. */
void peer_set_member(struct peer *peer, const char *address);
bool peer_is_member(struct peer *peer);
/* Records the address from the peer's own hello, which overrides the roster's. The peer is then
 * pinged for a while, even if it is not a member. */
void peer_note_hello(struct peer *peer, const char *address);

struct peer_status peer_status(struct peer *peer);
bool peer_is_up(const struct peer *peer);
/* Writes the body of an answer to CALL_PING. `lists_caller` says whether this node's roster lists
 * the node that sent the ping. */
void peer_write_ping_answer(const struct own_node *own, bool lists_caller, GString *out);

enum connection_use {
    CONNECTION_NOTICES, /* Exempt from the limit on busy connections. */
    CONNECTION_CALL,
    /* A slow client can hold a fetch open for long, so fetches have a lower limit than calls. */
    CONNECTION_FETCH,
    CONNECTION_LONG, /* Survives a failed ping, since its work is costly to repeat. */
};

/* Takes an idle connection, or dials a new one. Fails at once if the peer is down. Every connection
 * that is taken must be given back. */
MUST_USE bool peer_take_connection(struct peer *peer, enum connection_use use,
                                   struct connection **out, struct error *err);
/* `is_reusable` says that no answer is outstanding and nothing has failed. */
void peer_give_back(struct peer *peer, struct connection *connection, bool is_reusable);
