/* acl_text.h reads an ACL from any of its three written forms, which are a canned name,
 * x-amz-grant-* headers and XML. It also writes an ACL as XML.
 *
 * Invariants: Every user that a parsed ACL grants to existed in the request's snapshot.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/acl.h"

enum canned_acl {
    CANNED_NONE,
    CANNED_PRIVATE,
    CANNED_PUBLIC_READ,
    CANNED_PUBLIC_READ_WRITE,
    CANNED_AUTHENTICATED_READ,
    CANNED_BUCKET_OWNER_READ,
    CANNED_BUCKET_OWNER_FULL_CONTROL,
};

/* An ACL as a request states it. The grants of a canned ACL depend on who owns the object and the
 * bucket, so acl_text_resolve works them out later. */
struct stated_acl {
    bool is_given;
    enum canned_acl canned;
    struct slice owner; /* Absent unless a document names one. */
    struct acl listed;
};

/* This function and the next need request->view to be open. */
MUST_USE bool acl_text_read_headers(struct request *request, struct stated_acl *out,
                                    struct error *err);
/* Reads the ACL from the headers or from the body. Exactly one of the two must have an ACL. */
MUST_USE bool acl_text_read_either(struct request *request, struct stated_acl *out,
                                   struct error *err);
/* Turns a stated ACL into a list of grants. If the request gave no ACL, the result is private.
 * out->headers is left absent. */
void acl_text_resolve(const struct stated_acl *stated, struct slice owner,
                      struct slice bucket_owner, struct acl *out);
void acl_text_reply(struct request *request, struct slice stored, struct slice owner);
