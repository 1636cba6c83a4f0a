/* service.h is the front end of the website listener. It finds the bucket that a request's Host
 * names, and has page.h answer.
 *
 * Invariants: Every caller is anonymous. The query is never parsed, and S3's own headers are
 * dropped, so no signature, version, key or override has any effect. Nothing is ever written.
 *
 * Threads: Many threads serve requests through one service at once, as in s3api/core/service.h. */
#pragma once

#include "s3api/core/service.h"

/* The service must not also be another front end's. */
struct front_end website_front_end(struct s3_service *service);
