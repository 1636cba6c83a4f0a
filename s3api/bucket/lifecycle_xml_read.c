/* lifecycle_xml_read.c parses a <LifecycleConfiguration> for lifecycle_xml.h, and refuses the rules
 * that AWS refuses. */
#include <inttypes.h>

#include "s3api/bucket/lifecycle_xml.h"
#include "s3api/core/request.h"
#include "s3api/object/tags.h"
#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/random.h"

enum {
    ID_CHARACTERS_MAX = 255
};

static const struct xml_node *child_of(const struct xml_node *parent, const char *name) {
    return xml_find(parent->first_child, name);
}

/* The text is not trimmed, because blanks are part of a prefix. A nested element is refused, since
 * it would read as empty text. */
static bool read_text(const struct xml_node *parent, const char *name, struct slice *out,
                      struct error *err) {
    const struct xml_node *node = child_of(parent, name);
    *out = NO_SLICE;
    if (!node)
        return true;
    *out = node->text.len ? node->text : SLICE("");
    return !node->first_child ||
           error_explain(err, ERR_MALFORMED_XML, "<%s> holds text, not elements.", name);
}

/* Leaves *out alone if there is no such child. */
static bool read_number(const struct xml_node *parent, const char *name, uint64_t least,
                        uint64_t most, uint64_t *out, struct error *err) {
    if (!child_of(parent, name))
        return true;
    struct slice text = xml_value(parent, name);
    bool is_negative = slice_take_prefix(&text, "-");
    if (!slice_to_number(text, 10, out))
        return error_explain(err, ERR_MALFORMED_XML, "<%s> is a whole number.", name);
    return (!is_negative && *out >= least && *out <= most) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "<%s> is from %" PRIu64 " to %" PRIu64 ".",
                         name, least, most);
}

static bool read_days(const struct xml_node *parent, const char *name, uint64_t *out,
                      struct error *err) {
    return read_number(parent, name, 1, LIFECYCLE_DAYS_MAX, out, err);
}

static bool read_bound(const struct xml_node *parent, const char *name, uint64_t least,
                       struct size_bound *out, struct error *err) {
    out->is_set = child_of(parent, name) != NULL;
    return read_number(parent, name, least, INT64_MAX, &out->bytes, err);
}

static bool read_conditions(const struct xml_node *parent, struct arena *arena,
                            struct lifecycle_filter *out, struct error *err) {
    xml_for_each(tag, parent, "Tag") {
        struct slice value;
        if (!read_text(tag, "Value", &value, err))
            return false;
    }
    if (!read_text(parent, "Prefix", &out->prefix, err) ||
        !tags_parse_children(parent, OBJECT_TAGS_MAX, arena, &out->tags, err) ||
        !read_bound(parent, "ObjectSizeGreaterThan", 0, &out->above, err) ||
        !read_bound(parent, "ObjectSizeLessThan", 1, &out->below, err))
        return false;
    if (out->prefix.len > KEY_BYTES_MAX)
        return error_explain(err, ERR_INVALID_REQUEST, "A <Prefix> has at most %d bytes.",
                             KEY_BYTES_MAX);
    return !out->below.is_set || out->above.bytes < out->below.bytes ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "<ObjectSizeGreaterThan> must be below <ObjectSizeLessThan>.");
}

static bool read_filter(const struct xml_node *rule, struct arena *arena,
                        struct lifecycle_filter *out, struct error *err) {
    const struct xml_node *filter = child_of(rule, "Filter");
    if (!filter == !child_of(rule, "Prefix"))
        return error_explain(err, ERR_MALFORMED_XML,
                             "<Rule> has either <Filter> or <Prefix>. An empty <Filter> matches "
                             "every object.");
    if (!filter)
        return read_conditions(rule, arena, out, err);
    if (!xml_require_shape(filter, "Prefix Tag* ObjectSizeGreaterThan ObjectSizeLessThan And", err))
        return false;
    if (filter->first_child && filter->first_child->next)
        return error_explain(err, ERR_MALFORMED_XML,
                             "<Filter> holds one condition. Put several in an <And>.");
    const struct xml_node *all = child_of(filter, "And");
    out->form = all ? FILTER_AND : FILTER_SINGLE;
    if (!all)
        return read_conditions(filter, arena, out, err);
    return xml_require_shape(all, "Prefix Tag* ObjectSizeGreaterThan ObjectSizeLessThan", err) &&
           (all->first_child || error_explain(err, ERR_MALFORMED_XML, "<And> needs conditions.")) &&
           read_conditions(all, arena, out, err);
}

