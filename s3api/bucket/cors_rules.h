/* cors_rules.h: a bucket's CORS rules, in XML and as they are stored, and which one applies. Pure.
 * Invariants: The stored form is a byte string for each rule, which holds a varint of enum
 *             cors_element and a byte string for each of its elements. It is matched in place.
 *             Every value but an ID can be sent in a header. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

enum {
    CORS_DOCUMENT_BYTES_MAX = 64 * KIB,
    CORS_RULES_MAX = 100,
    CORS_ID_MAX = 255,                /* In characters. */
    CORS_EXPOSED_BYTES_MAX = 8 * KIB, /* In one rule, since they go into one header. */
};

/* The numbers are stored. */
enum cors_element {
    CORS_ID = 0,
    CORS_ORIGIN = 1,
    CORS_METHOD = 2,
    CORS_HEADER = 3,
    CORS_EXPOSE = 4,
    CORS_MAX_AGE = 5,
    CORS_ELEMENTS
};

/* From a <CORSConfiguration> to the stored form, and back to a <CORSRule> for each. */
MUST_USE bool cors_rules_parse(struct slice text, struct arena *arena, struct slice *out,
                               struct error *err);
void cors_rules_write(GString *out, struct slice rules);

struct cors_request {
    struct slice origin;
    struct slice method;
    struct slice headers; /* Names between commas. May be absent. */
};

struct cors_match {
    struct slice rule;
    bool is_for_any_origin;
};

/* Finds the first rule that allows all of it. */
bool cors_rules_match(struct slice rules, const struct cors_request *access_request,
                      struct cors_match *out);
/* The values of one kind, between commas. Empty if there is none. */
struct slice cors_rule_list(struct slice rule, enum cors_element element, struct arena *arena);
