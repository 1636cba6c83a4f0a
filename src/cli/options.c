#include "src/cli/options.h"

#include <inttypes.h>

#include "src/base/file.h"
#include "src/base/log.h"
#include "src/cli/config_file.h"
#include "src/cli/quantity.h"

#define VARIABLE_PREFIX "TALUS_"
#define FOR_ALL (FOR_SERVE | FOR_ADMIN | FOR_RECOVER)

/* clang-format off */
static const struct option_row {
    const char *name;
    unsigned commands;       /* Those that take it as a flag. */
    const char *placeholder; /* NULL for a switch. */
    const char *fallback;
    const char *help;
} rows[OPTIONS] = {
    [OPTION_CONFIG] =          {"config",          FOR_ALL,   "FILE",      NULL,        "A file of 'option = value' lines"},
    [OPTION_DATA] =            {"data",            FOR_ALL,   "DIR",       NULL,        "The node's folder"},
    [OPTION_LISTEN] =          {"listen",          FOR_SERVE, "HOST:PORT", "127.0.0.1:9000", "Where S3 is served"},
    [OPTION_ADMIN_LISTEN] =    {"admin-listen",    FOR_SERVE, "HOST:PORT", "127.0.0.1:9001", "Where health, metrics and admin commands are served"},
    [OPTION_ADMIN_URL] =       {"admin-url",       FOR_ADMIN, "URL",       NULL,        "The node's admin listener (default http://127.0.0.1:9001)"},
    [OPTION_DOMAIN] =          {"domain",          FOR_SERVE, "NAME",      NULL,        "A request to BUCKET.NAME names that bucket"},
    [OPTION_TLS_CERT] =        {"tls-cert",        FOR_SERVE, "FILE",      NULL,        "The PEM certificate chain with which S3 is served over TLS"},
    [OPTION_TLS_KEY] =         {"tls-key",         FOR_SERVE, "FILE",      NULL,        "Its PEM private key"},
    [OPTION_BEHIND_TLS_PROXY] = {"behind-tls-proxy", FOR_SERVE, NULL,      NULL,        "Every S3 request comes through a proxy that speaks TLS to its client"},
    [OPTION_NO_SIGV2] =        {"no-sigv2",        FOR_SERVE, NULL,        NULL,        "Refuse requests that are signed with Signature Version 2"},
    [OPTION_BUCKETS] =         {"buckets",         FOR_SERVE, "NAME,...",  NULL,        "Buckets to create at the start, unless they exist"},
    [OPTION_LIFECYCLE_INTERVAL] = {"lifecycle-interval", FOR_SERVE, "TIME", "1h",       "The pause between runs of the buckets' lifecycle rules"},
    [OPTION_PEER_LISTEN] =     {"peer-listen",     FOR_SERVE, "HOST:PORT", NULL,        "Where other nodes are served; without it, the node stays alone"},
    [OPTION_PEER_ADVERTISE] =  {"peer-advertise",  FOR_SERVE, "HOST:PORT", NULL,        "Where other nodes reach this one (default --peer-listen)"},
    [OPTION_JOIN] =            {"join",            FOR_SERVE, "HOST:PORT,...", NULL,    "Members' peer addresses, for a node that is not a member yet"},
    [OPTION_COPIES] =          {"copies",          FOR_SERVE, "N",         NULL,        "How many nodes keep each chunk; set on the first node (default 3)"},
    [OPTION_CAPACITY] =        {"capacity",        FOR_SERVE, "SIZE",      NULL,        "Sets this node's share of the chunks (default its disk's size)"},
    [OPTION_REPAIR_RATE] =     {"repair-rate",     FOR_SERVE, "SIZE",      "64MiB",     "How much this node fetches in a second to restore copies"},
    [OPTION_REPAIR_INTERVAL] = {"repair-interval", FOR_SERVE, "TIME",      "1h",        "The pause between checks of the copies that nothing has asked for"},
    [OPTION_LOG_RETENTION] =   {"log-retention",   FOR_SERVE, "SIZE",      "64MiB",     "The log that is kept for a node that is down"},
    [OPTION_GC_GRACE] =        {"gc-grace",        FOR_SERVE, "TIME",      "1h",        "How long an unreferenced chunk is kept"},
    [OPTION_GC_INTERVAL] =     {"gc-interval",     FOR_SERVE, "TIME",      "5m",        "The pause between sweeps"},
    [OPTION_GC_PACE] =         {"gc-pace",         FOR_SERVE, "PERCENT",   "5",         "The share of the time that collection takes while clients are busy"},
    [OPTION_ORPHAN_GRACE] =    {"orphan-grace",    FOR_SERVE, "TIME",      "6h",        "How long what a crash left behind is kept"},
    [OPTION_ORPHAN_INTERVAL] = {"orphan-interval", FOR_SERVE, "TIME",      "1h",        "The pause between orphan scans"},
    [OPTION_UPLOAD_MEMORY] =   {"upload-memory",   FOR_SERVE, "SIZE",      "128MiB",    "The memory that all request bodies may hold"},
    [OPTION_DISK_RESERVE] =    {"disk-reserve",    FOR_SERVE, "SIZE",      "auto",      "The free space below which writes are refused"},
    [OPTION_CLIENT_TIMEOUT] =  {"client-timeout",  FOR_SERVE, "TIME",      "60s",       "How long a silent or trickling client keeps its connection"},
    [OPTION_READ_ONLY] =       {"read-only",       FOR_SERVE, NULL,        NULL,        "Serve reads alone, without the log, to rescue a damaged node's data"},
    [OPTION_SHOW_SETUP] =      {"show-setup",      FOR_SERVE, NULL,        NULL,        "Print the lines that set up aws-cli, root keys included"},
    [OPTION_JSON] =            {"json",            FOR_ADMIN | FOR_RECOVER, NULL, NULL, "Print JSON"},
    [OPTION_FORCE] =           {"force",           FOR_ADMIN, NULL,        NULL,        "Delete a bucket with all that it holds, or remove a node that is dead"},
    [OPTION_EMAIL] =           {"email",           FOR_ADMIN, "ADDRESS",   NULL,        "A new user's address, by which an ACL can name it"},
    [OPTION_ACCESS_KEY] =      {"access-key",      FOR_ADMIN, "KEY",       NULL,        "A user's new access key (default a random one)"},
    [OPTION_SECRET_KEY] =      {"secret-key",      FOR_ADMIN, "KEY",       NULL,        "Its secret, or - to read that from standard input (default a random one)"},
    [OPTION_KEEP_OLD] =        {"keep-old",        FOR_ADMIN, NULL,        NULL,        "After a rotation, the old keys work too, until they are dropped"},
    [OPTION_OWNER] =           {"owner",           FOR_ADMIN, "USER",      NULL,        "A new bucket's owner (default root)"},
    [OPTION_ROOT_ACCESS_KEY] = {"root-access-key", 0,         "KEY",       NULL,        NULL},
    [OPTION_ROOT_SECRET_KEY] = {"root-secret-key", 0,         "KEY",       NULL,        NULL},
    [OPTION_CLUSTER_SECRET] =  {"cluster-secret",  0,         "KEY",       NULL,        NULL},
    [OPTION_MASTER_KEY] =      {"master-key",      0,         "KEY",       NULL,        NULL},
};
/* clang-format on */