static bool read_date(struct slice text, uint64_t *out, struct error *err) {
    if (!date_parse_iso(text, out))
        return error_explain(err, ERR_MALFORMED_XML, "<Date> is like 2030-01-02T00:00:00Z.");
    /* A client sends the epoch when its date is unset, and that date would expire everything. */
    if (*out == 0)
        return error_explain(err, ERR_INVALID_ARGUMENT, "<Date> must be after 1 January 1970.");
    return *out % DAY_MS == 0 ||
           error_explain(err, ERR_INVALID_ARGUMENT, "<Date> must be at midnight UTC.");
}

static bool read_expiration(const struct xml_node *node, struct lifecycle_rule *out,
                            struct error *err) {
    if (!xml_require_shape(node, "Days Date ExpiredObjectDeleteMarker", err))
        return false;
    if (!node->first_child || node->first_child->next)
        return error_explain(err, ERR_MALFORMED_XML,
                             "<Expiration> has one of <Days>, <Date> and "
                             "<ExpiredObjectDeleteMarker>.");
    if (child_of(node, "Days")) {
        out->expiration = EXPIRATION_DAYS;
        return read_days(node, "Days", &out->days, err);
    }
    if (child_of(node, "Date")) {
        out->expiration = EXPIRATION_DATE;
        return read_date(xml_value(node, "Date"), &out->date_ms, err);
    }
    unsigned is_true = false;
    if (!xml_read_choice(node, "ExpiredObjectDeleteMarker", (const char *[]){"false", "true", NULL},
                         &is_true, err))
        return false;
    out->expiration = is_true ? EXPIRATION_MARKERS : EXPIRATION_NO_MARKERS;
    return true;
}

static bool read_noncurrent(const struct xml_node *node, struct lifecycle_rule *out,
                            struct error *err) {
    return xml_require_shape(node, "NoncurrentDays! NewerNoncurrentVersions", err) &&
           read_days(node, "NoncurrentDays", &out->noncurrent_days, err) &&
           read_number(node, "NewerNoncurrentVersions", 1, LIFECYCLE_KEPT_VERSIONS_MAX,
                       &out->kept_versions, err);
}

static bool read_actions(const struct xml_node *rule, struct lifecycle_rule *out,
                         struct error *err) {
    const struct xml_node *expiration = child_of(rule, "Expiration");
    const struct xml_node *noncurrent = child_of(rule, "NoncurrentVersionExpiration");
    const struct xml_node *upload = child_of(rule, "AbortIncompleteMultipartUpload");
    if (!expiration && !noncurrent && !upload)
        return error_explain(err, ERR_INVALID_REQUEST, "<Rule> needs at least one action.");
    return (!expiration || read_expiration(expiration, out, err)) &&
           (!noncurrent || read_noncurrent(noncurrent, out, err)) &&
           (!upload || (xml_require_shape(upload, "DaysAfterInitiation!", err) &&
                        read_days(upload, "DaysAfterInitiation", &out->upload_days, err)));
}

