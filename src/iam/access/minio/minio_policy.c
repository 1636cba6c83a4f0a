#include "src/iam/access/minio/minio_policy.h"

#include "src/iam/access/minio/minio_actions.h"
#include "src/iam/access/minio/minio_conditions.h"

struct parser {
    struct arena *arena;
    struct policy *policy;
    const struct minio_remarks *remarks;
    size_t number; /* Of the statement that is being read, from 1. */
    struct error *err;
};

PRINTF(3, 4)
static void remark(const struct parser *parser, bool is_loss, const char *format, ...) {
    if (!parser->remarks)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sentence = g_strdup_printf("Statement %zu %s.", parser->number, text);
    parser->remarks->add(parser->remarks->context, is_loss, sentence);
}

/* *out is NULL for an element that is absent or empty, as MinIO treats those alike. */
static bool find_texts(const struct parser *parser, const json_t *object, const char *name,
                       json_t **out) {
    *out = json_object_get(object, name);
    if (json_is_null(*out) || !policy_list_size(*out))
        *out = NULL;
    return !*out || policy_require_texts(*out, name, parser->err);
}

static void remark_on_actions(const struct parser *parser, const struct minio_actions *actions,
                              action_set covered) {
    for (size_t i = 0; i < policy_list_size(actions->named); i++) {
        struct slice name = policy_list_text(actions->named, i);
        if (!slice_starts_with(name, SLICE("s3:"))) {
            remark(parser, true, "allows %s, and no right beyond S3 is imported", name.ptr);
            return;
        }
        if (slice_is(name, "s3:HeadBucket") && !(covered & ACTION_BIT(ACTION_LIST_BUCKET)))
            remark(parser, true, "allows s3:HeadBucket, for which Talus needs s3:ListBucket");
        else if (!minio_action_is_served(name))
            remark(parser, false, "allows %s, which no request to Talus needs", name.ptr);
    }
    if (covered & ACTION_BIT(ACTION_DELETE_OBJECT) &&
        !(covered & ACTION_BIT(ACTION_DELETE_VERSION)))
        remark(parser, false, "deletes no versions, since it lacks s3:DeleteObjectVersion");
}

/* MinIO ignores the resources of a statement that has one of these actions. */
static bool names_other_service(json_t *actions) {
    for (size_t i = 0; i < policy_list_size(actions); i++) {
        struct slice name = policy_list_text(actions, i);
        if (slice_take_prefix(&name, "admin:") || slice_take_prefix(&name, "sts:") ||
            slice_take_prefix(&name, "kms:"))
            return true;
    }
    return false;
}

/* As in the console, a user of MinIO makes its own keys unless a policy denies that. */
static bool denies_own_keys(struct arena *arena, const struct minio_actions *actions) {
    for (size_t i = 0; i < policy_list_size(actions->named) && actions->denies; i++) {
        struct slice name = policy_list_text(actions->named, i);
        if (slice_starts_with(name, SLICE("admin:")) &&
            pattern_matches(pattern_of(arena, name, PATTERN_WILDCARDS),
                            SLICE("admin:CreateServiceAccount"), PLAIN_MATCHER))
            return true;
    }
    return false;
}

static void name_key_creation(struct arena *arena, struct statement *out) {
    out->calls.patterns = arena_new(arena, struct pattern, 1);
    out->calls.patterns[out->calls.count++] = pattern_of(arena, SLICE("iam:CreateAccessKey"), 0);
    out->call_resources.is_negated = true;
}

/* Returns a pattern that matches whatever `path` might, whichever values its variables have. */
static struct pattern widest_pattern(struct arena *arena, struct slice path) {
    struct slice start = slice_split(&path, '$');
    struct pattern pattern =
        pattern_of(arena, arena_join(arena, start, SLICE("*")), PATTERN_WILDCARDS);
    pattern.counts_bytes = true;
    return pattern;
}

static void add_resource(const struct parser *parser, struct slice arn, struct statement *out) {
    struct resources *resources = &out->resources;
    struct pattern *pattern = &resources->patterns[resources->count];
    struct slice path = arn;
    bool is_s3 =
        slice_take_prefix(&path, "arn:aws:s3:::") || (arn.len && strspn(arn.ptr, "*") == arn.len);
    if (is_s3 && minio_pattern_read(parser->arena, path, pattern)) {
        resources->count++;
        return;
    }
    bool is_widened = out->denies != resources->is_negated;
    remark(parser, true, "has the resource %s, which Talus cannot judge, so it %s", arn.ptr,
           is_widened ? "stands for all that it might match" : "matches nothing");
    if (is_widened) {
        *pattern = widest_pattern(parser->arena, is_s3 ? path : SLICE(""));
        resources->count++;
    }
}

static bool read_resources(const struct parser *parser, const json_t *object, json_t *actions,
                           struct statement *out) {
    json_t *named;
    json_t *excepted;
    if (!find_texts(parser, object, "Resource", &named) ||
        !find_texts(parser, object, "NotResource", &excepted))
        return false;
    if (out->denies && (names_other_service(actions) || (!named && !excepted))) {
        out->resources.is_negated = true;
        return true;
    }
    if (!named == !excepted)
        return error_explain(parser->err, ERR_MALFORMED_POLICY,
                             "A statement has either Resource or NotResource.");
    json_t *list = named ? named : excepted;
    out->resources.is_negated = !named;
    out->resources.patterns = arena_new(parser->arena, struct pattern, policy_list_size(list));
    for (size_t i = 0; i < policy_list_size(list); i++)
        add_resource(parser, policy_list_text(list, i), out);
    return true;
}

