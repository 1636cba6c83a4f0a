/* This file holds the parsing half of condition.h: the tables of operators and context keys, and
 * the parsers of operands. */
#include <math.h>

#include "src/base/date.h"
#include "src/iam/access/arn.h"
#include "src/iam/access/condition.h"

static const struct condition_operator operators[] = {
    {"StringEquals", OPERAND_TEXT, false, 0},
    {"StringNotEquals", OPERAND_TEXT, true, 0},
    {"StringEqualsIgnoreCase", OPERAND_TEXT, false, PATTERN_ANY_CASE},
    {"StringNotEqualsIgnoreCase", OPERAND_TEXT, true, PATTERN_ANY_CASE},
    {"StringLike", OPERAND_TEXT, false, PATTERN_WILDCARDS},
    {"StringNotLike", OPERAND_TEXT, true, PATTERN_WILDCARDS},
    {"ArnEquals", OPERAND_TEXT, false, PATTERN_WILDCARDS},
    {"ArnNotEquals", OPERAND_TEXT, true, PATTERN_WILDCARDS},
    {"ArnLike", OPERAND_TEXT, false, PATTERN_WILDCARDS},
    {"ArnNotLike", OPERAND_TEXT, true, PATTERN_WILDCARDS},
    {"NumericEquals", OPERAND_NUMBER, false, ORDER_EQUAL},
    {"NumericNotEquals", OPERAND_NUMBER, true, ORDER_EQUAL},
    {"NumericLessThan", OPERAND_NUMBER, false, ORDER_LESS},
    {"NumericLessThanEquals", OPERAND_NUMBER, false, ORDER_LESS | ORDER_EQUAL},
    {"NumericGreaterThan", OPERAND_NUMBER, false, ORDER_GREATER},
    {"NumericGreaterThanEquals", OPERAND_NUMBER, false, ORDER_GREATER | ORDER_EQUAL},
    {"DateEquals", OPERAND_DATE, false, ORDER_EQUAL},
    {"DateNotEquals", OPERAND_DATE, true, ORDER_EQUAL},
    {"DateLessThan", OPERAND_DATE, false, ORDER_LESS},
    {"DateLessThanEquals", OPERAND_DATE, false, ORDER_LESS | ORDER_EQUAL},
    {"DateGreaterThan", OPERAND_DATE, false, ORDER_GREATER},
    {"DateGreaterThanEquals", OPERAND_DATE, false, ORDER_GREATER | ORDER_EQUAL},
    {"Bool", OPERAND_BOOL, false, 0},
    {"IpAddress", OPERAND_NETWORK, false, 0},
    {"NotIpAddress", OPERAND_NETWORK, true, 0},
    {"Null", OPERAND_ABSENCE, false, 0},
};

bool condition_read_operator(struct slice name, struct condition *out, struct error *err) {
    struct slice bare = name;
    if (slice_take_prefix(&bare, "ForAnyValue:"))
        out->quantifier = FOR_ANY_VALUE;
    else if (slice_take_prefix(&bare, "ForAllValues:"))
        out->quantifier = FOR_ALL_VALUES;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        struct slice suffix = bare;
        if (!slice_take_prefix(&suffix, operators[i].name))
            continue;
        out->op = &operators[i];
        out->if_exists = slice_is(suffix, "IfExists") && out->op->type != OPERAND_ABSENCE;
        if (out->if_exists || !suffix.len)
            return true;
    }
    return error_explain(err, ERR_MALFORMED_POLICY,
                         "Talus does not know the condition operator %.*s.", SLICE_ARGS(name));
}

struct condition condition_of_presence(enum context_key context_key) {
    static const struct condition_operator is_null = {"Null", OPERAND_ABSENCE, false, 0};
    static union operand no = {.truth = false};
    return (struct condition){&is_null, .context_key = context_key, .operands = &no, .count = 1};
}

