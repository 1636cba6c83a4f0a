/* damage_report.h lists the objects that lack a chunk, as JSON. `talus admin damage`, `talus fsck`
 * and `talus recover` share it.
 *
 * Threads: A struct damage_rows belongs to one thread. */
#pragma once

#include "src/admin/reports/fields.h"
#include "src/object/read/damaged_objects.h"

enum {
    DAMAGE_LISTED_MAX = 10000
};

struct damage_rows {
    json_t *list;
    uint64_t listed_max;
    uint64_t count;
};

struct damage_rows damage_rows_begin(uint64_t listed_max);
damage_visitor damage_rows_add;
/* Adds the number of damaged objects to the report, and hands it the list of the first
 * `listed_max`. */
void damage_rows_end(const struct damage_rows *rows, json_t *report);

/* Does the three steps above for the objects that damage_list finds. */
MUST_USE bool damage_report_add(const struct objects *objects, json_t *report, struct error *err);
