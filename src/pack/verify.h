/* verify.h: reads the chunks on this node's disk, in the order of the packs, and checks each
 * against its SHA-256. Invariants: It marks what is damaged, clears the mark of what is not, and
 * deletes nothing. Threads:    Any, beside every other use of the blobs. */
#pragma once

#include "src/pack/chunk_store.h"

struct verification {
    uint32_t pack; /* Where the next step begins. */
    uint32_t offset;
    uint32_t last_pack; /* Later ones were begun after the verification. */
    bool is_done;
    uint64_t chunks;
    uint64_t bytes; /* As stored. */
    uint64_t damaged_chunks;
};

struct verification verify_begin(struct chunk_store *chunk_store);
/* Checks the next few MiB, from the disk and not from the page cache. Damage is no failure. */
MUST_USE bool verify_step(struct chunk_store *chunk_store, struct verification *verification,
                          struct error *err);
/* Every step, with a meter. */
MUST_USE bool verify_all(struct chunk_store *chunk_store, struct verification *out,
                         struct error *err);
/* Fails with ERR_CORRUPT unless the index's rows by SHA-256, those by place, and its totals agree.
 * Nothing may write meanwhile. */
MUST_USE bool verify_index(struct chunk_store *chunk_store, struct error *err);
/* For store_verify. */
struct store *chunk_store_index_store(struct chunk_store *chunk_store);
