/* repacking.h: the steps of repack on the test's node, which run only when the test says so.
 * Helpers that return nothing assert success. */
#pragma once

#include "src/repack/extent_draft.h"
#include "src/repack/rewrite.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/near_copies.h"

struct repack_job *repack_job(void);

/* One job for each bucket, on versions of any age. */
MUST_USE bool try_stack_backlog(void);
void stack_backlog(void);
void rewrite(enum rewrite_scope scope);
/* Raises the fence past every stamp, and drops the surplus copies and files. */
void drop_surplus(void);
/* Lets the grace pass, and reclaims what is unreferenced. It runs no orphan scan. */
void sweep(void);
/* The steps of `repack run`, without the purge. */
void repack_all(void);

/* The id is 0 if the chunk's count record names no stack. */
struct stack_row stack_of(struct slice chunk);
size_t count_extent_files(void);
const char *path_of_extent(uint64_t id);
void flip_byte_of_file(const char *path, uint64_t offset);

/* Every stack decodes from its file, and has each chunk that names it. The dead chunks, the waste,
 * the sketch rows and the stacked count all agree with the count records. */
void assert_stacks_match(void);
/* As above, and no dead chunk, copy in a pack, surplus file or backlog is left. */
void assert_fully_repacked(void);
