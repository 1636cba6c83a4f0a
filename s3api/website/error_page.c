#include "s3api/website/error_page.h"

#include <inttypes.h>

#include "s3api/xml/xml_write.h"

static const char *reason_of(unsigned status) {
    static const struct {
        unsigned status;
        const char *reason;
    } reasons[] = {
        {400, "Bad Request"},         {403, "Forbidden"},           {404, "Not Found"},
        {405, "Method Not Allowed"},  {412, "Precondition Failed"}, {416, "Range Not Satisfiable"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "Error";
}

static void write_item(GString *out, const char *name, struct slice text) {
    if (!text.len || text.len > KEY_BYTES_MAX || !slice_is_utf8(text) || !xml_can_carry(text))
        return;
    g_string_append_printf(out, "<li>%s: ", name);
    xml_append_escaped(out, text);
    g_string_append(out, "</li>\n");
}

static void write_details(const struct request *request, enum error_code code, GString *out) {
    if (code == ERR_NO_SUCH_BUCKET || code == ERR_NO_WEBSITE)
        write_item(out, "BucketName", request->name.bucket);
    if (code == ERR_NO_SUCH_KEY)
        write_item(out, "Key", request->name.key);
    if (code == ERR_METHOD_NOT_ALLOWED) {
        write_item(out, "Method", request->http->method);
        reply_header(request->exchange, "Allow", "GET, HEAD, OPTIONS");
    }
    if (code == ERR_INVALID_RANGE)
        reply_header(request->exchange, "Content-Range",
                     arena_printf(request->arena, "bytes */%" PRIu64, request->head.manifest.size));
}

void error_page_mark(struct exchange *exchange, const struct error *err) {
    exchange->reply.status = error_status(err);
    reply_header(exchange, "x-amz-error-code", error_name(err));
    reply_header(exchange, "x-amz-error-message", error_message_of(err->code));
}

void error_page_reply(struct exchange *exchange, const struct request *request,
                      const struct error *err) {
    GString *out = exchange->reply.body;
    unsigned status = error_status(err);
    error_page_mark(exchange, err);
    reply_header(exchange, "Content-Type", "text/html; charset=utf-8");
    reply_header(exchange, "Content-Security-Policy", "default-src 'none'");
    g_string_append_printf(out, "<html>\n<head><title>%u %s</title></head>\n", status,
                           reason_of(status));
    g_string_append_printf(out, "<body>\n<h1>%u %s</h1>\n<ul>\n", status, reason_of(status));
    write_item(out, "Code", slice_of(error_name(err)));
    write_item(out, "Message", slice_of(error_message(err)));
    if (request)
        write_details(request, err->code, out);
    write_item(out, "RequestId", slice_of(exchange->id));
    g_string_append(out, "</ul>\n<hr/>\n</body>\n</html>\n");
}
