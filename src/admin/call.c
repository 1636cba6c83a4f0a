#include "src/admin/call.h"

#include "src/base/log.h"

bool call_unpack(const struct admin_call *call, struct error *err, const char *format, ...) {
    json_error_t failure;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(call->fields, &failure, JSON_STRICT, format, arguments);
    va_end(arguments);
    return status == 0 || error_explain(err, ERR_INVALID_ARGUMENT,
                                        "The body's fields are wrong: %s.", failure.text);
}

bool call_read_force(const struct admin_call *call, bool *force, struct error *err) {
    struct slice text = http_query(&call->exchange->request, "force");
    *force = slice_is(text, "true");
    return !text.ptr || *force || slice_is(text, "false") ||
           error_explain(err, ERR_INVALID_ARGUMENT, "force is true or false.");
}

bool call_log(const struct admin_call *call, bool is_done, const struct error *err,
              const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    log_request_info(call->exchange->id, "admin: %s: %s", command, is_done ? "done" : err->cause);
    return is_done;
}

bool admin_reply_text(struct exchange *exchange, const char *type, const char *text) {
    exchange->reply.status = 200;
    reply_header(exchange, "Content-Type", type);
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
    reply_header(exchange, "Cache-Control", "no-store");
    g_string_append(exchange->reply.body, text);
    return true;
}

bool admin_reply_json(struct exchange *exchange, json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_INDENT(2));
    json_decref(value);
    admin_reply_text(exchange, "application/json", text);
    g_string_append_c(exchange->reply.body, '\n');
    return true;
}

bool call_reply(const struct admin_call *call, json_t *value) {
    return admin_reply_json(call->exchange, value);
}
