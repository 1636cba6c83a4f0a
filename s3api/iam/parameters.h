/* parameters.h reads the parameters of a call in AWS's query protocol, which come from the query or
 * from a form in the body. A list is spelt NAME.member.1, NAME.member.2 and so on.
 *
 * Invariants: A name has one value. Names and values are UTF-8 that XML can carry, and are followed
 * by a NUL. Every failure is ERR_VALIDATION.
 *
 * Threads: One thread at a time may use a set of parameters. */
#pragma once

#include "src/http/request.h"

enum {
    PARAMETERS_MAX = 500
};

struct call_parameters {
    struct arena *arena;
    GTree *values; /* It lives as long as the arena. */
};

/* The fields of a presigned URL's signature are left out. */
MUST_USE bool call_parameters_read(const GArray *query, struct slice body, struct arena *arena,
                                   struct call_parameters *out, struct error *err);
/* `known` has the accepted names, with spaces between them. Action and Version always are. */
MUST_USE bool call_parameters_require_known(const struct call_parameters *parameters,
                                            const char *known, struct error *err);

/* Returns an absent slice if there is no such parameter. */
struct slice parameter(const struct call_parameters *parameters, const char *name);
/* Returns the field of the list's member, counted from 1. `field` is NULL in a list of strings. */
struct slice parameter_member(const struct call_parameters *parameters, const char *list,
                              unsigned position, const char *field);
/* Fails unless the members are numbered from 1 without a gap, and there are at most `max`. */
MUST_USE bool parameter_count(const struct call_parameters *parameters, const char *list,
                              const char *field, unsigned max, unsigned *out, struct error *err);
/* Fails if the parameter is absent or empty. */
MUST_USE bool parameter_require(const struct call_parameters *parameters, const char *name,
                                struct slice *out, struct error *err);
/* These two leave *out alone if the parameter is absent. */
MUST_USE bool parameter_number(const struct call_parameters *parameters, const char *name,
                               uint64_t min, uint64_t max, uint64_t *out, struct error *err);
MUST_USE bool parameter_bool(const struct call_parameters *parameters, const char *name, bool *out,
                             struct error *err);
