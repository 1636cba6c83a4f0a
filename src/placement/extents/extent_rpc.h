/* extent_rpc.h implements both sides of the calls that a node makes on another node's extents: to
 * anchor a file there, to read part of one, and to ask whether it is intact.
 *
 * Invariants: The answering node consults no row to find a file, so it may lag behind the log. An
 * extent that arrives is checked against its CRC, and the caller checks what it reads.
 *
 * Threads: Any thread may make calls, but one thread at a time uses a struct call. The handlers run
 * on the threads of the peer connections. */
#pragma once

#include "src/extent/extent_file.h"
#include "src/extent/stack_damage.h"
#include "src/peer/call.h"
#include "src/placement/replicas.h"

/* Registers the handlers. */
void extent_rpc_serve(struct replicas *replicas);

/* Writes the extent to this node's disk. If `body` is absent, it only raises the stamp of the file
 * that is there. Sets *is_held to whether the node then has the file. */
MUST_USE bool extent_anchor_here(struct replicas *replicas, const struct extent_label *label,
                                 struct slice body, bool *is_held, struct error *err);
/* Asks node `id` to do the same. `crc` is the body's. */
MUST_USE bool extent_rpc_begin_anchor(struct replicas *replicas, struct call *call, uint64_t id,
                                      const struct extent_label *label, struct slice body,
                                      uint32_t crc, struct error *err);
MUST_USE bool extent_rpc_end_anchor(struct call *call, bool *is_held, struct error *err);

/* Reads as extent_file_read does. Fails with ERR_CORRUPT if node `id` lacks the file. */
MUST_USE bool extent_rpc_read(struct replicas *replicas, uint64_t id, uint64_t extent,
                              uint32_t offset, char *out, size_t len, struct error *err);

/* Asks node `id` for its stack_damage_lookup. */
MUST_USE bool extent_rpc_lookup(struct replicas *replicas, uint64_t id, struct stack_place place,
                                struct arena *arena, struct stack_health *out, struct error *err);
/* Has node `id` check its copy by the CRCs, and mark any damage. Returns whether it is whole. */
bool extent_rpc_check_stack(struct replicas *replicas, uint64_t id, struct stack_place place);
/* Asks node `id` whether its copy is intact. With `must_read` it reads the whole file, and
 * otherwise it knows only of damage that was found before. No answer counts as no. */
bool extent_rpc_probe(struct replicas *replicas, uint64_t id, uint64_t extent,
                      const struct extent_record *record, bool must_read);
