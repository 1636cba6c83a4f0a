#include "src/base/error.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#define AS_ROW(id, ...) [id] = {__VA_ARGS__},
static const struct {
    unsigned status;
    const char *name;
    const char *message;
} rows[] = {ERRORS(AS_ROW)};

bool error_is_lack_of_resources(const struct error *err) {
    return err->system_code == EMFILE || err->system_code == ENFILE || err->system_code == ENOMEM;
}

unsigned error_status(const struct error *err) {
    return rows[err->code].status;
}

const char *error_name(const struct error *err) {
    return rows[err->code].name;
}

const char *error_message_of(enum error_code code) {
    return rows[code].message;
}

const char *error_message(const struct error *err) {
    return err->detail[0] ? err->detail : error_message_of(err->code);
}

/* A detail may quote a client's bytes, which must not break the XML or JSON around them. */
static void set_detail(struct error *err) {
    g_strlcpy(err->detail, err->cause, sizeof err->detail);
    for (char *at = err->detail; *at; at++)
        if (!g_ascii_isprint(*at))
            *at = '?';
}

struct error *error_fill(struct error *err, enum error_code code, bool for_client,
                         const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(err->cause, sizeof err->cause, format, arguments);
    va_end(arguments);
    err->code = code;
    err->detail[0] = '\0';
    err->system_code = 0;
    if (for_client)
        set_detail(err);
    return err;
}

struct error *error_fill_errno(struct error *err, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    enum error_code code = number == ENOSPC || number == EDQUOT ? ERR_DISK_FULL : ERR_INTERNAL;
    error_fill(err, code, false, "%s: %s", action, g_strerror(number));
    err->system_code = number;
    return err;
}

struct error *error_prefix(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *cause = g_strconcat(context, ": ", err->cause, NULL);
    g_strlcpy(err->cause, cause, sizeof err->cause);
    return err;
}