void options_release(struct options *options) {
    g_strfreev(options->words);
    arena_release(&options->arena);
}

/* Nobody must come to force a delete, or give users one key, by a setting that they forgot. */
static bool is_only_a_flag(enum option_id id) {
    return id == OPTION_FORCE || id == OPTION_EMAIL || id == OPTION_ACCESS_KEY ||
           id == OPTION_SECRET_KEY || id == OPTION_KEEP_OLD || id == OPTION_OWNER;
}

/* By its name in any spelling: gc-grace, gc_grace or TALUS_GC_GRACE. OPTIONS if there is none. */
static enum option_id find_setting(const char *spelling) {
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(spelling, -1), "_", '-');
    struct slice name = slice_of(lower);
    slice_take_prefix(&name, "talus-");
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (!is_only_a_flag(id) && slice_is(name, rows[id].name))
            return id;
    return OPTIONS;
}

static void offer(struct options *options, enum option_id id, const char *value,
                  const char *origin) {
    if (options->values[id])
        return;
    options->values[id] = arena_printf(&options->arena, "%s", value);
    options->origins[id] = arena_printf(&options->arena, "%s", origin);
}

static GOptionEntry make_entry(struct arena *arena, const struct option_row *row, char **text,
                               gboolean *is_on) {
    const char *help = row->help;
    if (row->fallback)
        help = arena_printf(arena, "%s (default %s)", help, row->fallback);
    /* A file name is taken as bytes, whatever the locale. */
    if (row->placeholder)
        return (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_FILENAME, text, help, row->placeholder};
    return (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_NONE, is_on, help, NULL};
}

