/* nodes.h: a cluster in one process, on the clock of node.h. Repair and collection run only when
 * the test says so. Node 0 is the one voter, so no election can disturb a test: commit there. */
#pragma once

#include "keys/records/roster.h"
#include "tests/unit/support/node.h"
#include "tests/unit/support/wire.h"

/* Starts with one empty bucket, equal weights and node 0 in use. Node i is the roster's member i.
 */
void nodes_create(size_t count, size_t copies);
void nodes_close(void);

/* Points `node`, and so every helper of chunks.h and client.h, at this one. */
void use_node(size_t position);
struct replicas *replicas_of(size_t position);
bool node_holds(size_t position, struct chunk chunk);
/* Returns once the others have it down. */
void stop_node(size_t position);
/* It stays up, and refuses new chunks. */
void fill_disk_of(size_t position);

/* Returns once every running node has applied all that node 0 has. */
void nodes_catch_up(void);
/* A copy in the scratch arena. */
struct roster *read_roster(void);
/* Commits it on node 0, which is in use afterwards, and lets the others catch up. */
void write_roster(const struct roster *roster);
