/* peers.h is this node's view of all the other nodes: which exist, which are up, and how to reach
 * each by its id. Raft, placement and collection register their handlers here, and send through it.
 *
 * Invariants: A node without a cluster secret has no peers, so every id but its own is down.
 *
 * Threads: Any thread may call these functions. Register all handlers before peers_listen. */
#pragma once

#include "src/base/arena.h"
#include "src/peer/server.h"

enum {
    INQUIRY_PATIENCE_MS = 3000
};

struct peers;

/* `secret` may be NULL. */
struct peers *peers_new(const struct hello *own, const char *secret);
/* Also talks to nodes that have only this secret, which may be NULL. Call it right after
 * peers_new. */
void peers_add_old_secret(struct peers *peers, const char *secret);
void peers_handle(struct peers *peers, enum frame_kind kind, peer_handle_fn *handle, void *context);
/* Starts serving other nodes. Takes ownership of the listening socket. */
void peers_listen(struct peers *peers, int fd);
/* Afterwards no handler runs, and every call fails. Accepts NULL. */
void peers_stop(struct peers *peers);
/* Accepts NULL. */
void peers_free(struct peers *peers);

const struct hello *peers_own_hello(const struct peers *peers);
/* Call this only before peers_listen. */
void peers_set_cluster(struct peers *peers, uint64_t cluster_id, uint64_t lineage);
/* From now on, a node that cannot read this level is refused. */
void peers_set_format(struct peers *peers, enum format_level level);
/* Returns the hello of the node that listens at `address`. Fails with ERR_ACCESS_DENIED if the two
 * nodes must not talk. */
MUST_USE bool peers_inquire(struct peers *peers, const char *address, struct hello *out,
                            struct error *err);
/* Connects as peers_inquire does, and makes a CALL_PROGRESS. The answer is empty if the address is
 * this node's own, or if the other node's build reads only format 1. */
MUST_USE bool peers_ask_progress(struct peers *peers, const char *address, struct arena *arena,
                                 uint64_t *node_id, struct slice *answer, struct error *err);
/* While a node is withdrawn it answers only CALL_PROGRESS, so other nodes consider it down. */
void peers_set_withdrawn(struct peers *peers, bool is_withdrawn);
/* Listens on `fd` for up to `duration_ms` without sending a hello. Returns true, and fills *caller,
 * if a member of some cluster connects. Call this before peers_listen. */
bool peers_overhear(struct peers *peers, int fd, uint64_t duration_ms, struct hello *caller);
/* The same for any node that has the secret, even one that only asks who is there. */
bool peers_overhear_any(struct peers *peers, int fd, uint64_t duration_ms, struct hello *caller);
/* Registers the node that sent this hello, as if it had connected to this one. */
void peers_introduce(struct peers *peers, const struct hello *hello);

struct peer_name {
    uint64_t id;
    const char *address;
};

/* Sets the members from the roster. `versionstamp` is the roster's, and must rise from call to
 * call. */
void peers_set_members(struct peers *peers, const struct peer_name *members, size_t count,
                       uint64_t versionstamp);
/* Records that the roster with this versionstamp lists this node. */
void peers_note_admission(struct peers *peers, uint64_t versionstamp);
/* Returns true once a roster that is newer than one which listed this node, here or on a peer, no
 * longer lists it. */
bool peers_was_removed(const struct peers *peers);

void peers_set_gauge(struct peers *peers, enum gauge gauge, uint64_t value);
void peers_raise_gauge(struct peers *peers, enum gauge gauge);
/* This node's own id is always up. */
struct peer_status peers_status(struct peers *peers, uint64_t id);
bool peers_is_up(struct peers *peers, uint64_t id);
/* Returns NULL if the id is unknown. The peer is valid until peers_free. */
struct peer *peers_find(struct peers *peers, uint64_t id);
/* Queues a notice for node `id` without waiting. Returns false if it will certainly not arrive. */
bool peers_post(struct peers *peers, uint64_t id, enum frame_kind kind, struct slice body);
