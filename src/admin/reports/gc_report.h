/* gc_report.h: what holds collection back, for `gc status`. */
#pragma once

#include <jansson.h>

#include "gc/gc.h"

MUST_USE bool gc_report_add_delays(struct gc *gc, json_t *report, struct error *err);
