#include "src/cli/options/options.h"

#include <inttypes.h>

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/cli/options/config_file.h"
#include "src/cli/options/option_table.h"
#include "src/cli/options/quantity.h"
#include "src/cli/options/secret_file.h"
#include "src/cli/options/spelling.h"

#define VARIABLE_PREFIX "TALUS_"
#define FILE_SUFFIX "_FILE"

void options_release(struct options *options) {
    g_strfreev(options->words);
    arena_release(&options->arena);
}

/* Finds an option by its name in any spelling: gc-grace, gc_grace or TALUS_GC_GRACE. If none
 * matches, it returns the nearest, and sets *is_exact to false. */
static enum option_id find_setting(const char *spelling, bool *is_exact) {
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(spelling, -1), "_", '-');
    struct suggestion suggestion = {.typed = slice_of(lower)};
    slice_take_prefix(&suggestion.typed, "talus-");
    enum option_id nearest = 0;
    for (enum option_id id = 0; id < OPTIONS; id++) {
        if (!(option_rows[id].commands & ONLY_AS_FLAG))
            suggestion_offer(&suggestion, option_rows[id].name);
        if (suggestion.nearest == option_rows[id].name)
            nearest = id;
    }
    *is_exact = suggestion.distance == 0;
    return nearest;
}

static void offer(struct options *options, enum option_id id, const char *value,
                  const char *origin) {
    if (options->values[id])
        return;
    options->values[id] = arena_printf(&options->arena, "%s", value);
    options->origins[id] = arena_printf(&options->arena, "%s", origin);
}

static GOptionEntry make_entry(struct arena *arena, const struct option_row *row, char **text,
                               char ***list, gboolean *is_on) {
    const char *help = row->help;
    if (row->fallback)
        help = arena_printf(arena, "%s (default %s)", help, row->fallback);
    /* G_OPTION_ARG_FILENAME makes GLib take the value as bytes, whatever the locale. */
    if (row->commands & IS_LIST)
        return (GOptionEntry){row->name,       0, 0, G_OPTION_ARG_FILENAME_ARRAY, list, help,
                              row->placeholder};
    if (row->placeholder)
        return (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_FILENAME, text, help, row->placeholder};
    return (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_NONE, is_on, help, NULL};
}

static const struct option_row *find_flag(struct slice name, enum command command) {
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (option_rows[id].commands & command && slice_is(name, option_rows[id].name))
            return &option_rows[id];
    return NULL;
}

/* The error never repeats a value, which may be a secret. */
static bool refuse_flag(struct slice name, enum command command, struct error *err) {
    struct suggestion suggestion = {.typed = name};
    for (enum option_id id = 0; id < OPTIONS; id++) {
        const struct option_row *row = &option_rows[id];
        if (!row->commands && slice_is(name, row->name))
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "--%s is no flag, since any user can read a command line: set it in "
                             "the environment or the config file",
                             row->name);
        if (row->commands & command)
            suggestion_offer(&suggestion, row->name);
    }
    return error_set(err, ERR_INVALID_ARGUMENT, "unknown option --%.*s; the nearest is --%s",
                     SLICE_ARGS(name), suggestion.nearest);
}

/* Checks the flags before GLib parses them. GLib would suggest no spelling, and would take
 * --force=false for --force. */
static bool check_flags(enum command command, char **argv, struct error *err) {
    for (; *argv && !g_str_equal(*argv, "--"); argv++) {
        struct slice value = slice_of(*argv);
        struct slice name = slice_split(&value, '=');
        if (!slice_take_prefix(&name, "--") || slice_is(name, "help"))
            continue;
        const struct option_row *row = find_flag(name, command);
        if (!row)
            return refuse_flag(name, command, err);
        if (!row->placeholder && value.ptr)
            return error_set(err, ERR_INVALID_ARGUMENT, "--%s takes no value", row->name);
        if (row->placeholder && !value.ptr && argv[1])
            argv++;
    }
    return true;
}

