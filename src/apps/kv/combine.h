/* combine.h: what a sum, a min or a max makes of an entry. It does no I/O. */
#pragma once

#include "src/apps/kv/messages.h"

/* The result never expires. Without a stored entry it is the operand, whatever the bounds. */
MUST_USE bool kv_combine(const Wire__Mutation *mutation, const struct kv_record *stored,
                         struct arena *arena, struct kv_record *out, struct error *err);
