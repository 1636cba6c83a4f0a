/* form_fields.h: a form's fields as its policy judges them, and the headers they stand for. Pure.
 * Invariants: A name has one value, so what the policy has allowed is what is used.
 *             Only fields describe the object, never the headers of the request that has them. */
#pragma once

#include "src/http/form_data.h"

enum {
    FORM_EXPANDED_BYTES_MAX = 2 * MULTIPART_BYTES_BEFORE_FILE_MAX
};

/* Makes a pair list of the fields that were sent: ${filename} is replaced, repeated fields are
 * joined with commas, and `bucket` is there. */
MUST_USE bool form_fields_settle(const GArray *sent, struct slice filename, struct slice bucket,
                                 struct arena *arena, struct slice *out, struct error *err);
/* An empty field counts as absent, since that is how a browser sends a blank input. */
struct slice form_field(struct slice fields, const char *name);
/* Gives the request the headers that PutObject would have, in place of its own of that kind. */
MUST_USE bool form_fields_become_headers(struct slice fields, struct http_request *http,
                                         struct error *err);
