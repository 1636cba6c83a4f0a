/* admin.c is `talus admin`. It finds the node and its root keys, runs the procedure of the chosen
 * command, and prints the report. */
#include <errno.h>

#include "src/base/wording.h"
#include "src/cli/admin/admin_help.h"
#include "src/cli/admin/admin_request.h"
#include "src/cli/commands.h"
#include "src/cli/options/root_keys.h"
#include "src/cli/printing.h"
#include "src/node/folder/data_folder.h"

static bool read_url(struct options *options, const char **out, struct error *err) {
    bool has_tls;
    if (!option_switch(options, OPTION_ADMIN_TLS, &has_tls, err))
        return false;
    *out = option_text(options, OPTION_ADMIN_URL);
    if (!*out)
        *out = arena_printf(&options->arena, "%s://%s", has_tls ? "https" : "http",
                            option_text(options, OPTION_ADMIN_LISTEN));
    return true;
}

/* Refuses --config together with an address from the environment. Variables that were pasted for
 * one node must not redirect a command that names another. */
static bool read_target(struct options *options, struct admin_target *out, struct error *err) {
    const char *url_origin = options->origins[OPTION_ADMIN_URL];
    if (!url_origin)
        url_origin = options->origins[OPTION_ADMIN_LISTEN];
    if (option_is_flag(options, OPTION_CONFIG) && url_origin &&
        g_str_has_prefix(url_origin, "TALUS_"))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "--config and %s may name different nodes: unset it, or give --admin-url",
                         url_origin);
    /* Only a folder given as a flag must be readable. A folder from a config file may be on another
     * machine. */
    const char *folder = option_text(options, OPTION_DATA);
    if (folder && !data_folder_peek(folder, &out->node_id, err) &&
        option_is_flag(options, OPTION_DATA))
        return false;
    out->ca_file = option_text(options, OPTION_CA_FILE);
    return read_url(options, &out->url, err) && root_keys_find(options, &out->root, err);
}

/* What a command needs around it to reach the same node as this one, with the same rights. */
static struct invocation recall_invocation(struct options *options) {
    static const enum option_id ways[] = {OPTION_CONFIG, OPTION_DATA, OPTION_ADMIN_URL,
                                          OPTION_CA_FILE};
    struct arena *arena = &options->arena;
    g_autofree char *program = shell_word(program_invocation_name);
    struct invocation out = {arena_printf(arena, "%s", program), ""};
    const char *sudo_command = g_getenv("SUDO_COMMAND");
    if (sudo_command && strstr(sudo_command, "talus admin "))
        out.program = arena_printf(arena, "sudo -u %s %s", g_get_user_name(), program);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!option_is_flag(options, ways[i]))
            continue;
        g_autofree char *value = shell_word(option_text(options, ways[i]));
        out.flags = arena_printf(arena, "%s %s %s", out.flags, options->origins[ways[i]], value);
    }
    return out;
}

static int fail(const struct admin_link *link, struct error *err, bool as_json) {
    if (!link->refusal)
        return command_fail(err, as_json, EXIT_FAILURE);
    const char *code = json_string_value(json_object_get(link->refusal, "code"));
    if (g_strcmp0(code, "BucketNotEmpty") == 0)
        g_strlcat(err->cause, " --force deletes them too.", sizeof err->cause);
    if (g_strcmp0(code, "ChannelInUse") == 0)
        g_strlcat(err->cause, " --force deletes it all the same.", sizeof err->cause);
    if (as_json)
        print_report(link->refusal, true);
    return command_fail(err, false, EXIT_FAILURE);
}

int command_admin(char **argv) {
    AUTO_OPTIONS options = {0};
    AUTO(admin_request_release) struct admin_request request = {0};
    struct admin_target target = {0};
    struct error err;
    g_auto(GStrv) topic = admin_help_find_topic(argv);
    if (topic)
        return admin_help_print(topic, &err) ? EXIT_SUCCESS : command_fail(&err, false, EXIT_USAGE);
    if (!options_load(&options, FOR_ADMIN, argv, NULL, &err) ||
        !admin_request_read(&options, &request, &err) || !read_target(&options, &target, &err))
        return command_fail(&err, options.json, EXIT_USAGE);
    request.invocation = recall_invocation(&options);
    AUTO(admin_link_close) struct admin_link link = {.target = &target};
    json_auto_t *report = NULL;
    int status = EXIT_SUCCESS;
    if (!request.procedure(&link, &request, &report, &status, &err))
        return fail(&link, &err, options.json);
    if (report)
        print_report(report, options.json);
    return status;
}