static bool load_flags(struct options *options, enum command command, char **argv,
                       const char *summary, struct error *err) {
    char *texts[OPTIONS] = {0};
    char **lists[OPTIONS] = {0};
    gboolean switches[OPTIONS] = {0};
    GOptionEntry entries[OPTIONS + 1] = {0};
    size_t count = 0;
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (option_rows[id].commands & command)
            entries[count++] = make_entry(&options->arena, &option_rows[id], &texts[id], &lists[id],
                                          &switches[id]);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) arguments = g_strdupv(argv);
    GError *failure = NULL;
    if (!g_option_context_parse_strv(context, &arguments, &failure))
        return error_from_glib(err, failure);
    options->words = g_strdupv(arguments + 1);
    for (enum option_id id = 0; id < OPTIONS; id++) {
        g_auto(GStrv) list = lists[id];
        g_autofree char *text = list ? g_strjoinv(",", list) : texts[id];
        g_autofree char *flag = g_strconcat("--", option_rows[id].name, NULL);
        if (text || switches[id])
            offer(options, id, text ? text : "true", flag);
    }
    return true;
}

static void load_environment(struct options *options) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (!g_str_has_prefix(*name, VARIABLE_PREFIX))
            continue;
        bool is_exact;
        enum option_id id = find_setting(*name, &is_exact);
        /* An environment file that was saved on Windows leaves a carriage return. */
        g_autofree char *value = g_strstrip(g_strdup(g_getenv(*name)));
        if (is_exact && value[0])
            offer(options, id, value, *name);
    }
}

/* The secrets are the options that no command takes as a flag. */
static bool names_secret_file(const char *variable, enum option_id *id) {
    if (!g_str_has_prefix(variable, VARIABLE_PREFIX) || !g_str_has_suffix(variable, FILE_SUFFIX))
        return false;
    g_autofree char *secret = g_strndup(variable, strlen(variable) - strlen(FILE_SUFFIX));
    bool is_exact;
    *id = find_setting(secret, &is_exact);
    return is_exact && !option_rows[*id].commands;
}

static bool load_secret_files(struct options *options, struct error *err) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        enum option_id id;
        g_autofree char *path = g_strstrip(g_strdup(g_getenv(*name)));
        if (!names_secret_file(*name, &id) || !path[0])
            continue;
        if (options->values[id])
            return error_set(err, ERR_INVALID_ARGUMENT, "set %s or %s, but not both",
                             options->origins[id], *name);
        const char *secret = NULL;
        if (!secret_file_read(path, &options->arena, &secret, err))
            return error_wrap(err, "%s: %s", *name, path);
        offer(options, id, secret, *name);
    }
    return true;
}

void options_warn_of_unknown_variables(void) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        enum option_id secret;
        if (!g_str_has_prefix(*name, VARIABLE_PREFIX) || names_secret_file(*name, &secret))
            continue;
        bool is_exact;
        const char *nearest = option_rows[find_setting(*name, &is_exact)].name;
        g_autofree char *variable = g_strdelimit(g_ascii_strup(nearest, -1), "-", '_');
        if (!is_exact)
            log_warning("the variable %s is ignored: there is no such option; the nearest "
                        "is " VARIABLE_PREFIX "%s",
                        *name, variable);
    }
}

bool options_load_file(struct options *options, const char *path, struct error *err) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct config_line));
    if (!config_file_read(path, &options->arena, lines, err))
        return error_wrap(err, "%s", path);
    bool seen[OPTIONS] = {0};
    for (size_t i = 0; i < lines->len; i++) {
        const struct config_line *line = &g_array_index(lines, struct config_line, i);
        bool is_exact;
        enum option_id id = find_setting(line->key, &is_exact);
        if (!is_exact)
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "%s: unknown option '%s'; the nearest is '%s'", path, line->key,
                             option_rows[id].name);
        if (id == OPTION_CONFIG)
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: one config file cannot name another",
                             path);
        if (seen[id] && option_rows[id].commands & IS_LIST)
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "%s: '%s' is set twice: put all its values on one line, with commas",
                             path, line->key);
        if (seen[id])
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: '%s' is set twice", path, line->key);
        seen[id] = true;
        if (line->value[0])
            offer(options, id, line->value,
                  arena_printf(&options->arena, "%s: %s", path, line->key));
    }
    return true;
}

