/* channel_report.h: the metrics of each channel, as this node has applied them. */
#pragma once

#include "src/object/objects.h"

MUST_USE bool channel_report_metrics(const struct objects *objects, GString *out,
                                     struct error *err);
