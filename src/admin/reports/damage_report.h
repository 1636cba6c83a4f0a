/* damage_report.h: the objects that lack a chunk, as JSON. */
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
/* Adds their number to the report, and gives it the list of the first of them. */
void damage_rows_end(const struct damage_rows *rows, json_t *report);

/* All three, for those that damage_list finds. */
MUST_USE bool damage_report_add(const struct objects *objects, json_t *report, struct error *err);
