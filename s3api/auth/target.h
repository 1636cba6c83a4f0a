/* target.h: finds what a request names, and lets it through only if the guard allows its action.
 * Invariants: A caller that is not allowed learns that a bucket exists, and nothing of its keys. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/action.h"

/* Opens the view and looks for the bucket. From then on the name means that bucket alone. */
MUST_USE bool target_look(struct request *request, struct error *err);
/* Goes as far as the route reaches. */
MUST_USE bool target_admit(struct request *request, struct error *err);
/* The route's action, or its counterpart if the request names a version. */
enum action target_action(const struct request *request);
