/* old_copy.h refuses a member that starts on an old copy of its folder. Such a member has forgotten
 * votes and entries that it acknowledged, so together with a member that lags it could elect a
 * leader that lacks those entries.
 *
 * Invariants: A member takes no part in Raft until it has asked the other members how far they have
 * seen it get. If its files were copied, which their birth time shows, it waits for every answer.
 * Otherwise it goes by the members that are up, so that a majority can always start. The file
 * `starts` holds the number of starts and the birth time. Removing that file waives the wait.
 *
 * Threads: One thread runs the check. The peer listener must be running, so that members that start
 * together can ask each other. */
#pragma once

#include "src/node/member_progress.h"
#include "src/node/peer_settings.h"

/* Fails if the folder is an old copy. Otherwise it adds this start to the file `starts`. */
MUST_USE bool old_copy_check(const struct data_folder *folder, const struct peer_settings *settings,
                             struct cluster *cluster, struct error *err);
/* Sets the error that says that node `other_id` has seen this member further on. Always returns
 * false, so that a caller can return it. */
bool old_copy_error(uint64_t other_id, struct error *err);
