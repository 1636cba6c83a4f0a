#include "src/cli/admin_request.h"

#include <stdio.h>

#include "src/base/text.h"
#include "src/cli/admin_procedures.h"
#include "src/cli/spelling.h"

enum {
    ARGUMENTS_MAX = 3,
    INPUT_BYTES_MAX = 512, /* More than a secret may have, so that the node refuses a longer one. */
};

enum flag {
    FORCE = 1,
    EMAIL = 2,
    KEYS = 4,
    KEEP_OLD = 8,
    OWNER = 16,
    RATE = 32,
    BACKUP = 64,
};

/* clang-format off */
static const struct admin_command {
    const char *words;
    const char *usage;
    const char *method;
    const char *path; /* If it ends in a slash, the one argument follows. */
    const char *fields[ARGUMENTS_MAX + 1]; /* The arguments' names in the body. */
    unsigned flags;
    admin_procedure *carry_out; /* NULL for admin_send_once. */
    const char *help;
} commands[] = {
    {"status",            "",                    "GET",    "/admin/status",             {NULL},     0,     NULL, "What the node stores, where its disk goes, and the state of collection"},
    {"gc status",         "",                    "GET",    "/admin/gc",                 {NULL},     0,     NULL, "The state of collection alone"},
    {"gc run",            "",                    "POST",   "/admin/gc/run",             {NULL},     0,     NULL, "Collect now what has served its grace"},
    {"lifecycle run",     "",                    "POST",   "/admin/lifecycle/run",      {NULL},     0,     NULL, "Apply the buckets' lifecycle rules now"},
    {"user list",         "",                    "GET",    "/admin/users",              {NULL},     0,     NULL, "The users and their access keys"},
    {"user create",       "NAME [--email ADDRESS] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/create", {"name"}, EMAIL | KEYS, NULL, "Create a user, and print its keys"},
    {"user rotate",       "NAME [--keep-old] [--access-key KEY] [--secret-key KEY]", "POST", "/admin/users/rotate", {"name"}, KEEP_OLD | KEYS, NULL, "Give a user new keys, and print them"},
    {"user drop-old-key", "NAME",                "POST",   "/admin/users/drop-old-key", {"name"},   0,     NULL, "End the keys that --keep-old kept"},
    {"user disable",      "NAME",                "POST",   "/admin/users/disable",      {"name"},   0,     NULL, "Refuse a user's keys"},
    {"user enable",       "NAME",                "POST",   "/admin/users/enable",       {"name"},   0,     NULL, "Accept them again"},
    {"user delete",       "NAME",                "POST",   "/admin/users/delete",       {"name"},   0,     NULL, "Delete a user that owns no bucket"},
    {"bucket list",       "",                    "GET",    "/admin/buckets",            {NULL},     0,     NULL, "The buckets, with their owners and grants"},
    {"bucket create",     "NAME [--owner USER]", "POST",   "/admin/buckets/create",     {"bucket"}, OWNER, NULL, "Create a bucket"},
    {"bucket allow",      "NAME USER_OR_ACCESS_KEY read-only|read-write", "POST", "/admin/buckets/allow", {"bucket", "user", "access"}, 0, NULL, "Let a user into a bucket"},
    {"bucket disallow",   "NAME USER_OR_ACCESS_KEY", "POST", "/admin/buckets/disallow", {"bucket", "user"}, 0, NULL, "Take that back"},
    {"bucket delete",     "NAME [--force]",      "DELETE", "/admin/buckets/",           {"bucket"}, FORCE, NULL, "Delete a bucket; with --force, all that it holds"},
    {"node list",         "",                    "GET",    "/admin/nodes",              {NULL},     0,     NULL, "The members of the cluster"},
    {"node remove",       "ID [--force]",        "DELETE", "/admin/nodes/",             {"id"},     FORCE, admin_await_removal, "Drain and remove a node; with --force, a dead one"},
    {"damage",            "",                    "GET",    "/admin/damage",             {NULL},     0,     admin_find_damage, "The objects that have a chunk which no node holds"},
    {"scrub run",         "[--rate SIZE]",       "POST",   "/admin/scrub/run",          {NULL},     RATE,  admin_await_scrub, "Read all that every node stores, and name the damaged objects"},
    {"scrub status",      "",                    "GET",    "/admin/scrub",              {NULL},     0,     NULL, "How far each node's scrub has got"},
    {"backup",            "--to DIR [--keep N] [--verify]", "GET", "/admin/backup/state", {NULL},   BACKUP, admin_backup, "Add a backup of the cluster to a folder on this machine"},
};

static const struct flag_row {
    enum option_id option;
    enum flag flag;
    const char *field; /* NULL if it is not in the body. */
} flags[] = {
    {OPTION_FORCE,      FORCE,    NULL},
    {OPTION_EMAIL,      EMAIL,    "email"},
    {OPTION_ACCESS_KEY, KEYS,     "access_key"},
    {OPTION_SECRET_KEY, KEYS,     "secret_key"},
    {OPTION_KEEP_OLD,   KEEP_OLD, "keep_old"},
    {OPTION_OWNER,      OWNER,    "owner"},
    {OPTION_RATE,       RATE,     "bytes_per_second"},
    {OPTION_TO,         BACKUP,   NULL},
    {OPTION_KEEP,       BACKUP,   NULL},
    {OPTION_VERIFY,     BACKUP,   NULL},
};
/* clang-format on */

static char *make_usage(const struct admin_command *command) {
    return g_strchomp(g_strjoin(" ", command->words, command->usage, NULL));
}

