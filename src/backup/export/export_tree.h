/* export_tree.h: the folder that an export fills.
 * Invariants: It starts empty, and gets no link, so no name leads out of it. A file appears only
 *             when it is whole, and never replaces another. No bucket's name starts with an
 *             underscore, so what is said about the objects is outside their folders. */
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

/* Zeroed, it is closed. */
struct export_tree {
    const char *path;
    char *draft_path;
    FILE *lists[EXPORT_LISTS];
};

/* After a failure too, end with export_tree_close. */
MUST_USE bool export_tree_open(struct export_tree *tree, const char *path, struct error *err);
/* Makes it all durable. */
MUST_USE bool export_tree_finish(struct export_tree *tree, struct error *err);
void export_tree_close(struct export_tree *tree);

/* Adds a line of JSON, and takes the value over. */
MUST_USE bool export_tree_list(struct export_tree *tree, enum export_list list, json_t *value,
                               struct error *err);
/* Opens an empty draft, in place of the last. */
MUST_USE bool export_tree_draft(struct export_tree *tree, int *fd, struct error *err);
/* Gives the draft that name, or makes a folder if the name ends in a slash. Fails with
 * ERR_INVALID_ARGUMENT if the file system refuses the name, or has it already. */
MUST_USE bool export_tree_place(struct export_tree *tree, const char *name, struct error *err);
