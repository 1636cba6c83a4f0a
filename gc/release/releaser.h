/* releaser.h: works off the markers that deletes, aborts and crashed uploads leave behind.
 * Invariants: A staging attempt is flipped to releasing before anything in it is dropped, which
 *             makes its writer's next batch fail. */
#pragma once

#include "gc/pass/collector.h"

/* A marker that fails stays, and does not keep the others waiting. */
MUST_USE bool releaser_run(struct collector *collector, struct error *err);
