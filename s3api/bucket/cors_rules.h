/* cors_rules.h converts a bucket's CORS rules between XML and their stored form, and finds the rule
 * that applies to a request.
 *
 * Invariants: The stored form is one byte string for each rule. That string holds, for each element
 * of the rule, its enum cors_element as a varint and its value as a byte string. Rules are matched
 * in this form, without being decoded first. Every value but an ID can be sent in a header.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

enum {
    CORS_DOCUMENT_BYTES_MAX = 64 * KIB,
    CORS_RULES_MAX = 100,
    CORS_ID_MAX = 255,                /* In characters. */
    CORS_EXPOSED_BYTES_MAX = 8 * KIB, /* In one rule, since they go into one header. */
};

/* These numbers are stored on disk, so they must not change. */
enum cors_element {
    CORS_ID = 0,
    CORS_ORIGIN = 1,
    CORS_METHOD = 2,
    CORS_HEADER = 3,
    CORS_EXPOSE = 4,
    CORS_MAX_AGE = 5,
    CORS_ELEMENTS
};

/* The first converts a <CORSConfiguration> to the stored form. The second writes a <CORSRule> for
 * each stored rule. */
MUST_USE bool cors_rules_parse(struct slice text, struct arena *arena, struct slice *out,
                               struct error *err);
void cors_rules_write(GString *out, struct slice rules);

struct cors_request {
    struct slice origin;
    struct slice method;
    struct slice headers; /* Comma-separated names. May be absent. */
};

struct cors_match {
    struct slice rule;
    bool is_for_any_origin;
};

/* Finds the first rule that allows the origin, the method and all the headers. */
bool cors_rules_match(struct slice rules, const struct cors_request *cors, struct cors_match *out);
/* Returns the rule's values for one element, separated by commas. Empty if there is none. */
struct slice cors_rule_list(struct slice rule, enum cors_element element, struct arena *arena);
