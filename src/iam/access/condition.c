#include "src/iam/access/condition.h"

#include "keys/records/attributes.h"

enum {
    /* Parsing a date or an address takes about as long as this many steps of a match. */
    PARSE_STEPS = 100
};

static enum order order_of(double value, double operand) {
    if (value == operand)
        return ORDER_EQUAL;
    return value < operand ? ORDER_LESS : ORDER_GREATER;
}

static struct pattern pattern_for(const struct condition *condition, const union operand *operand,
                                  struct slice value) {
    bool is_member =
        condition->context_key == CONTEXT_PRINCIPAL_ARN && memchr(value.ptr, '/', value.len);
    return is_member ? operand->of_member : operand->pattern;
}

static bool operand_matches(const struct condition *condition, const union operand *operand,
                            struct slice value, struct matcher *matcher) {
    const struct condition_operator *op = condition->op;
    double number;
    struct network address;
    if (op->type != OPERAND_TEXT && !matcher_spend(matcher, PARSE_STEPS + value.len))
        return false;
    switch (op->type) {
    case OPERAND_TEXT:
        return pattern_matches(pattern_for(condition, operand, value), value, matcher);
    case OPERAND_BOOL:
        return slice_is_any_case(value, operand->truth ? "true" : "false");
    case OPERAND_NETWORK:
        return network_parse(value, &address) && network_contains(&operand->network, &address);
    case OPERAND_ABSENCE:
        return operand->truth == !value.ptr;
    default:
        return condition_parse_number(op->type, value, &number) &&
               order_of(number, operand->number) & op->flags;
    }
}

static bool value_passes(const struct condition *condition, struct slice value,
                         struct matcher *matcher) {
    const struct condition_operator *op = condition->op;
    for (size_t i = 0; i < condition->count; i++)
        if (operand_matches(condition, &condition->operands[i], value, matcher))
            return !op->is_negated;
    return op->is_negated;
}

/* Without a quantifier, a negated operator requires that no value matches, and a plain operator
 * that some value does. */
static bool needs_all_values(const struct condition *condition) {
    return condition->quantifier == FOR_SINGLE_VALUE ? condition->op->is_negated
                                                     : condition->quantifier == FOR_ALL_VALUES;
}

bool condition_holds(const struct condition *condition, const struct request_context *context,
                     struct matcher *matcher) {
    struct context_item item = {condition->context_key, condition->tag};
    struct slice values = context->values[item.key];
    struct slice value;
    if (!context_item_next(item, &values, &value))
        value = condition->is_never_absent ? SLICE("") : NO_SLICE;
    if (condition->op->type == OPERAND_ABSENCE)
        return value_passes(condition, value, matcher);
    bool needs_all = needs_all_values(condition);
    if (!value.ptr)
        return condition->if_exists || needs_all;
    do {
        if (value_passes(condition, value, matcher) != needs_all)
            return !needs_all;
    } while (context_item_next(item, &values, &value));
    return needs_all;
}

static bool operand_limits_callers(const struct condition *condition,
                                   const union operand *operand) {
    if (condition->op->type == OPERAND_NETWORK)
        return !network_is_wide(&operand->network);
    enum context_key context_key = condition->context_key;
    return condition->op->type == OPERAND_TEXT &&
           (context_key == CONTEXT_USER_NAME || context_key == CONTEXT_USER_ID ||
            context_key == CONTEXT_PRINCIPAL_ACCOUNT || context_key == CONTEXT_PRINCIPAL_ARN) &&
           pattern_is_fixed(operand->pattern) &&
           !pattern_matches(operand->pattern, SLICE(ANONYMOUS_ID), PLAIN_MATCHER);
}

bool condition_limits_callers(const struct condition *condition) {
    for (size_t i = 0; i < condition->count; i++)
        if (!operand_limits_callers(condition, &condition->operands[i]))
            return false;
    return !condition->op->is_negated && !condition->if_exists &&
           condition->quantifier != FOR_ALL_VALUES;
}

bool condition_names_account(const struct condition *condition,
                             const struct request_context *context) {
    enum context_key key = condition->context_key;
    bool is_of_caller = key == CONTEXT_USER_NAME || key == CONTEXT_USER_ID ||
                        key == CONTEXT_PRINCIPAL_ACCOUNT || key == CONTEXT_PRINCIPAL_ARN ||
                        key == CONTEXT_PROVIDER;
    if (!is_of_caller || condition->op->type != OPERAND_TEXT)
        return false;
    /* A role's id is followed by the name of its session. */
    struct slice user_id = context->values[CONTEXT_USER_ID];
    struct slice id =
        key == CONTEXT_USER_ID ? slice_split(&user_id, ':') : context->aliases.account;
    for (size_t i = 0; i < condition->count; i++) {
        const union operand *operand = &condition->operands[i];
        struct slice text =
            (key == CONTEXT_PRINCIPAL_ARN ? operand->of_member : operand->pattern).code;
        if (memmem(text.ptr, text.len, id.ptr, id.len))
            return true;
    }
    return false;
}
