/* console.c serves the web console's files, which the build bundles and embeds in the binary. They
 * need no signature, since they are the same for everybody. The page signs each request with its
 * user's keys, which never leave the browser. */
#include "src/admin/handlers.h"

/* Lets the browser load and run only these files, and forbids turning a string into markup. A blob
 * is an object's preview, which the page has typed as a picture or as media. */
#define CONTENT_POLICY \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " \
    "media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; " \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types xml"

/* clang-format off */
#define FILES(X) \
    X("src/admin/console/", index, html, "text/html") \
    X("src/admin/console/", icon,  svg,  "image/svg+xml") \
    X("build/console/",     main,  css,  "text/css") \
    X("build/console/",     main,  js,   "text/javascript")

#define AS_TEXT(folder, name, suffix, type) \
    __asm__(".pushsection .rodata\n" \
            "console_" #suffix ": .incbin \"" folder #name "." #suffix "\"\n" \
            ".byte 0\n" \
            ".popsection"); \
    extern const char console_##suffix[] __attribute__((visibility("hidden")));
FILES(AS_TEXT)

#define AS_FILE(folder, name, suffix, type) {#name "." #suffix, type "; charset=utf-8", console_##suffix},
static const struct {
    const char *name;
    const char *type;
    const char *text;
} files[] = {FILES(AS_FILE)};
/* clang-format on */

static bool send_file(struct exchange *exchange, struct slice name, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!slice_is(name, files[i].name))
            continue;
        reply_header(exchange, "Content-Security-Policy", CONTENT_POLICY);
        reply_header(exchange, "Referrer-Policy", "no-referrer");
        return admin_reply_text(exchange, files[i].type, files[i].text);
    }
    return error_code(err, ERR_NO_SUCH_ROUTE);
}

bool admin_console_page(const struct admin_call *call, struct error *err) {
    return send_file(call->exchange, SLICE("index.html"), err);
}

bool admin_console_file(const struct admin_call *call, struct error *err) {
    return send_file(call->exchange, call->name, err);
}

/* The next two routes exist only for the console. */
bool admin_timeline(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    return call_reply(call, json_pack("{so}", "readings", timeline_describe(call->node->timeline)));
}

bool admin_console_settings(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    const struct admin_service *service = call->service;
    return call_reply(call, json_pack("{ss ss? ss?}", "s3_url", service->s3_url, "website_url",
                                      service->website_url, "oidc_provider",
                                      service->oidc_client.issuer_url));
}
