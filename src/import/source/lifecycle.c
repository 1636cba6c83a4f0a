/* lifecycle.c takes from a source's lifecycle rules the actions that Talus has. A filter is never
 * changed: a rule whose filter Talus cannot read is left out whole. */
#include "s3api/bucket/lifecycle_xml.h"
#include "src/import/source/settings.h"

struct pruning {
    struct arena *arena;
    struct source_setting *setting;
    size_t number; /* The rule's, from 1. */
};

static bool is_lacking_action(const struct xml_node *node) {
    static const char *const names[] = {"Transition", "NoncurrentVersionTransition",
                                        "DelMarkerExpiration", "ExpiredObjectAllVersions", NULL};
    return g_strv_contains(names, node->name);
}

/* Returns a copy of the node without the children that are actions which Talus lacks. */
static struct xml_node *prune(const struct pruning *pruning, const struct xml_node *node) {
    struct xml_node *copy = arena_new(pruning->arena, struct xml_node, 1);
    *copy = (struct xml_node){node->name, node->text,
                              .unexpected_attribute = node->unexpected_attribute};
    struct xml_node **tail = &copy->first_child;
    for (const struct xml_node *child = node->first_child; child; child = child->next) {
        if (!is_lacking_action(child)) {
            *tail = prune(pruning, child);
            tail = &(*tail)->next;
        } else if (!slice_is(slice_trim(child->text), "false")) {
            source_setting_lose(
                pruning->setting,
                arena_printf(pruning->arena,
                             "Talus lacks <%s>, which is left out of lifecycle rule %zu.",
                             child->name, pruning->number));
        }
    }
    return copy;
}

static bool read_rule(const struct pruning *pruning, const struct xml_node *node,
                      struct lifecycle_rule *out) {
    struct error fault;
    *out = (struct lifecycle_rule){0};
    if (!lifecycle_xml_read_rule(prune(pruning, node), pruning->arena, out, &fault)) {
        source_setting_lose(pruning->setting,
                            arena_printf(pruning->arena, "Lifecycle rule %zu is left out. %s",
                                         pruning->number, error_message(&fault)));
        return false;
    }
    /* A random id would look like a change in every pass. */
    if (!xml_value(node, "ID").len)
        out->id = slice_of(arena_printf(pruning->arena, "imported-%zu", pruning->number));
    return true;
}

/* A client could not put back rules of which only some have a <Filter>. */
static void unify_filters(struct lifecycle_rule *rules, size_t count) {
    bool has_filter = false;
    for (size_t i = 0; i < count; i++)
        has_filter |= rules[i].filter.form != FILTER_BARE_PREFIX;
    for (size_t i = 0; i < count && has_filter; i++)
        if (rules[i].filter.form == FILTER_BARE_PREFIX)
            rules[i].filter.form = FILTER_SINGLE;
}

bool source_parse_lifecycle(struct slice text, struct slice bucket G_GNUC_UNUSED,
                            struct arena *arena, struct source_setting *out, struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "LifecycleConfiguration", arena, &root, err))
        return false;
    if (xml_count(root, "Rule") > LIFECYCLE_RULES_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "It has more than %d rules.",
                             LIFECYCLE_RULES_MAX);
    struct lifecycle_rule *rules = arena_new(arena, struct lifecycle_rule, xml_count(root, "Rule"));
    struct pruning pruning = {arena, .setting = out};
    size_t count = 0;
    xml_for_each(node, root, "Rule") {
        pruning.number++;
        count += read_rule(&pruning, node, &rules[count]);
    }
    unify_filters(rules, count);
    if (count)
        out->document =
            lifecycle_rules_encode(arena, &(struct lifecycle_rules){rules, count, MINIMUM_128K});
    return out->document.len <= LIFECYCLE_STORED_BYTES_MAX ||
           error_explain(err, ERR_INVALID_REQUEST, "Its rules take more than %zu KiB.",
                         LIFECYCLE_STORED_BYTES_MAX / KIB);
}
