/* delivery.h brings one version up to date at one destination. It holds what the ways of sending
 * share: to_talus.h and to_plain.h send a version, parts.h a multipart one, and follow.h what has
 * changed since.
 *
 * Invariants: No request deletes a version or weakens a lock. A receipt is given only for what the
 * destination has confirmed.
 *
 * Threads: A delivery belongs to one sender's thread. */
#pragma once

#include "src/base/metrics.h"
#include "src/object/read/reader.h"
#include "src/replication/queue/settlement.h"
#include "src/replication/send/outgoing.h"
#include "src/replication/send/probe.h"

/* What one sender's thread keeps between deliveries. */
struct sender {
    struct remote_link link;
    counter_t *sent_bytes;
    /* The destination that was last seen to encrypt, and until when that is trusted. */
    uint64_t encrypting_destination;
    uint64_t encrypts_until_ms;
};

struct delivery {
    struct sender *sender;
    struct arena *arena;
    struct read_view *view;
    const struct replicated_bucket *source;
    const struct task_name *name;
    const struct head *version;
    struct slice features;
    size_t destination;
    const struct probe *probe;
    struct slice upload; /* What the task records of an upload that is open there, or absent. */

    /* These are set while the version's bytes are sent. */
    struct reader *reader;
    struct bases *bases;

    /* The result. Even a delivery that fails may have a receipt. */
    struct receipt receipt;
    bool is_on_top; /* As in struct settlement. */
};

MUST_USE bool delivery_run(struct delivery *delivery, struct error *err);

const struct destination *delivery_destination(const struct delivery *delivery);
/* Returns a request for the version's key at the destination. */
struct remote_request delivery_request(const struct delivery *delivery, const char *method);
/* Adds the headers that create the version: its metadata, tags, lock and encryption. */
void delivery_add_attributes(const struct delivery *delivery, struct outgoing *outgoing);
/* Returns the version's lock, without a retention that has ended. */
struct lock delivery_lock(const struct delivery *delivery);
const char *delivery_lock_mode_name(enum lock_mode mode);
/* Accounts for bytes of a body, and rests if clients are busy. */
void delivery_count(const struct delivery *delivery, size_t bytes);