char *admin_request_help(void) {
    enum {
        USAGE_WIDTH = 28
    };
    GString *help = g_string_new("Sends a command to a running node, signed with its root keys.\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = make_usage(&commands[i]);
        g_string_append_printf(help, "\n  %-*s", USAGE_WIDTH, usage);
        if (strlen(usage) > USAGE_WIDTH)
            g_string_append_printf(help, "\n  %*s", USAGE_WIDTH, "");
        g_string_append_printf(help, "  %s", commands[i].help);
    }
    return g_string_free(help, FALSE);
}

static bool matches(const struct admin_command *command, char **words, char ***arguments) {
    for (struct slice rest = slice_of(command->words); rest.ptr; words++)
        if (!*words || !slice_is(slice_split(&rest, ' '), *words))
            return false;
    *arguments = words;
    return true;
}

static bool refuse_command(char **words, struct error *err) {
    if (!words[0])
        return error_set(err, ERR_INVALID_ARGUMENT, "'talus admin --help' lists the commands");
    /* No command has more words, and later ones may be secrets. */
    g_autofree char *typed = g_strjoin(" ", words[0], words[1], NULL);
    struct suggestion suggestion = {.typed = slice_of(typed)};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        suggestion_offer(&suggestion, commands[i].words);
    return error_set(err, ERR_INVALID_ARGUMENT, "no such command '%s'; the nearest is '%s'", typed,
                     suggestion.nearest);
}

static bool find_command(char **words, const struct admin_command **out, char ***arguments,
                         struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        *out = &commands[i];
        if (!matches(*out, words, arguments))
            continue;
        g_autofree char *usage = make_usage(*out);
        return g_strv_length(*arguments) == g_strv_length((char **)(*out)->fields) ||
               error_set(err, ERR_INVALID_ARGUMENT, "usage: talus admin %s", usage);
    }
    return refuse_command(words, err);
}

/* A bucket may be written as aws-cli writes it. */
static struct slice read_argument(const char *field, const char *argument) {
    struct slice text = slice_of(argument);
    if (g_str_equal(field, "bucket") && slice_take_prefix(&text, "s3://") && text.len &&
        text.ptr[text.len - 1] == '/')
        text.len--;
    return text;
}

/* Its first line, however the editor saved it. */
static struct slice read_input(struct arena *arena) {
    GString *line = g_string_new(NULL);
    for (int byte; line->len < INPUT_BYTES_MAX && (byte = getchar()) != EOF && byte != '\n';)
        g_string_append_c(line, (char)byte);
    struct slice text = arena_take(arena, line);
    slice_take_prefix(&text, "\xef\xbb\xbf");
    return slice_trim(text);
}

static bool set_text(json_t *body, const char *field, struct slice text, struct error *err) {
    if (!g_utf8_validate_len(text.ptr, text.len, NULL))
        return error_set(err, ERR_INVALID_ARGUMENT, "the value for %s is not UTF-8 text", field);
    json_object_set_new(body, field, json_stringn(text.ptr, text.len));
    return true;
}

static bool add_flag(struct options *options, const struct flag_row *row, json_t *body,
                     struct error *err) {
    if (row->option == OPTION_KEEP_OLD) {
        json_object_set_new(body, row->field, json_true());
        return true;
    }
    if (row->option == OPTION_RATE) {
        uint64_t bytes;
        if (!option_size(options, OPTION_RATE, MIB, &bytes, err))
            return false;
        json_object_set_new(body, row->field, json_integer((json_int_t)bytes));
        return true;
    }
    struct slice text = slice_of(option_text(options, row->option));
    if (row->option == OPTION_SECRET_KEY && slice_is(text, "-"))
        text = read_input(&options->arena);
    return set_text(body, row->field, text, err);
}

static bool read_backup(struct options *options, struct backup_request *out, struct error *err) {
    out->verifies = option_is_flag(options, OPTION_VERIFY);
    return option_folder(options, OPTION_TO, &out->folder, err) &&
           (!option_is_flag(options, OPTION_KEEP) ||
            option_number(options, OPTION_KEEP, 1, UINT32_MAX, &out->keep, err));
}

static bool read_flags(struct options *options, const struct admin_command *command,
                       struct admin_request *out, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const struct flag_row *row = &flags[i];
        if (!option_is_flag(options, row->option))
            continue;
        if (!(command->flags & row->flag))
            return error_set(err, ERR_INVALID_ARGUMENT, "%s does not take %s", command->words,
                             options->origins[row->option]);
        if (row->field && !add_flag(options, row, out->body, err))
            return false;
    }
    out->force = option_is_flag(options, OPTION_FORCE);
    return !(command->flags & BACKUP) || read_backup(options, &out->backup, err);
}

bool admin_request_read(struct options *options, struct admin_request *out, struct error *err) {
    const struct admin_command *command;
    char **arguments;
    if (!find_command(options->words, &command, &arguments, err))
        return false;
    *out = (struct admin_request){command->carry_out ? command->carry_out : admin_send_once,
                                  command->method, .path = command->path};
    if (g_str_has_suffix(command->path, "/")) {
        struct slice name = read_argument(command->fields[0], arguments[0]);
        out->name = arena_copy(&options->arena, name).ptr;
    } else if (arguments[0] || command->flags & RATE) {
        out->body = json_object();
        for (const char *const *field = command->fields; *field; field++, arguments++)
            if (!set_text(out->body, *field, read_argument(*field, *arguments), err))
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
