/* page.h chooses a website's answer to a GET or a HEAD: an object, a folder's index, a redirect or
 * the error document.
 *
 * Invariants: Each key is admitted and read as the S3 front end does it for an anonymous caller, in
 * one snapshot. The answer depends only on what such a caller could learn there.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"
#include "s3api/website/location.h"

/* The request has its bucket, an open view, and the route of GetObject or HeadObject. */
MUST_USE bool page_serve(struct request *request, const struct site_url *url, struct error *err);
