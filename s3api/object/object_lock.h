/* object_lock.h reads and writes the headers of S3 Object Lock. object_lock.c also holds the
 * handlers for a bucket's lock configuration, and for a version's retention and legal hold.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "s3api/xml/xml_read.h"

MUST_USE bool object_lock_read_headers(struct request *request, struct lock *out,
                                       struct error *err);
/* Reads the lock that another server shows for a version. Each text may be empty, and the date may
 * be in the past. */
MUST_USE bool object_lock_parse(struct slice mode_text, struct slice until, struct slice hold_text,
                                struct lock *out, struct error *err);
/* Reads the <Rule> of a bucket's lock configuration into a zeroed *out. */
MUST_USE bool object_lock_read_rule(const struct xml_node *rule, struct default_retention *out,
                                    struct error *err);
void object_lock_reply_retention(struct request *request, const struct lock *lock);
void object_lock_reply_hold(struct request *request, const struct lock *lock);
/* Whether the request asks to bypass governance retention on this key, and its caller is allowed
 * to. */
bool object_lock_is_bypassed(struct request *request, const struct object_name *name);
