/* call_actor.h describes an admin command for the audit trail, from its route and its fields.
 *
 * Invariants: Of the fields that hold text, only those on a list are recorded, so a new field that
 * holds a secret stays out.
 *
 * Threads: A call belongs to the thread that serves its request. */
#pragma once

#include "src/admin/routes.h"

/* Gives the call its actor, and its own copy of the node's parts that carries that actor. */
void call_actor_attach(struct admin_call *call, const struct admin_route *route);
