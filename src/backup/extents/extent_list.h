/* extent_list.h lists extent files that no row describes, in the order in which they are read.
 *
 * Threads: This function keeps no state, so any thread may call it. */
#pragma once

#include "src/extent/extent_file.h"

/* Lists the files as struct extent_label: by bucket, and within each the newest first. A stack that
 * was rewritten is therefore met before its older forms. A file whose label is damaged has only its
 * id, and comes last. */
MUST_USE bool extent_list_labels(const char *folder, GArray **out, struct error *err);
