/* root_keys.h finds the root keys, in the options or else in the data folder, and generates a pair
 * if there is none. It also reads the master key.
 *
 * Invariants: There are no default keys. A generated pair is saved in a file that only its owner
 * can read.
 *
 * Threads: Only the thread that owns the options may call these functions. */
#pragma once

#include "src/cli/options/options.h"
#include "src/http/sign/sigv4.h"

/* The keys last as long as the options. */
MUST_USE bool root_keys_find(struct options *options, struct credentials *out, struct error *err);
/* Returns false if the options or the data folder have keys already. The caller must hold the
 * folder's lock, and must save the new keys. */
bool root_keys_make_if_absent(struct options *options, struct credentials *out);
/* Leaves a key as it is if it is not set. */
MUST_USE bool root_keys_find_master(struct options *options, struct slice *key,
                                    struct slice *old_key, struct error *err);
