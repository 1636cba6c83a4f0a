#include "s3api/form/form_reply.h"

#include "s3api/form/form_fields.h"
#include "s3api/xml/xml_write.h"
#include "src/base/text.h"

#define URL_PUNCTUATION "%:/?[]@!$&'()*+,;="

/* Returns the URL to redirect to, or an absent slice. A value that is not an HTTP or HTTPS URL is
 * ignored, as it is at AWS. */
static struct slice redirect_of(struct slice fields) {
    struct slice url = form_field(fields, "success_action_redirect");
    if (!url.ptr)
        url = form_field(fields, "redirect");
    struct slice rest = url;
    struct slice scheme = slice_split(&rest, ':');
    bool is_web = (slice_is_any_case(scheme, "http") || slice_is_any_case(scheme, "https")) &&
                  slice_take_prefix(&rest, "//") && rest.len;
    return is_web && http_is_header_value(url) ? url : NO_SLICE;
}

bool form_reply_check(struct slice fields, struct error *err) {
    return redirect_of(fields).len <= FORM_REDIRECT_BYTES_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT, "success_action_redirect has at most %d bytes.",
                         FORM_REDIRECT_BYTES_MAX);
}

static void reply_redirect(struct request *request, struct slice url) {
    struct slice fragment = url;
    url = slice_split(&fragment, '#');
    g_autoptr(GString) location = g_string_new(NULL);
    uri_append_escaped(location, url, URL_PUNCTUATION);
    g_string_append(location, strchr(location->str, '?') ? "&bucket=" : "?bucket=");
    uri_append_escaped(location, request->name.bucket, NULL);
    g_string_append(location, "&key=");
    uri_append_escaped(location, request->name.key, NULL);
    g_string_append(location, "&etag=");
    uri_append_escaped(location, slice_of(etag_of(&request->fingerprint).text), NULL);
    if (fragment.ptr)
        g_string_append_c(location, '#');
    uri_append_escaped(location, fragment, URL_PUNCTUATION);
    reply_header(request->exchange, "Location", location->str);
    reply_status(request, 303);
}

static const char *object_url(const struct request *request) {
    GString *url = g_string_new(request_is_secure(request) ? "https://" : "http://");
    uri_append_escaped(url, http_header(request->http, "host"), ":[]");
    uri_append_escaped(url, request->http->path, "/");
    if (url->str[url->len - 1] != '/')
        g_string_append_c(url, '/');
    uri_append_escaped(url, request->name.key, NULL);
    return arena_take(request->arena, url).ptr;
}

static void reply_created(struct request *request, const char *url) {
    GString *out = request->exchange->reply.body;
    reply_status(request, 201);
    reply_header(request->exchange, "Content-Type", "application/xml");
    xml_begin_bare(out, "PostResponse");
    xml_text(out, "Location", url);
    xml_slice(out, "Bucket", request->name.bucket);
    if (xml_can_carry(request->name.key))
        xml_slice(out, "Key", request->name.key);
    xml_text(out, "ETag", etag_of(&request->fingerprint).text);
    xml_close(out, "PostResponse");
}

void form_reply(struct request *request, struct slice fields) {
    struct slice redirect = redirect_of(fields);
    if (redirect.ptr) {
        reply_redirect(request, redirect);
        return;
    }
    const char *url = object_url(request);
    reply_header(request->exchange, "Location", url);
    struct slice status = form_field(fields, "success_action_status");
    if (slice_is(status, "201"))
        reply_created(request, url);
    else
        reply_status(request, slice_is(status, "200") ? 200 : 204);
}
