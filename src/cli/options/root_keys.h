/* root_keys.h: finds the root keys: in the options, or else in the data folder.
 * Invariants: There are no default keys. A pair that is made here is kept for the owner alone. */
#pragma once

#include "src/cli/options/options.h"
#include "src/http/sign/sigv4.h"

/* The keys last as long as the options. */
MUST_USE bool root_keys_find(struct options *options, struct credentials *out, struct error *err);
/* False if there are keys to find. The caller holds the folder's lock, and saves the new ones. */
bool root_keys_make_if_absent(struct options *options, struct credentials *out);
/* Leaves *out as it is if none is set. */
MUST_USE bool root_keys_find_master(struct options *options, struct slice *out, struct error *err);
