#include "s3api/replication/rules_xml.h"

#include "s3api/core/request.h"
#include "s3api/object/tags.h"
#include "s3api/xml/xml_read.h"
#include "s3api/xml/xml_write.h"

#define ROLE_PREFIX "arn:aws:iam:::role/"
#define BUCKET_PREFIX "arn:aws:s3:::"

enum {
    RULE_ID_MAX = 255, /* In characters. */
    REMOTE_NAME_BYTES_MAX = 64,
};

static const char *const statuses[] = {"Disabled", "Enabled", NULL};

/* clang-format off */
static const char *const storage_classes[] = {
    "STANDARD", "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER",
    "GLACIER_IR", "DEEP_ARCHIVE", NULL,
};
/* clang-format on */

static bool refuse_element(const char *name, struct error *err) {
    return error_explain(err, ERR_NOT_IMPLEMENTED,
                         "Talus does not support this <%s> in replication rules.", name);
}

/* Leaves *out alone if the parent has no such child. */
static bool read_switch(const struct xml_node *parent, const char *name, const char *shape,
                        bool *out, struct error *err) {
    const struct xml_node *node = xml_find(parent->first_child, name);
    unsigned status = *out;
    if (node && (!xml_require_shape(node, shape, err) ||
                 !xml_read_choice(node, "Status", statuses, &status, err)))
        return false;
    *out = status;
    return true;
}

/* Tools write out many switches that are off, and those ask for nothing. */
static bool require_off(const struct xml_node *parent, const char *name, const char *shape,
                        struct error *err) {
    bool is_on = false;
    return read_switch(parent, name, shape, &is_on, err) && (!is_on || refuse_element(name, err));
}

static bool refuse_features(const struct xml_node *rule, const struct xml_node *destination,
                            struct error *err) {
    static const char *const lacking[] = {"Account", "AccessControlTranslation",
                                          "EncryptionConfiguration"};
    for (size_t i = 0; i < G_N_ELEMENTS(lacking); i++)
        if (xml_find(destination->first_child, lacking[i]))
            return refuse_element(lacking[i], err);
    const struct xml_node *criteria = xml_find(rule->first_child, "SourceSelectionCriteria");
    if (criteria &&
        (!xml_require_shape(criteria, "SseKmsEncryptedObjects ReplicaModifications", err) ||
         !require_off(criteria, "SseKmsEncryptedObjects", "Status!", err) ||
         !require_off(criteria, "ReplicaModifications", "Status!", err)))
        return false;
    bool copies_existing = true;
    return require_off(destination, "ReplicationTime", "Status! Time", err) &&
           require_off(destination, "Metrics", "Status! EventThreshold", err) &&
           require_off(rule, "DeleteReplication", "Status!", err) &&
           read_switch(rule, "ExistingObjectReplication", "Status!", &copies_existing, err) &&
           (copies_existing || refuse_element("ExistingObjectReplication", err));
}

static bool read_destination(const struct xml_node *node, struct replication_rules *rules,
                             struct replication_rule *rule, struct error *err) {
    struct slice bucket = xml_value(node, "Bucket");
    unsigned storage_class;
    if (!slice_take_prefix(&bucket, BUCKET_PREFIX) || !bucket_name_is_valid(bucket))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A destination is like " BUCKET_PREFIX "BUCKET.");
    if (!xml_read_choice(node, "StorageClass", storage_classes, &storage_class, err))
        return false;
    rule->storage_class = xml_value(node, "StorageClass");
    while (rule->destination < rules->destination_count &&
           !slice_equal(rules->destinations[rule->destination].bucket, bucket))
        rule->destination++;
    if (rule->destination == DESTINATIONS_MAX)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The rules can have at most %d destinations.", DESTINATIONS_MAX);
    rules->destinations[rule->destination].bucket = bucket;
    rules->destination_count = MAX(rules->destination_count, rule->destination + 1);
    return true;
}

