/* condition.h: one test of a policy: an operator, a fact, and the values to compare it with. */
#pragma once

#include "src/iam/access/context_keys.h"
#include "src/iam/access/ip_range.h"
#include "src/iam/access/pattern.h"

enum operand_type {
    OPERAND_TEXT,
    OPERAND_BOOL,
    OPERAND_NUMBER,
    OPERAND_DATE,
    OPERAND_NETWORK,
    OPERAND_ABSENCE,
};

enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
};

struct condition_operator {
    const char *name;
    enum operand_type type;
    bool is_negated;
    unsigned manner; /* Of enum pattern_flag for text, and of enum order for numbers and dates. */
};

enum quantifier {
    FOR_THE_VALUE,
    FOR_ANY_VALUE,
    FOR_ALL_VALUES,
};

union operand {
    struct pattern pattern;
    double number; /* A date is in Unix seconds. */
    struct network network;
    bool truth;
};

struct condition {
    const struct condition_operator *op;
    enum quantifier quantifier;
    bool if_exists;
    enum context_key context_key;
    struct slice tag; /* The key, for a fact about one tag. */
    union operand *operands;
    size_t count;
};

/* Each fails with ERR_MALFORMED_POLICY, naming what it does not know. Call them in this order. */
MUST_USE bool condition_read_operator(struct slice name, struct condition *out, struct error *err);
MUST_USE bool condition_read_key(struct arena *arena, struct slice key, struct condition *out,
                                 struct error *err);
/* Appends to the operands, which must have room. `flags` is PATTERN_VARIABLES or 0. */
MUST_USE bool condition_read_operand(struct arena *arena, struct slice text, unsigned flags,
                                     struct condition *out, struct error *err);
/* For a type that is a number or a date. */
MUST_USE bool condition_parse_number(enum operand_type type, struct slice text, double *out);

bool condition_holds(const struct condition *condition,
                     const struct request_context *request_context, struct matcher *matcher);
/* Whether it holds only for named users or networks, so that what it allows is not public. */
bool condition_confines(const struct condition *condition);
