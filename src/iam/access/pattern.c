#include "src/iam/access/pattern.h"

/* Wildcards and variables in a pattern's code. These bytes never occur in UTF-8, so every other
 * byte can stand for itself. */
enum mark {
    MARK_VARIABLE = 0xfb, /* The next byte is its position in `variables`. */
    MARK_USER_ID = 0xfc,
    MARK_USER_NAME = 0xfd,
    MARK_ONE = 0xfe,
    MARK_RUN = 0xff,
};

enum {
    VARIABLES_MAX = 8,
    /* Finding a variable's value takes about as long as this many steps of a match. */
    LOOKUP_STEPS = 100,
};

/* These describe the caller, and so are known before any check of a request. */
#define KEYS_FOR_VARIABLES \
    (CONTEXT_BIT(CONTEXT_USER_NAME) | CONTEXT_BIT(CONTEXT_USER_ID) | \
     CONTEXT_BIT(CONTEXT_PRINCIPAL_TAG) | CONTEXT_BIT(CONTEXT_CLAIM) | \
     CONTEXT_BIT(CONTEXT_PRINCIPAL_ACCOUNT) | CONTEXT_BIT(CONTEXT_PRINCIPAL_TYPE) | \
     CONTEXT_BIT(CONTEXT_PROVIDER) | CONTEXT_BIT(CONTEXT_SOURCE_IP) | \
     CONTEXT_BIT(CONTEXT_CURRENT_TIME) | CONTEXT_BIT(CONTEXT_EPOCH_TIME) | \
     CONTEXT_BIT(CONTEXT_ISSUE_TIME))

static const struct {
    const char *text;
    uint8_t code;
} short_variables[] = {
    {"${aws:username}", MARK_USER_NAME},
    {"${aws:userid}", MARK_USER_ID},
    {"${*}", '*'},
    {"${?}", '?'},
    {"${$}", '$'},
};

static uint8_t code_of(char byte, unsigned flags) {
    if (flags & PATTERN_WILDCARDS && (byte == '*' || byte == '?'))
        return byte == '*' ? MARK_RUN : MARK_ONE;
    return (uint8_t)byte;
}

struct pattern pattern_of(struct arena *arena, struct slice text, unsigned flags) {
    uint8_t *code = arena_alloc(arena, text.len + 1);
    for (size_t i = 0; i < text.len; i++)
        code[i] = code_of(text.ptr[i], flags);
    return (struct pattern){slice_at(code, text.len), .any_case = flags & PATTERN_ANY_CASE};
}

static bool take_short_variable(struct slice *text, uint8_t *code) {
    for (size_t i = 0; i < G_N_ELEMENTS(short_variables); i++) {
        size_t len = strlen(short_variables[i].text);
        if (slice_is_any_case(slice_head(*text, len), short_variables[i].text)) {
            *code = short_variables[i].code;
            *text = slice_skip(*text, len);
            return true;
        }
    }
    return false;
}

/* Reads ${KEY} or ${KEY, 'FALLBACK'}. */
static bool take_variable(struct arena *arena, struct slice *text, struct variable *out,
                          struct error *err) {
    struct slice whole = slice_split(text, '}');
    struct slice fallback = arena_copy(arena, slice_skip(whole, strlen("${")));
    struct slice name = slice_trim(slice_split(&fallback, ','));
    bool is_valid = text->ptr && context_item_find(name, &out->item) &&
                    KEYS_FOR_VARIABLES & CONTEXT_BIT(out->item.key) &&
                    context_item_outlasts_sign_in(out->item);
    if (is_valid && fallback.ptr) {
        fallback = slice_trim(fallback);
        is_valid = slice_take_prefix(&fallback, "'");
        out->fallback = slice_split(&fallback, '\'');
        is_valid = is_valid && fallback.ptr && !fallback.len;
    }
    return is_valid || error_explain(err, ERR_MALFORMED_POLICY,
                                     "Talus does not know the variable %.*s}.", SLICE_ARGS(whole));
}

bool pattern_parse(struct arena *arena, struct slice text, unsigned flags, struct pattern *out,
                   struct error *err) {
    uint8_t *code = arena_alloc(arena, text.len + 1);
    size_t len = 0;
    uint8_t count = 0;
    *out = (struct pattern){.any_case = flags & PATTERN_ANY_CASE};
    while (text.len) {
        if (!slice_starts_with(text, SLICE("${"))) {
            code[len++] = code_of(text.ptr[0], flags);
            text = slice_skip(text, 1);
        } else if (!(flags & PATTERN_VARIABLES)) {
            return error_explain(err, ERR_MALFORMED_POLICY,
                                 "A variable needs \"Version\": \"2012-10-17\": %.*s",
                                 SLICE_ARGS(text));
        } else if (take_short_variable(&text, &code[len])) {
            len++;
        } else if (count == VARIABLES_MAX) {
            return error_explain(err, ERR_MALFORMED_POLICY, "A string has at most %d variables.",
                                 VARIABLES_MAX);
        } else {
            if (!count)
                out->variables = arena_new(arena, struct variable, VARIABLES_MAX);
            if (!take_variable(arena, &text, &out->variables[count], err))
                return false;
            code[len++] = MARK_VARIABLE;
            code[len++] = count++;
        }
    }
    out->code = slice_at(code, len);
    return true;
}

