/* gc_report.h lists what holds collection back, for `talus admin gc status`.
 *
 * Threads: Any thread may call it. */
#pragma once

#include <jansson.h>

#include "gc/gc.h"

MUST_USE bool gc_report_add_delays(struct gc *gc, json_t *report, struct error *err);
