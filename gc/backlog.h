/* backlog.h: how much collection has left to do. */
#pragma once

#include "gc/gc.h"

/* Sets the fields that the replicated state decides. They must be zero. */
MUST_USE bool backlog_measure(struct collector *collector, struct gc_status *out,
                              struct error *err);
