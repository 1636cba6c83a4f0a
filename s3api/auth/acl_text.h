/* acl_text.h: an ACL's written forms: a canned name, x-amz-grant-* headers, and XML.
 * Invariants: Every user in an ACL that was read existed in the request's view. */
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

/* An ACL as a request states it. What a canned one means depends on the owners. */
struct stated_acl {
    bool is_given;
    enum canned_acl canned;
    struct slice owner; /* Absent unless a document names one. */
    struct acl listed;
};

/* Both need the view. */
MUST_USE bool acl_text_read_headers(struct request *request, struct stated_acl *out,
                                    struct error *err);
/* From the headers or the document, exactly one of which must have it. */
MUST_USE bool acl_text_read_either(struct request *request, struct stated_acl *out,
                                   struct error *err);
/* None given is private. The result has no headers. */
void acl_text_resolve(const struct stated_acl *stated, struct slice owner,
                      struct slice bucket_owner, struct acl *out);
void acl_text_reply(struct request *request, struct slice stored, struct slice owner);
