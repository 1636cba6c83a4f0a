#include "src/iam/access/minio/minio_conditions.h"

/* MinIO gives these keys an empty value where AWS gives none. */
#define KEYS_NEVER_ABSENT \
    (CONTEXT_BIT(CONTEXT_REFERER) | CONTEXT_BIT(CONTEXT_USER_AGENT) | \
     CONTEXT_BIT(CONTEXT_VERSION_ID))

/* The keys that have the same values in both servers, whatever the action. */
#define KEYS_ALIKE \
    (KEYS_NEVER_ABSENT | CONTEXT_BIT(CONTEXT_CURRENT_TIME) | CONTEXT_BIT(CONTEXT_EPOCH_TIME) | \
     CONTEXT_BIT(CONTEXT_SOURCE_IP) | CONTEXT_BIT(CONTEXT_SECURE_TRANSPORT) | \
     CONTEXT_BIT(CONTEXT_USER_NAME) | CONTEXT_BIT(CONTEXT_USER_ID) | \
     CONTEXT_BIT(CONTEXT_AUTH_TYPE) | CONTEXT_BIT(CONTEXT_SIGNATURE_VERSION) | \
     CONTEXT_BIT(CONTEXT_SIGNATURE_AGE) | CONTEXT_BIT(CONTEXT_PREFIX) | \
     CONTEXT_BIT(CONTEXT_DELIMITER) | CONTEXT_BIT(CONTEXT_MAX_KEYS) | \
     CONTEXT_BIT(CONTEXT_METADATA_DIRECTIVE) | CONTEXT_BIT(CONTEXT_STORAGE_CLASS) | \
     CONTEXT_BIT(CONTEXT_ENCRYPTION) | CONTEXT_BIT(CONTEXT_CUSTOMER_ALGORITHM) | \
     CONTEXT_BIT(CONTEXT_KMS_KEY) | CONTEXT_BIT(CONTEXT_LOCK_MODE) | \
     CONTEXT_BIT(CONTEXT_LOCK_UNTIL) | CONTEXT_BIT(CONTEXT_LEGAL_HOLD))

#define ACTIONS_ON_STORED_TAGS \
    (ACTION_BIT(ACTION_GET_OBJECT) | ACTION_BIT(ACTION_GET_VERSION) | \
     ACTION_BIT(ACTION_GET_OBJECT_TAGS) | ACTION_BIT(ACTION_GET_VERSION_TAGS) | \
     ACTION_BIT(ACTION_DELETE_OBJECT_TAGS) | ACTION_BIT(ACTION_DELETE_VERSION_TAGS))

#define ACTIONS_WITH_NEW_TAGS \
    (ACTION_BIT(ACTION_PUT_OBJECT) | ACTION_BIT(ACTION_PUT_OBJECT_TAGS) | \
     ACTION_BIT(ACTION_PUT_VERSION_TAGS))

/* MinIO fills all keys about tags from one source: the object in a read, and the request in a
 * write. So each of them has AWS's meaning for only some actions. */
static bool key_is_alike(enum context_key key, action_set actions) {
    if (key == CONTEXT_EXISTING_TAG)
        return !(actions & ~ACTIONS_ON_STORED_TAGS);
    if (key == CONTEXT_REQUEST_TAG || key == CONTEXT_REQUEST_TAG_KEYS)
        return !(actions & ~ACTIONS_WITH_NEW_TAGS);
    return KEYS_ALIKE & CONTEXT_BIT(key);
}

/* MinIO has no escapes such as ${*}, and the case of a variable counts. */
static bool has_only_shared_variables(struct slice text) {
    while (text.len) {
        if (slice_take_prefix(&text, "${aws:username}") ||
            slice_take_prefix(&text, "${aws:userid}"))
            continue;
        if (slice_starts_with(text, SLICE("${")))
            return false;
        text = slice_skip(text, 1);
    }
    return true;
}

bool minio_pattern_read(struct arena *arena, struct slice text, struct pattern *out) {
    struct error ignored;
    if (!has_only_shared_variables(text) ||
        !pattern_parse(arena, text, PATTERN_WILDCARDS | PATTERN_VARIABLES, out, &ignored))
        return false;
    out->counts_bytes = true;
    return true;
}

/* MinIO negates a test of text after it has applied the quantifier, and fails every comparison of a
 * number or a date that is absent. */
static bool adapt_operator(struct condition *condition) {
    const struct condition_operator *op = condition->op;
    if (op->type != OPERAND_TEXT) {
        if (condition->quantifier != FOR_SINGLE_VALUE)
            return false;
        if (op->type == OPERAND_NUMBER || op->type == OPERAND_DATE)
            condition->quantifier = FOR_ANY_VALUE;
    } else if (op->is_negated && condition->quantifier != FOR_SINGLE_VALUE) {
        condition->quantifier =
            condition->quantifier == FOR_ANY_VALUE ? FOR_ALL_VALUES : FOR_ANY_VALUE;
    }
    return true;
}

static bool read_operand(struct arena *arena, struct slice text, struct condition *out) {
    struct error ignored;
    if (!text.ptr || !has_only_shared_variables(text) ||
        !condition_read_operand(arena, text, PATTERN_VARIABLES, out, &ignored))
        return false;
    if (out->op->type != OPERAND_TEXT)
        return true;
    struct pattern *pattern = &out->operands[out->count - 1].pattern;
    pattern->counts_bytes = true;
    /* Talus ignores the case of ASCII letters only. */
    return !pattern->any_case || g_str_is_ascii(text.ptr);
}

bool minio_condition_read(struct arena *arena, const struct minio_condition *text,
                          struct condition *out) {
    struct error ignored;
    *out = (struct condition){0};
    if (!condition_read_operator(slice_of(text->op), out, &ignored) ||
        !condition_read_key(arena, slice_of(text->key), out, &ignored) ||
        !key_is_alike(out->context_key, text->actions) || !adapt_operator(out))
        return false;
    out->is_never_absent = KEYS_NEVER_ABSENT & CONTEXT_BIT(out->context_key);
    size_t count = policy_list_size(text->operands);
    out->operands = arena_new(arena, union operand, count);
    for (size_t i = 0; i < count; i++)
        if (!read_operand(arena, policy_json_scalar(arena, policy_list_at(text->operands, i)), out))
            return false;
    return count > 0;
}