/* The text must not be empty. */
static struct slice skip_character(struct pattern pattern, struct slice text) {
    do
        text = slice_skip(text, 1);
    while (!pattern.counts_bytes && text.len && (text.ptr[0] & 0xc0) == 0x80);
    return text;
}

static bool take_literal(struct slice *text, struct slice literal, bool any_case) {
    if (!literal.ptr || text->len < literal.len)
        return false;
    for (size_t i = 0; i < literal.len; i++)
        if (text->ptr[i] != literal.ptr[i] &&
            !(any_case && g_ascii_tolower(text->ptr[i]) == g_ascii_tolower(literal.ptr[i])))
            return false;
    *text = slice_skip(*text, literal.len);
    return true;
}

static struct slice value_of(const struct variable *variable, struct matcher *matcher) {
    if (!matcher->context || !matcher_spend(matcher, LOOKUP_STEPS))
        return NO_SLICE;
    struct slice value = context_item_single(variable->item, matcher->context);
    return value.ptr ? value : variable->fallback;
}

static struct slice context_value(const struct matcher *matcher, enum context_key key) {
    return matcher->context ? matcher->context->values[key] : NO_SLICE;
}

/* Consumes from the text what the code at *at matches, and moves *at past that code. The code must
 * not be MARK_RUN. */
static bool take_step(struct pattern pattern, size_t *at, struct matcher *matcher,
                      struct slice *text) {
    const char *code = &pattern.code.ptr[(*at)++];
    switch ((uint8_t)code[0]) {
    case MARK_ONE:
        if (!text->len)
            return false;
        *text = skip_character(pattern, *text);
        return true;
    case MARK_USER_NAME:
        return take_literal(text, context_value(matcher, CONTEXT_USER_NAME), pattern.any_case);
    case MARK_USER_ID:
        return take_literal(text, context_value(matcher, CONTEXT_USER_ID), pattern.any_case);
    case MARK_VARIABLE:
        (*at)++;
        return take_literal(text, value_of(&pattern.variables[(uint8_t)code[1]], matcher),
                            pattern.any_case);
    default:
        return take_literal(text, slice_at(code, 1), pattern.any_case);
    }
}

bool matcher_spend(struct matcher *matcher, uint64_t steps) {
    matcher->steps_left -= MIN(steps, matcher->steps_left);
    return matcher->steps_left > 0;
}

/* After a mismatch, only the latest * is extended. That is enough, because it can match whatever an
 * earlier * could. */
bool pattern_matches(struct pattern pattern, struct slice text, struct matcher *matcher) {
    size_t at = 0;
    size_t after_run = 0;
    struct slice text_after_run = NO_SLICE;
    while (at < pattern.code.len || text.len) {
        if (!matcher_spend(matcher, 1))
            return false;
        if (at < pattern.code.len && (uint8_t)pattern.code.ptr[at] == MARK_RUN) {
            after_run = ++at;
            if (at == pattern.code.len)
                return true;
            text_after_run = text;
        } else if (at < pattern.code.len && take_step(pattern, &at, matcher, &text)) {
            continue;
        } else if (text_after_run.len) {
            at = after_run;
            text = text_after_run = skip_character(pattern, text_after_run);
        } else {
            return false;
        }
    }
    return true;
}

bool pattern_covers(struct pattern pattern, struct slice start, struct matcher *matcher) {
    struct slice code = pattern.code;
    return code.len && (uint8_t)code.ptr[code.len - 1] == MARK_RUN &&
           pattern_matches(pattern, start, matcher);
}

struct slice pattern_fixed_start(struct pattern pattern) {
    size_t len = 0;
    while (len < pattern.code.len && (uint8_t)pattern.code.ptr[len] < MARK_VARIABLE)
        len++;
    return slice_head(pattern.code, len);
}

bool pattern_is_fixed(struct pattern pattern) {
    return pattern_fixed_start(pattern).len == pattern.code.len;
}

bool pattern_has_wildcard(struct pattern pattern) {
    return memchr(pattern.code.ptr, MARK_RUN, pattern.code.len) ||
           memchr(pattern.code.ptr, MARK_ONE, pattern.code.len);
}

struct slice pattern_start_for(struct arena *arena, struct pattern pattern, struct slice user) {
    struct slice start = pattern_fixed_start(pattern);
    struct slice expanded = NO_SLICE;
    pattern.code = slice_skip(pattern.code, start.len);
    while (pattern.code.len && ((uint8_t)pattern.code.ptr[0] == MARK_USER_ID ||
                                (uint8_t)pattern.code.ptr[0] == MARK_USER_NAME)) {
        pattern.code = slice_skip(pattern.code, 1);
        struct slice next = pattern_fixed_start(pattern);
        pattern.code = slice_skip(pattern.code, next.len);
        start = expanded = arena_join(arena, arena_join(arena, start, user), next);
    }
    return expanded;
}
