/* user_id.h: the id by which stored rights name a user. Clients see only the name in it.
 * Invariants: No id is given out twice. It is NAME#SERIAL, or the bare name for root and for a user
 *             of format 1, whose serial is 0. No name has a # in it. */
#pragma once

#include "src/base/arena.h"

struct slice user_id_make(struct arena *arena, struct slice name, uint64_t serial);
/* Whether a document with this last serial and these barred ones means the holder of a serial. */
bool serial_is_meant(uint64_t serial, uint64_t last_serial, struct slice barred);
/* It borrows from the id, and is absent if that is. */
struct slice user_id_name(struct slice id);
