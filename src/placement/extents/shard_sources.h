/* shard_sources.h lists the files from which an extent can be read, the most promising first. They
 * are those that its row names and, if those are not enough, any others that a search finds: a node
 * may have come back under a new id, or a drive with a shard that was rebuilt elsewhere.
 *
 * Threads: One thread at a time may use a list. */
#pragma once

#include "src/placement/extents/extent_rows.h"
#include "src/placement/extents/shard_rpc.h"

struct shard_source {
    struct shard_site site;
    size_t index;
    bool is_named;   /* The row names it, and does not call it damaged. */
    bool has_failed; /* Reading it has given an error, so it is not tried again. */
    bool is_reported;
};

enum search_scope {
    SEARCH_NOWHERE,
    SEARCH_HERE,
    SEARCH_EVERYWHERE,
};

struct shard_sources {
    struct replicas *replicas;
    uint64_t extent;
    uint32_t size;
    uint32_t shard_size;
    size_t data_shards;
    enum search_scope scope; /* Of the search that has yet to be made. */
    bool has_searched_all;   /* No node or drive was left out of it. */
    bool has_unread_bytes;   /* A file was cut short, or part of it gave an error. */
    /* Some file that may be intact could not be reached, for the reason in `doubt`. */
    bool has_doubt;
    struct error doubt;
    /* With this set, quick reads keep their last file open until shard_sources_close. */
    bool keeps_file;
    const struct shard_source *open_source;
    struct open_file *file;
    size_t count;
    struct shard_source list[2 * SHARDS_MAX];
};

void shard_sources_of_row(struct shard_sources *sources, struct replicas *replicas,
                          const struct extent_row *extent);
/* For an extent that has no row, by one of its files on this node. Unless that file is a whole
 * copy, the other shards are searched for at once. */
void shard_sources_of_file(struct shard_sources *sources, struct replicas *replicas,
                           const struct local_shard *file, enum search_scope scope);
void shard_sources_close(struct shard_sources *sources);
/* Makes the search, unless it is made already. Returns whether it has added a source. */
bool shard_sources_search(struct shard_sources *sources);

/* Records why a source could not be read, and has its node check it if the file is missing. */
void shard_sources_note_failure(struct shard_sources *sources, struct shard_source *source,
                                const struct error *failure);
void shard_sources_note_damage(struct shard_sources *sources, struct shard_source *source);