static bool check_combination(const struct lifecycle_rule *rule, struct error *err) {
    const struct lifecycle_filter *filter = &rule->filter;
    bool needs_object = filter->tags.len || filter->above.is_set || filter->below.is_set;
    if (needs_object && (rule->upload_days || rule->expiration == EXPIRATION_MARKERS))
        return error_explain(
            err, ERR_INVALID_REQUEST, "<%s> cannot go with a filter by tag or size.",
            rule->upload_days ? "AbortIncompleteMultipartUpload" : "ExpiredObjectDeleteMarker");
    return !rule->kept_versions || filter->form != FILTER_BARE_PREFIX ||
           error_explain(err, ERR_INVALID_REQUEST, "<NewerNoncurrentVersions> needs a <Filter>.");
}

static bool read_id(const struct xml_node *rule, struct arena *arena, struct slice *out,
                    struct error *err) {
    if (!read_text(rule, "ID", out, err))
        return false;
    *out = slice_trim(*out);
    if (!out->len)
        *out = slice_of(arena_printf(arena, "%016" PRIx64, random_id()));
    return g_utf8_strlen(out->ptr, (gssize)out->len) <= ID_CHARACTERS_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT, "An <ID> has at most %d characters.",
                         ID_CHARACTERS_MAX);
}

static bool refuse_transition(const struct xml_node *rule, const char *name, struct error *err) {
    return !child_of(rule, name) ||
           error_explain(err, ERR_INVALID_CLASS,
                         "Talus does not support <%s>: the only storage class is STANDARD.", name);
}

bool lifecycle_xml_read_rule(const struct xml_node *rule, struct arena *arena,
                             struct lifecycle_rule *out, struct error *err) {
    unsigned is_enabled = false;
    if (!refuse_transition(rule, "Transition", err) ||
        !refuse_transition(rule, "NoncurrentVersionTransition", err) ||
        !xml_require_shape(rule,
                           "ID Prefix Filter Status! Expiration NoncurrentVersionExpiration "
                           "AbortIncompleteMultipartUpload",
                           err) ||
        !xml_read_choice(rule, "Status", (const char *[]){"Disabled", "Enabled", NULL}, &is_enabled,
                         err))
        return false;
    out->is_enabled = is_enabled;
    return read_id(rule, arena, &out->id, err) && read_filter(rule, arena, &out->filter, err) &&
           read_actions(rule, out, err) && check_combination(out, err);
}

static bool check_against_earlier(const struct lifecycle_rule *rules, size_t index,
                                  struct error *err) {
    const struct lifecycle_rule *rule = &rules[index];
    for (size_t i = 0; i < index; i++)
        if (slice_equal(rules[i].id, rule->id))
            return error_explain(err, ERR_INVALID_ARGUMENT, "Its <ID> is that of rule %zu.", i + 1);
    return (rule->filter.form == FILTER_BARE_PREFIX) ==
               (rules[0].filter.form == FILTER_BARE_PREFIX) ||
           error_explain(err, ERR_INVALID_REQUEST, "Either every rule has a <Filter>, or none.");
}

static bool name_rule(size_t index, struct error *err) {
    struct error inner = *err;
    return error_explain(err, inner.code, "Rule %zu: %s", index + 1, error_message(&inner));
}

bool lifecycle_xml_parse(struct slice text, struct arena *arena, struct lifecycle_rules *out,
                         struct error *err) {
    const struct xml_node *root;
    if (!xml_parse(text, "LifecycleConfiguration", arena, &root, err) ||
        !xml_require_shape(root, "Rule*", err))
        return false;
    size_t count = xml_count(root, "Rule");
    if (count < 1 || count > LIFECYCLE_RULES_MAX)
        return error_explain(err, ERR_MALFORMED_XML, "A configuration has 1 to %d rules.",
                             LIFECYCLE_RULES_MAX);
    struct lifecycle_rule *rules = arena_new(arena, struct lifecycle_rule, count);
    size_t index = 0;
    xml_for_each(rule, root, "Rule") {
        if (!lifecycle_xml_read_rule(rule, arena, &rules[index], err) ||
            !check_against_earlier(rules, index, err))
            return name_rule(index, err);
        index++;
    }
    *out = (struct lifecycle_rules){rules, count, MINIMUM_128K};
    return true;
}
