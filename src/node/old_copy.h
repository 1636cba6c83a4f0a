/* old_copy.h: refuses a member that starts on an old copy of its folder. It has forgotten votes and
 * entries that it vouched for, so with a member that lags it could elect a leader that lacks them.
 * Invariants: A member takes no part until it has asked the others how far they have seen it get.
 *             If its folder is a copy of files, which their birth time shows, it waits for every
 *             answer. Otherwise it goes by those that are up, so that a majority can always start.
 *             The file `starts` has the count and the birth time. Removing it waives the wait.
 * Threads:    One. The peers listen, so that members that start together can ask each other. */
#pragma once

#include "src/node/member_progress.h"
#include "src/node/peer_settings.h"

/* Counts the start if it succeeds. */
MUST_USE bool old_copy_refuse(const struct data_folder *folder,
                              const struct peer_settings *settings, struct cluster *cluster,
                              struct error *err);
/* Says that the other node has seen this one further on. Is false. */
bool old_copy_explain(uint64_t other_id, struct error *err);
