/* policy.c takes from a source's bucket policy what grants no more in Talus than it did there.
 * Leaving out an Allow is safe. Leaving out a Deny is not, so then the whole policy stays behind.
 */
#include "src/iam/access/policy.h"

#include <jansson.h>

#include "src/import/source/settings.h"

static struct slice dump(const json_t *value, struct arena *arena) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    arena_on_release(arena, free, text);
    return slice_of(text);
}

static struct slice dump_with(json_t *document, json_t *statements, struct arena *arena) {
    json_auto_t *copy = json_copy(document);
    json_object_set(copy, "Statement", statements);
    return dump(copy, arena);
}

/* Users, accounts and the addresses behind a proxy are other ones in Talus than at the source. */
static bool depends_on_caller(struct slice statement) {
    static const char *const keys[] = {"aws:username", "aws:userid", "aws:principal",
                                       "aws:sourceip", "resourceaccount"};
    g_autofree char *lower = g_ascii_strdown(statement.ptr, (gssize)statement.len);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (strstr(lower, keys[i]))
            return true;
    return false;
}

static bool require_same_meaning(json_t *document, json_t *statement, struct slice bucket,
                                 struct error *err) {
    AUTO_ARENA arena = {0};
    json_auto_t *alone = json_pack("[O]", statement);
    const struct policy *policy;
    if (!policy_parse(dump_with(document, alone, &arena), bucket, &arena, &policy, err))
        return false;
    const struct principals *principals = &policy->statements[0].principals;
    if (principals->is_negated || !principals->has_everyone)
        return error_explain(err, ERR_MALFORMED_POLICY,
                             "It names users of the source, who may be others in Talus.");
    return !depends_on_caller(dump(statement, &arena)) ||
           error_explain(err, ERR_MALFORMED_POLICY,
                         "It depends on the caller's name or address, which may differ in Talus.");
}

bool source_parse_policy(struct slice text, struct slice bucket, struct arena *arena,
                         struct source_setting *out, struct error *err) {
    json_auto_t *document = json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES, NULL);
    json_t *given = json_object_get(document, "Statement");
    if (!given)
        return error_explain(err, ERR_MALFORMED_POLICY, "It is no JSON with a Statement.");
    json_auto_t *all = json_is_array(given) ? json_incref(given) : json_pack("[O]", given);
    json_auto_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *statement = json_array_get(all, i);
        struct error fault;
        if (require_same_meaning(document, statement, bucket, &fault)) {
            json_array_append(kept, statement);
        } else if (g_strcmp0(json_string_value(json_object_get(statement, "Effect")), "Allow") ==
                   0) {
            source_setting_lose(out,
                                arena_printf(arena, "Statement %zu of its policy is left out. %s",
                                             i + 1, error_message(&fault)));
        } else {
            source_setting_lose(
                out,
                arena_printf(
                    arena,
                    "Its whole policy is left out, since statement %zu denies and cannot come. %s",
                    i + 1, error_message(&fault)));
            return true;
        }
    }
    if (!json_array_size(kept))
        return true;
    const struct policy *policy;
    out->document = out->loss_count ? dump_with(document, kept, arena) : text;
    return policy_parse(out->document, bucket, arena, &policy, err);
}
