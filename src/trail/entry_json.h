/* entry_json.h renders an entry of the audit trail as JSON, for a search and for a channel.
 *
 * Threads: The function keeps no state, so any thread may call it. */
#pragma once

#include <jansson.h>

#include "src/trail/walk.h"

/* Every field is there, and is null if the entry lacks it. */
json_t *trail_entry_json(const struct trail_row *row, const struct trail_entry *entry);