bool options_load(struct options *options, enum command command, char **argv, const char *summary,
                  struct error *err) {
    options->json = command != FOR_SERVE && g_strv_contains((const char *const *)argv, "--json");
    if (!check_flags(command, argv, err) || !load_flags(options, command, argv, summary, err))
        return false;
    load_environment(options);
    if (!load_secret_files(options, err))
        return false;
    const char *config = options->values[OPTION_CONFIG];
    return (!config || options_load_file(options, config, err)) &&
           option_switch(options, OPTION_JSON, &options->json, err);
}

bool option_is_flag(const struct options *options, enum option_id id) {
    return options->origins[id] && g_str_has_prefix(options->origins[id], "--");
}

const char *option_text(const struct options *options, enum option_id id) {
    return options->values[id] ? options->values[id] : option_rows[id].fallback;
}

static bool refuse_value(const struct options *options, enum option_id id, const char *expected,
                         struct error *err) {
    return error_set(err, ERR_INVALID_ARGUMENT, "%s: '%s' is not %s", options->origins[id],
                     options->values[id], expected);
}

bool option_switch(const struct options *options, enum option_id id, bool *out, struct error *err) {
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    g_autofree char *value = g_ascii_strdown(options->values[id] ? options->values[id] : "no", -1);
    *out = g_strv_contains(yes, value);
    return *out || g_strv_contains(no, value) || refuse_value(options, id, "true or false", err);
}

bool option_duration(const struct options *options, enum option_id id, uint64_t min_ms,
                     uint64_t *ms, struct error *err) {
    if (!quantity_parse_duration(option_text(options, id), ms))
        return refuse_value(options, id, "a time with a unit, such as 90s, 5m or 1h30m", err);
    g_autofree char *expected = g_strdup_printf("at least %" PRIu64 "ms", min_ms);
    return *ms >= min_ms || refuse_value(options, id, expected, err);
}

bool option_size(const struct options *options, enum option_id id, uint64_t min_bytes,
                 uint64_t *bytes, struct error *err) {
    if (!quantity_parse_size(option_text(options, id), bytes))
        return refuse_value(options, id, "a size with a unit, such as 64MiB or 2GB", err);
    bool is_small = min_bytes < MIB;
    g_autofree char *expected = g_strdup_printf(
        "at least %" PRIu64 "%s", min_bytes / (is_small ? KIB : MIB), is_small ? "KiB" : "MiB");
    return *bytes >= min_bytes || refuse_value(options, id, expected, err);
}

bool option_number(const struct options *options, enum option_id id, uint64_t min, uint64_t max,
                   uint64_t *out, struct error *err) {
    g_autofree char *expected = g_strdup_printf("a number from %" PRIu64 " to %" PRIu64, min, max);
    return g_ascii_string_to_unsigned(option_text(options, id), 10, min, max, out, NULL) ||
           refuse_value(options, id, expected, err);
}

bool option_folder(struct options *options, enum option_id id, const char **out,
                   struct error *err) {
    *out = option_text(options, id);
    if (!*out || !**out)
        return error_set(err, ERR_INVALID_ARGUMENT, "--%s DIR is required", option_rows[id].name);
    if (**out == '~')
        return error_set(err, ERR_INVALID_ARGUMENT, "%s: write '%s' without the ~",
                         options->origins[id], *out);
    g_autofree char *working_folder = g_get_current_dir();
    if (!g_path_is_absolute(*out))
        *out = arena_printf(&options->arena, "%s/%s", working_folder, *out);
    return true;
}

bool options_refuse_words(const struct options *options, struct error *err) {
    return !options->words[0] ||
           error_set(err, ERR_INVALID_ARGUMENT, "unexpected argument '%s'", options->words[0]);
}
