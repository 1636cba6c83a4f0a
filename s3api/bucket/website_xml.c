#include "s3api/bucket/website_xml.h"

#include "s3api/core/request.h"
#include "s3api/xml/xml_read.h"
#include "s3api/xml/xml_write.h"

#define REDIRECT_SHAPE "Protocol HostName ReplaceKeyPrefixWith ReplaceKeyWith HttpRedirectCode"

static const struct xml_node *child_of(const struct xml_node *parent, const char *name) {
    return xml_find(parent->first_child, name);
}

static bool require_texts(const struct xml_node *node, const char *shape, struct error *err) {
    return xml_require_shape(node, shape, err) && xml_require_leaves(node, err);
}

/* The text is not trimmed, since blanks count in a key. */
static bool read_key(const struct xml_node *parent, const char *name, struct slice *out,
                     struct error *err) {
    const struct xml_node *node = child_of(parent, name);
    if (!node)
        return true;
    *out = node->text.ptr ? node->text : SLICE("");
    return out->len <= KEY_BYTES_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT, "<%s> has at most %d bytes.", name,
                         KEY_BYTES_MAX);
}

static bool read_status(const struct xml_node *parent, const char *name, unsigned lowest,
                        unsigned highest, unsigned *out, struct error *err) {
    uint64_t status;
    if (!child_of(parent, name))
        return true;
    if (!slice_to_number(xml_value(parent, name), 10, &status) || status < lowest ||
        status > highest)
        return error_explain(err, ERR_INVALID_REQUEST, "<%s> is %u to %u.", name, lowest, highest);
    *out = (unsigned)status;
    return true;
}

static bool is_host(struct slice host) {
    for (size_t i = 0; i < host.len; i++)
        if (!g_ascii_isgraph(host.ptr[i]) || strchr("\\\"<>", host.ptr[i]))
            return false;
    return host.len > 0 && host.len <= WEBSITE_HOST_BYTES_MAX && host.ptr[0] != '/';
}

static bool read_origin(const struct xml_node *node, struct website_rule *out, struct error *err) {
    out->protocol = xml_value(node, "Protocol");
    out->host = xml_value(node, "HostName");
    if (child_of(node, "Protocol") && !slice_is(out->protocol, "http") &&
        !slice_is(out->protocol, "https"))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "Invalid protocol, protocol can be http or https. If not defined the "
                             "protocol will be selected automatically.");
    return !child_of(node, "HostName") || is_host(out->host) ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "<HostName> is a name such as example.com, in ASCII and without blanks.");
}

static bool read_condition(const struct xml_node *node, struct website_rule *out,
                           struct error *err) {
    if (!require_texts(node, "KeyPrefixEquals HttpErrorCodeReturnedEquals", err))
        return false;
    if (!node->first_child)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "<Condition> cannot be empty. Leave it out to redirect all requests.");
    return read_key(node, "KeyPrefixEquals", &out->prefix, err) &&
           read_status(node, "HttpErrorCodeReturnedEquals", 400, 599, &out->error_status, err);
}

static bool read_redirect(const struct xml_node *node, struct website_rule *out,
                          struct error *err) {
    if (!require_texts(node, REDIRECT_SHAPE, err) || !read_origin(node, out, err) ||
        !read_key(node, "ReplaceKeyPrefixWith", &out->new_prefix, err) ||
        !read_key(node, "ReplaceKeyWith", &out->new_key, err) ||
        !read_status(node, "HttpRedirectCode", 301, 399, &out->status, err))
        return false;
    if (!node->first_child)
        return error_explain(err, ERR_INVALID_REQUEST, "<Redirect> cannot be empty.");
    return !out->new_prefix.ptr || !out->new_key.ptr ||
           error_explain(err, ERR_INVALID_REQUEST,
                         "<ReplaceKeyPrefixWith> and <ReplaceKeyWith> exclude each other.");
}

static bool read_rule(const struct xml_node *node, struct website_rule *out, struct error *err) {
    const struct xml_node *condition = child_of(node, "Condition");
    return xml_require_shape(node, "Condition Redirect!", err) &&
           (!condition || read_condition(condition, out, err)) &&
           read_redirect(child_of(node, "Redirect"), out, err);
}

static bool read_rules(const struct xml_node *list, struct arena *arena, struct website *out,
                       struct error *err) {
    size_t count = xml_count(list, "RoutingRule");
    if (!xml_require_shape(list, "RoutingRule*", err))
        return false;
    if (count == 0)
        return error_explain(err, ERR_MALFORMED_XML, "<RoutingRules> needs a <RoutingRule>.");
    if (count > WEBSITE_RULES_MAX)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "A website has at most %d routing rules, not %zu.", WEBSITE_RULES_MAX,
                             count);
    out->rules = arena_new(arena, struct website_rule, count);
    xml_for_each(node, list, "RoutingRule") {
        if (!read_rule(node, &out->rules[out->rule_count++], err))
            return false;
    }
    return true;
}