/* The text is not trimmed, because blanks are part of a key. */
static bool read_prefix(const struct xml_node *parent, struct replication_rule *rule,
                        struct error *err) {
    const struct xml_node *prefix = xml_find(parent->first_child, "Prefix");
    rule->has_prefix = prefix != NULL;
    rule->prefix = prefix ? prefix->text : SLICE("");
    if (prefix && prefix->first_child)
        return error_explain(err, ERR_MALFORMED_XML, "<Prefix> holds text.");
    return rule->prefix.len <= KEY_BYTES_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT, "A prefix has at most %d bytes.",
                         KEY_BYTES_MAX);
}

static bool read_filter(const struct xml_node *filter, struct arena *arena,
                        struct replication_rule *rule, struct error *err) {
    if (!xml_require_shape(filter, "Prefix Tag And", err))
        return false;
    if (filter->first_child && filter->first_child->next)
        return error_explain(err, ERR_MALFORMED_XML,
                             "<Filter> holds one of <Prefix>, <Tag> and <And>.");
    const struct xml_node *all = xml_find(filter->first_child, "And");
    return (!all || xml_require_shape(all, "Prefix Tag*", err)) &&
           read_prefix(all ? all : filter, rule, err) &&
           tags_parse_children(all ? all : filter, OBJECT_TAGS_MAX, arena, &rule->tags, err);
}

static bool read_second_schema(const struct xml_node *node, struct arena *arena,
                               struct replication_rule *rule, struct error *err) {
    struct slice priority = xml_value(node, "Priority");
    if (xml_find(node->first_child, "Prefix"))
        return error_explain(err, ERR_MALFORMED_XML, "A rule has either <Filter> or <Prefix>.");
    if (!xml_find(node->first_child, "DeleteMarkerReplication"))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A rule with <Filter> needs <DeleteMarkerReplication>.");
    if (priority.ptr &&
        (!slice_to_number(priority, 10, &rule->priority) || rule->priority > INT32_MAX))
        return error_explain(err, ERR_INVALID_REQUEST, "<Priority> is 0 to %d.", INT32_MAX);
    return read_filter(xml_find(node->first_child, "Filter"), arena, rule, err) &&
           read_switch(node, "DeleteMarkerReplication", "Status!", &rule->sends_markers, err) &&
           (!rule->sends_markers || !rule->tags.len ||
            error_explain(err, ERR_INVALID_REQUEST,
                          "A rule that filters by tags cannot replicate delete markers."));
}

static bool read_first_schema(const struct xml_node *node, struct replication_rule *rule,
                              struct error *err) {
    if (xml_find(node->first_child, "Priority") ||
        xml_find(node->first_child, "DeleteMarkerReplication"))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "<Priority> and <DeleteMarkerReplication> need a <Filter>.");
    rule->sends_markers = true;
    return read_prefix(node, rule, err);
}

static bool read_rule(const struct xml_node *node, struct arena *arena,
                      struct replication_rules *rules, struct replication_rule *rule,
                      struct error *err) {
    unsigned status = 0;
    if (!xml_require_shape(node,
                           "ID Priority Prefix Filter Status! Destination! DeleteMarkerReplication "
                           "DeleteReplication ExistingObjectReplication SourceSelectionCriteria",
                           err) ||
        !xml_read_choice(node, "Status", statuses, &status, err))
        return false;
    const struct xml_node *destination = xml_find(node->first_child, "Destination");
    if (!xml_require_shape(destination,
                           "Bucket! StorageClass Account AccessControlTranslation "
                           "EncryptionConfiguration ReplicationTime Metrics",
                           err) ||
        !refuse_features(node, destination, err) ||
        !read_destination(destination, rules, rule, err))
        return false;
    rule->is_enabled = status;
    rule->states_existing = xml_find(node->first_child, "ExistingObjectReplication") != NULL;
    rule->id = xml_value(node, "ID");
    if (rule->id.len && g_utf8_strlen(rule->id.ptr, (gssize)rule->id.len) > RULE_ID_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A rule's id has at most %d characters.",
                             RULE_ID_MAX);
    if (rules->has_filters != (xml_find(node->first_child, "Filter") != NULL))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Either every rule has a <Filter>, or none.");
    return rules->has_filters ? read_second_schema(node, arena, rule, err)
                              : read_first_schema(node, rule, err);
}

