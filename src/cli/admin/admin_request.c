#include "src/cli/admin/admin_request.h"

#include "src/base/text.h"
#include "src/cli/admin/admin_commands.h"
#include "src/cli/admin/admin_help.h"
#include "src/cli/admin/admin_procedures.h"

static size_t count_arguments(const struct admin_command *command, const struct options *options) {
    if (command->flags & QUOTA_HOLDER && option_is_flag(options, OPTION_USER))
        return 0;
    return g_strv_length((char **)command->fields);
}

static bool find_command(const struct options *options, const struct admin_command **out,
                         char ***arguments, struct error *err) {
    *out = admin_command_find(options->words, arguments);
    if (!*out)
        return admin_help_refuse(options->words, err);
    return g_strv_length(*arguments) == count_arguments(*out, options) ||
           error_set(err, ERR_INVALID_ARGUMENT, "usage: talus admin %s%s%s", (*out)->words,
                     *(*out)->usage ? " " : "", (*out)->usage);
}

/* Accepts a bucket as aws-cli writes it, with s3:// in front. */
static struct slice read_argument(const char *field, const char *argument) {
    struct slice text = slice_of(argument);
    if (g_str_equal(field, "bucket") && slice_take_prefix(&text, "s3://") && text.len &&
        text.ptr[text.len - 1] == '/')
        text.len--;
    if (g_str_equal(field, "folder"))
        slice_take_prefix(&text, "s3://");
    return text;
}

static bool set_argument(json_t *body, const char *field, const char *argument, struct error *err) {
    return g_str_equal(field, "document")
               ? admin_set_file(body, field, argument, err)
               : admin_set_text(body, field, read_argument(field, argument), err);
}

static bool read_origins(const struct options *options, struct retention_policy *out,
                         struct error *err) {
    if (!option_is_flag(options, OPTION_PRUNE_ORIGIN))
        return true;
    if (!out->keep)
        return error_set(err, ERR_INVALID_ARGUMENT, "--prune-origin needs --keep");
    for (struct slice rest = slice_of(option_text(options, OPTION_PRUNE_ORIGIN)); rest.ptr;)
        if (out->named_count == NAMED_ORIGINS_MAX ||
            !origin_parse_name(slice_split(&rest, ','), &out->named[out->named_count++]))
            return error_set(
                err, ERR_INVALID_ARGUMENT,
                "--prune-origin takes up to %d origins, as 'talus restore --list' shows them",
                NAMED_ORIGINS_MAX);
    return true;
}

static bool read_backup(struct options *options, struct backup_request *out, struct error *err) {
    out->verifies = option_is_flag(options, OPTION_VERIFY);
    return option_folder(options, OPTION_TO, &out->folder, err) &&
           (!option_is_flag(options, OPTION_KEEP) ||
            option_number(options, OPTION_KEEP, 1, UINT32_MAX, &out->retention.keep, err)) &&
           read_origins(options, &out->retention, err);
}

static bool read_flags(struct options *options, const struct admin_command *command,
                       struct admin_request *out, struct error *err) {
    for (const struct admin_flag *row = admin_flags; row->flag; row++) {
        if (!option_is_flag(options, row->option))
            continue;
        if (!(command->flags & row->flag))
            return error_set(err, ERR_INVALID_ARGUMENT, "%s does not take %s", command->words,
                             options->origins[row->option]);
        if (row->field &&
            !row->read(&(struct admin_value){options, row->option, out->body, row->field}, err))
            return false;
    }
    out->as_json = options->json;
    out->force = option_is_flag(options, OPTION_FORCE);
    if (command->flags & REPORT_FILE && option_is_flag(options, OPTION_TO))
        out->report_file = option_text(options, OPTION_TO);
    return !(command->flags & BACKUP) || read_backup(options, &out->backup, err);
}

bool admin_request_read(struct options *options, struct admin_request *out, struct error *err) {
    const struct admin_command *command;
    char **arguments;
    if (!find_command(options, &command, &arguments, err))
        return false;
    *out = (struct admin_request){command->procedure ? command->procedure : admin_send_once,
                                  command->method, .path = command->path};
    if (g_str_has_suffix(command->path, "/")) {
        struct slice name = read_argument(command->fields[0], arguments[0]);
        out->name = arena_copy(&options->arena, name).ptr;
    } else if (arguments[0] || command->flags & (RATE | QUOTA_HOLDER | SEARCH | TRAIL)) {
        out->body = json_object();
        for (const char *const *field = command->fields; *arguments; field++, arguments++)
            if (!set_argument(out->body, *field, *arguments, err))
                return false;
    }
    return read_flags(options, command, out, err);
}

void admin_request_release(struct admin_request *request) {
    json_decref(request->body);
}

char *admin_request_path(const struct admin_request *request) {
    GString *path = g_string_new(request->path);
    uri_append_escaped(path, slice_of(request->name), NULL);
    if (request->force)
        g_string_append(path, "?force=true");
    return g_string_free(path, FALSE);
}
