/* verify.h reads the chunks on this node's disk, in the order of the packs, and checks each against
 * its SHA-256, on every mirror that can be read. It also checks that the index agrees with itself.
 * The scrub and fsck use it.
 *
 * Invariants: Verification marks the rows of damaged chunks, clears the marks of intact ones, and
 * deletes nothing.
 *
 * Threads: Any thread may verify chunks while the chunk store is in use. Only verify_index needs
 * writes to have stopped. */
#pragma once

#include "src/pack/chunk_store.h"

struct verification {
    uint32_t pack; /* Where the next step begins. */
    uint32_t offset;
    uint32_t last_pack; /* Later packs were created after the verification began. */
    bool is_done;
    uint64_t chunks;
    uint64_t bytes; /* As stored. */
    uint64_t damaged_chunks;
    uint64_t damaged_records; /* On one drive, of chunks that another has intact. */
};

struct verification verify_begin(struct chunk_store *chunk_store);
/* Checks the next few MiB, reading from the disk and not from the page cache. Damaged chunks are
 * counted, and do not make the call fail. */
MUST_USE bool verify_step(struct chunk_store *chunk_store, struct verification *verification,
                          struct error *err);
/* Runs a whole verification, and shows a progress bar. */
MUST_USE bool verify_all(struct chunk_store *chunk_store, struct verification *out,
                         struct error *err);
/* Fails with ERR_CORRUPT unless the index's rows by SHA-256, its rows by pack and offset, and its
 * totals all agree. Nothing may write meanwhile. */
MUST_USE bool verify_index(struct chunk_store *chunk_store, struct error *err);
/* Returns the index's database, for the caller to pass to store_verify. */
struct store *chunk_store_index_store(struct chunk_store *chunk_store);