/* GLib would drop the value, and take --force=false for --force. */
static bool refuse_switch_values(char **argv, struct error *err) {
    for (; *argv; argv++) {
        struct slice value = slice_of(*argv);
        struct slice name = slice_split(&value, '=');
        if (!value.ptr || !slice_take_prefix(&name, "--"))
            continue;
        for (enum option_id id = 0; id < OPTIONS; id++)
            if (!rows[id].placeholder && slice_is(name, rows[id].name))
                return error_set(err, ERR_INVALID_ARGUMENT, "--%s takes no value", rows[id].name);
    }
    return true;
}

static bool load_flags(struct options *options, enum command command, char **argv,
                       const char *summary, struct error *err) {
    char *texts[OPTIONS] = {0};
    gboolean switches[OPTIONS] = {0};
    GOptionEntry entries[OPTIONS + 1] = {0};
    size_t count = 0;
    for (enum option_id id = 0; id < OPTIONS; id++)
        if (rows[id].commands & command)
            entries[count++] = make_entry(&options->arena, &rows[id], &texts[id], &switches[id]);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) arguments = g_strdupv(argv);
    GError *failure = NULL;
    if (!g_option_context_parse_strv(context, &arguments, &failure))
        return error_from_glib(err, failure);
    options->words = g_strdupv(arguments + 1);
    for (enum option_id id = 0; id < OPTIONS; id++) {
        g_autofree char *text = texts[id];
        g_autofree char *flag = g_strconcat("--", rows[id].name, NULL);
        if (text || switches[id])
            offer(options, id, text ? text : "true", flag);
    }
    return true;
}

static void load_environment(struct options *options) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        enum option_id id =
            g_str_has_prefix(*name, VARIABLE_PREFIX) ? find_setting(*name) : OPTIONS;
        /* An environment file that was saved on Windows leaves a carriage return. */
        g_autofree char *value = g_strstrip(g_strdup(g_getenv(*name)));
        if (id != OPTIONS && value[0])
            offer(options, id, value, *name);
    }
}

void options_warn_of_unknown_variables(void) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, VARIABLE_PREFIX) && find_setting(*name) == OPTIONS)
            log_warning("the variable %s is ignored: there is no such option", *name);
}

bool options_load_file(struct options *options, const char *path, struct error *err) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct config_line));
    if (!config_file_read(path, &options->arena, lines, err))
        return error_wrap(err, "%s", path);
    bool seen[OPTIONS] = {0};
    for (size_t i = 0; i < lines->len; i++) {
        const struct config_line *line = &g_array_index(lines, struct config_line, i);
        enum option_id id = find_setting(line->key);
        if (id == OPTIONS || id == OPTION_CONFIG)
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: unknown option '%s'", path, line->key);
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
    if (!refuse_switch_values(argv, err) || !load_flags(options, command, argv, summary, err))
        return false;
    load_environment(options);
    const char *config = options->values[OPTION_CONFIG];
    return !config || options_load_file(options, config, err);
}

bool option_is_flag(const struct options *options, enum option_id id) {
    return options->origins[id] && g_str_has_prefix(options->origins[id], "--");
}

const char *option_text(const struct options *options, enum option_id id) {
    return options->values[id] ? options->values[id] : rows[id].fallback;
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
    g_autofree char *expected = g_strdup_printf("at least %" PRIu64 "MiB", min_bytes / MIB);
    return *bytes >= min_bytes || refuse_value(options, id, expected, err);
}

bool option_number(const struct options *options, enum option_id id, uint64_t min, uint64_t max,
                   uint64_t *out, struct error *err) {
    g_autofree char *expected = g_strdup_printf("a number from %" PRIu64 " to %" PRIu64, min, max);
    return g_ascii_string_to_unsigned(option_text(options, id), 10, min, max, out, NULL) ||
           refuse_value(options, id, expected, err);
}

bool option_data_folder(const struct options *options, const char **out, struct error *err) {
    *out = option_text(options, OPTION_DATA);
    if (!*out || !**out)
        return error_set(err, ERR_INVALID_ARGUMENT, "--data DIR is required");
    if (**out == '~')
        return error_set(err, ERR_INVALID_ARGUMENT, "%s: write '%s' without the ~",
                         options->origins[OPTION_DATA], *out);
    return true;
}
