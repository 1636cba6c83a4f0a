/* export_tree.h manages the folder that an export fills: the objects' files, and the lists in
 * EXPORT_NOTES that describe them. Each file is written as a draft, and then renamed.
 *
 * Invariants: The folder starts empty and never gets a link, so no name leads out of it. A file
 * appears only when it is whole, and never replaces another. No bucket's name starts with an
 * underscore, so EXPORT_NOTES cannot collide with a bucket's folder.
 *
 * Threads: A tree belongs to one thread. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "src/base/error.h"
#include "src/base/slice.h"

#define EXPORT_NOTES "_talus"

enum export_list {
    LIST_BUCKETS,
    LIST_OBJECTS,
    LIST_ESCAPED,
    LIST_FAILED,
    EXPORT_LISTS
};

/* A zeroed tree is closed. */
struct export_tree {
    const char *path;
    char *draft_path;
    FILE *lists[EXPORT_LISTS];
};

/* Call export_tree_close afterwards, even if this fails. */
MUST_USE bool export_tree_open(struct export_tree *tree, const char *path, struct error *err);
/* Makes all files and lists durable. */
MUST_USE bool export_tree_finish(struct export_tree *tree, struct error *err);
void export_tree_close(struct export_tree *tree);

/* Appends the value to a list as one line of JSON, and takes ownership of it. */
MUST_USE bool export_tree_list(struct export_tree *tree, enum export_list list, json_t *value,
                               struct error *err);
/* Opens an empty draft file, which replaces any earlier draft. */
MUST_USE bool export_tree_draft(struct export_tree *tree, int *fd, struct error *err);
/* Renames the draft to `name`, or makes a folder if `name` ends in a slash. Fails with
 * ERR_INVALID_ARGUMENT if the file system refuses the name, or has it already. */
MUST_USE bool export_tree_place(struct export_tree *tree, const char *name, struct error *err);
