/* pattern.h: a policy's text with wildcards and variables.
 * Invariants: A match takes no memory, and at most as many steps as the product of the two lengths.
 */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* What aws:userid is without a user. */
#define ANONYMOUS_ID "anonymous"

enum pattern_flag {
    PATTERN_WILDCARDS = 1, /* A * is any run of characters, and a ? any one. */
    PATTERN_ANY_CASE = 2,  /* Of ASCII letters. */
    PATTERN_VARIABLES = 4, /* ${aws:username}, ${aws:userid}, ${*}, ${?} and ${$}. */
};

struct pattern {
    struct slice code;
    bool any_case;
};

/* The text of both must be UTF-8. The first knows no variables. */
struct pattern pattern_of(struct arena *arena, struct slice text, unsigned flags);
/* Refuses a variable that is unknown, and without PATTERN_VARIABLES any. */
MUST_USE bool pattern_parse(struct arena *arena, struct slice text, unsigned flags,
                            struct pattern *out, struct error *err);

struct matcher {
    struct slice user;   /* Absent for an anonymous caller: ${aws:username} then matches nothing. */
    uint64_t steps_left; /* Once it is 0, no answer means anything. */
};

/* For a text that is Talus's own, and so is short. */
#define PLAIN_MATCHER (&(struct matcher){.steps_left = UINT64_MAX})

/* False if that leaves none. */
bool matcher_spend(struct matcher *matcher, uint64_t steps);
bool pattern_matches(struct pattern pattern, struct slice text, struct matcher *matcher);
/* Whether it matches every text that starts so. It may miss a roundabout way to say that. */
bool pattern_covers(struct pattern pattern, struct slice start, struct matcher *matcher);
/* What comes before the first wildcard or variable. */
struct slice pattern_fixed_start(struct pattern pattern);
bool pattern_is_fixed(struct pattern pattern);
/* What comes before the first wildcard, with this user's name for each variable. Absent unless
 * there is a variable in it. */
struct slice pattern_start_for(struct arena *arena, struct pattern pattern, struct slice user);
