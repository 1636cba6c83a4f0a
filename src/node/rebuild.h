/* rebuild.h: makes a node whose metadata, index or log is damaged whole again. The node stops,
 * the process starts again in place, and the store is replaced before the node opens it: the index
 * from the packs, the metadata from a peer, and the log by joining under a new id.
 * Invariants: Metadata and log stay as they are until the peers have given what replaces them, and
 *             every damaged file is kept until the node is ready again.
 *             A node without peers gives up only its index. Otherwise it serves what it can read,
 *             is not ready, and says what to run.
 * Threads:    The main one. */
#pragma once

#include "src/node/folder/data_folder.h"
#include "src/node/node_settings.h"

/* Call before the node starts. It replaces the stores that are known to be damaged, which takes as
 * long as the peers need to help, and may add a host to join to the settings. From then on, damage
 * that calls for a rebuild sets *stop, and a fatal line after it restarts the process.
 * `argv` is that of the serve command. The others must outlive the node. */
MUST_USE bool rebuild_begin(char **argv, struct node_settings *settings, struct data_folder *folder,
                            atomic_bool *stop, struct error *err);
/* Its roster then says whether the node has peers. */
void rebuild_set_cluster(struct cluster *cluster);
/* Call once the node is ready. It deletes what was set aside. */
void rebuild_finish(void);
/* Replaces the process if a rebuild is due. False if that fails. */
bool rebuild_restart(void);
/* For any thread, once the node is told to stop. The rebuild is left to its next start. */
void rebuild_forbid_restart(void);