static void add_condition(const struct parser *parser, const struct minio_condition *text,
                          struct statement *out) {
    struct condition *condition = &out->conditions[out->condition_count];
    if (!minio_condition_read(parser->arena, text, condition)) {
        remark(parser, true, "has %s on %s, which Talus cannot judge as MinIO does, so it %s",
               text->op, text->key, out->denies ? "denies regardless" : "allows nothing");
        out->actions = out->denies ? out->actions : 0;
        return;
    }
    out->condition_count++;
    parser->policy->context_keys |= CONTEXT_BIT(condition->context_key);
    if (condition->context_key == CONTEXT_SOURCE_IP)
        remark(parser, false, "tests aws:SourceIp, which behind a proxy needs --trusted-proxies");
    if (condition->context_key == CONTEXT_SECURE_TRANSPORT)
        remark(parser, false, "tests aws:SecureTransport, which a declared TLS proxy makes true");
}

static bool read_conditions(const struct parser *parser, json_t *block, struct statement *out) {
    const char *op;
    json_t *tests;
    size_t count = 0;
    bool is_well_formed = !block || json_is_object(block);
    json_object_foreach(block, op, tests) {
        count += json_object_size(tests);
        is_well_formed = is_well_formed && json_is_object(tests);
    }
    if (!is_well_formed)
        return error_explain(parser->err, ERR_MALFORMED_POLICY,
                             "Condition is a JSON object of JSON objects.");
    /* The spare place is for allow_tags_of_new_objects. */
    out->conditions = arena_new(parser->arena, struct condition, count + 1);
    action_set actions = out->actions;
    json_object_foreach(block, op, tests) {
        const char *key;
        json_t *operands;
        json_object_foreach(tests, key, operands) {
            add_condition(parser, &(struct minio_condition){op, key, operands, actions}, out);
        }
    }
    return true;
}

/* At MinIO, s3:PutObject is enough to write an object with tags. Talus asks for the right to tag as
 * well, so this adds a statement that gives it for the requests that write an object. */
static void allow_tags_of_new_objects(const struct parser *parser, const struct statement *put) {
    struct statement *tag = &parser->policy->statements[parser->policy->count++];
    *tag = *put;
    tag->actions = ACTION_BIT(ACTION_PUT_OBJECT_TAGS);
    tag->conditions[tag->condition_count++] = condition_of_presence(CONTEXT_CREATES_OBJECT);
}

static bool read_statement(const struct parser *parser, json_t *object) {
    static const char *const members[] = {"Sid",      "Effect",      "Action",    "NotAction",
                                          "Resource", "NotResource", "Condition", NULL};
    struct slice effect = slice_of(json_string_value(json_object_get(object, "Effect")));
    struct minio_actions actions = {.denies = slice_is(effect, "Deny"),
                                    .is_of_key = parser->policy->dialect == DIALECT_MINIO_KEY};
    if (!policy_require_members(object, "A statement", members, parser->err) ||
        !find_texts(parser, object, "Action", &actions.named) ||
        !find_texts(parser, object, "NotAction", &actions.excepted))
        return false;
    if ((!actions.denies && !slice_is(effect, "Allow")) || (!actions.named && !actions.excepted))
        return error_explain(parser->err, ERR_MALFORMED_POLICY,
                             "A statement has the Effect Allow or Deny, and an action.");
    action_set covered = minio_actions_covered(&actions);
    if (!actions.denies)
        remark_on_actions(parser, &actions, covered);
    else if (covered & ACTION_BIT(ACTION_PUT_OBJECT_TAGS) &&
             !(covered & ACTION_BIT(ACTION_PUT_OBJECT)))
        remark(parser, true, "denies tagging, which in Talus also refuses a write with tags");
    bool denies_keys = denies_own_keys(parser->arena, &actions);
    if (!covered && !denies_keys)
        return true;
    struct statement *out = &parser->policy->statements[parser->policy->count++];
    *out = (struct statement){actions.denies, {.has_everyone = true}, .actions = covered};
    if (denies_keys)
        name_key_creation(parser->arena, out);
    if (!read_resources(parser, object, actions.named, out) ||
        !read_conditions(parser, json_object_get(object, "Condition"), out))
        return false;
    if (!out->denies && out->actions & ACTION_BIT(ACTION_PUT_OBJECT))
        allow_tags_of_new_objects(parser, out);
    return true;
}

bool minio_policy_parse(struct slice text, enum policy_dialect dialect,
                        const struct minio_remarks *remarks, struct arena *arena,
                        const struct policy **out, struct error *err) {
    if (text.len > IDENTITY_POLICY_BYTES_MAX)
        return error_explain(err, ERR_MALFORMED_POLICY, "A policy has at most %d bytes.",
                             IDENTITY_POLICY_BYTES_MAX);
    json_auto_t *root = policy_json_load(text, NULL);
    if (!policy_require_members(root, "A policy",
                                (const char *[]){"Version", "ID", "Id", "Statement", NULL}, err))
        return false;
    json_t *list = json_object_get(root, "Statement");
    size_t count = json_is_null(list) ? 0 : policy_list_size(list);
    struct parser parser = {arena, arena_new(arena, struct policy, 1), remarks, .err = err};
    parser.policy->dialect = dialect;
    parser.policy->statements = arena_new(arena, struct statement, 2 * count);
    for (parser.number = 1; parser.number <= count; parser.number++)
        if (!read_statement(&parser, policy_list_at(list, parser.number - 1)))
            return false;
    *out = parser.policy;
    return true;
}
