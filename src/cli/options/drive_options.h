/* drive_options.h reads the options that say where a node keeps its data, and how safely.
 *
 * Threads: A struct options belongs to one thread. */
#pragma once

#include "src/cli/options/options.h"
#include "src/node/drive_settings.h"

/* `folder` is the data folder, which cannot be a drive too. The strings are the options'. */
MUST_USE bool drive_options_read(struct options *options, const char *folder,
                                 struct drive_settings *out, struct error *err);