static bool read_index(const struct xml_node *node, struct website *out, struct error *err) {
    if (!node)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A website needs an <IndexDocument> or <RedirectAllRequestsTo>.");
    if (!require_texts(node, "Suffix", err) || !read_key(node, "Suffix", &out->index, err))
        return false;
    return (out->index.len && !memchr(out->index.ptr, '/', out->index.len)) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The index's <Suffix> is a name without a slash, such as index.html.");
}

static bool read_error_key(const struct xml_node *node, struct website *out, struct error *err) {
    if (!require_texts(node, "Key!", err) || !read_key(node, "Key", &out->error_key, err))
        return false;
    return out->error_key.len ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The error document's <Key> is empty.");
}

static bool read_redirect_of_all(const struct xml_node *root, struct arena *arena,
                                 struct website *out, struct error *err) {
    const struct xml_node *node = root->first_child;
    if (node->next)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "<RedirectAllRequestsTo> excludes every other setting.");
    out->rules = arena_new(arena, struct website_rule, 1);
    out->rule_count = 1;
    return require_texts(node, "HostName! Protocol", err) && read_origin(node, out->rules, err);
}

bool website_xml_parse(struct slice text, struct arena *arena, struct website *out,
                       struct error *err) {
    *out = (struct website){0};
    if (text.len > WEBSITE_DOCUMENT_BYTES_MAX)
        return error_explain(err, ERR_BODY_TOO_LONG,
                             "A website's configuration has at most %d bytes.",
                             WEBSITE_DOCUMENT_BYTES_MAX);
    const struct xml_node *root;
    if (!xml_parse(text, "WebsiteConfiguration", arena, &root, err) ||
        !xml_require_shape(root, "RedirectAllRequestsTo IndexDocument ErrorDocument RoutingRules",
                           err))
        return false;
    if (child_of(root, "RedirectAllRequestsTo"))
        return read_redirect_of_all(root, arena, out, err);
    const struct xml_node *error_document = child_of(root, "ErrorDocument");
    const struct xml_node *rules = child_of(root, "RoutingRules");
    return read_index(child_of(root, "IndexDocument"), out, err) &&
           (!error_document || read_error_key(error_document, out, err)) &&
           (!rules || read_rules(rules, arena, out, err));
}

static void write_text(GString *out, const char *name, struct slice text) {
    if (text.ptr)
        xml_slice(out, name, text);
}

static void write_status(GString *out, const char *name, unsigned status) {
    if (status)
        xml_number(out, name, status);
}

static void write_redirect(GString *out, const char *name, const struct website_rule *rule) {
    xml_open(out, name);
    /* AWS writes these two in one order in a rule, and in the other for a whole site. */
    bool is_rule = g_str_equal(name, "Redirect");
    write_text(out, "Protocol", is_rule ? rule->protocol : NO_SLICE);
    write_text(out, "HostName", rule->host);
    write_text(out, "Protocol", is_rule ? NO_SLICE : rule->protocol);
    write_text(out, "ReplaceKeyPrefixWith", rule->new_prefix);
    write_text(out, "ReplaceKeyWith", rule->new_key);
    write_status(out, "HttpRedirectCode", rule->status);
    xml_close(out, name);
}

static void write_rule(GString *out, const struct website_rule *rule) {
    xml_open(out, "RoutingRule");
    if (rule->prefix.ptr || rule->error_status) {
        xml_open(out, "Condition");
        write_text(out, "KeyPrefixEquals", rule->prefix);
        write_status(out, "HttpErrorCodeReturnedEquals", rule->error_status);
        xml_close(out, "Condition");
    }
    write_redirect(out, "Redirect", rule);
    xml_close(out, "RoutingRule");
}

static void write_document(GString *out, const char *name, const char *child, struct slice key) {
    xml_open(out, name);
    xml_slice(out, child, key);
    xml_close(out, name);
}

void website_xml_write(GString *out, const struct website *site) {
    if (!site->index.ptr) {
        write_redirect(out, "RedirectAllRequestsTo", site->rules);
        return;
    }
    write_document(out, "IndexDocument", "Suffix", site->index);
    if (site->error_key.ptr)
        write_document(out, "ErrorDocument", "Key", site->error_key);
    if (!site->rule_count)
        return;
    xml_open(out, "RoutingRules");
    for (size_t i = 0; i < site->rule_count; i++)
        write_rule(out, &site->rules[i]);
    xml_close(out, "RoutingRules");
}
