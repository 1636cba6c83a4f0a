/* extent_walk.h finds the stacks in extent files that no row describes. It goes from one header to
 * the next, and after a damaged one searches for the next that is intact.
 *
 * Invariants: A walk changes no file, and never fails: what cannot be read counts as damage. It
 * holds one extent in memory.
 *
 * Threads: A walk belongs to one thread. */
#pragma once

#include "src/extent/extent_file.h"

/* Lists the files as struct extent_label: by bucket, and within each the newest first. A stack that
 * was rewritten is therefore met before its older forms. A file whose label is damaged has only its
 * id, and comes last. */
MUST_USE bool extent_walk_list(const struct extent_store *store, GArray **out, struct error *err);

/* Only extent_walk.c changes the fields. */
struct extent_walk {
    uint64_t id;
    int fd;
    uint32_t size;
    char *body;
    bool is_loaded;  /* All of the body is read. */
    bool has_faults; /* The label is damaged, or bytes that were passed lie in no intact header. */
    struct stack *stack; /* The one that the walk is at. */
    uint32_t offset;
};

/* The walk reads from the disk, and not from the page cache. */
struct extent_walk extent_walk_begin(const struct extent_store *store, uint64_t id);
void extent_walk_release(struct extent_walk *walk);
#define AUTO_EXTENT_WALK AUTO(extent_walk_release) struct extent_walk

/* Reads and returns the whole body. Without this, a walk reads little but the headers. */
struct slice extent_walk_load(struct extent_walk *walk);
/* Moves to the next stack. At the end it returns false, and the next call begins again. */
bool extent_walk_next(struct extent_walk *walk);
/* Returns the bytes of the stack that the walk is at, which are too few if the file is cut short.
 */
struct slice extent_walk_read_stack(struct extent_walk *walk);
