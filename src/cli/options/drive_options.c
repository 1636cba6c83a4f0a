#include "src/cli/options/drive_options.h"

#include "keys/records/roster.h"

static bool add_path(struct options *options, const char *typed, const char *folder,
                     struct drive_paths *out, struct error *err) {
    const char *origin = options->origins[OPTION_DRIVE];
    g_autofree char *path = g_canonicalize_filename(typed, NULL);
    g_autofree char *data = g_canonicalize_filename(folder, NULL);
    if (*typed == '~')
        return error_set(err, ERR_INVALID_ARGUMENT, "%s: write '%s' without the ~", origin, typed);
    if (!g_utf8_validate(path, -1, NULL))
        return error_set(err, ERR_INVALID_ARGUMENT, "%s: a path is not UTF-8", origin);
    if (strstr(typed, "...") && strchr(typed, '{'))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s: '%s' is not expanded: name each drive, as with --drive=/mnt/{1..6} "
                         "in bash",
                         origin, typed);
    if (g_str_equal(path, data))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s: %s is the data folder: name a folder beside it", origin, path);
    for (size_t i = 0; i < out->count; i++)
        if (g_str_equal(out->paths[i], path))
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: %s is named twice", origin, path);
    if (out->count == DRIVE_SLOTS - 1)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s: a node has at most %d drives", origin,
                         DRIVE_SLOTS - 1);
    out->paths[out->count++] = arena_printf(&options->arena, "%s", path);
    return true;
}

static bool read_paths(struct options *options, const char *folder, struct drive_paths *out,
                       struct error *err) {
    const char *list = option_text(options, OPTION_DRIVE);
    g_auto(GStrv) paths = g_strsplit(list ? list : "", ",", -1);
    for (char **path = paths; *path; path++)
        if (*g_strstrip(*path) && !add_path(options, *path, folder, out, err))
            return false;
    /* An empty flag is mostly a variable that the shell did not have. */
    return !list || out->count ||
           error_set(err, ERR_INVALID_ARGUMENT, "%s names no folder",
                     options->origins[OPTION_DRIVE]);
}

/* Zones are compared in lower case, so that a slip of the hand does not make two of one. */
static bool read_zone(struct options *options, const char **out, struct error *err) {
    const char *typed = option_text(options, OPTION_ZONE);
    g_autofree char *zone = g_strstrip(g_ascii_strdown(typed ? typed : "", -1));
    *out = arena_printf(&options->arena, "%s", zone);
    return !typed ||
           (*zone && strlen(zone) < ZONE_SIZE &&
            !zone[strspn(zone, G_CSET_a_2_z G_CSET_DIGITS "-._")]) ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "%s: a zone has 1 to %d letters, digits, dots, hyphens and underscores",
                     options->origins[OPTION_ZONE], ZONE_SIZE - 1);
}

static bool read_parity(const struct options *options, uint64_t *out, struct error *err) {
    if (option_text(options, OPTION_PARITY) && option_text(options, OPTION_COPIES))
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s and %s set the same thing: keep --parity, which is one less",
                         options->origins[OPTION_PARITY], options->origins[OPTION_COPIES]);
    return !option_text(options, OPTION_PARITY) ||
           option_number(options, OPTION_PARITY, 1, COPIES_MAX - 1, out, err);
}

bool drive_options_read(struct options *options, const char *folder, struct drive_settings *out,
                        struct error *err) {
    *out = (struct drive_settings){0};
    return read_paths(options, folder, &out->given, err) && read_zone(options, &out->zone, err) &&
           read_parity(options, &out->parity, err) &&
           option_duration(options, OPTION_HEAL_AFTER, SECOND_MS, &out->heal_after_ms, err);
}
