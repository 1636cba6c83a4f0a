/* shard_site.h finds where a drive is, and whether its shards can be read now.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/placement/replicas.h"

/* In the order in which a read prefers them. */
enum site_state {
    SITE_LOCAL,
    SITE_REMOTE,
    SITE_AILING, /* The drive has failed a write, or its node stalls. A read is worth a try. */
    SITE_AWAY,   /* The drive, or its node, may come back. */
    SITE_GONE,
};

struct shard_site {
    uint64_t drive;
    uint64_t node;
    struct drive *local; /* NULL if the drive is another node's. */
    enum site_state state;
};

struct shard_site shard_site_of(const struct replicas *replicas, uint64_t drive);
/* Fails with ERR_NO_QUORUM if the drive is away, and with ERR_CORRUPT if it is gone. */
MUST_USE bool shard_site_require(struct shard_site site, struct error *err);

/* Returns whether any shard of the layout is on a drive of this node. */
bool shard_layout_is_local(const struct replicas *replicas, const struct shard_layout *layout);
