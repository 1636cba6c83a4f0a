/* peers.h: this node among the others: who they are, and how to reach them by id.
 * Invariants: Without a secret there are no peers: every other id is down.
 * Threads:    Any. Register the handlers before peers_listen. */
#pragma once

#include "src/base/arena.h"
#include "src/peer/server.h"

struct peers;

/* `secret` may be NULL. */
struct peers *peers_new(const struct hello *own, const char *secret);
void peers_handle(struct peers *peers, enum frame_kind kind, peer_handle_fn *handle, void *context);
/* Takes the listening socket over. */
void peers_listen(struct peers *peers, int fd);
/* Afterwards no handler runs, and every call fails. Accepts NULL. */
void peers_stop(struct peers *peers);
/* Accepts NULL. */
void peers_free(struct peers *peers);

const struct hello *peers_own_hello(const struct peers *peers);
/* Only before peers_listen. */
void peers_set_cluster(struct peers *peers, uint64_t cluster_id, uint64_t lineage);
/* From now on, a node that cannot read this level is refused. */
void peers_set_format(struct peers *peers, enum format_level level);
/* Asks whoever listens there who it is. Fails with ERR_ACCESS_DENIED if the two must not talk. */
MUST_USE bool peers_inquire(struct peers *peers, const char *address, struct hello *out,
                            struct error *err);
/* Makes a CALL_PROGRESS in the same way. The answer is empty from this node itself, and from a
 * build that reads only format 1. */
MUST_USE bool peers_ask_progress(struct peers *peers, const char *address, struct arena *arena,
                                 uint64_t *node_id, struct slice *answer, struct error *err);
/* While it is set, this node answers nothing but that call, and the others take it for down. */
void peers_set_withdrawn(struct peers *peers, bool is_withdrawn);
/* Before peers_listen: answers nobody for that long, and is true if a member of a cluster calls. */
bool peers_overhear(struct peers *peers, int fd, uint64_t duration_ms, struct hello *caller);
/* Makes the node known, as its own connection would. */
void peers_introduce(struct peers *peers, const struct hello *hello);

struct peer_name {
    uint64_t id;
    const char *address;
};

/* `stamp` is the roster's, and must rise from call to call. */
void peers_set_members(struct peers *peers, const struct peer_name *members, size_t count,
                       uint64_t versionstamp);
/* A roster with this stamp lists this node. */
void peers_note_admission(struct peers *peers, uint64_t versionstamp);
/* True once a later roster, here or on a peer, lacks this node. */
bool peers_was_removed(const struct peers *peers);

void peers_set_gauge(struct peers *peers, enum gauge gauge, uint64_t value);
void peers_raise_gauge(struct peers *peers, enum gauge gauge);
/* This node's own id is always up. */
struct peer_status peers_status(struct peers *peers, uint64_t id);
bool peers_is_up(struct peers *peers, uint64_t id);
/* NULL if it is unknown. It lasts until peers_free. */
struct peer *peers_find(struct peers *peers, uint64_t id);
/* As outbox_post. */
bool peers_post(struct peers *peers, uint64_t id, enum frame_kind kind, struct slice body);
