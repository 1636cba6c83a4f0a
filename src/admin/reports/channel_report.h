/* channel_report.h writes the Prometheus metrics of each channel. It reads what this node has
 * applied, so it needs no quorum.
 *
 * Threads: Any thread may call it. */
#pragma once

#include "src/object/objects.h"

MUST_USE bool channel_report_metrics(const struct objects *objects, GString *out,
                                     struct error *err);
