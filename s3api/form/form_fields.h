/* form_fields.h normalizes the fields of an upload form, so that its policy can be checked against
 * them, and turns them into the headers that a PutObject would have.
 *
 * Invariants: Each name has one value, so the value that the policy has allowed is the value that
 * is used. Only the fields describe the object, never the headers of the request that carries the
 * form.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/http/form_data.h"

enum {
    FORM_EXPANDED_BYTES_MAX = 2 * FORM_DATA_BYTES_BEFORE_FILE_MAX
};

/* Makes a pair list of the fields that were sent. ${filename} is replaced, repeated fields are
 * joined with commas, and a field "bucket" is always present. */
MUST_USE bool form_fields_normalize(const GArray *sent, struct slice filename, struct slice bucket,
                                    struct arena *arena, struct slice *out, struct error *err);
/* An empty field counts as absent, since that is how a browser sends a blank input. */
struct slice form_field(struct slice fields, const char *name);
/* Turns the fields into the headers that a PutObject would have, and drops the request's own
 * headers that could describe an object. */
MUST_USE bool form_fields_become_headers(struct slice fields, struct http_request *http,
                                         struct error *err);