static bool check_pair(const struct replication_rules *rules, const struct replication_rule *a,
                       const struct replication_rule *b, struct error *err) {
    if (a->id.len && slice_equal(a->id, b->id))
        return error_explain(err, ERR_INVALID_ARGUMENT, "Two rules have the same id.");
    if (rules->has_filters)
        return a->priority != b->priority ||
               error_explain(err, ERR_INVALID_REQUEST, "Two rules have the same priority.");
    if (a->destination != b->destination)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Rules without <Filter> must have the same destination.");
    return (!slice_starts_with(a->prefix, b->prefix) && !slice_starts_with(b->prefix, a->prefix)) ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "The prefixes of rules without <Filter> must not overlap.");
}

bool replication_xml_read(struct slice text, struct arena *arena, struct replication_rules *out,
                          struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "ReplicationConfiguration", arena, &root, err) ||
        !xml_require_shape(root, "Role! Rule*", err))
        return false;
    *out = (struct replication_rules){.remote = xml_value(root, "Role")};
    if (!slice_take_prefix(&out->remote, ROLE_PREFIX) || !out->remote.len ||
        out->remote.len > REMOTE_NAME_BYTES_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "The role names a remote, like " ROLE_PREFIX "NAME.");
    size_t count = xml_count(root, "Rule");
    if (count < 1 || count > REPLICATION_RULES_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "There must be 1 to %d rules.",
                             REPLICATION_RULES_MAX);
    out->list = arena_new(arena, struct replication_rule, count);
    out->has_filters = xml_find(xml_find(root->first_child, "Rule")->first_child, "Filter") != NULL;
    xml_for_each(node, root, "Rule") {
        struct replication_rule *rule = &out->list[out->count++];
        if (!read_rule(node, arena, out, rule, err))
            return false;
        for (const struct replication_rule *earlier = out->list; earlier < rule; earlier++)
            if (!check_pair(out, earlier, rule, err))
                return false;
    }
    return true;
}

static void write_switch(GString *out, const char *name, bool is_on) {
    xml_open(out, name);
    xml_text(out, "Status", statuses[is_on]);
    xml_close(out, name);
}

static void write_filter(GString *out, const struct replication_rule *rule) {
    bool has_several = rule->has_prefix + tags_count(rule->tags) > 1;
    xml_open(out, "Filter");
    if (has_several)
        xml_open(out, "And");
    if (rule->has_prefix)
        xml_slice(out, "Prefix", rule->prefix);
    tags_write(out, rule->tags);
    if (has_several)
        xml_close(out, "And");
    xml_close(out, "Filter");
}

static void write_arn(GString *out, const char *element, const char *prefix, struct slice name) {
    xml_open(out, element);
    g_string_append(out, prefix);
    xml_append_escaped(out, name);
    xml_close(out, element);
}

void replication_xml_write(GString *out, const struct replication_rules *rules) {
    write_arn(out, "Role", ROLE_PREFIX, rules->remote);
    for (const struct replication_rule *rule = rules->list; rule < rules->list + rules->count;
         rule++) {
        xml_open(out, "Rule");
        xml_slice(out, "ID", rule->id);
        xml_text(out, "Status", statuses[rule->is_enabled]);
        if (rules->has_filters) {
            xml_number(out, "Priority", rule->priority);
            write_filter(out, rule);
            write_switch(out, "DeleteMarkerReplication", rule->sends_markers);
        } else {
            xml_slice(out, "Prefix", rule->prefix);
        }
        if (rule->states_existing)
            write_switch(out, "ExistingObjectReplication", true);
        xml_open(out, "Destination");
        write_arn(out, "Bucket", BUCKET_PREFIX, rules->destinations[rule->destination].bucket);
        if (rule->storage_class.len)
            xml_slice(out, "StorageClass", rule->storage_class);
        xml_close(out, "Destination");
        xml_close(out, "Rule");
    }
}
