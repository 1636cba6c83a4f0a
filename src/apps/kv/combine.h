/* combine.h computes the new value of an entry under a sum, min or max mutation. It does no I/O.
 *
 * Threads: The function keeps no state, so any thread may call it. */
#pragma once

#include "src/apps/kv/messages.h"

/* The result has no expiry time. If no entry is stored, the result is the operand, whatever the
 * mutation's bounds. */
MUST_USE bool kv_combine(const Wire__Mutation *mutation, const struct kv_record *stored,
                         struct arena *arena, struct kv_record *out, struct error *err);
