#include "s3api/website/location.h"

#include "src/base/text.h"

/* The signs that have a meaning in a URL, or that are there because it has been escaped already. */
#define URL_SIGNS "/?#%:@!$&'()*+,;=[]"

bool location_is_host(struct slice host) {
    for (size_t i = 0; i < host.len; i++)
        if (!g_ascii_isalnum(host.ptr[i]) && (!host.ptr[i] || !strchr(".-_:[]", host.ptr[i])))
            return false;
    return host.len > 0;
}

/* A target that has its own query or fragment gets none from the request. */
static void append_query(GString *out, const struct site_url *url) {
    if (!url->raw_query.len || strpbrk(out->str, "?#"))
        return;
    g_string_append_c(out, '?');
    uri_append_escaped(out, url->raw_query, URL_SIGNS);
}

/* A browser would take what follows two slashes for a host. The escaped slash names the same
 * key. */
static const char *take_local(struct arena *arena, GString *location) {
    if (g_str_has_prefix(location->str, "//")) {
        g_string_erase(location, 1, 1);
        g_string_insert(location, 1, "%2F");
    }
    return arena_take(arena, location).ptr;
}

/* The owner's text keeps its signs, as at AWS, where sites redirect to "#!/" or "resize?key=". The
 * visitor's key loses theirs. */
static void append_path(GString *out, const struct site_url *url, const struct website_rule *rule) {
    if (!rule->new_key.ptr && !rule->new_prefix.ptr) {
        uri_append_escaped(out, url->raw_path, URL_SIGNS);
        return;
    }
    g_string_append_c(out, '/');
    uri_append_escaped(out, rule->new_key.ptr ? rule->new_key : rule->new_prefix, URL_SIGNS);
    if (!rule->new_key.ptr)
        uri_append_escaped(out, slice_skip(url->key, rule->prefix.len), "/");
}

const char *location_of_rule(struct arena *arena, const struct site_url *url,
                             const struct website_rule *rule) {
    GString *out = g_string_new(NULL);
    struct slice own_protocol = url->is_secure ? SLICE("https") : SLICE("http");
    uri_append_escaped(out, rule->protocol.ptr ? rule->protocol : own_protocol, NULL);
    g_string_append(out, "://");
    uri_append_escaped(out, rule->host.ptr ? rule->host : url->host, URL_SIGNS);
    append_path(out, url, rule);
    append_query(out, url);
    return arena_take(arena, out).ptr;
}

const char *location_of_folder(struct arena *arena, const struct site_url *url) {
    GString *out = g_string_new("/");
    uri_append_escaped(out, url->key, "/");
    g_string_append_c(out, '/');
    append_query(out, url);
    return take_local(arena, out);
}

const char *location_of_object(struct arena *arena, struct slice target) {
    GString *out = g_string_new(NULL);
    uri_append_escaped(out, target, URL_SIGNS);
    return take_local(arena, out);
}
