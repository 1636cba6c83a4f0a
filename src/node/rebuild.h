/* rebuild.h repairs a node whose metadata, index or Raft log is damaged. The node stops, the
 * process executes itself again, and the store is replaced before the node opens it: the index from
 * the packs, the metadata from a peer, and the log by joining under a new id. That new identity is
 * called the successor, and the member that admits it the sponsor.
 *
 * Invariants: The metadata and the log stay as they are until the peers have given what replaces
 * them, and every damaged file is kept until the node is ready again. A node without peers rebuilds
 * only its index, unless its drives have a copy of the other two. With other damage it serves what
 * it can read, is not ready, and tells the operator what to run.
 *
 * Threads: The main thread calls these functions, except for rebuild_forbid_restart. A fatal error
 * calls rebuild_restart from whichever thread meets it. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/node_settings.h"

/* Call this before the node starts. It replaces the stores that are known to be damaged, waits as
 * long as the peers need to help, and may add a host to join to the settings. From then on, damage
 * that calls for a rebuild sets *stop, and a fatal error after that restarts the process. `argv` is
 * that of the serve command. The other arguments must outlive the node. */
MUST_USE bool rebuild_begin(char **argv, struct node_settings *settings, struct data_folder *folder,
                            atomic_bool *stop, struct error *err);
/* From this call on, the cluster's roster decides whether the node has peers. */
void rebuild_set_cluster(struct cluster *cluster);
/* Call this once the node is ready. It deletes the damaged files that were set aside. */
void rebuild_finish(void);
/* Executes the process again if a rebuild is due. Returns false if that fails, and true if there
 * was nothing to do. */
bool rebuild_restart(void);
/* Any thread may call this once the node is told to stop. A rebuild that is due then waits for the
 * next start. */
void rebuild_forbid_restart(void);
