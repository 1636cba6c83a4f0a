/* user_id.h builds the id by which stored rights, such as ACLs, name a user. Clients see only the
 * name in it.
 *
 * Invariants: No id is given out twice. An id is NAME#SERIAL, or the bare name for root and for a
 * user of format level 1, whose serial is 0. No name contains a #.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"

struct slice user_id_make(struct arena *arena, struct slice name, uint64_t serial);
/* Returns whether a name in a bucket's policy or notification rules refers to the user or channel
 * with this serial, rather than to an earlier one of the same name. `last_serial` is the last
 * serial that had been given out when the document was written. `barred` lists, as varints, the
 * serials that the document excludes all the same. */
bool serial_is_meant(uint64_t serial, uint64_t last_serial, struct slice barred);
/* Returns the name in an id. The result borrows from the id, and is absent if the id is. */
struct slice user_id_name(struct slice id);
