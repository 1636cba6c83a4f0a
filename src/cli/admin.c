#include <inttypes.h>

#include "src/base/text.h"
#include "src/cli/admin_client.h"
#include "src/cli/commands.h"
#include "src/cli/data_folder.h"
#include "src/cli/root_keys.h"

static const char summary[] =
    "Sends a command to a running node, signed with its root keys.\n"
    "\n"
    "  status                        What the node stores, and the state of collection\n"
    "  gc status                     The state of collection alone\n"
    "  gc run                        Collect now what has served its grace\n"
    "  bucket delete NAME [--force]  Delete a bucket; with --force, whatever it holds";

static const struct admin_command {
    const char *words;
    bool takes_name;
    const char *method;
    const char *path;
    const char *section; /* The part of the answer to show, or NULL for all. */
} admin_commands[] = {
    {"status", false, "GET", "/admin/status", NULL},
    {"gc status", false, "GET", "/admin/status", "gc"},
    {"gc run", false, "POST", "/admin/gc/run", NULL},
    {"bucket delete", true, "DELETE", "/admin/buckets/", NULL},
};

struct invocation {
    const struct admin_command *command;
    const char *name;
    bool force;
    bool json;
    struct admin_target target;
    uint64_t node_id; /* The only node that may carry it out, or 0 for any. */
};

static bool matches(const struct admin_command *command, char **words, const char **name) {
    for (struct slice rest = slice_of(command->words); rest.ptr; words++)
        if (!*words || !slice_is(slice_split(&rest, ' '), *words))
            return false;
    *name = words[0];
    return g_strv_length(words) == command->takes_name;
}

/* Variables that were pasted for one node must not redirect a command that names another. */
static bool read_target(struct options *options, struct invocation *out, struct error *err) {
    const char *url_origin = options->origins[OPTION_ADMIN_URL];
    if (!url_origin)
        url_origin = options->origins[OPTION_ADMIN_LISTEN];
    if (option_is_flag(options, OPTION_CONFIG) && url_origin &&
        g_str_has_prefix(url_origin, "TALUS_"))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "--config and %s may name different nodes: unset it, or give --admin-url",
                         url_origin);
    /* A folder from a config file may be on another machine. */
    const char *folder = option_text(options, OPTION_DATA);
    if (folder && !data_folder_peek(folder, &out->node_id, err) &&
        option_is_flag(options, OPTION_DATA))
        return false;
    out->target.url = option_text(options, OPTION_ADMIN_URL);
    if (!out->target.url)
        out->target.url =
            arena_printf(&options->arena, "http://%s", option_text(options, OPTION_ADMIN_LISTEN));
    return root_keys_find(options, false, &out->target.root, err);
}

static bool read_invocation(struct options *options, struct invocation *out, struct error *err) {
    for (size_t i = 0; i < G_N_ELEMENTS(admin_commands) && !out->command; i++)
        if (matches(&admin_commands[i], options->words, &out->name))
            out->command = &admin_commands[i];
    if (!out->command)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "admin takes one of: status, gc status, gc run, bucket delete NAME");
    if (!option_switch(options, OPTION_FORCE, &out->force, err) ||
        !option_switch(options, OPTION_JSON, &out->json, err))
        return false;
    if (out->force && !out->command->takes_name)
        return error_set(err, ERR_INVALID_ARGUMENT, "--force is only for bucket delete");
    return read_target(options, out, err);
}

static char *make_path(const struct invocation *invocation) {
    GString *path = g_string_new(invocation->command->path);
    struct slice name = slice_of(invocation->name);
    /* As aws-cli writes a bucket. */
    if (slice_take_prefix(&name, "s3://") && name.len && name.ptr[name.len - 1] == '/')
        name.len--;
    uri_append_escaped(path, name, NULL);
    /* In order of name, since libcurl signs the query as it is. */
    if (invocation->force)
        g_string_append(path, "?force=true");
    if (invocation->node_id)
        g_string_append_printf(path, "%cnode=%016" PRIx64, invocation->force ? '&' : '?',
                               invocation->node_id);
    return g_string_free(path, FALSE);
}

static char *format_value(const char *key, const json_t *value) {
    if (json_is_string(value))
        return g_strescape(json_string_value(value), NULL);
    if (json_is_null(value))
        return g_strdup("not yet");
    if (g_str_has_suffix(key, "_bytes"))
        return g_format_size_full((guint64)json_integer_value(value), G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("%lld", json_integer_value(value));
}

/* The keys are named to be read, so they serve as labels. */
static void print_table(json_t *object, int indent) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        g_autofree char *label = g_strdelimit(g_strescape(key, NULL), "_", ' ');
        if (json_is_object(value)) {
            printf("%*s%s\n", indent, "", label);
            print_table(value, indent + 2);
        } else {
            g_autofree char *text = format_value(key, value);
            printf("%*s%-*s %s\n", indent, "", 27 - indent, label, text);
        }
    }
}

static void print_refusal(const json_t *answer) {
    const char *code = json_string_value(json_object_get(answer, "code"));
    g_autofree char *message = format_value("message", json_object_get(answer, "message"));
    bool needs_force = g_strcmp0(code, "BucketNotEmpty") == 0;
    fprintf(stderr, "talus: %s%s\n", message, needs_force ? " --force deletes them too." : "");
}

int command_admin(char **argv) {
    AUTO_OPTIONS options = {0};
    struct invocation invocation = {0};
    struct error err;
    if (!options_load(&options, FOR_ADMIN, argv, summary, &err) ||
        !read_invocation(&options, &invocation, &err))
        return command_fail(&err, EXIT_USAGE);
    g_autofree char *path = make_path(&invocation);
    json_auto_t *answer = NULL;
    bool succeeded;
    if (!admin_send(&invocation.target, invocation.command->method, path, &succeeded, &answer,
                    &err))
        return command_fail(&err, EXIT_FAILURE);
    const char *section = invocation.command->section;
    json_t *shown = succeeded && section ? json_object_get(answer, section) : answer;
    if (invocation.json) {
        json_dumpf(shown, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (succeeded) {
        print_table(shown, 0);
    }
    if (!succeeded)
        print_refusal(answer);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
