#include "src/iam/access/pattern.h"

/* Wildcards and variables in a pattern's code. These bytes never occur in UTF-8, so every other
 * byte can stand for itself. */
enum mark {
    MARK_USER_ID = 0xfc,
    MARK_USER_NAME = 0xfd,
    MARK_ONE = 0xfe,
    MARK_RUN = 0xff,
};

static const struct {
    const char *text;
    uint8_t code;
} variables[] = {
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

static bool take_variable(struct slice *text, uint8_t *code, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        size_t len = strlen(variables[i].text);
        if (slice_is_any_case(slice_head(*text, len), variables[i].text)) {
            *code = variables[i].code;
            *text = slice_skip(*text, len);
            return true;
        }
    }
    struct slice name = slice_split(text, '}');
    return error_explain(err, ERR_MALFORMED_POLICY, "Talus does not know the variable %.*s}.",
                         SLICE_ARGS(name));
}

bool pattern_parse(struct arena *arena, struct slice text, unsigned flags, struct pattern *out,
                   struct error *err) {
    uint8_t *code = arena_alloc(arena, text.len + 1);
    size_t len = 0;
    while (text.len) {
        if (!slice_starts_with(text, SLICE("${"))) {
            code[len++] = code_of(text.ptr[0], flags);
            text = slice_skip(text, 1);
        } else if (!(flags & PATTERN_VARIABLES)) {
            return error_explain(err, ERR_MALFORMED_POLICY,
                                 "A variable needs \"Version\": \"2012-10-17\": %.*s",
                                 SLICE_ARGS(text));
        } else if (!take_variable(&text, &code[len++], err)) {
            return false;
        }
    }
    *out = (struct pattern){slice_at(code, len), .any_case = flags & PATTERN_ANY_CASE};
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

/* Consumes from the text what the code byte at `at` matches. That byte must not be MARK_RUN. */
static bool take_step(struct pattern pattern, size_t at, struct slice user, struct slice *text) {
    switch ((uint8_t)pattern.code.ptr[at]) {
    case MARK_ONE:
        if (!text->len)
            return false;
        *text = skip_character(pattern, *text);
        return true;
    case MARK_USER_NAME:
        return take_literal(text, user, pattern.any_case);
    case MARK_USER_ID:
        return take_literal(text, user.ptr ? user : SLICE(ANONYMOUS_ID), pattern.any_case);
    default:
        return take_literal(text, slice_at(pattern.code.ptr + at, 1), pattern.any_case);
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
        } else if (at < pattern.code.len && take_step(pattern, at, matcher->user, &text)) {
            at++;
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
    while (len < pattern.code.len && (uint8_t)pattern.code.ptr[len] < MARK_USER_ID)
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
