/* pattern.h compiles and matches the strings of a policy, which may contain wildcards and
 * variables.
 *
 * Invariants: A match allocates no memory, and takes at most as many steps as the product of the
 * pattern's and the text's lengths.
 *
 * Threads: Threads may share a pattern, but each needs its own matcher. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"
#include "src/iam/access/context_keys.h"

/* The value of aws:userid for an anonymous caller. */
#define ANONYMOUS_ID "anonymous"

enum pattern_flag {
    PATTERN_WILDCARDS = 1, /* A * is any run of characters, and a ? any one. */
    PATTERN_ANY_CASE = 2,  /* Of ASCII letters. */
    PATTERN_VARIABLES = 4, /* Such as ${aws:username}, and ${*}, ${?} and ${$}. */
};

struct variable {
    struct context_item item;
    struct slice fallback; /* Stands in for a value that is absent. It may be absent too. */
};

struct pattern {
    struct slice code;
    bool any_case;
    bool counts_bytes; /* A ? is one byte, and not one character. */
    /* All but the plain ${aws:username} and ${aws:userid}. NULL if there is none. */
    struct variable *variables;
};

/* Compiles a pattern without variables. Here and in pattern_parse, the text must be UTF-8. */
struct pattern pattern_of(struct arena *arena, struct slice text, unsigned flags);
/* Refuses an unknown variable. Without PATTERN_VARIABLES, refuses every variable. */
MUST_USE bool pattern_parse(struct arena *arena, struct slice text, unsigned flags,
                            struct pattern *out, struct error *err);

struct matcher {
    struct slice user; /* The name by which a Principal means the caller, unless it is anonymous. */
    uint64_t steps_left; /* The budget for matching. Once it is 0, results are meaningless. */
    /* Gives the variables their values. Evaluating a policy sets it. */
    const struct request_context *context;
};

/* A matcher without a limit on steps, for text that comes from Talus itself and so is short. */
#define PLAIN_MATCHER (&(struct matcher){.steps_left = UINT64_MAX})

/* Takes steps from the budget. Returns false if none are left. */
bool matcher_spend(struct matcher *matcher, uint64_t steps);
bool pattern_matches(struct pattern pattern, struct slice text, struct matcher *matcher);
/* Whether the pattern matches every text that begins with `start`. It recognizes only patterns that
 * end with *, so it can wrongly return false. */
bool pattern_covers(struct pattern pattern, struct slice start, struct matcher *matcher);
/* Returns the text before the first wildcard or variable. */
struct slice pattern_fixed_start(struct pattern pattern);
bool pattern_is_fixed(struct pattern pattern);
bool pattern_has_wildcard(struct pattern pattern);
/* Returns the text before the first wildcard, with `user` in place of each variable. The result is
 * absent unless that text has a variable. */
struct slice pattern_start_for(struct arena *arena, struct pattern pattern, struct slice user);
