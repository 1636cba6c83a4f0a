/* condition.h parses and evaluates one condition of a policy. A condition is an operator, a context
 * key, and the operands with which the key's value is compared.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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
    /* Bits of enum pattern_flag for text, and of enum order for numbers and dates. */
    unsigned flags;
};

enum quantifier {
    /* The operator has no prefix such as ForAnyValue:. */
    FOR_SINGLE_VALUE,
    FOR_ANY_VALUE,
    FOR_ALL_VALUES,
};

union operand {
    struct {
        struct pattern pattern;
        /* Only for aws:PrincipalArn: what the ARN of an IAM user or a role is compared with. */
        struct pattern of_member;
    };
    double number; /* A date is in Unix seconds. */
    struct network network;
    bool truth;
};

struct condition {
    const struct condition_operator *op;
    enum quantifier quantifier;
    bool if_exists;
    bool is_never_absent; /* An absent value counts as an empty one. */
    enum context_key context_key;
    struct slice tag; /* The tag's key, or the claim, if the context key is about one. */
    union operand *operands;
    size_t count;
};

/* Call the next three in this order. Each fails with ERR_MALFORMED_POLICY, and names what it does
 * not understand. */
MUST_USE bool condition_read_operator(struct slice name, struct condition *out, struct error *err);
MUST_USE bool condition_read_key(struct arena *arena, struct slice key, struct condition *out,
                                 struct error *err);
/* Appends to the operands, which must have room. `flags` is PATTERN_VARIABLES or 0. */
MUST_USE bool condition_read_operand(struct arena *arena, struct slice text, unsigned flags,
                                     struct condition *out, struct error *err);
/* Returns a condition that holds if the key has a value. */
struct condition condition_of_presence(enum context_key context_key);
/* `type` is OPERAND_NUMBER or OPERAND_DATE. */
MUST_USE bool condition_parse_number(enum operand_type type, struct slice text, double *out);

bool condition_holds(const struct condition *condition, const struct request_context *context,
                     struct matcher *matcher);
/* Whether the condition tests who the caller is against a text with the id of its account, or with
 * the id that IAM has given it. */
bool condition_names_account(const struct condition *condition,
                             const struct request_context *context);
/* Whether the condition holds only for named users or networks, so that what its statement allows
 * is not public. */
bool condition_limits_callers(const struct condition *condition);
