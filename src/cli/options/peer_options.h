/* peer_options.h reads and checks the options that concern other nodes, for `talus serve`.
 *
 * Threads: Only the thread that owns the options may call it. */
#pragma once

#include "src/cli/options/options.h"
#include "src/node/peer_settings.h"

MUST_USE bool peer_options_read(struct options *options, struct peer_settings *out,
                                struct error *err);