bool condition_read_key(struct arena *arena, struct slice key, struct condition *out,
                        struct error *err) {
    struct context_item item;
    if (!context_item_find(key, &item))
        return error_explain(err, ERR_MALFORMED_POLICY,
                             "Talus does not know the condition key %.*s.", SLICE_ARGS(key));
    out->context_key = item.key;
    out->tag = arena_copy(arena, item.tag);
    return out->op->type != OPERAND_NETWORK || out->context_key == CONTEXT_SOURCE_IP ||
           error_explain(err, ERR_MALFORMED_POLICY, "%.*s is no IP address.", SLICE_ARGS(key));
}

static bool parse_decimal(const char *text, double *out) {
    char *end;
    *out = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*out);
}

bool condition_parse_number(enum operand_type type, struct slice text, double *out) {
    g_autoptr(GString) copy = g_string_new(NULL);
    slice_append(copy, text);
    if (parse_decimal(copy->str, out))
        return true;
    if (text.len == strlen("2030-01-02"))
        g_string_append(copy, "T00:00:00Z");
    uint64_t unix_ms;
    if (type != OPERAND_DATE || !date_parse_iso(slice_of_string(copy), &unix_ms))
        return false;
    *out = (double)unix_ms / 1000;
    return true;
}

/* A user that the operator has made has two forms of ARN, and its aws:PrincipalArn has the account
 * form. For such a caller, an operand in the user form is converted. */
static struct slice as_account_arn(struct arena *arena, struct slice text) {
    struct slice terminated = arena_copy(arena, text);
    if (!strstr(terminated.ptr, ":user/"))
        return text;
    struct iam_arn arn;
    struct slice name = arn_parse(text, &arn) ? arn_stored_name(arena, &arn)
                                              : slice_of(strrchr(terminated.ptr, '/') + 1);
    return slice_of(arena_printf(arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(name)));
}

static bool read_text(struct arena *arena, struct slice text, unsigned flags,
                      enum context_key context_key, union operand *out, struct error *err) {
    if (context_key == CONTEXT_PRINCIPAL_ARN)
        return pattern_parse(arena, as_account_arn(arena, text), flags, &out->pattern, err) &&
               pattern_parse(arena, arn_normalize(arena, text), flags, &out->of_member, err);
    if (context_key == CONTEXT_POLICY_ARN || context_key == CONTEXT_BOUNDARY ||
        context_key == CONTEXT_PROVIDER)
        text = arn_normalize(arena, text);
    /* The request's value has no leading slash, however the client wrote it. */
    if (context_key == CONTEXT_COPY_SOURCE)
        slice_take_prefix(&text, "/");
    return pattern_parse(arena, text, flags, &out->pattern, err);
}

static bool refuse_operand(const struct condition *condition, struct slice text, const char *wanted,
                           struct error *err) {
    return error_explain(err, ERR_MALFORMED_POLICY, "%s needs %s, not '%.*s'.", condition->op->name,
                         wanted, SLICE_ARGS(text));
}

bool condition_read_operand(struct arena *arena, struct slice text, unsigned flags,
                            struct condition *out, struct error *err) {
    union operand *operand = &out->operands[out->count++];
    enum operand_type type = out->op->type;
    switch (type) {
    case OPERAND_TEXT:
        return read_text(arena, text, flags | out->op->flags, out->context_key, operand, err);
    case OPERAND_NUMBER:
    case OPERAND_DATE:
        return condition_parse_number(type, text, &operand->number) ||
               refuse_operand(out, text, type == OPERAND_DATE ? "a date" : "a number", err);
    case OPERAND_NETWORK:
        return network_parse(text, &operand->network) ||
               refuse_operand(out, text, "an address or a range", err);
    default:
        operand->truth = slice_is_any_case(text, "true");
        return operand->truth || slice_is_any_case(text, "false") ||
               refuse_operand(out, text, "true or false", err);
    }
}
